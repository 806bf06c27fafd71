// The rules by which an output passes. Each returns nothing if it does, and otherwise the reason.
// Under all of them a value is *equal* to its reference if they compare equal or both are NaN.
#pragma once

#include <complex>
#include <optional>
#include <span>
#include <string>

namespace tilewright::conformance {

using Finding = std::optional<std::string>;
using Elements = std::span<const std::complex<double>>;

// Every value is equal.
Finding judge_exact(Elements output, Elements reference);

// For FP32 and complex results, against an FP32 reference g, with real and imaginary parts apart:
// 99% are within 2^-16 + 2^-10 |g|, and all are within 0.01 or 32 units in the last place.
Finding judge_mixed_tolerance(Elements output, Elements reference);

// Past this |alpha| a b k, with a and b the inputs' bounds, even exact sums may fail that rule.
inline constexpr double kMixedToleranceReach = 25'000;

// For one real matrix, against sums in double precision rounded to its type. Over the unequal
// values, the relative error has a mean (MERE) below `threshold`, and a maximum (MARE) below
// `factor` times that.
Finding judge_relative_error(Elements output, Elements reference, double threshold, double factor);

// For data on which the order of summation decides what overflows. An element whose terms cannot
// overflow is within the worst rounding error of `depth` of them from the result in double
// precision, and one with a term that is not finite is not finite either.
Finding judge_extreme(Elements output, Elements reference, Elements magnitudes, int depth);

}  // namespace tilewright::conformance
