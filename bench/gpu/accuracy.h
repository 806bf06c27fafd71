// Our error against double precision, beside cuBLAS's in FP32, on inputs that stress a sum.
#pragma once

#include <cmath>

#include "arena.h"
#include "report.h"

namespace tilewright::bench {

void compare_accuracy(Arena& arena, Report& report);

// The norm of the difference over the norm of `expected`; NaN if either holds one.
template <typename T>
double relative_error(const std::vector<float>& actual, const std::vector<T>& expected) {
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double wanted = expected[i];
    error += (actual[i] - wanted) * (actual[i] - wanted);
    norm += wanted * wanted;
  }
  return std::sqrt(error / norm);
}

}  // namespace tilewright::bench
