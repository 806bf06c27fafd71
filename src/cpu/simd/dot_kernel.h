// The micro-kernel for a thin output whose operands both run along k: each element of the tile is
// a whole vector of partial sums, and these are added across at the end.
//
// That order is usually more accurate than a single chain. The exception is data whose neighbours
// cancel: a chain's sum then stays small, while each lane's grows. So on request the kernel
// compares the lanes with their total, and sums a row again in double precision if they cancelled.
#pragma once

#include <algorithm>

#include "core/arithmetic.h"

#include "cpu/simd/arithmetic.h"
#include "cpu/simd/formats.h"
#include "cpu/simd/row_cursor.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

inline constexpr int kDotWords = 4;

// One row of a tile, of kWords-word numbers.
template <int kWords, int kCols>
[[gnu::noinline]] Vec<float> precise_dots(const Tiles& tiles, const char* a, const char* b) {
  const Tag<double> wide;
  const hn::Rebind<float, Tag<double>> narrow;
  constexpr int kStep = kLanes / 2;
  Vec<double> sums[kCols][kWords];
  TILEWRIGHT_UNROLL for (int i = 0; i < kCols * kWords; ++i) sums[i / kWords][i % kWords] =
      hn::Zero(wide);
  const auto step = [&](auto read, Index at) TILEWRIGHT_LAMBDA {
    const auto x = hn::PromoteTo(wide, read(narrow, a + at));
    TILEWRIGHT_UNROLL for (int j = 0; j < kCols; ++j) {
      const auto y = hn::PromoteTo(wide, read(narrow, b + j * tiles.b.col_stride + at));
      sums[j][0] = hn::MulAdd(x, y, sums[j][0]);
      if constexpr (kWords == 2) sums[j][1] = hn::MulAdd(x, swap_pairs(y), sums[j][1]);
    }
  };
  Index left = tiles.depth * kWords;
  Index at = 0;
  for (; left >= kStep; left -= kStep, at += kStep * kWordBytes) step(Whole(), at);
  if (left > 0) step(First{left}, at);

  std::array<float, kLanes> result{};
  TILEWRIGHT_UNROLL for (int word = 0; word < kCols * kWords; ++word) {
    std::array<double, kStep> lanes;
    hn::StoreU(sums[word / kWords][word % kWords], wide, lanes.data());
    const double odd_sign = kWords == 2 && (word % 2 == 1) == tiles.conjugate ? -1 : 1;
    double total = 0;
    for (int lane = 0; lane < kStep; lane += 2) total += lanes[lane] + odd_sign * lanes[lane + 1];
    result[word] = static_cast<float>(total);
  }
  return hn::LoadU(Tag<float>(), result.data());
}

// A line is one row of one panel. A lone row takes two panels at once, to hide latency and to keep
// more reads of memory under way.
template <typename Math, typename Format, int kRows, int kCols>
class DotKernel {
 public:
  static void run(const Tiles& tiles) {
    const DotKernel kernel(tiles);
    for (Index item = 0; item < tiles.items; ++item) {
      kernel.multiply(tiles.a.origin(item), tiles.b.origin(item), tiles.c.origin(item));
    }
  }

 private:
  using Word = typename Math::Word;
  using V = Vec<Word>;
  static constexpr int kRowWords = kCols * Math::kWords;
  static constexpr Index kPanelBytes = kRowWords * kWordBytes;
  static constexpr int kStep = kLanes * Format::kPerWord;
  // Only a single row may be split: a row's bits must not depend on the rows beside it.
  static constexpr int kParts = kRows == 1 ? std::clamp(8 / kRowWords, 1, 4) : 1;
  static constexpr bool kVerifiable = std::is_same_v<Format, Native>;

  template <int kPanels>
  using Partials = Sums<Math, kRows * kPanels, kRowWords>;

  template <int kPanels>
  struct Cursors {
    RowCursor<kRows> a;
    RowCursor<kCols * kPanels> b;
  };

