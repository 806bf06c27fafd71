// Where a Problem's data lies. Transposition, column-major order, padding and broadcasting are all
// just strides, so a device sees one kind of operand whatever interface the call came through.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <utility>

#include "tilewright/problem.h"

namespace tilewright {

// A batch of matrices, indexed by the output's batch axes. Strides count elements and may be zero
// or negative. Addresses need only the alignment of a real element.
struct Matrices {
  // The first matrix or, if `indirect`, an array of pointers that only the device may read.
  const void* data = nullptr;
  bool indirect = false;
  bool conjugate = false;
  std::int64_t row_stride = 0;
  std::int64_t col_stride = 0;
  // Zero along a broadcast axis. Unused if `indirect`: item i is then entry i of the array.
  std::array<std::int64_t, kMaxBatchRank> batch_strides = {};

  constexpr Matrices transposed() const {
    Matrices result = *this;
    std::swap(result.row_stride, result.col_stride);
    return result;
  }

  // Element (0, 0) of the matrix that belongs to the output's `item`-th.
  template <typename Byte = const char>
  constexpr Byte* locate(const BatchAxes& batch, std::int64_t item, int element_bytes) const {
    if (indirect) return static_cast<Byte* const*>(data)[item];
    // A batch's count fits in 32 bits, and those divide much faster.
    auto rest = static_cast<std::uint32_t>(item);
    std::int64_t offset = 0;
    int axis = kMaxBatchRank - 1;
    for (; axis > 0 && rest >= batch.extents[axis]; --axis) {
      const auto extent = static_cast<std::uint32_t>(batch.extents[axis]);
      offset += rest % extent * batch_strides[axis];
      rest /= extent;
    }
    offset += rest * batch_strides[axis];
    return static_cast<Byte*>(const_cast<void*>(data)) + offset * element_bytes;
  }
};

// C = alpha A B + beta C + bias, with A of m x k, B of k x n, and C and the bias of m x n.
struct Operands {
  Matrices a;
  Matrices b;
  Matrices c;     // Written through. Its elements must be distinct, and apart from the inputs'.
  Matrices bias;  // Read only if the problem has one; a row shared by all has `row_stride` 0.
  // FP32 values, or INT32 for an integer product; doubles hold both exactly.
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
};

}  // namespace tilewright
