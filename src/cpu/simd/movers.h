// The movers: into words, out of words, and transposition of words.
#pragma once

#include <algorithm>

#include "core/arithmetic.h"
#include "cpu/simd/dot_products.h"
#include "cpu/simd/formats.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

// Calls Row::move(from, to, values, stride, depth) for each row, or each kDepth rows of `from`.
// An element is kValues real values.
template <typename Row, int kValues = 1, int kDepth = 1>
void move_rows(const View& from, const View& to, const Extent& extent) {
  const auto [items, rows, cols] = extent;
  const Index from_stride = from.row_stride;
  const Index to_stride = to.row_stride;
  for (Index item = 0; item < items; ++item) {
    const char* source = from.origin(item);
    char* target = to.origin(item);
    Index row = 0;
    for (; row + kDepth <= rows; row += kDepth, target += to_stride) {
      Row::move(source + row * from_stride, target, cols * kValues, from_stride, kDepth);
    }
    if (kDepth > 1 && row < rows) {
      Row::move(source + row * from_stride, target, cols * kValues, from_stride, rows - row);
    }
  }
}

template <typename Format, bool kAcross>
struct ToWords {
  TILEWRIGHT_INLINE static void move(const char* from, char* to, Index values, Index stride,
                                     Index depth) {
    constexpr int kStep = kLanes * (kAcross ? 1 : Format::kPerWord);
    for (; values >= kStep; values -= kStep, from += kStep * Format::kBytes, to += kVectorBytes) {
      store(words(Whole(), from, stride, depth), to);
    }
    if (values > 0) store(words(First{values}, from, stride, depth), to);
  }

  template <typename Reader>
  TILEWRIGHT_INLINE static Words words(Reader read, const char* from, Index stride, Index depth) {
    return kAcross ? Format::across(read, from, stride, depth) : Format::along(read, from);
  }
};

template <typename Format>
struct FromWords {
  TILEWRIGHT_INLINE static void move(const char* from, char* to, Index values, Index /*stride*/,
                                     Index /*depth*/) {
    for (; values >= kLanes;
         values -= kLanes, from += kVectorBytes, to += kLanes * Format::kBytes) {
      store(Format::encode(load(Tag<float>(), from)), to);
    }
    if (values == 0) return;
    const auto codes = Format::encode(load_first(Tag<float>(), from, values));
    store_first<1>(&codes, to, 0, values);
  }
};

template <typename Word>
struct AddWords {
  TILEWRIGHT_INLINE static void move(const char* from, char* to, Index values, Index /*stride*/,
                                     Index /*depth*/) {
    for (; values > 0; values -= kLanes, from += kVectorBytes, to += kVectorBytes) {
      const First read{std::min<Index>(values, kLanes)};
      store(read(Tag<Word>(), to) + read(Tag<Word>(), from), to);
    }
  }
};

// Appends to a packed row of A what cancels the offset in B's bytes.
struct SealInt8Row {
  TILEWRIGHT_INLINE static void move(const char* from, char* to, Index values, Index /*stride*/,
                                     Index /*depth*/) {
    const Tag<std::uint32_t> d;
    const Index words = ceil_div(values, 4);
    const Words offsets = hn::Set(d, kInt8DotOffset * 0x01010101U);
    Words excess = hn::Zero(d);
    for (Index word = 0; word < words; word += kLanes) {
      const Words row =
          load_first(d, from + word * kWordBytes, std::min<Index>(words - word, kLanes));
      excess = dot_int8_quads(row, offsets, excess);
    }
    const std::uint32_t seal = 0 - hn::GetLane(hn::SumOfLanes(d, excess));
    std::memcpy(to + words * kWordBytes, &seal, sizeof seal);
  }
};

// Transposes by 128-bit blocks, which loads can place for free, and then within them. T is a word
// or a pair of them. Rows past the last repeat it, to fill the vectors that are written.
template <typename T>
class Transposer {
 public:
  static void run(const View& from, const View& to, const Extent& extent) {
    const auto [items, rows, cols] = extent;
    const Index to_stride = to.row_stride;
    for (Index row = 0; row < rows; row += kRows) {
      Index offsets[kRows];
      TILEWRIGHT_UNROLL for (int i = 0; i < kRows; ++i) {
        offsets[i] = std::min(row + i, rows - 1) * from.row_stride;
      }
      for (Index item = 0; item < items; ++item) {
        const char* source = from.origin(item);
        char* target = to.origin(item) + row * sizeof(T);
        if (cols < kSide) {
          block(First{cols * kWords}, source, offsets, target, to_stride, cols);
          continue;
        }
        for (Index next = 0; next < cols; next += kSide) {
          const Index col = std::min(next, cols - kSide);
          block(Whole(), source + col * sizeof(T), offsets, target + col * to_stride, to_stride,
                kSide);
        }
      }
    }
  }

 private:
  static constexpr int kWords = sizeof(T) / kWordBytes;
  static constexpr int kSide = 4 / kWords;
  static constexpr int kRows = kLanes / kWords;

  // One block from every kSide-th row.
  template <typename D, typename Reader>
  TILEWRIGHT_INLINE static hn::Vec<D> blocks(D d, Reader read, const char* from,
                                             const Index* offsets) {
    if constexpr (hn::MaxLanes(D()) == 4) {
      return read(d, from + offsets[0]);
    } else {
      const hn::Half<D> half;
      return hn::Combine(d, blocks(half, read, from, offsets + hn::MaxLanes(half) / kWords),
                         blocks(half, read, from, offsets));
    }
  }

  template <typename Reader>
  TILEWRIGHT_INLINE static void block(Reader read, const char* from, const Index* offsets, char* to,
                                      Index to_stride, Index cols) {
    const Tag<T> d;
    pin(from);
    Vec<T> lines[kSide];
    TILEWRIGHT_UNROLL for (int i = 0; i < kSide; ++i) {
      lines[i] = as<T>(blocks(Tag<float>(), read, from, offsets + i));
    }
    // Each perfect shuffle rotates the bits of (line, lane) by one.
    TILEWRIGHT_UNROLL for (int done = 1; done < kSide; done *= 2) {
      Vec<T> next[kSide];
      TILEWRIGHT_UNROLL for (int i = 0; i < kSide / 2; ++i) {
        next[2 * i] = hn::InterleaveLower(d, lines[i], lines[i + kSide / 2]);
        next[2 * i + 1] = hn::InterleaveUpper(d, lines[i], lines[i + kSide / 2]);
      }
      TILEWRIGHT_UNROLL for (int i = 0; i < kSide; ++i) lines[i] = next[i];
    }
    TILEWRIGHT_UNROLL for (int i = 0; i < kSide; ++i) {
      if (i < cols) store(as<float>(lines[i]), to + i * to_stride);
    }
  }
};

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
