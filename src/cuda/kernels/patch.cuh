// The sums that one thread holds: a few neighbouring rows of C in some of its columns. Every kernel
// ends by finishing its patches, so alpha, beta, the bias and the edges of C are handled here
// alone.
#pragma once

#include "cuda/job.h"
#include "cuda/kernels/numbers.cuh"

namespace tilewright::cuda {

// One matrix of a batch, with strides in bytes.
struct Matrix {
  char* origin;
  std::int64_t row_stride;
  std::int64_t col_stride;

  __device__ char* at(std::int64_t row, std::int64_t col) const {
    return origin + row * row_stride + col * col_stride;
  }
  __device__ Matrix transposed() const { return {origin, col_stride, row_stride}; }

  // Whether `bytes` of neighbouring rows, from a multiple of that many, can move in one access.
  __device__ bool has_vectors(int bytes, int element_bytes) const {
    return is_aligned(origin, bytes) &&
           (bytes == element_bytes || (row_stride == element_bytes && col_stride % bytes == 0));
  }
};

__device__ inline Matrix matrix_of(const Job& job, const Matrices& matrices, DType type, int item) {
  const int bytes = size_of(type);
  char* const origin = matrices.locate<char>(job.batch, item, bytes);
  __builtin_assume(__isGlobal(origin));
  return {origin, matrices.row_stride * bytes, matrices.col_stride * bytes};
}

// A patch's columns come in pairs, `kPairPitch` apart. Indices are unsigned so that a patch may
// hang over the edge of the largest matrix.
template <typename T, int kRows, int kCols, int kPairPitch = 2>
struct Patch {
  using Column = Vector<T, kRows>;

  Column sums[kCols] = {};

  static constexpr int offset(int j) { return j / 2 * kPairPitch + j % 2; }

  struct Place {
    int item;
    unsigned row;
    unsigned first_col;

    __device__ unsigned col(int j) const { return first_col + offset(j); }
  };

  template <typename Body>
  __device__ __forceinline__ void for_each(Body body) {
#pragma unroll
    for (int j = 0; j < kCols; ++j) {
#pragma unroll
      for (int i = 0; i < kRows; ++i) body(sums[j].at[i], i, j);
    }
  }

  __device__ void add(const Patch& other) {
    for_each([&](T& sum, int i, int j) { sum = sum + other.sums[j].at[i]; });
  }

  // Adds term `depth` of each sum, straight from global memory. What hangs over an edge repeats the
  // edge. `Element` is T with the alignment that both matrices have.
  template <typename Element>
  __device__ void add_term(const Job& job, Place place, Matrix a, Matrix b, unsigned depth) {
    T left[kRows];
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const Element element = as<Element>(a.at(min(place.row + i, job.m - 1U), depth));
      left[i] = conjugate_if(job.a.conjugate, as<T>(&element));
    }
#pragma unroll
    for (int j = 0; j < kCols; ++j) {
      const Element right = as<Element>(b.at(depth, min(place.col(j), job.n - 1U)));
#pragma unroll
      for (int i = 0; i < kRows; ++i) multiply_add(sums[j].at[i], left[i], as<T>(&right));
    }
  }

  // C = alpha sums + beta C + bias. All loads come before all stores, so that they overlap.
  __device__ __forceinline__ void finish(const Job& job, Place place, DType c_type = kTypeOf<T>,
                                         DType bias_type = kTypeOf<T>) {
    const Matrix c = matrix_of(job, job.c, c_type, place.item);
    const auto for_each_inside = [&](auto body) {
      for_each([&](T& sum, int i, int j) {
        if (place.row + i < job.m && place.col(j) < job.n) body(sum, place.row + i, place.col(j));
      });
    };

    if (job.conjugate_sum || !job.alpha.is(1)) {
      for_each([&](T& sum, int, int) {
        // Adding zero keeps a sum of zero positive, as BLAS has it.
        sum = conjugate_if(job.conjugate_sum, sum) + T{};
        if (!job.alpha.is(1)) sum = value_of<T>(job.alpha) * sum;
      });
    }
    if (!job.beta.is(0)) {
      for_each_inside([&](T& sum, unsigned row, unsigned col) {
        T old = load<T>(c_type, c.at(row, col));
        if (!job.beta.is(1)) old = value_of<T>(job.beta) * old;
        sum = job.k == 0 ? old : sum + old;
      });
    }
    if (job.bias.data != nullptr) {
      const Matrix bias = matrix_of(job, job.bias, bias_type, place.item);
      for_each_inside([&](T& sum, unsigned row, unsigned col) {
        sum = sum + load<T>(bias_type, bias.at(row, col));
      });
    }

    if (size_of(c_type) == sizeof(T) && place.row + kRows <= job.m &&
        c.has_vectors(sizeof(Column), sizeof(T))) {
      const int cols_inside = job.n - place.first_col;
      char* pair = c.at(place.row, place.first_col);
#pragma unroll
      for (int j = 0; j < kCols; ++j) {
        if (offset(j) < cols_inside) as<Column>(pair + j % 2 * c.col_stride) = sums[j];
        pair += j % 2 * kPairPitch * c.col_stride;
      }
    } else {
      for_each_inside(
          [&](T sum, unsigned row, unsigned col) { store(c_type, c.at(row, col), sum); });
    }
  }
};

}  // namespace tilewright::cuda
