// Highway's vectors, and the few operations that its version 1.0.3 lacks or gets wrong for us:
// partial loads and stores, and FP16 with infinities. Only this file and dot_products.h name
// an instruction set; the others go by the traits here.
#pragma once

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "cpu/kernels.h"

// Loops over a tile must unroll for it to live in registers. Emulated or under a sanitizer it
// cannot anyway, and unrolling would only take minutes to compile.
#ifdef TILEWRIGHT_COMPACT_KERNELS
#define TILEWRIGHT_UNROLL
#define TILEWRIGHT_INLINE inline
#define TILEWRIGHT_LAMBDA HWY_ATTR
#else
#define TILEWRIGHT_UNROLL _Pragma("GCC unroll 32")
#define TILEWRIGHT_INLINE [[gnu::always_inline]] inline
#define TILEWRIGHT_LAMBDA HWY_ATTR __attribute__((always_inline))
#endif

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::ScalableTag<T>;
template <typename T>
using Vec = hn::Vec<Tag<T>>;
// As many of T as a vector has words.
template <typename T>
using PerWord = hn::Rebind<T, Tag<float>>;

inline constexpr int kVectorBytes = HWY_MAX_BYTES;
inline constexpr int kLanes = kVectorBytes / kWordBytes;
inline constexpr std::int64_t kTarget = HWY_TARGET;
inline constexpr bool kPortable = kTarget == HWY_EMU128;
inline constexpr bool kMasks = kTarget == HWY_AVX3;
inline constexpr bool kX86 = kMasks || kTarget == HWY_AVX2;
inline constexpr int kRegisters = kPortable ? 12 : kTarget == HWY_AVX2 ? 16 : 32;

// Vectors in a row of the six-row tile that large products run on.
inline constexpr int kMainWidth = kRegisters < 32 ? 2 : 4;

// The portable target spells the dot products out, so their packing is tested on any machine.
inline constexpr bool kInt8Dots = kTarget != HWY_AVX2;
inline constexpr bool kBf16Dots = kMasks || kPortable;
// x86 multiplies signed bytes only by unsigned ones, so B's are raised by this much.
inline constexpr int kInt8DotOffset = kX86 || kPortable ? 128 : 0;

template <typename T, typename V>
TILEWRIGHT_INLINE Vec<T> as(V v) {
  return hn::BitCast(Tag<T>(), v);
}

template <typename D>
TILEWRIGHT_INLINE hn::Vec<D> load(D d, const char* from) {
  return hn::LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(from));
}

template <typename V>
TILEWRIGHT_INLINE void store(V v, char* to) {
  hn::StoreU(v, hn::DFromV<V>(), reinterpret_cast<hn::TFromV<V>*>(to));
}

template <typename T>
TILEWRIGHT_INLINE Vec<T> broadcast(const char* word) {
  T value;
  std::memcpy(&value, word, sizeof value);
  return hn::Set(Tag<T>(), value);
}

template <typename T>
TILEWRIGHT_INLINE Vec<T> broadcast_pair(std::uint64_t bits) {
  return as<T>(hn::Set(Tag<std::uint64_t>(), bits));
}

template <typename V>
TILEWRIGHT_INLINE V swap_pairs(V v) {
  return hn::Reverse2(hn::DFromV<V>(), v);
}

// Fused for floats, except on the portable target; wrapping for integers.
template <typename V>
TILEWRIGHT_INLINE V multiply_add(V a, V b, V sum) {
  if constexpr (std::is_same_v<hn::TFromV<V>, float>) {
    return hn::MulAdd(a, b, sum);
  } else {
    return a * b + sum;
  }
}

// Keeps the optimiser from giving each address that derives from `value` a register of its own.
template <typename T>
TILEWRIGHT_INLINE void pin(T& value) {
  asm("" : "+r"(value));
}

// Keeps a loaded vector in its register. GCC would rather load it again for each use.
template <typename V>
TILEWRIGHT_INLINE V held(V v) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  asm volatile("" : "+v"(v.raw));
#endif
  return v;
}

// The address need not belong to any object.
TILEWRIGHT_INLINE void prefetch(const char* base, Index offset) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) + offset));
}

// `count` is at most a vector's. Highway's own allows any, by a branch that stays inside loops.
template <typename D>
TILEWRIGHT_INLINE hn::Mask<D> first_lanes(D d, Index count) {
#if HWY_TARGET == HWY_AVX3
  using Mask = decltype(hn::FirstN(d, 0));
  return Mask{static_cast<decltype(Mask::raw)>(_bzhi_u64(~0ULL, count))};
#else
  return hn::FirstN(d, count);
#endif
}

