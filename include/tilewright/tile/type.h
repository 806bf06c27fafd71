// A TileType describes a matrix in one of a core's memories. It reserves nothing.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tilewright/chip.h"
#include "tilewright/dtype.h"

namespace tilewright::tile {

// The operators' real types, and those that only kernels need. E8M0 is a power of two: an MX scale.
enum class Element : std::uint8_t {
  fp16,
  bf16,
  fp32,
  fp8_e4m3,
  fp8_e5m2,
  e8m0,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
};

namespace detail {
inline constexpr std::array kElementBytes = {2, 2, 4, 1, 1, 1, 1, 2, 4, 8, 1, 2, 4, 8};
}

constexpr int size_of(Element element) {
  return detail::kElementBytes[static_cast<std::size_t>(element)];
}

constexpr bool is_integer(Element element) { return element >= Element::int8; }

// Throws for complex64, which a kernel sees as pairs of FP32.
Element element_of(DType type);
// Nothing if the operators have no such type.
std::optional<DType> dtype_of(Element element);

enum class MemorySpace : std::uint8_t {
  vec,          // UB, the unified buffer of a vector core
  mat,          // L1
  left,         // L0A
  right,        // L0B
  acc,          // L0C
  bias,         // The bias table
  scaling,      // The fixpipe buffer
  scale_left,   // L0A_MX
  scale_right,  // L0B_MX
  registers,    // A vector core's registers; see make_register
};

// ND is row-major and DN column-major. In the others the first letter is the order of the fractals
// and the second the order inside one, where Z runs along rows and N down columns.
enum class Layout : std::uint8_t { nd, dn, nz, zn, zz, nn };

// The value that fillpad writes. The extremes of a floating-point type are its infinities.
enum class Pad : std::uint8_t { none, zero, max, min };

struct Shape {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  bool operator==(const Shape&) const = default;
};

struct Offset {
  std::int64_t row = 0;
  std::int64_t col = 0;
  bool operator==(const Offset&) const = default;
};

struct TileType {
  Shape shape;
  Element dtype = Element::fp32;
  MemorySpace target_memory = MemorySpace::vec;
  Shape valid_shape = {-1, -1};       // An axis of -1 is full until set_validshape narrows it.
  std::optional<Layout> layout = {};  // By default, the one that the space has on the chip.
  std::optional<int> fractal = {};  // In bytes. It follows from the layout, the space and the type.
  Pad pad = Pad::none;
  // Which shape spaces the fractals: 0 the declared one, 1 the valid one, 2 that and a spare row.
  int compact = 1;

  bool operator==(const TileType&) const = default;
};

// The type with its layout and fractal filled in. Throws, naming the rule, if the chip refuses it.
TileType resolve(TileType type, const Chip& chip);

// Neither the valid shape nor `compact` changes this.
constexpr std::int64_t bytes_of(const TileType& type) {
  return type.shape.rows * type.shape.cols * size_of(type.dtype);
}

// Bytes from the start of a tile of a resolved type to one element, while `valid` is its valid
// shape.
std::int64_t byte_offset(const TileType& type, Shape valid, Offset at);

// The bytes that a kernel may use, or 0 if the chip has no such memory.
std::int64_t capacity_of(MemorySpace space, const Chip& chip);

std::string_view name_of(Element element);
std::string_view name_of(Layout layout);
std::string_view name_of(MemorySpace space);  // The buffer's: "UB", "L1", "L0A" and so on.
std::string to_string(Shape shape);
std::string to_string(Offset offset);

// These take any letter case, and a space by its enumerator's name or its buffer's.
std::optional<Element> parse_element(std::string_view text);
std::optional<Layout> parse_layout(std::string_view text);
std::optional<MemorySpace> parse_memory_space(std::string_view text);

}  // namespace tilewright::tile
