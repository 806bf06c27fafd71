// A batch of matrices in global memory, as the copy engines can address it: the elements of a row,
// or of a column, adjoin. A complex element is two FP32 values along that axis.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "tilewright/problem.h"
#include "tilewright/tile/tensor.h"

namespace tilewright::npu {

struct GlobalMatrices {
  tile::Tensor first;  // [items, rows, cols]: item 0, and those that follow it evenly spaced.
  bool by_columns = false;
  BatchAxes batch;
  std::array<std::int64_t, kMaxBatchRank> batch_strides = {};  // In bytes.
  const void* const* pointers = nullptr;                       // In place of the strides.

  // As `first`, for any item.
  tile::Tensor from(std::int64_t item) const;

  std::int64_t rows() const { return first.shape[1]; }
  std::int64_t cols() const { return first.shape[2]; }

  // Whether all items are one and the same matrix.
  bool is_shared() const;
  // Whether each item's rows carry on from the last one's.
  bool can_stack() const;
  // Every `items` of them as one taller matrix, if they can stack.
  GlobalMatrices stacked(std::int64_t items) const;
  // Transposed if they lie by columns.
  GlobalMatrices by_rows() const;
  GlobalMatrices every_other_row(std::int64_t first_row) const;
};

// Matrices that add up to a value: that alone, or its BF16 pieces with the largest first.
using Pieces = std::vector<GlobalMatrices>;

}  // namespace tilewright::npu
