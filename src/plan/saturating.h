// Sums and products of non-negative counts that stop at the largest value. An edited plan can ask
// for more bytes than 64 bits count, and must still compare as too large.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>

namespace tilewright {

inline constexpr std::int64_t kSaturated = std::numeric_limits<std::int64_t>::max();

constexpr std::int64_t saturating_sum(std::int64_t a, std::int64_t b) {
  return a > kSaturated - b ? kSaturated : a + b;
}

template <typename... Rest>
constexpr std::int64_t saturating_product(std::int64_t product, Rest... rest) {
  for (const std::int64_t factor : {static_cast<std::int64_t>(rest)...}) {
    if (__builtin_mul_overflow(product, factor, &product)) product = kSaturated;
  }
  return product;
}

}  // namespace tilewright
