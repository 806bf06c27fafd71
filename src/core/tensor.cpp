#include "tilewright/tensor.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/fail.h"
#include "tilewright/problem.h"

namespace tilewright {

Dims::Dims(std::span<const std::int64_t> values) {
  if (values.size() > kMaxRank) {
    fail(ErrorCode::invalid_argument, "[{}] has {} axes, but the limit is {}",
         fmt::join(values, ", "), values.size(), kMaxRank);
  }
  for (const std::int64_t value : values) values_[rank_++] = value;
}

void Dims::refuse_axis(int axis) const {
  fail(ErrorCode::invalid_argument, "{} has no axis {}", to_string(*this), axis);
}

std::string to_string(const Dims& dims) { return fmt::format("[{}]", fmt::join(dims, ", ")); }

std::int64_t element_count(const Dims& shape) {
  // An empty axis counts as 1 towards the limit, so that no stride can overflow either.
  std::int64_t count = 1;
  bool empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) {
      fail(ErrorCode::invalid_argument, "shape {} has a negative extent", to_string(shape));
    }
    empty = empty || extent == 0;
    if (__builtin_mul_overflow(count, std::max<std::int64_t>(extent, 1), &count) ||
        count > kMaxElements) {
      fail(ErrorCode::invalid_argument, "shape {} is past the limit of 2^56 elements",
           to_string(shape));
    }
  }
  return empty ? 0 : count;
}

Dims row_major_strides(const Dims& shape) {
  element_count(shape);
  Dims strides = shape;
  std::int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

void detail::check_element_count(const Dims& shape, std::size_t available) {
  if (std::cmp_not_equal(element_count(shape), available)) {
    fail(ErrorCode::invalid_argument, "shape {} has {} elements, but the container has {}",
         to_string(shape), element_count(shape), available);
  }
}

void detail::check_slice(const Dims& shape, int axis, std::int64_t begin, std::int64_t end) {
  if (begin < 0 || end < begin || end > shape[axis]) {
    fail(ErrorCode::invalid_argument, "{} to {} is no range of axis {} of {}", begin, end, axis,
         to_string(shape));
  }
}

}  // namespace tilewright
