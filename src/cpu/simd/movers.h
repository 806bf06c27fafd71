// The movers: into words, out of them, and between them.
#pragma once

#include <algorithm>

#include "core/arithmetic.h"
#include "cpu/simd/dot_products.h"
#include "cpu/simd/formats.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

template <typename Row, int kDepth>
TILEWRIGHT_INLINE void move_block(const View& from, const View& to, Index items, Index rows,
                                  Index values) {
  const Index from_stride = from.row_stride;
  const Index to_stride = to.row_stride;
  for (Index item = 0; item < items; ++item) {
    const char* source = from.origin(item);
    char* target = to.origin(item);
    Index row = 0;
    for (; row + kDepth <= rows; row += kDepth, target += to_stride) {
      Row::move(source + row * from_stride, target, values, from_stride, kDepth);
    }
    if (kDepth > 1 && row < rows)
      Row::move(source + row * from_stride, target, values, from_stride, rows - row);
  }
}

// Calls Row::move for each row, or each kDepth rows of `from`. An element is kValues real values.
template <typename Row, int kValues = 1, int kDepth = 1>
void move_rows(const View& from, const View& to, const Extent& extent) {
  move_block<Row, kDepth>(from, to, extent.items, extent.rows, extent.cols * kValues);
}

// The same, without the inner loop for a row of the main panel, which is too short to pay for it.
template <typename Row, int kValues = 1, int kDepth = 1>
void move_panel(const View& from, const View& to, const Extent& extent) {
  constexpr int kPanelValues = kMainWidth * kLanes;
  if (extent.cols * kValues != kPanelValues)
    return move_rows<Row, kValues, kDepth>(from, to, extent);
  move_block<Row, kDepth>(from, to, extent.items, extent.rows, kPanelValues);
}

template <typename Format, bool kAcross>
struct ToWords {
  TILEWRIGHT_INLINE static void move(const char* from, char* to, Index values, Index stride,
                                     Index depth) {
    constexpr int kStep = kLanes * (kAcross ? 1 : Format::kPerWord);
    if constexpr (kAcross) {
      constexpr int kGroup = Format::kPerWord;
      for (; depth == kGroup && values >= kGroup * kLanes; values -= kGroup * kLanes) {
        Words group[kGroup];
        Format::across_group(from, stride, group);
        TILEWRIGHT_UNROLL for (int i = 0; i < kGroup; ++i, to += kVectorBytes) store(group[i], to);
        from += kGroup * kLanes * Format::kBytes;
      }
    }
    _Pragma("GCC unroll 4") for (; values >= kStep; values -= kStep, from += kStep * Format::kBytes,
                                                    to += kVectorBytes) {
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
    store_first<1>(&codes, StridedRows{to, 0}, 0, values);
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

// Copies a row of A, and appends what cancels the offset in B's bytes. May be in place.
struct SealInt8Row {
  TILEWRIGHT_INLINE static void move(const char* from, char* to, Index values, Index /*stride*/,
                                     Index /*depth*/) {
    const Tag<std::uint32_t> d;
    const Words offsets = hn::Set(d, kInt8DotOffset * 0x01010101U);
    Words excess = hn::Zero(d);
    const auto copy = [&](auto read, Index at) TILEWRIGHT_LAMBDA {
      const Words row = Int8Quads::along(read, from + at);
      store(row, to + at);
      excess = dot_int8_quads(row, offsets, excess);
    };
    Index at = 0;
    for (; at + kVectorBytes <= values; at += kVectorBytes) copy(Whole(), at);
    if (at < values) copy(First{values - at}, at);
    const std::uint32_t seal = 0 - hn::GetLane(hn::SumOfLanes(d, excess));
    std::memcpy(to + round_up(values, kWordBytes), &seal, sizeof seal);
  }
};

// Parts the real and imaginary words of each pair of vectors, within 128-bit blocks. May be in
// place.
struct ToPlanes {
  TILEWRIGHT_INLINE static void move(const char* from, char* to, Index values, Index /*stride*/,
                                     Index /*depth*/) {
    for (Index at = 0; at < values * kWordBytes; at += 2 * kVectorBytes) {
      auto first = load(Tag<float>(), from + at);
      auto second = load(Tag<float>(), from + at + kVectorBytes);
      zip(first, second);
      zip(first, second);
      store(first, to + at);
      store(second, to + at + kVectorBytes);
    }
  }
};

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
