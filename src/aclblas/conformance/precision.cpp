#include "aclblas/conformance/precision.h"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace tilewright::conformance {
namespace {

bool equal(double x, double g) { return x == g || (std::isnan(x) && std::isnan(g)); }

bool is_finite(std::complex<double> x) {
  return std::isfinite(x.real()) && std::isfinite(x.imag());
}

double fp32_ulp(double value) { return std::ldexp(1, std::max(std::ilogb(value), -126) - 23); }

std::string mismatch(std::size_t i, Elements output, Elements reference) {
  const auto text = [](std::complex<double> x) {
    return x.imag() == 0 ? fmt::format("{:.9g}", x.real())
                         : fmt::format("{:.9g}{:+.9g}i", x.real(), x.imag());
  };
  return fmt::format("element {} is {}, but the reference is {}", i, text(output[i]),
                     text(reference[i]));
}

}  // namespace

Finding judge_exact(Elements output, Elements reference) {
  for (std::size_t i = 0; i < output.size(); ++i) {
    if (!equal(output[i].real(), reference[i].real()) ||
        !equal(output[i].imag(), reference[i].imag())) {
      return mismatch(i, output, reference) + ", and they must be equal";
    }
  }
  return std::nullopt;
}

Finding judge_mixed_tolerance(Elements output, Elements reference) {
  for (const bool real : {true, false}) {
    std::size_t unmatched = 0;
    for (std::size_t i = 0; i < output.size(); ++i) {
      const double x = real ? output[i].real() : output[i].imag();
      const double g = real ? reference[i].real() : reference[i].imag();
      if (equal(x, g)) continue;
      const double distance = std::abs(x - g);
      if (!std::isfinite(distance) || (distance > 0.01 && distance > 32 * fp32_ulp(g))) {
        return mismatch(i, output, reference);
      }
      if (distance > 0x1p-16 + 0x1p-10 * std::abs(g)) ++unmatched;
    }
    if (100 * unmatched > output.size()) {
      return fmt::format("{} of {} {} parts are outside the tolerance, which is over 1%", unmatched,
                         output.size(), real ? "real" : "imaginary");
    }
  }
  return std::nullopt;
}

Finding judge_relative_error(Elements output, Elements reference, double threshold, double factor) {
  double sum = 0;
  double unequal = 0;
  for (std::size_t i = 0; i < output.size(); ++i) {
    const double x = output[i].real();
    const double g = reference[i].real();
    if (equal(x, g)) continue;
    const double error = std::abs(x - g) / (std::abs(g) + 0x1p-14);
    if (!(error < factor * threshold)) return mismatch(i, output, reference);
    sum += error;
    ++unequal;
  }
  if (unequal == 0 || sum / unequal < threshold) return std::nullopt;
  return fmt::format(
      "the mean relative error of {} unequal elements is {:.3g}, which is over {:.3g}", unequal,
      sum / unequal, threshold);
}

Finding judge_extreme(Elements output, Elements reference, Elements magnitudes, int depth) {
  const double roundings = 2.0 * depth + 8;
  for (std::size_t i = 0; i < output.size(); ++i) {
    const double magnitude = magnitudes[i].real();
    if (!std::isfinite(magnitude)) {
      if (is_finite(output[i])) return mismatch(i, output, reference);
    } else if (magnitude < FLT_MAX / 2) {
      const double tolerance = roundings * (magnitude * FLT_EPSILON + FLT_MIN);
      if (!(std::abs(output[i] - reference[i]) <= tolerance)) return mismatch(i, output, reference);
    }
  }
  return std::nullopt;
}

}  // namespace tilewright::conformance
