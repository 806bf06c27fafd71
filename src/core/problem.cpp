#include "tilewright/problem.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/fail.h"

namespace tilewright {
namespace {

void check_side(const char* name, std::int64_t side) {
  if (side < 0 || side > kMaxSide) {
    fail(ErrorCode::invalid_argument, "{} is {}, but must be from 0 to {}", name, side, kMaxSide);
  }
}

// An empty axis counts as 1, so that no partial product of the axes can overflow either.
void check_operand(const char* name, const BatchAxes& axes, std::int64_t matrix_elements) {
  std::int64_t count = 1;
  for (const std::int64_t extent : axes.extents) {
    if (extent < 0 || __builtin_mul_overflow(count, std::max<std::int64_t>(extent, 1), &count) ||
        count > kMaxBatchCount) {
      fail(ErrorCode::invalid_argument, "the batch of {} is {}, but must hold 0 to {} matrices",
           name, to_string(axes), kMaxBatchCount);
    }
  }
  std::int64_t elements = 0;
  if (__builtin_mul_overflow(count, matrix_elements, &elements) || elements > kMaxElements) {
    fail(ErrorCode::invalid_argument, "{} has {} x {} elements, but the limit is 2^56", name, count,
         matrix_elements);
  }
}

void check_broadcast(const BatchAxes& a, const BatchAxes& b) {
  for (int i = 0; i < kMaxBatchRank; ++i) {
    if (a.extents[i] != b.extents[i] && a.extents[i] != 1 && b.extents[i] != 1) {
      fail(ErrorCode::invalid_argument,
           "batch axes {} and {} do not broadcast: {} and {} differ and neither is 1", to_string(a),
           to_string(b), a.extents[i], b.extents[i]);
    }
  }
}

// Sums are kept in FP32 (INT32 for INT8), so that type can always be asked for or added.
bool can_accumulate_into(DType input, DType type) {
  if (type == default_output_type(input)) return true;
  if (is_fp8(input) && type == DType::bf16) return true;
  return type == DType::fp32 && !is_integer(input) && input != DType::complex64;
}

void check_types(const Problem& problem) {
  const DType input = problem.a_type;
  if (input == DType::int32 ||
      (input != problem.b_type && !(is_fp8(input) && is_fp8(problem.b_type)))) {
    fail(ErrorCode::not_supported, "{} cannot be multiplied by {}", name_of(input),
         name_of(problem.b_type));
  }
  if (!can_accumulate_into(input, problem.out_type)) {
    fail(ErrorCode::not_supported, "{} inputs cannot give {} output", name_of(input),
         name_of(problem.out_type));
  }
  if (problem.bias_type && !can_accumulate_into(input, *problem.bias_type)) {
    fail(ErrorCode::not_supported, "{} inputs cannot take a bias of {}", name_of(input),
         name_of(*problem.bias_type));
  }
}

}  // namespace

BatchAxes::BatchAxes(std::span<const std::int64_t> axes) {
  if (axes.size() > kMaxBatchRank) {
    fail(ErrorCode::invalid_argument, "batch {} has {} axes, but the limit is {}",
         fmt::join(axes, "x"), axes.size(), kMaxBatchRank);
  }
  std::copy_backward(axes.begin(), axes.end(), extents.end());
}

std::string to_string(const BatchAxes& axes) {
  const auto first = std::find_if(axes.extents.begin(), axes.extents.end() - 1,
                                  [](std::int64_t extent) { return extent != 1; });
  return fmt::format("{}", fmt::join(first, axes.extents.end(), "x"));
}

double Problem::flops() const {
  return (a_type == DType::complex64 ? 8.0 : 2.0) * static_cast<double>(batch().count() * m * n) *
         static_cast<double>(k);
}

void validate(const Problem& problem) {
  check_side("m", problem.m);
  check_side("n", problem.n);
  check_side("k", problem.k);
  check_operand("A", problem.batch_a, problem.m * problem.k);
  check_operand("B", problem.batch_b, problem.k * problem.n);
  check_broadcast(problem.batch_a, problem.batch_b);
  check_operand("the output", problem.batch(), problem.m * problem.n);
  check_types(problem);
}

}  // namespace tilewright
