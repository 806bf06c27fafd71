// Copies a panel of a matrix into shared memory, asynchronously, with zeros beyond the matrix's
// edge.
//
// The panel lands in one layout whatever its strides, so the arithmetic never meets a transpose.
// Pointer arrays live on the device, so alignment is only known here, and TMA, which needs 16 bytes
// of it, could serve only some panels.
#pragma once

#include <algorithm>

#include "cuda/kernels/patch.cuh"
#include "cuda/kernels/ptx.cuh"

namespace tilewright::cuda {

// What is left of a matrix from some corner on.
struct Window {
  Matrix matrix;
  int rows;
  int cols;

  __device__ Window transposed() const { return {matrix.transposed(), cols, rows}; }

  __device__ Window from(int row, int col) const {
    return {{matrix.at(row, col), matrix.row_stride, matrix.col_stride}, rows - row, cols - col};
  }
};

__device__ inline Window window_of(const Job& job, const Matrices& matrices, DType type, int item,
                                   int rows, int cols) {
  return {matrix_of(job, matrices, type, item), rows, cols};
}

// `kLanes` neighbouring threads take neighbouring groups of `kGroup` rows.
template <typename T, int kRows, int kCols, int kThreads, int kLanes, int kGroup, typename Place>
__device__ __forceinline__ void copy_groups(Window from, int thread, Place place) {
  constexpr int kBytes = kGroup * sizeof(T);
  constexpr int kColStep = kThreads / kLanes;
  const int first_col = thread / kLanes;
  const bool halves = kIsComplex<T> && kGroup == 1 && !is_aligned(from.matrix.origin, kBytes);
  if (kColStep > kCols && first_col >= kCols) return;

#pragma unroll 1
  for (int row = thread % kLanes * kGroup; row < kRows; row += kLanes * kGroup) {
    const int cols_inside = row < from.rows ? from.cols - first_col : 0;
    const char* source = from.matrix.at(row, first_col);
    const auto for_each_col = [&](auto copy) {
#pragma unroll
      for (int col = 0; col < kCols; col += kColStep, source += kColStep * from.matrix.col_stride) {
        copy(place(row, first_col + col), col < cols_inside);
      }
    };
    if (halves) {
      for_each_col([&](std::uint32_t to, bool inside) {
        ptx::copy_async<4>(to, source, inside);
        ptx::copy_async<4>(to + 4, source + 4, inside);
      });
    } else {
      for_each_col(
          [&](std::uint32_t to, bool inside) { ptx::copy_async<kBytes>(to, source, inside); });
    }
  }
}

// `place(row, col)` is an element's shared address. It keeps 16 bytes of neighbouring rows
// together.
template <typename T, int kRows, int kCols, int kThreads, typename Place>
__device__ __forceinline__ void copy_panel(Window from, int thread, Place place) {
  constexpr int kVector = 16 / sizeof(T);
  if (from.matrix.has_vectors(16, sizeof(T)) && min(from.rows, kRows) % kVector == 0) {
    constexpr int kLanes = std::min(kRows / kVector, kThreads);
    copy_groups<T, kRows, kCols, kThreads, kLanes, kVector>(from, thread, place);
  } else if (from.matrix.col_stride != sizeof(T)) {
    copy_groups<T, kRows, kCols, kThreads, std::min(kRows, kThreads), 1>(from, thread, place);
  } else {
    // Eight lanes read whole sectors, and leave each other's banks alone when they write.
    copy_groups<T, kCols, kRows, kThreads, 8, 1>(from.transposed(), thread,
                                                 [=](int col, int row) { return place(row, col); });
  }
}

}  // namespace tilewright::cuda