// The first `count` lanes, then zeros. Touches no memory past them.
template <typename D>
TILEWRIGHT_INLINE hn::Vec<D> load_first(D d, const char* from, Index count) {
  using T = hn::TFromD<D>;
  constexpr int kCount = hn::MaxLanes(D());
  if constexpr (kMasks || (kX86 && sizeof(T) == kWordBytes)) {
    return hn::MaskedLoad(first_lanes(d, count), d, reinterpret_cast<const T*>(from));
  } else {
    if (count == kCount) return load(d, from);
    std::array<T, kCount> lanes{};
    for (int i = 0; i < kCount && i < count; ++i) {
      std::memcpy(&lanes[i], from + i * sizeof(T), sizeof(T));
    }
    return hn::LoadU(d, lanes.data());
  }
}

struct StridedRows {
  char* first;
  Index stride;

  TILEWRIGHT_INLINE char* next() {
    pin(first);
    return std::exchange(first, first + stride);
  }
};

struct ListedRows {
  char* const* list;

  TILEWRIGHT_INLINE char* next() { return *list++; }
};

// Stores the first kCount lanes, in a piece for each bit of that number.
template <int kCount, typename V>
TILEWRIGHT_INLINE void store_lanes(V v, char* to) {
  using D = hn::DFromV<V>;
  constexpr int kHalf = hn::MaxLanes(D()) / 2;
  if constexpr (kCount == hn::MaxLanes(D())) {
    store(v, to);
  } else {
    store_lanes<std::min(kCount, kHalf)>(hn::LowerHalf(hn::Half<D>(), v), to);
    if constexpr (kCount > kHalf) {
      store_lanes<kCount - kHalf>(hn::UpperHalf(hn::Half<D>(), v),
                                  to + kHalf * sizeof(hn::TFromV<V>));
    }
  }
}

// Stores the first `count` lanes of each of kRows vectors: from kLeast to kMost of them, in steps
// of kStep. AVX2 has a masked store, but it takes over ten cycles on AMD's processors.
template <int kRows, int kStep = 1, typename V, typename Rows, int kLeast = kStep,
          int kMost = hn::MaxLanes(hn::DFromV<V>())>
TILEWRIGHT_INLINE void store_first(const V* vectors, Rows rows, Index offset, Index count) {
  using D = hn::DFromV<V>;
  constexpr int kMiddle = (kLeast + kMost) / kStep / 2 * kStep;
  if constexpr (kMasks) {
    const auto mask = first_lanes(D(), count);
    TILEWRIGHT_UNROLL for (int i = 0; i < kRows; ++i) {
      // GCC would merge the store with an extraction, whose masked lanes can fault.
      hn::BlendedStore(held(vectors[i]), mask, D(),
                       reinterpret_cast<hn::TFromV<V>*>(rows.next() + offset));
    }
  } else if constexpr (kLeast == kMost) {
    TILEWRIGHT_UNROLL for (int i = 0; i < kRows; ++i)
        store_lanes<kMost>(vectors[i], rows.next() + offset);
  } else if (count > kMiddle) {
    store_first<kRows, kStep, V, Rows, kMiddle + kStep, kMost>(vectors, rows, offset, count);
  } else {
    store_first<kRows, kStep, V, Rows, kLeast, kMiddle>(vectors, rows, offset, count);
  }
}

TILEWRIGHT_INLINE Vec<float> broadcast_block(const char* from) {
  return hn::LoadDup128(Tag<float>(), reinterpret_cast<const float*>(from));
}

// Replaces a 128-bit block other than the first, by a blend. An insertion would take a multiplier's
// turn.
TILEWRIGHT_INLINE Vec<float> insert_block(Vec<float> v, [[maybe_unused]] int block,
                                          const char* from) {
#if HWY_TARGET == HWY_AVX3
  const __m128 words = _mm_loadu_ps(reinterpret_cast<const float*>(from));
  return {_mm512_mask_broadcast_f32x4(v.raw, 0xF << (4 * block), words)};
#else
  return hn::ConcatUpperLower(Tag<float>(), broadcast_block(from), v);
#endif
}

// The even or the odd 128-bit blocks of two vectors, in their order.
template <int kParity>
TILEWRIGHT_INLINE Vec<float> alternate_blocks(Vec<float> first, Vec<float> second) {
#if HWY_TARGET == HWY_AVX3
  return {_mm512_maskz_shuffle_f32x4(0xFFFF, first.raw, second.raw, kParity == 0 ? 0x88 : 0xDD)};
#elif HWY_TARGET == HWY_AVX2
  return kParity == 0 ? hn::ConcatLowerLower(Tag<float>(), second, first)
                      : hn::ConcatUpperUpper(Tag<float>(), second, first);
#else
  return kParity == 0 ? first : second;
#endif
}

