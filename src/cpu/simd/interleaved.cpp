// The kernel for batches of tiny matrices: each lane of a vector works on a different item, so no
// lane idles whatever the sizes, and transposes cost nothing. It repeats the operations of
// OuterKernel in their order, and so gives the same bits.
#include <algorithm>

#include "cpu/simd/family.h"
#include "cpu/simd/interleaved_operand.h"
#include "cpu/simd/row_cursor.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {
namespace {

using V = Vec<float>;

// Equal tiles side by side along m or n.
struct Span {
  Index first;
  Index size;
  Index count;
};

// Covers a side with tiles of at most `most`, the longer ones first.
std::array<Span, 2> spans_of(int side, int most) {
  const int tiles = (side + most - 1) / most;
  const int size = side / tiles;
  const int longer = side % tiles;
  return {Span{0, size + 1, longer}, Span{longer * (size + 1), size, tiles - longer}};
}

template <typename Math, bool kConjugate>
class InterleavedKernel {
 public:
  InterleavedKernel(const Tiles& tiles, const Extent& extent, char* room)
      : tiles_(tiles),
        items_(extent.items),
        c_(tiles.c, extent.rows, extent.cols, kWords, room),
        a_(tiles.a, extent.rows, tiles.depth, kWords, c_.end()),
        b_(tiles.b, tiles.depth, extent.cols, kWords, a_.end()),
        pitch_(b_.end() - room + kInterleavedOverrun * kVectorBytes) {
    for (const Span& cols : spans_of(static_cast<int>(extent.cols), kMaxCols)) {
      if (cols.count == 0) continue;
      for (const Span& rows : spans_of(static_cast<int>(extent.rows), max_rows(cols.size))) {
        if (rows.count > 0)
          passes_[pass_count_++] = {pick<kMaxRows, kMaxCols>(rows.size, cols.size), rows, cols};
      }
    }
  }

  void run() const {
    const Index whole = items_ / kLanes;
    const Index at_once = std::max<Index>(kInterleavedBytes / pitch_, 1);
    for (Index done = 0; done < whole; done += at_once) {
      const Index first = done * kLanes;
      multiply(tiles_.a.items + first, tiles_.b.items + first, tiles_.c.items + first,
               {std::min(at_once, whole - done), pitch_});
    }
    if (whole * kLanes == items_) return;
    // Spare lanes repeat the last item.
    const auto padded = [&](const View& view) {
      std::array<char*, kLanes> list;
      for (int i = 0; i < kLanes; ++i)
        list[i] = view.items[std::min(whole * kLanes + i, items_ - 1)];
      return list;
    };
    multiply(padded(tiles_.a).data(), padded(tiles_.b).data(), padded(tiles_.c).data(),
             {1, pitch_});
  }

 private:
  static constexpr int kWords = Math::kWords;
  static constexpr int kMaxRows = kRegisters < 16 ? 2 : kRegisters < 32 ? 4 : 6;
  static constexpr int kMaxCols = kRegisters < 32 && kWords == 1 ? 4 : 6 / kWords;
  static constexpr int kNegatedWord = kConjugate ? 1 : 0;

  static constexpr int max_rows(Index cols) {
    return std::clamp((kRegisters - kWords) / static_cast<int>(cols * kWords + 1), 1, kMaxRows);
  }

  struct Pass;
  using Multiplier = void (*)(const InterleavedKernel&, const Pass&, Index groups);

  struct Pass {
    Multiplier multiplier;
    Span rows;
    Span cols;
  };

  template <int kRows, int kCols>
  static Multiplier pick(Index rows, Index cols) {
    if constexpr (kCols > 1) {
      if (cols < kCols) return pick<kRows, kCols - 1>(rows, cols);
    }
    if constexpr (kRows > 1) {
      if (rows < kRows) return pick<kRows - 1, kCols>(rows, cols);
    }
    return multiply_tiles<std::min(kRows, max_rows(kCols)), kCols>;
  }

  void multiply(Items a, Items b, Items c, Groups groups) const {
    a_.gather(a, groups);
    b_.gather(b, groups);
    for (int i = 0; i < pass_count_; ++i) passes_[i].multiplier(*this, passes_[i], groups.count);
    c_.scatter<Math>(c, groups, tiles_.scaling);
  }

  template <int kRows, int kCols>
  static void multiply_tiles(const InterleavedKernel& kernel, const Pass& pass, Index groups) {
    const InterleavedOperand &a = kernel.a_, &b = kernel.b_, &c = kernel.c_;
    RowCursor<kRows> a_at(a.row_stride);
    RowCursor<kCols> b_at(b.col_stride);
    const Index end = groups * kernel.pitch_;
    const char* a_row = a.data() + pass.rows.first * a.row_stride;
    char* c_row =
        c.data() + pass.rows.first * c.row_stride + pass.cols.first * kWords * kVectorBytes;
    const char* const b_first = b.data() + pass.cols.first * b.col_stride;
    for (Index rows = pass.rows.count;;
         a_row += kRows * a.row_stride, c_row += kRows * c.row_stride) {
      const char* b_col = b_first;
      char* c_col = c_row;
      for (Index cols = pass.cols.count;;
           b_col += kCols * b.col_stride, c_col += kCols * kWords * kVectorBytes) {
        Index group = 0;
        do {
          a_at.start(a_row + group);
          b_at.start(b_col + group);
          kernel.tile(a_at, b_at, c_col + group);
        } while ((group += kernel.pitch_) != end);
        if (--cols == 0) break;
      }
      if (--rows == 0) break;
    }
  }

  template <int kRows, int kCols>
  TILEWRIGHT_INLINE void tile(RowCursor<kRows>& a, RowCursor<kCols>& b, char* c) const {
    constexpr int kRowWords = kCols * kWords;
    Sums<Real, kRows, kRowWords> sums;
    sums.clear();
    Index left = tiles_.depth;
    do {
      TILEWRIGHT_UNROLL for (int part = 0; part < kWords; ++part) {
        if (part == 1) {
          a.forget_addresses();
          b.forget_addresses();
        }
        V factors[kRows];
        TILEWRIGHT_UNROLL for (int i = 0; i < kRows; ++i) {
          factors[i] = held(load(Tag<float>(), a[i] + part * kVectorBytes));
        }
        TILEWRIGHT_UNROLL for (int j = 0; j < kRowWords; ++j) {
          const V x =
              held(load(Tag<float>(), b[j / kWords] + ((j % kWords) ^ part) * kVectorBytes));
          TILEWRIGHT_UNROLL for (int i = 0; i < kRows; ++i) {
            V& sum = sums.at[i * kRowWords + j];
            sum = part == 1 && j % 2 == kNegatedWord ? accumulate_negated(factors[i], x, sum)
                                                     : accumulate(factors[i], x, sum);
          }
        }
      }
      a.advance(a_.col_stride);
      b.advance(b_.row_stride);
    } while (--left != 0);

    sums.store_to(c, c_.row_stride, kRowWords * kLanes);
  }

  const Tiles& tiles_;
  Index items_;
  InterleavedOperand c_;
  InterleavedOperand a_;
  InterleavedOperand b_;
  Index pitch_;
  std::array<Pass, 4> passes_;
  int pass_count_ = 0;
};

}  // namespace

void multiply_interleaved(const Tiles& tiles, const Extent& extent, char* room) {
  if (tiles.c.col_stride == kWordBytes)
    return InterleavedKernel<Real, false>(tiles, extent, room).run();
  if (tiles.conjugate) return InterleavedKernel<Complex, true>(tiles, extent, room).run();
  InterleavedKernel<Complex, false>(tiles, extent, room).run();
}

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
