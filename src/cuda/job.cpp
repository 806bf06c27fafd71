#include "cuda/job.h"

#include <cstdlib>
#include <utility>

namespace tilewright::cuda {
namespace {

Scalar make_scalar(std::complex<double> value, DType type) {
  return {.real = static_cast<float>(value.real()),
          .imag = static_cast<float>(value.imag()),
          .integer = is_integer(type) ? static_cast<std::int32_t>(value.real()) : 0};
}

void move_conjugation_off_b(Job& job) {
  if (!job.b.conjugate) return;
  job.a.conjugate = !job.a.conjugate;
  job.b.conjugate = false;
  job.conjugate_sum = !job.conjugate_sum;
}

// Products that share A, and whose other operands lie side by side, are one wide product.
void fold_batch_into_columns(Job& job) {
  const auto side_by_side = [&](const Matrices& matrices) {
    const auto stride = uniform_stride(matrices, job.batch);
    return stride && (job.n == 1 || *stride == matrices.col_stride * job.n);
  };
  if (job.items == 1 || std::int64_t{job.n} * job.items > kMaxSide ||
      uniform_stride(job.a, job.batch) != 0 || !side_by_side(job.b) || !side_by_side(job.c) ||
      !side_by_side(job.bias)) {
    return;
  }
  for (Matrices* matrices : {&job.b, &job.c, &job.bias}) {
    matrices->col_stride = uniform_stride(*matrices, job.batch).value_or(0) / job.n;
  }
  job.n *= std::exchange(job.items, 1);
  job.batch = {};
}

}  // namespace

Job make_job(const Problem& problem, const Operands& operands) {
  Job job{.batch = problem.batch(),
          .items = static_cast<int>(problem.batch().count()),
          .m = static_cast<int>(problem.m),
          .n = static_cast<int>(problem.n),
          .k = static_cast<int>(problem.k),
          .a = operands.a,
          .b = operands.b,
          .c = operands.c,
          .bias = problem.bias_type ? operands.bias : Matrices{},
          .a_type = problem.a_type,
          .b_type = problem.b_type,
          .c_type = problem.out_type,
          .bias_type = problem.bias_type.value_or(problem.out_type),
          .alpha = make_scalar(problem.k == 0 ? 1 : operands.alpha, problem.out_type),
          .beta = make_scalar(operands.beta, problem.out_type)};
  if (job.a_type != DType::complex64) job.a.conjugate = job.b.conjugate = false;
  move_conjugation_off_b(job);

  const std::int64_t down = std::abs(job.c.row_stride);
  const std::int64_t across = std::abs(job.c.col_stride);
  if (across < down || (across == down && job.n > job.m)) job = transposed(job);
  fold_batch_into_columns(job);
  return job;
}

Job transposed(Job job) {
  std::swap(job.m, job.n);
  std::swap(job.a, job.b);
  std::swap(job.a_type, job.b_type);
  for (Matrices* matrices : {&job.a, &job.b, &job.c, &job.bias}) *matrices = matrices->transposed();
  move_conjugation_off_b(job);
  return job;
}

Job columns_of(Job job, int first, int count) {
  const auto skip = [&](Matrices& matrices, DType type) {
    matrices.data =
        static_cast<const char*>(matrices.data) + first * matrices.col_stride * size_of(type);
  };
  skip(job.b, job.b_type);
  skip(job.c, job.c_type);
  skip(job.bias, job.bias_type);
  job.n = count;
  return job;
}

DType sum_type(const Job& job) {
  return is_integer(job.c_type) || job.c_type == DType::complex64 ? job.c_type : DType::fp32;
}

std::optional<std::int64_t> uniform_stride(const Matrices& matrices, const BatchAxes& batch) {
  if (matrices.indirect) return std::nullopt;
  std::int64_t stride = 0;
  std::int64_t inner_items = 1;
  for (int axis = kMaxBatchRank - 1; axis >= 0; --axis) {
    if (batch.extents[axis] == 1) continue;
    if (inner_items == 1) stride = matrices.batch_strides[axis];
    if (matrices.batch_strides[axis] != stride * inner_items) return std::nullopt;
    inner_items *= batch.extents[axis];
  }
  return stride;
}

}  // namespace tilewright::cuda
