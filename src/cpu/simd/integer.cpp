#include "cpu/simd/dot_kernel.h"
#include "cpu/simd/family.h"
#include "cpu/simd/outer_kernel.h"

namespace tilewright::cpu::TILEWRIGHT_TARGET {

namespace {

template <typename Math, typename Format>
constexpr Families integer_families() {
  Families families{};
  if constexpr (kInt8Dots || Format::kPerWord == 2) {
    families.packed = make_family<OuterTiles<Math, Native, kNarrowRows>>();
    families.in_place = make_family<OuterTiles<Math, Format, kInPlaceRows>>();
    families.dots = make_family<DotTiles<Math, Format>>();
  }
  return families;
}

}  // namespace

constexpr Families kInt8Pairs = integer_families<Int16Dots, Int8Pairs>();
constexpr Families kInt8Quads = integer_families<Int8Dots, RaisedInt8Quads>();

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
