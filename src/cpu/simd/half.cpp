#include "cpu/simd/dot_kernel.h"
#include "cpu/simd/family.h"
#include "cpu/simd/outer_kernel.h"

namespace tilewright::cpu::TILEWRIGHT_TARGET {

namespace {

template <typename Math, typename Format>
constexpr Families half_families() {
  Families families{};
  if constexpr (kBf16Dots || Format::kPerWord == 1) {
    if constexpr (Format::kPerWord > 1) {
      families.packed = make_family<OuterTiles<Math, Native, kNarrowRows>>();
    }
    families.in_place = make_family<OuterTiles<Math, Format, kInPlaceRows>>();
    families.dots = make_family<DotTiles<Math, Format>>();
  }
  return families;
}

}  // namespace

constexpr Families kFp16 = half_families<Real, Fp16>();
constexpr Families kBf16 = half_families<Real, Bf16>();
constexpr Families kBf16Pairs = half_families<Bf16Dots, Bf16Pairs>();

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
