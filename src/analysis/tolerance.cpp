#include "analysis/tolerance.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/elements.h"

namespace tilewright {
namespace {

double parts(const Problem& problem) { return problem.a_type == DType::complex64 ? 2 : 1; }

// Real products in one part of an element.
double depth(const Problem& problem) { return parts(problem) * static_cast<double>(problem.k); }

// The root mean square of an element of A B. Each part of the data has a variance of 1/3.
double typical_sum(const Problem& problem) {
  return std::sqrt(parts(problem) * depth(problem)) / 3;
}

double largest_addend(const Case& c) {
  return std::sqrt(parts(c.problem)) * (std::abs(c.beta) + (c.problem.bias_type ? 1 : 0));
}

}  // namespace

double summation_tolerance(const Case& c) {
  const Problem& problem = c.problem;
  // Errors of rounding to nearest add up as the root of the depth. Matrix units may truncate
  // after each group of products instead, and those errors add up in proportion to it.
  double roundings = 16 * std::sqrt(depth(problem)) + depth(problem) / 4;
  // HF32 drops 13 bits of each input.
  if (problem.hf32 && problem.a_type == DType::fp32) roundings += 8 * 0x1p13;
  return unit_roundoff(DType::fp32) *
         (std::abs(c.alpha) * typical_sum(problem) * roundings + 8 * largest_addend(c));
}

double underflow_tolerance(DType output) {
  // A device may flush what is subnormal in FP32.
  return output == DType::fp16 ? 0x1p-25 : 2 * std::numeric_limits<float>::min();
}

bool may_overflow(const Case& c) {
  const Problem& problem = c.problem;
  if (is_integer(problem.out_type)) return false;
  const double largest_sum = std::min(depth(problem), 8 * typical_sum(problem));
  const double limit = problem.out_type == DType::fp16 ? 65504 : 0x1.FEp127;
  return std::abs(c.alpha) * largest_sum + largest_addend(c) > limit;
}

}  // namespace tilewright
