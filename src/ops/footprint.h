// The memory that a tensor view covers.
#pragma once

#include <cstdint>

#include "tilewright/tensor.h"

namespace tilewright {

// The bytes from a view's lowest element to the end of its highest; none if it has no elements.
struct Footprint {
  const char* begin = nullptr;
  std::int64_t bytes = 0;

  bool overlaps(const Footprint& other) const;
};

// Throws, calling the view `name`, unless it could describe real memory.
Footprint footprint_of(const char* name, const ConstTensorView& view);

// Whether each axis steps over all those of smaller stride, which proves that no two elements
// share an address. Any slice or permutation of a dense tensor passes.
bool has_distinct_elements(const ConstTensorView& view);

}  // namespace tilewright
