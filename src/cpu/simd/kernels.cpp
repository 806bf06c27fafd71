#include "cpu/kernels.h"

#include "cpu/simd/family.h"
#include "cpu/simd/movers.h"
#include "cpu/simd/stream_kernel.h"
#include "cpu/simd/transpose.h"

namespace tilewright::cpu::TILEWRIGHT_TARGET {
namespace {

template <typename Format, int kValues = 1>
constexpr Packing packing(Mover seal = nullptr) {
  constexpr int kPerWord = Format::kPerWord;
  return {.element_bytes = Format::kBytes * kValues,
          .slot_bytes = kWordBytes * kValues / kPerWord,
          .native = std::is_same_v<Format, Native>,
          .verbatim = Format::kVerbatim && seal == nullptr,
          .along = move_rows<ToWords<Format, false>, kValues>,
          .across = move_panel<ToWords<Format, (kPerWord > 1)>, kValues, kPerWord>,
          .seal = seal};
}

template <typename Format, int kValues = 1>
TypeKernels float_type(const Family& outer, const Family* outer_in_place, const Family* packed_dots,
                       const Family* dots_in_place) {
  constexpr Packing kPacking = packing<Format, kValues>();
  TypeKernels type{.outer = {kPacking, kPacking, &outer, outer_in_place},
                   .dot = {kPacking, kPacking, packed_dots, dots_in_place},
                   .load = kPacking,
                   .add = move_rows<AddWords<float>, kValues>};
  type.outer.panels = kValues == 1 ? std::array{&kRealPanels, &kRealPanels}
                                   : std::array{&kPlanar, &kConjugatePlanar};
  if constexpr (Format::kBytes > 1) type.store = move_rows<FromWords<Format>, kValues>;
  return type;
}

void use_groups(TypeKernels& type, const Packing& a, const Packing& b, const Families& families) {
  type.outer = {a, b, &families.packed, &families.in_place};
  type.dot = {a, b, nullptr, &families.dots};
}

}  // namespace

Kernels kernels(Extensions extensions) {
  Kernels all{.lanes = kLanes,
              .masks = kMasks,
              .main_width = kMainWidth,
              .transposers = {{{transpose_tall<float>, transpose_wide<float>},
                               {transpose_tall<double>, transpose_wide<double>}}},
              .interleaved = multiply_interleaved,
              .to_planes = move_panel<ToPlanes, 2>};
  const auto type = [&](DType name) -> TypeKernels& { return all.types[static_cast<int>(name)]; };

  type(DType::fp32) = float_type<Native>(kRealOuter, &kRealOuter, &kRealDots, &kRealDots);
  type(DType::complex64) =
      float_type<Native, 2>(kComplexOuter, &kComplexOuter, &kComplexDots, &kComplexDots);
  type(DType::fp32).outer.turning = &kRealTurning;
  type(DType::complex64).outer.turning = &kComplexTurning;
  type(DType::fp32).outer.by_depth = kRealShort;
  type(DType::complex64).outer.by_depth = kComplexShort;
  type(DType::fp32).outer.stream = StreamKernel<Real>::run;
  type(DType::complex64).outer.stream = StreamKernel<Complex>::run;
  type(DType::fp16) = float_type<Fp16>(kRealOuter, &kFp16.in_place, nullptr, &kFp16.dots);
  type(DType::bf16) = float_type<Bf16>(kRealOuter, &kBf16.in_place, nullptr, &kBf16.dots);
  type(DType::fp8_e4m3) = float_type<Fp8E4M3>(kRealOuter, nullptr, &kRealDots, nullptr);
  type(DType::fp8_e5m2) = float_type<Fp8E5M2>(kRealOuter, nullptr, &kRealDots, nullptr);
  type(DType::int32) = type(DType::fp32);
  type(DType::int32).add = move_rows<AddWords<std::uint32_t>>;
  use_groups(type(DType::int8), packing<Int8Pairs>(), packing<Int8Pairs>(), kInt8Pairs);

  if (kBf16Dots && extensions.bf16) {
    use_groups(type(DType::bf16), packing<Bf16Pairs>(), packing<Bf16Pairs>(), kBf16Pairs);
  }
  if (kInt8Dots && extensions.int8) {
    const Mover seal = kInt8DotOffset != 0 ? move_rows<SealInt8Row> : nullptr;
    use_groups(type(DType::int8), packing<Int8Quads>(seal), packing<RaisedInt8Quads>(), kInt8Quads);
  }
  return all;
}

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
