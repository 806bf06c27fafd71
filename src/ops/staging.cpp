#include "ops/staging.h"

#include <cstring>

#include "ops/footprint.h"

namespace tilewright {
namespace {

// Between host views of one shape and type.
void copy_elements(const ConstTensorView& from, const TensorView& to, int axis = 0,
                   std::int64_t from_offset = 0, std::int64_t to_offset = 0) {
  const int size = size_of(from.type);
  const auto copy_run = [&](std::int64_t elements) {
    std::memcpy(static_cast<char*>(to.data) + to_offset * size,
                static_cast<const char*>(from.data) + from_offset * size, elements * size);
  };
  if (axis == from.shape.rank()) return copy_run(1);
  if (axis == from.shape.rank() - 1 && from.strides[axis] == 1 && to.strides[axis] == 1) {
    return copy_run(from.shape[axis]);
  }
  for (std::int64_t i = 0; i < from.shape[axis]; ++i) {
    copy_elements(from, to, axis + 1, from_offset + i * from.strides[axis],
                  to_offset + i * to.strides[axis]);
  }
}

ConstTensorView without_repeats(ConstTensorView view) {
  for (int axis = 0; axis < view.shape.rank(); ++axis) {
    if (view.strides[axis] == 0) view.shape[axis] = 1;
  }
  return view;
}

std::int64_t dense_bytes(const ConstTensorView& view) {
  return element_count(view.shape) * size_of(view.type);
}

bool has_gaps(const ConstTensorView& view) {
  return footprint_of("a view", view).bytes > dense_bytes(without_repeats(view));
}

// Where `view.data` lands when the view's footprint is copied to `buffer`.
char* relocated(const ConstTensorView& view, char* buffer) {
  return buffer + (static_cast<const char*>(view.data) - footprint_of("a view", view).begin);
}

}  // namespace

Staging::~Staging() {
  try {
    finish();
    for (void* buffer : buffers_) device_.release(buffer, Memory::device);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure is already thrown.
  }
}

void Staging::finish() {
  if (!buffers_.empty()) device_.synchronize_stream(stream_);
}

char* Staging::allocate(std::int64_t bytes) {
  return static_cast<char*>(buffers_.emplace_front(device_.allocate(bytes, Memory::device)));
}

ConstTensorView Staging::copy_in(const ConstTensorView& view, Memory source) {
  if (element_count(view.shape) == 0) return view;
  ConstTensorView compact = view;
  if (source == Memory::host && has_gaps(view)) {
    const ConstTensorView distinct = without_repeats(view);
    const TensorView gathered(host_buffers_.emplace_front(dense_bytes(distinct)).data(), view.type,
                              distinct.shape);
    copy_elements(distinct, gathered);
    compact.data = gathered.data;
    for (int axis = 0; axis < view.shape.rank(); ++axis) {
      if (view.strides[axis] != 0) compact.strides[axis] = gathered.strides[axis];
    }
  }
  const Footprint footprint = footprint_of("a view", compact);
  char* buffer = allocate(footprint.bytes);
  device_.copy(buffer, footprint.begin, footprint.bytes, stream_);
  compact.data = relocated(compact, buffer);
  return compact;
}

TensorView Staging::make_room(const TensorView& destination) {
  char* buffer = allocate(dense_bytes(destination));
  if (has_gaps(destination)) return {buffer, destination.type, destination.shape};
  return {relocated(destination, buffer), destination.type, destination.shape, destination.strides};
}

void Staging::copy_out(const ConstTensorView& result, const TensorView& destination) {
  const Footprint from = footprint_of("a view", result);
  const bool scatter = has_gaps(destination);
  char* landing = scatter ? host_buffers_.emplace_front(from.bytes).data()
                          : const_cast<char*>(footprint_of("a view", destination).begin);
  device_.copy(landing, from.begin, from.bytes, stream_);
  finish();
  if (scatter) copy_elements({landing, result.type, result.shape}, destination);
}

}  // namespace tilewright