// Interleaves the lanes of two vectors, within each 128-bit block.
template <typename V>
TILEWRIGHT_INLINE void zip(V& first, V& second) {
  const V lower = hn::InterleaveLower(hn::DFromV<V>(), first, second);
  second = hn::InterleaveUpper(hn::DFromV<V>(), first, second);
  first = lower;
}

// Rotates the bits of (vector, lane within its block) by one, so a few of these transpose.
template <int kCount, typename V>
TILEWRIGHT_INLINE void perfect_shuffle(V* vectors) {
  V next[kCount];
  TILEWRIGHT_UNROLL for (int i = 0; i < kCount / 2; ++i) {
    zip(next[2 * i] = vectors[i], next[2 * i + 1] = vectors[i + kCount / 2]);
  }
  TILEWRIGHT_UNROLL for (int i = 0; i < kCount; ++i) vectors[i] = next[i];
}

// Every 128-bit block of the result is the sum of all of them.
template <typename V>
TILEWRIGHT_INLINE V sum_of_blocks(V v) {
#if HWY_MAX_BYTES >= 32
  v = v + hn::SwapAdjacentBlocks(v);
#endif
#if HWY_MAX_BYTES >= 64
  v = v + hn::ReverseBlocks(hn::DFromV<V>(), v);
#endif
  return v;
}

TILEWRIGHT_INLINE Vec<float> from_fp16(hn::Vec<PerWord<std::uint16_t>> codes) {
  if constexpr (kPortable) {
    const Tag<std::uint32_t> d;
    const auto bits = hn::PromoteTo(d, codes);
    const auto magnitude = bits & hn::Set(d, 0x7FFF);
    const auto rebiased = hn::ShiftLeft<13>(magnitude) + hn::Set(d, 112U << 23);
    const auto subnormal =
        hn::ConvertTo(Tag<float>(), as<std::int32_t>(magnitude)) * hn::Set(Tag<float>(), 0x1p-24F);
    auto value =
        hn::IfThenElse(magnitude < hn::Set(d, 0x400), as<std::uint32_t>(subnormal), rebiased);
    value = hn::IfThenElse(magnitude < hn::Set(d, 0x7C00), value, value | hn::Set(d, 0xFFU << 23));
    return as<float>(value | hn::ShiftLeft<16>(bits ^ magnitude));
  } else {
    return hn::PromoteTo(Tag<float>(), hn::BitCast(PerWord<hwy::float16_t>(), codes));
  }
}

// Drops the low kBits of each word, rounding to nearest, ties to even.
template <int kBits>
TILEWRIGHT_INLINE Vec<std::uint32_t> round_off(Vec<std::uint32_t> bits) {
  const Tag<std::uint32_t> d;
  const auto odd = hn::ShiftRight<kBits>(bits) & hn::Set(d, 1);
  return hn::ShiftRight<kBits>(bits + hn::Set(d, (1U << (kBits - 1)) - 1) + odd);
}

TILEWRIGHT_INLINE hn::Vec<PerWord<std::uint16_t>> low_halves(Vec<std::uint32_t> codes) {
  return hn::DemoteTo(PerWord<std::uint16_t>(), as<std::int32_t>(codes));
}

TILEWRIGHT_INLINE hn::Vec<PerWord<std::uint16_t>> to_fp16(Vec<float> values) {
  if constexpr (kPortable) {
    const Tag<std::uint32_t> d;
    const auto magnitude = as<std::uint32_t>(hn::Abs(values));
    // Floats from a half to one are as far apart as FP16's subnormals.
    const auto half = hn::Set(Tag<float>(), 0.5F);
    const auto subnormal = as<std::uint32_t>(hn::Abs(values) + half) - as<std::uint32_t>(half);
    const auto normal =
        hn::Min(round_off<13>(magnitude - hn::Set(d, 112U << 23)), hn::Set(d, 0x7C00));
    auto code = hn::IfThenElse(magnitude < hn::Set(d, 113U << 23), subnormal, normal);
    code = hn::IfThenElse(magnitude > hn::Set(d, 0xFFU << 23), hn::Set(d, 0x7E00), code);
    return low_halves(code | hn::ShiftRight<16>(as<std::uint32_t>(values) ^ magnitude));
  } else {
    return hn::BitCast(PerWord<std::uint16_t>(), hn::DemoteTo(PerWord<hwy::float16_t>(), values));
  }
}

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
