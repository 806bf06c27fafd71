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

// The register's valid lanes, and the bytes of UB that go with them.
std::pair<Region, Region> lanes_and_memory(Call& call, const Tile& reg, const Tile& tile,
                                           std::int64_t element, Lanes lanes) {
  open_function(call);
  call.on(Pipe::v);
  call.use(reg, "the register", {MemorySpace::registers});
  call.use(tile, "the tile", {MemorySpace::vec});
  if (reg.type.dtype != tile.type.dtype) {
    call.refuse({FaultKind::operands, "cast between registers", &tile},
                "{} holds {}, but {} holds {}", reg, reg.type.dtype, tile, tile.type.dtype);
  }
  const Region memory = call.stretch(tile, element, lanes == Lanes::broadcast ? 1 : reg.valid.cols);
  if (lanes == Lanes::aligned)
    call.require_aligned(tile, {0, element}, {1, 1}, memory.placement.start);
  return {call.region(reg), memory};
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
      step.write(
          to, lanes == Lanes::broadcast ? broadcast(values, to.extent, true) : std::move(values));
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

}  // namespace tilewright::tile
