#include "npu/global_matrices.h"

#include <utility>

namespace tilewright::npu {

tile::Tensor GlobalMatrices::from(std::int64_t item) const {
  tile::Tensor tensor = first;
  if (pointers != nullptr) {
    tensor.origin = reinterpret_cast<std::uintptr_t>(pointers[item]);
    return tensor;
  }
  tensor.shape[0] -= item % tensor.shape[0];
  for (int axis = kMaxBatchRank - 1; item > 0; --axis) {
    tensor.offset += item % batch.extents[axis] * batch_strides[axis];
    item /= batch.extents[axis];
  }
  return tensor;
}

bool GlobalMatrices::is_shared() const {
  return batch.count() == 1 || (first.shape[0] == batch.count() && first.strides[0] == 0);
}

bool GlobalMatrices::can_stack() const {
  return batch.count() == 1 || (!by_columns && first.shape[0] == batch.count() &&
                                first.strides[0] == rows() * first.strides[1]);
}

GlobalMatrices GlobalMatrices::stacked(std::int64_t items) const {
  if (items == 1) return *this;
  GlobalMatrices tall = *this;
  tall.batch = batch.count() / items;
  tall.first.shape = {tall.batch.count(), items * rows(), cols()};
  tall.first.strides[0] *= items;
  tall.batch_strides = {0, 0, 0, tall.first.strides[0] * size_of(first.dtype)};
  return tall;
}

GlobalMatrices GlobalMatrices::by_rows() const {
  GlobalMatrices turned = *this;
  if (std::exchange(turned.by_columns, false)) {
    std::swap(turned.first.shape[1], turned.first.shape[2]);
    std::swap(turned.first.strides[1], turned.first.strides[2]);
  }
  return turned;
}

GlobalMatrices GlobalMatrices::every_other_row(std::int64_t first_row) const {
  GlobalMatrices half = *this;
  half.first.offset += first_row * first.strides[1] * size_of(first.dtype);
  half.first.shape[1] /= 2;
  half.first.strides[1] *= 2;
  return half;
}

}  // namespace tilewright::npu
