#include "tilewright/tile/type.h"

#include "core/fail.h"
#include "tile/generation.h"
#include "tile/placement.h"
#include "tilewright/tile/registers.h"

namespace tilewright::tile {
namespace {

constexpr auto kRefused = ErrorCode::invalid_argument;
constexpr std::int64_t kMaxTileSide = 1 << 28;

bool holds_scales(MemorySpace space) {
  return space == MemorySpace::scale_left || space == MemorySpace::scale_right;
}

Layout default_layout(MemorySpace space, const Chip& chip) {
  switch (space) {
    case MemorySpace::mat:
    case MemorySpace::acc: return Layout::nz;
    case MemorySpace::left: return generation_of(chip).left_layout;
    case MemorySpace::right: return Layout::zn;
    case MemorySpace::scale_left: return Layout::zz;
    case MemorySpace::scale_right: return Layout::nn;
    default: return Layout::nd;
  }
}

void check_layout(const TileType& type, const Chip& chip) {
  const Layout layout = layout_of(type);
  const Layout usual = default_layout(type.target_memory, chip);
  bool legal = layout == usual;
  std::string_view choices = name_of(usual);
  if (type.target_memory == MemorySpace::vec) {
    legal = layout <= Layout::zn;
    choices = "ND, DN, NZ or ZN";
  } else if (type.target_memory == MemorySpace::mat) {
    legal |= layout == Layout::zn || (layout == Layout::nd && size_of(type.dtype) == 8) ||
             (layout >= Layout::zz && type.dtype == Element::e8m0);
    choices = "NZ or ZN, ND for 64-bit integers, and ZZ or NN for e8m0";
  } else if (type.target_memory == MemorySpace::left && layout == Layout::zz) {
    legal = true;
  }
  if (legal) return;
  fail(kRefused, "{} takes the layout {}, not {}", name_of(type.target_memory), choices,
       name_of(layout));
}

void check_element(const TileType& type) {
  const auto need = [&](bool met, const char* types) {
    if (met) return;
    fail(kRefused, "{} holds {}, not {}", name_of(type.target_memory), types, name_of(type.dtype));
  };
  if (type.target_memory == MemorySpace::acc || type.target_memory == MemorySpace::bias) {
    need(type.dtype == Element::fp32 || type.dtype == Element::int32, "fp32 or int32");
  } else if (holds_scales(type.target_memory)) {
    need(type.dtype == Element::e8m0, "e8m0");
  }
}

void check_shape(const TileType& type) {
  const Layout layout = layout_of(type);
  const bool turned = is_transposed(layout);
  const Shape upright = turned ? transposed(type.shape) : type.shape;
  const auto oriented = [&](Shape shape) { return to_string(turned ? transposed(shape) : shape); };
  if (!is_fractal(layout)) {
    const std::int64_t bytes = upright.cols * size_of(type.dtype);
    if (bytes % kBlockBytes == 0) return;
    fail(kRefused,
         "a {} of {} {} is {} bytes, but must be a multiple of 32; declare {} and set the valid "
         "shape to {}",
         turned ? "column" : "row", name_of(type.dtype), to_string(type.shape), bytes,
         oriented({upright.rows, round_up(bytes, kBlockBytes) / size_of(type.dtype)}),
         to_string(type.shape));
  }
  const bool any_rows =
      type.target_memory == MemorySpace::vec || type.dtype == Element::e8m0 || upright.rows == 1;
  const Shape whole = {any_rows ? upright.rows : pad_rows(upright.rows),
                       round_up(upright.cols, std::int64_t{1} << fractal_width_log2(type))};
  if (whole == upright) return;
  fail(kRefused, "{} is not whole {} fractals of {}; declare {} and set the valid shape to {}",
       to_string(type.shape), name_of(layout), to_string(fractal_shape(type)), oriented(whole),
       to_string(type.shape));
}

}  // namespace

TileType resolve(TileType type, const Chip& chip) {
  const auto [rows, cols] = type.shape;
  if (rows < 1 || cols < 1 || rows > kMaxTileSide || cols > kMaxTileSide) {
    fail(kRefused, "the shape is {}, but each side must be from 1 to {}", to_string(type.shape),
         kMaxTileSide);
  }
  const auto fits = [](std::int64_t valid, std::int64_t side) {
    return valid == -1 || (valid >= 1 && valid <= side);
  };
  if (!fits(type.valid_shape.rows, rows) || !fits(type.valid_shape.cols, cols)) {
    fail(kRefused, "the valid shape is {}, but each side must be -1, or from 1 to that of {}",
         to_string(type.valid_shape), to_string(type.shape));
  }
  if (type.pad > Pad::min) {
    fail(kRefused, "pad is {}, but must be from 0 to 3", static_cast<int>(type.pad));
  }
  if (type.compact < 0 || type.compact > 2) {
    fail(kRefused, "compact is {}, but must be 0, 1 or 2", type.compact);
  }
  if (type.compact == 2 && type.target_memory != MemorySpace::vec) {
    fail(kRefused, "compact = 2 is for UB alone, not for {}", name_of(type.target_memory));
  }
  if (capacity_of(type.target_memory, chip) == 0) {
    fail(kRefused, "{} has no {}", chip.name, name_of(type.target_memory));
  }
  if (!type.layout) type.layout = default_layout(type.target_memory, chip);
  check_element(type);
  check_layout(type, chip);
  check_shape(type);

  const int fractal =
      static_cast<int>(kFractalRows << fractal_width_log2(type)) * size_of(type.dtype);
  if (!is_fractal(layout_of(type))) return type;
  if (type.fractal.value_or(fractal) != fractal) {
    fail(kRefused, "a fractal of {} in {} is {} bytes, not {}", name_of(type.dtype),
         name_of(type.target_memory), fractal, type.fractal.value_or(0));
  }
  type.fractal = fractal;
  return type;
}

std::int64_t capacity_of(MemorySpace space, const Chip& chip) {
  const Generation& generation = generation_of(chip);
  switch (space) {
    case MemorySpace::vec: return chip.bytes.ub;
    case MemorySpace::mat: return chip.bytes.l1;
    case MemorySpace::left: return chip.bytes.l0a;
    case MemorySpace::right: return chip.bytes.l0b;
    case MemorySpace::acc: return chip.bytes.l0c;
    case MemorySpace::bias: return chip.bytes.bias_table;
    case MemorySpace::scaling: return generation.fixpipe_buffer_bytes;
    case MemorySpace::scale_left:
    case MemorySpace::scale_right: return generation.mx_buffer_bytes;
    case MemorySpace::registers:
      return generation.is_950 ? kVectorRegisters * kRegisterBytes + kMaskRegisters * kBlockBytes
                               : 0;
  }
  return 0;
}

}  // namespace tilewright::tile
