#include "sim/instructions/lanes.h"

#include <algorithm>

namespace tilewright::sim {

void price_lanes(Call& call, const Region& region, Rate rate) {
  const Generation& generation = call.core.generation;
  const bool in_registers = region.space == MemorySpace::registers;
  Shape shape = region.placement.by_columns() ? transposed(region.extent) : region.extent;
  if (!region.placement.fractal() && region.runs().joined().count == 1) {
    shape = {1, shape.rows * shape.cols};
  }
  const int size = size_of(region.dtype);
  double& cycles = call.work.cycles;
  cycles = in_registers ? 1 : vector_cycles(call.chip, shape.rows, shape.cols, size);
  switch (rate) {
    case Rate::plain: cycles /= in_registers && !is_integer(region.dtype) ? 2 : 1; break;
    case Rate::single_issue: break;
    case Rate::gather: cycles *= 2; break;
    case Rate::slow:
      cycles *= call.chip.bytes_per_cycle.vector / size / generation.slow_lanes;
      break;
  }
  if (!in_registers) cycles += generation.vector_start_cycles;
}

void require_apart(Call& call, const Tile& dst, const Region& to, const Tile& src,
                   const Region& from) {
  if (to.space != from.space || (to.placement == from.placement && to.extent == from.extent))
    return;
  const std::optional<Range> shared = first_overlap(to.runs(), from.runs());
  if (!shared) return;
  Fault fault = call.fault(
      {FaultKind::overlap, "give the destination bytes of its own, or make it exactly the source",
       &dst},
      fmt::format(
          "the destination, {}, overlaps the source, {}, without being the same elements, so "
          "some are overwritten before they are read",
          dst, src));
  fault.sites.push_back(call.core.cluster.declaration_site(src.id));
  fault.bytes = describe_bytes(name_of(to.space), *shared);
  call.refuse(std::move(fault));
}

Region mask_region(Call& call, const Tile& mask, Shape shape) {
  const Shape bytes = {shape.rows, ceil_div(shape.cols, 8)};
  call.require_inside(mask, {}, bytes, mask.type.shape, "declared");
  return call.region(mask, Call::pitch_of(mask), bytes);
}

VectorCall::VectorCall(Call& call, const Tile& dst, Types allowed) : call_(call), dst_(dst) {
  call.on(Pipe::v);
  admit(dst, allowed);
  call.will_write(dst);
  to = call.region(dst);
}

void VectorCall::admit(const Tile& tile, Types allowed) {
  call_.use(tile, "an operand", {call_.core.registers ? MemorySpace::registers : MemorySpace::vec});
  if ((allowed & types(tile.type.dtype)) != 0) return;
  call_.refuse({FaultKind::illegal_path, "cast it first", &tile},
               "{} does not take {}, which {} holds", call_.work.issue.operation, tile.type.dtype,
               tile);
}

Region VectorCall::operand(const Tile& tile, Element dtype, Shape shape) {
  admit(tile);
  // Lanes beyond the destination's are masked off, whatever the other registers' valid shapes.
  const bool fits = call_.core.registers ? shape.cols <= tile.type.shape.cols : tile.valid == shape;
  if (tile.type.dtype != dtype || !fits) {
    call_.refuse({FaultKind::operands, "set the valid shapes of all operands together", &tile},
                 "this {} needs {} {}, but {} is {} with the valid shape {}",
                 call_.work.issue.operation, dtype, shape, tile, tile.type.dtype, tile.valid);
  }
  const Region region = call_.region(tile, Call::pitch_of(tile), shape);
  if (!call_.core.registers) require_apart(call_, dst_, to, tile, region);
  return region;
}

Input VectorCall::input(const Source& source, Element dtype, Shape shape) {
  if (!source.tile) return {std::nullopt, source.scalar, dtype, shape};
  return {operand(*source.tile, dtype, shape), {}, dtype, shape};
}

}  // namespace tilewright::sim
