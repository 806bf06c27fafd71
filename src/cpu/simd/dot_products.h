// Instructions that add, to each word of a sum, the products of the narrow values in one word of
// each operand. Those beyond a target's base are written in assembly, so that one compilation
// serves processors with and without them.
#pragma once

#include "cpu/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

// Given a choice of x86's three forms of FMA, GCC moves sums between registers and spills a tile
// that only just fits. So inner loops name the form that adds in place.
TILEWRIGHT_INLINE Vec<float> accumulate(Vec<float> a, Vec<float> b, Vec<float> sum) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
#else
  return hn::MulAdd(a, b, sum);
#endif
}

// Takes `a` from memory, to every lane. AVX-512 can do so in the multiplication itself.
TILEWRIGHT_INLINE Vec<float> accumulate_broadcast(const char* a, Vec<float> b, Vec<float> sum) {
#if HWY_TARGET == HWY_AVX3
  asm volatile("vfmadd231ps %1%{1to16%}, %2, %0"
               : "+v"(sum.raw)
               : "m"(*reinterpret_cast<const float*>(a)), "v"(b.raw));
  return sum;
#else
  return accumulate(broadcast<float>(a), b, sum);
#endif
}

TILEWRIGHT_INLINE Vec<float> accumulate_negated(Vec<float> a, Vec<float> b, Vec<float> sum) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  asm volatile("vfnmadd231ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
#else
  return hn::NegMulAdd(a, b, sum);
#endif
}

// Integer sums are unsigned, so that they wrap.
using Integers = Vec<std::uint32_t>;

TILEWRIGHT_INLINE Integers dot_int16_pairs(Integers a, Integers b, Integers sum) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  Integers products;
  asm volatile("vpmaddwd %3, %2, %1\nvpaddd %1, %0, %0"
               : "+v"(sum.raw), "=&v"(products.raw)
               : "v"(a.raw), "v"(b.raw));
  return sum;
#else
  const Tag<std::int32_t> d;
  auto second = hn::Zero(d);
  const auto first = hn::ReorderWidenMulAccumulate(d, as<std::int16_t>(a), as<std::int16_t>(b),
                                                   hn::Zero(d), second);
  return sum + as<std::uint32_t>(hn::RearrangeToOddPlusEven(first, second));
#endif
}

// B's bytes have been raised by kInt8DotOffset.
TILEWRIGHT_INLINE Integers dot_int8_quads(Integers a, Integers b, Integers sum) {
#if HWY_TARGET == HWY_AVX3
  asm volatile("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(b.raw), "v"(a.raw));
  return sum;
#elif HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_EMU128
  asm(".arch armv8.2-a+dotprod\nsdot %0.4s, %1.16b, %2.16b"
      : "+w"(sum.raw)
      : "w"(a.raw), "w"(b.raw));
  return sum;
#else
  const auto a_even = hn::ShiftRight<8>(hn::ShiftLeft<8>(as<std::int16_t>(a)));
  const auto a_odd = hn::ShiftRight<8>(as<std::int16_t>(a));
  const auto b_even = b & hn::Set(Tag<std::uint32_t>(), 0x00FF00FF);
  sum = dot_int16_pairs(as<std::uint32_t>(a_even), b_even, sum);
  return dot_int16_pairs(as<std::uint32_t>(a_odd), hn::ShiftRight<8>(b ^ b_even), sum);
#endif
}

// The products are exact and the sum is FP32, but the instruction takes subnormals as zero.
TILEWRIGHT_INLINE Vec<float> dot_bf16_pairs(Vec<float> a, Vec<float> b, Vec<float> sum) {
#if HWY_TARGET == HWY_AVX3
  asm volatile("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(b.raw), "v"(a.raw));
  return sum;
#else
  const auto upper = as<float>(hn::Set(Tag<std::uint32_t>(), 0xFFFF0000));
  sum = hn::MulAdd(a & upper, b & upper, sum);
  return hn::MulAdd(as<float>(hn::ShiftLeft<16>(as<std::uint32_t>(a))),
                    as<float>(hn::ShiftLeft<16>(as<std::uint32_t>(b))), sum);
#endif
}

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
