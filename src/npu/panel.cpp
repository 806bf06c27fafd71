#include "npu/panel.h"

#include <utility>

#include "chip/costs.h"
#include "npu/steps.h"

namespace tilewright::npu {
namespace {

// The fields of one load into L1, in elements.
constexpr std::int64_t kMostLines = 16384;
constexpr std::int64_t kWidestPitch = 65535;

// A batch of single lines has no limit on their distance.
void load_line_by_line(const Tile& part, tile::Tensor tensor, Offset at, bool by_columns) {
  const int axis = by_columns ? 2 : 1;
  tensor.strides[0] = tensor.strides[axis];
  tensor.shape[0] = std::exchange(tensor.shape[axis], 1);
  for_each_step(by_columns ? part.valid.cols : part.valid.rows, kLongestStep, [&](Range lines) {
    Dims offsets = {lines.begin, at.row, at.col};
    offsets[0] += std::exchange(offsets[axis], 0);
    const Tile first = by_columns ? view(part, {0, lines.begin}, {part.valid.rows, 1})
                                  : view(part, {lines.begin, 0}, {1, part.valid.cols});
    load(first, tensor, offsets, {.batch = {lines.size, 0, kFractalRowBytes}});
  });
}

}  // namespace

Tile load_panel(const Tile& slot, std::int64_t byte_offset, const GlobalMatrices& operand,
                Side side, const Stack& stack, Range k) {
  const bool is_a = side == Side::a;
  const auto oriented = [is_a]<typename Pair>(Pair pair) {
    const auto [across, along] = pair;
    return is_a ? Pair{across, along} : Pair{along, across};
  };
  const Range span = stack.part;
  const Element element = operand.first.dtype;
  const DType type = dtype_of(element).value_or(DType::fp32);
  const bool k_is_contiguous = is_a != operand.by_columns;
  const PanelSize padded = padded_panel(type, stack.extent(), k.size, k_is_contiguous);
  const Tile panel =
      reinterpret(slot,
                  {.shape = oriented(Shape{padded.side, padded.k}),
                   .dtype = element,
                   .target_memory = tile::MemorySpace::mat,
                   .valid_shape = oriented(Shape{stack.extent(), k.size}),
                   .layout = operand.by_columns ? tile::Layout::zn : tile::Layout::nz},
                  byte_offset);

  const Offset at = oriented(Offset{span.begin, k.begin});
  const std::int64_t item_bytes =
      stack.pitch * (k_is_contiguous ? kFractalRowBytes : padded.k * size_of(element));
  const std::int64_t lines = k_is_contiguous ? span.size : k.size;
  const bool fits_one_load =
      lines <= kMostLines && operand.first.strides[operand.by_columns ? 2 : 1] <= kWidestPitch;
  for (std::int64_t item = 0, count = 1; item < stack.items.size; item += count) {
    const tile::Tensor tensor = operand.from(stack.items.begin + item);
    const Tile part =
        view(panel, oriented(Offset{item * stack.pitch, 0}), oriented(Shape{span.size, k.size}));
    if (fits_one_load) {
      count = std::min({stack.items.size - item, tensor.shape[0], kLongestStep});
      load(part, tensor, {0, at.row, at.col}, {.batch = {count, 0, item_bytes}});
    } else {
      load_line_by_line(part, tensor, at, operand.by_columns);
    }
  }
  // Items of FP32 can leave a whole strip between them.
  const std::int64_t filled = round_up(span.size, fractal_width(type));
  for (std::int64_t item = 1; item < stack.items.size && !k_is_contiguous && filled < stack.pitch;
       ++item) {
    expands(view(panel, oriented(Offset{(item - 1) * stack.pitch + filled, 0}),
                 oriented(Shape{stack.pitch - filled, k.size})),
            0);
  }
  // The cube may consume K in whole fractals, and a load zeroes the rest of a line alone.
  if (!k_is_contiguous && k.size % fractal_width(type) != 0) fillpad(panel, panel);
  return panel;
}

}  // namespace tilewright::npu
