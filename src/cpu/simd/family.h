// Turns a set of tiles into its table at compile time, and names the tables that each source file
// builds. They are apart only so that they compile in parallel.
#pragma once

#include <algorithm>
#include <utility>

#include "cpu/simd/vector.h"

namespace tilewright::cpu::TILEWRIGHT_TARGET {

inline constexpr int kQuickSums = kRegisters / 2 + 1;
// Sweep cuts larger tiles by their cost, which must not decide how a sum is split.
static_assert(split_parts(kQuickSums + 1, 1) == 1);

template <typename Shapes, int kWidth = Shapes::kMinWidth>
constexpr void add_kernels(Family& family) {
  family.max_rows[kWidth] = Shapes::max_rows(kWidth);
  family.quick_rows[kWidth] = std::min(Shapes::max_rows(kWidth), kQuickSums / kWidth);
  [&]<int... kRow>(std::integer_sequence<int, kRow...>) {
    family.kernels[kWidth - 1] = {Shapes::template kKernel<kRow + 1, kWidth>...};
  }(std::make_integer_sequence<int, Shapes::max_rows(kWidth)>());
  if constexpr (kWidth < Shapes::kMaxWidth) add_kernels<Shapes, kWidth + 1>(family);
}

template <typename Shapes>
constexpr Family make_family() {
  Family family{.unit_words = Shapes::kUnitWords, .max_width = Shapes::kMaxWidth};
  add_kernels<Shapes>(family);
  return family;
}

// The families for one input type. Those of an arithmetic that the target lacks are empty.
struct Families {
  Family packed;
  Family in_place;
  Family dots;
};

// Reading B in a narrow format pays only while a single row of tiles reads it.
inline constexpr int kInPlaceRows = 4;
// Narrow formats are not used on tiny matrices enough to earn the tallest tiles.
inline constexpr int kNarrowRows = 6;

// The longest k for which ShortKernel is the quicker.
inline constexpr int kRealShortDepth = kPortable ? 2 : 6;
inline constexpr int kComplexShortDepth = 2;

extern const Family kRealOuter;
extern const Family kRealPanels;
extern const Family kRealDots;
extern const Family kComplexOuter;
extern const Family kComplexDots;
extern const Family kRealTurning;
extern const Family kComplexTurning;
extern const Family kPlanar;
extern const Family kConjugatePlanar;
extern const std::array<Family, kRealShortDepth> kRealShort;
extern const std::array<Family, kComplexShortDepth> kComplexShort;
extern const Families kFp16;
extern const Families kBf16;
extern const Families kBf16Pairs;
extern const Families kInt8Pairs;
extern const Families kInt8Quads;

void multiply_interleaved(const Tiles& tiles, const Extent& extent, char* room);

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