  TILEWRIGHT_INLINE explicit DotKernel(const Tiles& tiles)
      : tiles_(tiles),
        length_(tiles.depth * Math::kWords),
        a_stride_(tiles.a.row_stride),
        b_stride_(tiles.b.col_stride) {}

  TILEWRIGHT_INLINE void multiply(const char* a, const char* b, char* c) const {
    for (Index rows = tiles_.rows; rows > 0; rows -= kRows) {
      const char* from = b;
      char* to = c;
      Index panels = tiles_.panels;
      const auto take = [&](auto count) TILEWRIGHT_LAMBDA {
        for (; panels >= count; panels -= count) {
          tile<count>(a, from, to);
          from += count * tiles_.b_panel_stride;
          to += count * kPanelBytes;
        }
      };
      if constexpr (kRows == 1 && kRowWords == kDotWords) take(std::integral_constant<int, 2>());
      take(std::integral_constant<int, 1>());
      a += kRows * a_stride_;
      c += kRows * tiles_.c.row_stride;
    }
  }

  template <int kPanels>
  TILEWRIGHT_INLINE void tile(const char* a, const char* b, char* c) const {
    Cursors<kPanels> at{RowCursor<kRows>(a_stride_), RowCursor<kCols * kPanels>(b_stride_)};
    at.a.start(a);
    at.b.start(b);
    Partials<kPanels> partials;
    const V peak = add_steps(at, partials);
    Sums<Math, kRows * kPanels, 1> sums;
    TILEWRIGHT_UNROLL for (int line = 0; line < kRows * kPanels; ++line) {
      const char* a_row = a + line % kRows * a_stride_;
      V& sum = sums.at[line];
      sum = total(tiles_, partials.at + line * kRowWords, peak, a_row,
                  b + line / kRows * tiles_.b_panel_stride);
      if constexpr (Math::kSealed) {
        sum = sum + broadcast<Word>(a_row + ceil_div(length_, Format::kPerWord) * kWordBytes);
      }
    }
    sums.finish(tiles_.scaling, c, kPanels > 1 ? kPanelBytes : tiles_.c.row_stride, kRowWords);
  }

  // Returns the largest magnitudes among the parts of a split sum, which may cancel as lanes do.
  template <int kPanels>
  TILEWRIGHT_INLINE V add_steps(Cursors<kPanels>& at, Partials<kPanels>& partials) const {
    V peak = hn::Zero(Tag<Word>());
    Index left = length_;
    partials.clear();
    if (kPanels == 1 && kParts > 1 && tiles_.order == Order::split) [[unlikely]] {
      Partials<kPanels> parts[kParts];
      TILEWRIGHT_UNROLL for (int part = 0; part < kParts; ++part) parts[part].clear();
      for (; left >= kParts * kStep; left -= kParts * kStep) {
        TILEWRIGHT_UNROLL for (int part = 0; part < kParts; ++part)
            step(Whole(), Whole(), at, parts[part]);
      }
      TILEWRIGHT_UNROLL for (int part = 0; part < kParts; ++part) {
        partials.add(parts[part]);
        if constexpr (kVerifiable) {
          TILEWRIGHT_UNROLL for (const V& sum : parts[part].at) peak = hn::Max(peak, hn::Abs(sum));
        }
      }
    }
    for (; left >= kStep; left -= kStep) step(Whole(), Whole(), at, partials);
    if (const Index rest = length_ & (kStep - 1); rest != 0) {
      step(First{ceil_div(rest, Format::kPerWord)}, First{rest}, at, partials);
    }
    return peak;
  }

