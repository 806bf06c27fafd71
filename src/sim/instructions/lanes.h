// What the vector instructions share: their operands, the rule against overlap, and their price.
#pragma once

#include "sim/instructions/call.h"

namespace tilewright::sim {

// A set of element types.
using Types = unsigned;

template <typename... Elements>
constexpr Types types(Elements... elements) {
  return ((1U << static_cast<unsigned>(elements)) | ...);
}

inline constexpr Types kFloats = types(Element::fp16, Element::fp32);
inline constexpr Types kBytes = types(Element::int8, Element::uint8);
inline constexpr Types kIntegers =
    kBytes | types(Element::int16, Element::int32, Element::int64, Element::uint16, Element::uint32,
                   Element::uint64);
inline constexpr Types kNumbers = kIntegers | kFloats | types(Element::bf16);
inline constexpr Types kAnyType = ~0U;

enum class Rate : std::uint8_t { plain, single_issue, gather, slow };

// Sets the cycles of an instruction that makes one pass over a region.
void price_lanes(Call& call, const Region& region, Rate rate);

// A destination may be exactly its source, or else must be apart from it.
void require_apart(Call& call, const Tile& dst, const Region& to, const Tile& src,
                   const Region& from);

// The bytes of a mask for elements of this shape.
Region mask_region(Call& call, const Tile& mask, Shape shape);

// Calls visit(element, byte, bit), with the first two counted row by row.
template <typename Visit>
void for_each_mask_bit(Shape shape, Visit visit) {
  for (std::int64_t row = 0; row < shape.rows; ++row) {
    for (std::int64_t col = 0; col < shape.cols; ++col) {
      visit(row * shape.cols + col, row * ceil_div(shape.cols, 8) + col / 8,
            std::byte{1} << col % 8);
    }
  }
}

// An operand's values, whether it is a tile or a scalar.
struct Input {
  std::optional<Region> region;
  Scalar scalar;
  Element dtype;
  Shape shape;

  Values read(Step& step) const {
    return region ? step.read(*region) : filled(dtype, shape, scalar);
  }
};

// A vector instruction, being put together around its destination.
class VectorCall {
 public:
  VectorCall(Call& call, const Tile& dst, Types allowed = kAnyType);

  // An operand of the destination's type and valid shape.
  Input like_destination(const Source& source) { return input(source, to.dtype, to.extent); }
  Input input(const Source& source, Element dtype, Shape shape);
  Region operand(const Tile& tile, Element dtype, Shape shape);
  // Takes a tile whose shape the caller judges.
  void admit(const Tile& tile, Types allowed = kAnyType);

  Region to;

 private:
  Call& call_;
  const Tile& dst_;
};

}  // namespace tilewright::sim
