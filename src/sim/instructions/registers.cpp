#include <algorithm>

#include "sim/instructions/declarations.h"
#include "sim/instructions/lanes.h"

namespace tilewright::tile {

using namespace sim;

namespace {

Core::Registers& open_function(Call& call) {
  if (call.core.registers) return *call.core.registers;
  call.refuse({FaultKind::illegal_path, "put it in the body of a vector_function"},
              "{} works only inside a vector function", call.work.issue.operation);
}

Tile allocate(const char* operation, Element dtype, bool is_mask, Location where) {
  Tile made = {.valid = {1, 1}, .id = kRefusedTile};
  issue(operation, where, [&](Call& call) {
    int& taken = is_mask ? open_function(call).masks : open_function(call).vectors;
    const char* kind = is_mask ? "mask" : "register";
    if (const int most = is_mask ? kMaskRegisters : kVectorRegisters; taken == most) {
      call.refuse({FaultKind::limit, "make them once, before the function's loop"},
                  "a vector function has only {} {}s", most, kind);
    }
    const std::int64_t bytes = is_mask ? kBlockBytes : kRegisterBytes;
    const std::int64_t address = (is_mask ? kVectorRegisters * kRegisterBytes : 0) + taken * bytes;
    const TileType type = {{1, bytes / size_of(dtype)}, dtype, MemorySpace::registers};
    made = declare(call, fmt::format("{} {}", kind, taken++), type, address, bytes);
  });
  return made;
}

void use_register_and_tile(Call& call, const Tile& reg, const Tile& tile) {
  open_function(call);
  call.on(Pipe::v);
  call.use(reg, "the register", {MemorySpace::registers});
  call.use(tile, "the tile", {MemorySpace::vec});
  if (reg.type.dtype != tile.type.dtype) {
    call.refuse({FaultKind::operands, "cast between registers", &tile},
                "{} holds {}, but {} holds {}", reg, reg.type.dtype, tile, tile.type.dtype);
  }
}

// The register's valid lanes, and the bytes of UB that go with them.
std::pair<Region, Region> lanes_and_memory(Call& call, const Tile& reg, const Tile& tile,
                                           std::int64_t element, Lanes lanes) {
  use_register_and_tile(call, reg, tile);
  const Region memory = call.stretch(tile, element, lanes == Lanes::broadcast ? 1 : reg.valid.cols);
  if (lanes == Lanes::aligned)
    call.require_aligned(tile, {0, element}, {1, 1}, memory.placement.start);
  return {call.region(reg), memory};
}

// Pairs of an element of the tile and the lane that goes there, in ascending order.
using Targets = std::vector<std::pair<std::int64_t, std::int64_t>>;

Targets targets_of(Step& step, const Region& elements, const Region& mask) {
  const Values bits = step.read(mask);
  step.require_defined(bits, "takes its mask from", mask);
  const Values places = step.read(elements);
  const std::vector<Integer> numbers = to_integers(places);
  Targets targets;
  for_each_mask_bit(elements.extent, [&](std::int64_t lane, std::int64_t byte, std::byte bit) {
    if ((bits.data()[byte] & bit) != bit) return;
    if (places.mark(lane) != kDefined) {
      return step.require_defined(places.block({0, lane}, {1, 1}), "takes its places from",
                                  elements);
    }
    targets.emplace_back(static_cast<std::int64_t>(numbers[lane]), lane);
  });
  std::ranges::sort(targets);
  return targets;
}

void scatter(Step& step, const Region& all, const Targets& targets, const Values& lanes) {
  Core& core = step.core();
  const auto report = [&](FaultKind kind, std::int64_t element, std::string_view what) {
    core.report({.kind = kind,
                 .message = fmt::format("a scatter stores to element {} of {}, {}", element,
                                        core.cluster.tile_name(all.tile), what),
                 .sites = {core.roster.site(step.issue()), core.cluster.declaration_site(all.tile)},
                 .fix = "clear the mask's bits for the lanes that have no place of their own"});
  };
  std::int64_t last = -1;
  for (const auto& [element, lane] : targets) {
    if (element >= all.extent.cols)
      return report(FaultKind::window, element, "which is past its end");
    if (element == last) return report(FaultKind::overlap, element, "from several lanes");
    last = element;
    Region one = all;
    one.placement = all.placement.from({0, element});
    one.meant = one.extent = {1, 1};
    step.write(one, lanes.block({0, lane}, {1, 1}));
  }
}

}  // namespace

void vector_function(const std::function<void()>& body, Location where) {
  issue("vector_function", where, [&](Call& call) {
    call.on(Pipe::v);
    call.require_950("vector registers");
    if (call.core.registers) call.refuse({FaultKind::illegal_path}, "vector functions do not nest");
    call.work.cycles = call.core.generation.vector_start_cycles;
    call.submit([](Step& step) {
      Core& core = step.core();
      std::fill_n(core.cluster.buffer(MemorySpace::registers, core.member).marks,
                  capacity_of(MemorySpace::registers, core.chip), kUnwritten);
    });
    call.core.registers = Core::Registers();
    body();
    call.core.registers.reset();
  });
}

Tile make_register(Element dtype, Location where) {
  return allocate("make_register", dtype, false, where);
}

Tile make_mask(Location where) { return allocate("make_mask", Element::uint8, true, where); }

void load_register(const Tile& reg, const Tile& tile, std::int64_t element, Lanes lanes,
                   Location where) {
  issue("load_register", where, [&](Call& call) {
    call.will_write(reg);
    call.work.cycles = lanes == Lanes::unaligned ? 1 : 0.5;
    call.submit([lanes, ends = lanes_and_memory(call, reg, tile, element, lanes)](Step& step) {
      const auto& [to, from] = ends;
      Values values = step.read(from);
      if (lanes == Lanes::broadcast) values = broadcast(values, to.extent, true);
      step.write(to, values);
    });
  });
}

void store_register(const Tile& tile, std::int64_t element, const Tile& reg, Lanes lanes,
                    Location where) {
  issue("store_register", where, [&](Call& call) {
    call.will_write(tile);
    if (lanes == Lanes::broadcast)
      call.refuse({FaultKind::illegal_path}, "only a load can broadcast");
    call.work.cycles = lanes == Lanes::unaligned ? 2 : 1;
    call.submit([ends = lanes_and_memory(call, reg, tile, element, lanes)](Step& step) {
      step.write(ends.second, step.read(ends.first));
    });
  });
}

void scatter_register(const Tile& tile, const Tile& elements, const Tile& reg, const Tile& mask,
                      Location where) {
  issue("scatter_register", where, [&](Call& call) {
    call.will_write(tile);
    use_register_and_tile(call, reg, tile);
    call.use(elements, "the places", {MemorySpace::registers});
    call.use(mask, "the mask", {MemorySpace::registers});
    const std::int64_t size = size_of(reg.type.dtype);
    const Element wanted = size < 4 ? Element::uint16 : Element::uint32;
    if (elements.type.dtype != wanted || elements.valid.cols < reg.valid.cols) {
      call.refuse({FaultKind::operands, "cast the places, or narrow the register", &elements},
                  "{} lanes of {} need as many places in {}, but {} has {} in {}", reg.valid.cols,
                  reg.type.dtype, wanted, elements, elements.valid.cols, elements.type.dtype);
    }
    const Region from = call.region(reg);
    price_lanes(call, from, Rate::gather);
    call.submit([from, all = call.stretch(tile, 0, (tile.limit - tile.address) / size),
                 places = call.region(elements, Call::pitch_of(elements), reg.valid),
                 bits = mask_region(call, mask, reg.valid)](Step& step) {
      scatter(step, all, targets_of(step, places, bits), step.read(from));
    });
  });
}

}  // namespace tilewright::tile