  template <typename Reader, int kPanels>
  TILEWRIGHT_INLINE static void step(Reader read_a, Reader read_b, Cursors<kPanels>& at,
                                     Partials<kPanels>& partials) {
    V rows[kRows];
    TILEWRIGHT_UNROLL for (int i = 0; i < kRows; ++i) rows[i] = held(read_a(Tag<Word>(), at.a[i]));
    TILEWRIGHT_UNROLL for (int j = 0; j < kCols * kPanels; ++j) {
      V column = held(as<Word>(Format::along(read_b, at.b[j])));
      TILEWRIGHT_UNROLL for (int word = 0; word < Math::kWords; ++word) {
        if (word > 0) column = swap_pairs(column);
        TILEWRIGHT_UNROLL for (int i = 0; i < kRows; ++i) {
          V& sum = partials.at[i * kRowWords + j * Math::kWords + word];
          sum = Math::add_product(rows[i], column, sum);
        }
      }
    }
    at.a.advance(kVectorBytes);
    at.b.advance(kStep * Format::kBytes);
  }

  // Word j of every 128-bit block of the result is the sum of all lanes of partials[j].
  TILEWRIGHT_INLINE static V total(const Tiles& tiles, const V* partials, V peak, const char* a,
                                   const char* b) {
    const Tag<Word> d;
    const Tag<std::uint64_t> pairs;
    Vec<std::uint64_t> folded[2];
    TILEWRIGHT_UNROLL for (int j = 0; j < kDotWords; j += 2) {
      const V left = j < kRowWords ? partials[j] : hn::Zero(d);
      const V right = j + 1 < kRowWords ? partials[j + 1] : hn::Zero(d);
      folded[j / 2] = as<std::uint64_t>(hn::InterleaveLower(d, left, right) +
                                        hn::InterleaveUpper(d, left, right));
    }
    const V even = as<Word>(hn::InterleaveLower(pairs, folded[0], folded[1]));
    V odd = as<Word>(hn::InterleaveUpper(pairs, folded[0], folded[1]));
    if constexpr (Math::kWords == 2) odd = odd ^ quarter_turn<Word>(tiles.conjugate);
    const V sums = sum_of_blocks(even + odd);
    if constexpr (kVerifiable) {
      if (tiles.verify && cancelled(partials, peak, sums)) [[unlikely]] {
        return precise_dots<Math::kWords, kCols>(tiles, a, b);
      }
    }
    return sums;
  }

  // Independent terms give a total of about the root of kLanes times a lane. The real parts may
  // also cancel without the imaginary ones, or the reverse, but chance alone often makes one small.
  TILEWRIGHT_INLINE static bool cancelled(const V* partials, V peak, V sums) {
    const Tag<Word> d;
    V lanes[2] = {hn::Zero(d), hn::Zero(d)};
    TILEWRIGHT_UNROLL for (int j = 0; j < kRowWords; ++j) {
      lanes[j % 2] = j < 2 ? hn::Abs(partials[j]) : lanes[j % 2] + hn::Abs(partials[j]);
    }
    const V kept = hn::Abs(sums) + hn::Shuffle1032(hn::Abs(sums));
    const V largest = kParts > 1 ? hn::Max(lanes[0] + lanes[1], peak) : lanes[0] + lanes[1];
    auto lost = largest > (kept + swap_pairs(kept)) * hn::Set(d, 4);
    if constexpr (Math::kWords == 2) {
      const V limits = kept * hn::Set(d, 64);
      lost = hn::Or(
          lost, hn::Or(lanes[0] > hn::Broadcast<0>(limits), lanes[1] > hn::Broadcast<1>(limits)));
    }
    return !hn::AllFalse(d, lost);
  }

  const Tiles& tiles_;
  Index length_;  // Of a row of A, in real values.
  Index a_stride_;
  Index b_stride_;
};

// A row of the tile is at most one 128-bit block, so that it can be totalled by in-lane shuffles.
template <typename Math, typename Format>
struct DotTiles {
  static constexpr int kUnitWords = Math::kWords;
  static constexpr int kMinWidth = 1;
  static constexpr int kMaxWidth = kDotWords / Math::kWords;

  static constexpr int max_rows(int cols) {
    const int rows = (kRegisters - 1 - Math::kTemporaries) / (cols * Math::kWords + 1);
    return std::min(rows, kPortable ? 2 : 4);
  }

  template <int kRows, int kCols>
  static constexpr Kernel kKernel = DotKernel<Math, Format, kRows, kCols>::run;
};

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
