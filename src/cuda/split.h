// FP32 arithmetic from BF16 tensor cores.
//
// Each piece of core/split_terms.h is the rounding of what the earlier ones left. Tensor cores
// truncate their sums, a bias that would grow with the depth, so they sum only a short run of
// terms, and the runs are added in ordinary FP32.
//
// Pieces cannot stand for infinities, NaN, or values at the very ends of FP32's range. The kernel
// watches for those with the last three definitions here, and recomputes what they touched.
//
// All of this is plain C++, so that it is tested without a GPU.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "core/split_terms.h"

#ifdef __CUDACC__
#define TILEWRIGHT_ANYWHERE __host__ __device__ __forceinline__
#else
#define TILEWRIGHT_ANYWHERE inline
#endif

namespace tilewright::cuda {

// Real terms that one tensor-core instruction sums, and that one run does.
inline constexpr int kSliceDepth = 16;
inline constexpr int kRunDepth = 32;
// Where a few terms dwarf the others, their truncation is the whole error, and a plain FP32 sum
// that is shorter than this makes less.
inline constexpr int kShortestSplitDepth = 8 * kRunDepth;

// Two values rounded to BF16, `first` in the low half of the word.
TILEWRIGHT_ANYWHERE std::uint32_t round_pair(float first, float second) {
#ifdef __CUDA_ARCH__
  std::uint32_t pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  return pair;
#else
  const auto round = [](float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  };
  return round(first) | round(second) << 16;
#endif
}

constexpr float first_of(std::uint32_t pair) { return std::bit_cast<float>(pair << 16); }
constexpr float second_of(std::uint32_t pair) { return std::bit_cast<float>(pair & 0xffff0000); }

// Largest piece first.
TILEWRIGHT_ANYWHERE std::array<std::uint32_t, kSplitPieces> split_pair(float first, float second) {
  std::array<std::uint32_t, kSplitPieces> pieces{};
  for (std::uint32_t& piece : pieces) {
    piece = round_pair(first, second);
    first -= first_of(piece);
    second -= second_of(piece);
  }
  return pieces;
}

// The smallest magnitude seen, zeros aside.
struct Smallest {
  // The bits without the sign, less one, which wraps zero round to the largest key.
  std::uint32_t key = ~0U;

  constexpr void see(float value) {
    key = std::min(key, std::bit_cast<std::uint32_t>(value) * 2 - 1);
  }
  // Of a power of two that is below the magnitude.
  constexpr int exponent() const { return static_cast<int>(key >> 24) - 127; }
};

// The least magnitude that a sum of products of these values must have to be accurate.
constexpr float least_accurate_sum(Smallest a, Smallest b) {
  // From here up, all 24 bits are clear of the subnormal range.
  constexpr int kLowest = -126 + 24;
  if (std::min(a.exponent(), b.exponent()) < kLowest) return __builtin_huge_valf();
  // What 2^32 underflowing products lose stays below the last bit of a sum this large.
  return a.exponent() + b.exponent() < kLowest ? 0x1p-64F : 0;
}

// False for NaN, and for a sum so large that truncation may have hidden an overflow.
constexpr bool is_trustworthy(float sum) { return __builtin_fabsf(sum) < 0x1p126F; }

}  // namespace tilewright::cuda
