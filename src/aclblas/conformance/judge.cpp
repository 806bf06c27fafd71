#include "aclblas/conformance/judge.h"

#include <fmt/core.h>

#include <cmath>

#include "aclblas/conformance/reference.h"

namespace tilewright::conformance {
namespace {

bool has_extreme_values(const TestCase& test) {
  const double old_c =
      test.beta == 0.0 ? 0 : std::abs(test.beta) * test.c.fill.bound(test.layout_c().extent());
  return !std::isfinite(static_cast<float>(4 * (product_bound(test) + old_c)));
}

Finding judge_single_precision(const Trial& before, Elements output) {
  const TestCase& test = before.test;
  if (!has_product(test)) return judge_exact(output, netlib_result(before));
  if (has_extreme_values(test)) {
    return judge_extreme(output, double_result(before), magnitude_bound(before), test.k);
  }
  Finding finding = judge_mixed_tolerance(output, netlib_result(before));
  if (finding && product_bound(test) > kMixedToleranceReach) {
    *finding +=
        fmt::format(" (|alpha| a b k is {:.3g}; past {} the reference's own error can fail a case)",
                    product_bound(test), kMixedToleranceReach);
  }
  return finding;
}

Finding judge_narrow(const Trial& before, Elements output) {
  const TestCase& test = before.test;
  const DType type = before.c.layout().type;
  const Values reference = rounded_result(before);
  if (is_integer(type)) return judge_exact(output, reference);

  const double threshold = type == DType::fp16 ? 0.0012 : type == DType::bf16 ? 0x1p-7 : 0x1p-13;
  const bool long_fp16_sum = test.compute_type == ACLBLAS_COMPUTE_16F && test.k > 160;
  const std::size_t size = std::int64_t{test.m} * test.n;
  for (std::size_t first = 0; first < output.size(); first += size) {
    if (const Finding finding = judge_relative_error(
            output.subspan(first, size), Elements(reference).subspan(first, size), threshold,
            long_fp16_sum ? test.k / 3.0 : 10)) {
      return fmt::format("in matrix {}, {}", first / size, *finding);
    }
  }
  return std::nullopt;
}

}  // namespace

double product_bound(const TestCase& test) {
  return std::abs(test.alpha) * test.a.fill.bound(test.layout_a().extent()) *
         test.b.fill.bound(test.layout_b().extent()) * test.k;
}

Finding judge(const Trial& before, const Trial& after, aclblasStatus_t status) {
  const TestCase& test = before.test;
  if (status != test.expected) {
    return fmt::format(
        "the status is {}, but {} was expected{}", kStatusNames.at(status),
        kStatusNames.at(test.expected),
        status == ACLBLAS_STATUS_SUCCESS ? "" : fmt::format(" ({})", aclGetRecentErrMsg()));
  }
  if (after.a.bytes() != before.a.bytes() || after.b.bytes() != before.b.bytes()) {
    return "an input was changed";
  }
  if (status != ACLBLAS_STATUS_SUCCESS) {
    return after.c.bytes() == before.c.bytes() ? Finding() : "C was changed by a call that failed";
  }
  if (!after.c.sentinels_intact()) return "padding of C was changed";
  const Values output = output_of(after);
  if (output.empty()) return std::nullopt;
  const DType type = before.a.layout().type;
  return type == DType::fp32 || type == DType::complex64 ? judge_single_precision(before, output)
                                                         : judge_narrow(before, output);
}

Finding judge(const TestCase& test, aclblasHandle_t handle) {
  const Trial before(test);
  Trial after = before;
  const aclblasStatus_t status = after.run(handle);
  return judge(before, after, status);
}

}  // namespace tilewright::conformance
