#include "npu/global_matrices.h"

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

}  // namespace tilewright::npu
