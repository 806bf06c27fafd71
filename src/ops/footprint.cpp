#include "ops/footprint.h"

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "core/fail.h"
#include "tilewright/problem.h"

namespace tilewright {

bool Footprint::overlaps(const Footprint& other) const {
  const std::less<> before;
  return before(begin, other.begin + other.bytes) && before(other.begin, begin + bytes);
}

Footprint footprint_of(const char* name, const ConstTensorView& view) {
  if (view.strides.rank() != view.shape.rank()) {
    fail(ErrorCode::invalid_argument, "{} {} has strides {}, but needs one for each axis", name,
         to_string(view.shape), to_string(view.strides));
  }
  if (element_count(view.shape) == 0) return {};
  if (view.data == nullptr) {
    fail(ErrorCode::invalid_argument, "{} {} has null data", name, to_string(view.shape));
  }
  const int size = size_of(view.type);
  const unsigned alignment = std::min(size, size_of(DType::fp32));
  if ((reinterpret_cast<std::uintptr_t>(view.data) & (alignment - 1)) != 0) {
    fail(ErrorCode::invalid_argument, "{} is at {}, but {} needs a multiple of {} bytes", name,
         view.data, name_of(view.type), alignment);
  }

  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  for (int axis = 0; axis < view.shape.rank(); ++axis) {
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(view.strides[axis], view.shape[axis] - 1, &reach) ||
        reach > kMaxElements || reach < -kMaxElements) {
      fail(ErrorCode::invalid_argument, "{} {} with strides {} spans more than 2^56 elements", name,
           to_string(view.shape), to_string(view.strides));
    }
    (reach < 0 ? lowest : highest) += reach;
  }
  return {static_cast<const char*>(view.data) + lowest * size, (highest - lowest + 1) * size};
}

bool has_distinct_elements(const ConstTensorView& view) {
  const auto step = [&](int axis) { return std::abs(view.strides[axis]); };
  for (int axis = 0; axis < view.shape.rank(); ++axis) {
    if (view.shape[axis] == 1) continue;
    std::int64_t inner_reach = 0;
    for (int inner = 0; inner < view.shape.rank(); ++inner) {
      if (inner != axis && view.shape[inner] > 1 && step(inner) <= step(axis)) {
        inner_reach += step(inner) * (view.shape[inner] - 1);
      }
    }
    if (step(axis) <= inner_reach) return false;
  }
  return true;
}

}  // namespace tilewright
