#include <algorithm>
#include <atomic>

#include "core/fail.h"
#include "sim/instructions/call.h"

namespace tilewright::tile {
namespace {

Tensor describe(std::string_view name, std::uintptr_t origin, Element dtype, const Dims& shape,
                const Dims& strides, bool writable) {
  const Dims steps = strides.rank() == 0 ? row_major_strides(shape) : strides;
  const auto refuse = [&](const char* rule) {
    fail(ErrorCode::invalid_argument, "tensor '{}' has shape {} and strides {}, but {}", name,
         to_string(shape), to_string(steps), rule);
  };
  if (shape.rank() == 0 || steps.rank() != shape.rank())
    refuse("needs a stride for each of its axes");
  if (std::ranges::any_of(steps, [](std::int64_t step) { return step < 0; })) {
    refuse("no stride may be negative");
  }
  double span = 0;
  for (int i = 0; i < shape.rank(); ++i) {
    span += static_cast<double>(shape[i]) * static_cast<double>(steps[i]);
  }
  if (span > 0x1p56) refuse("that is too large for any memory");
  if (element_count(shape) > 0 && origin == 0) refuse("no data");
  return {name, origin, 0, dtype, shape, steps, Layout::nd, writable};
}

}  // namespace

Tensor make_tensor(std::string_view name, void* data, Element dtype, const Dims& shape,
                   const Dims& strides) {
  return describe(name, reinterpret_cast<std::uintptr_t>(data), dtype, shape, strides, true);
}

Tensor make_tensor(std::string_view name, const void* data, Element dtype, const Dims& shape,
                   const Dims& strides) {
  return describe(name, reinterpret_cast<std::uintptr_t>(data), dtype, shape, strides, false);
}

Tensor make_placeholder(std::string_view name, Element dtype, const Dims& shape,
                        const Dims& strides) {
  static std::atomic<std::uintptr_t> next = sim::kPlaceholderOrigins;
  return describe(name, next++, dtype, shape, strides, true);
}

Tensor as_nz(Tensor tensor) {
  Dims padded = tensor.shape;
  padded[-2] = pad_rows(padded[-2]);
  padded[-1] = round_up(padded[-1], kBlockBytes / size_of(tensor.dtype));
  tensor.strides = row_major_strides(padded);
  tensor.layout = Layout::nz;
  return tensor;
}

}  // namespace tilewright::tile
