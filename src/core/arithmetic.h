// Rounding of non-negative counts. Constant expressions, so GPU kernels use them too.
#pragma once

#include <cstdint>

namespace tilewright {

constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

constexpr std::int64_t round_down(std::int64_t value, std::int64_t multiple) {
  return value / multiple * multiple;
}

// Counts enter the cost models as real numbers.
constexpr double real(std::int64_t count) { return static_cast<double>(count); }

}  // namespace tilewright
