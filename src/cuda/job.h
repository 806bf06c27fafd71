// One batched product as the GPU's kernels take it: a flat value that is passed to them whole.
//
// A job is in a normal form, so that no kernel handles two cases that are really one. C's rows are
// its closer axis, as in column-major storage, and B is never conjugated, since
// A conj(B) = conj(conj(A) B).
#pragma once

#include <cstdint>
#include <optional>

#include "core/operands.h"
#include "tilewright/problem.h"

namespace tilewright::cuda {

struct Scalar {
  float real = 0;
  float imag = 0;
  std::int32_t integer = 0;

  constexpr bool is(float value) const { return real == value && imag == 0; }
};

struct Job {
  BatchAxes batch;
  int items = 0;
  int m = 0;
  int n = 0;
  int k = 0;

  Matrices a;
  Matrices b;
  Matrices c;
  Matrices bias;  // Its data is null if there is none.
  DType a_type = DType::fp32;
  DType b_type = DType::fp32;
  DType c_type = DType::fp32;
  DType bias_type = DType::fp32;

  bool conjugate_sum = false;
  Scalar alpha;
  Scalar beta;
};

Job make_job(const Problem& problem, const Operands& operands);

// The same work, written as C' = B' A'.
Job transposed(Job job);

// The part of a job without pointer arrays that computes `count` columns of C.
Job columns_of(Job job, int first, int count);

// The type in which a job's products are summed.
DType sum_type(const Job& job);

// The distance from each matrix to the next, if that is one number throughout the batch.
std::optional<std::int64_t> uniform_stride(const Matrices& matrices, const BatchAxes& batch);

}  // namespace tilewright::cuda
