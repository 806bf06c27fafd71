// One call of the tile API, while it is being issued.
//
// Every instruction is written in the same three parts: refuse what the card would not run, price
// it, and give its effect on data as a function, which runs when its pipe gets to it.
#pragma once

#include <initializer_list>

#include "sim/core.h"
#include "tilewright/tile.h"

namespace tilewright::sim {

inline constexpr std::int32_t kRefusedTile = -2;
// No host address is this high.
inline constexpr std::uintptr_t kPlaceholderOrigins = std::uintptr_t{1} << 63;

struct Complaint {
  FaultKind kind;
  std::string_view fix = {};
  const Tile* tile = nullptr;  // Its declaration is shown.
  CardCode code = {};
  bool draw = false;  // With a map of its buffer.
};

// Ends a call that cannot run, in a launch that goes on past faults.
struct Skipped {};

class Call {
 public:
  Call(Core& own_core, const char* operation, Location where) : core(own_core), chip(core.chip) {
    // One by one: copying a struct that was just put together stalls the processor.
    work.issue.operation = core.spelling != nullptr ? core.spelling : operation;
    work.issue.where.file = where.file;
    work.issue.where.line = where.line;
    work.issue.core = core.id;
  }

  // Makes it an instruction of a pipe.
  void on(Pipe pipe) {
    require_pipe(pipe);
    work.issue.pipe = pipe;
    work.issue.sequence = ++core.instructions;
  }
  void require_pipe(Pipe pipe) {
    if (!core.has(pipe)) refuse_pipe(pipe);
  }
  void require_950(std::string_view feature) {
    if (core.generation.is_950) return;
    refuse({FaultKind::illegal_path, {}, nullptr, card::kIllegalInstruction}, "{} has no {}",
           chip.name, feature);
  }

  // Takes a tile as an operand, along with its mutexes.
  void use(const Tile& tile) {
    if (tile.id < 0 || tile.id >= std::ssize(core.cluster.declarations()) || tile.valid.rows < 1 ||
        tile.valid.cols < 1) {
      refuse_tile(tile);
    }
    if (owns(tile.type.target_memory)) mutexes |= tile.mutexes;
  }
  // `role` is what the message calls it, such as "the left operand".
  void use(const Tile& tile, std::string_view role, std::initializer_list<MemorySpace> spaces) {
    use(tile);
    for (const MemorySpace space : spaces) {
      if (tile.type.target_memory == space) return;
    }
    refuse_space(tile, role, spaces);
  }
  // If the call is skipped, this tile's later readers are not blamed for that.
  void will_write(const Tile& tile) { destination_ = &tile; }

  // A tile's own pitch: a view's, or the one that `compact` gives.
  static std::int64_t pitch_of(const Tile& tile) {
    return tile.pitch != 0 ? tile.pitch : compact_pitch(tile.type, tile.valid);
  }
  // The bytes of a part of a tile. Refuses one that leaves the tile's reservation.
  [[gnu::always_inline]] Runs reach(const Tile& tile, std::int64_t pitch, Shape extent,
                                    Offset at = {}) {
    const Runs runs = place(tile.type, tile.address, pitch).from(at).runs(extent);
    require_within(tile, {runs.start, runs.end()});
    return runs;
  }
  // The same part, with all that its effect needs. The busiest instructions make these only then.
  Region region(const Tile& tile, std::int64_t pitch, Shape extent, Offset at = {});
  Region region(const Tile& tile) { return region(tile, pitch_of(tile), tile.valid); }
  // Consecutive elements of a tile's storage, as one row.
  Region stretch(const Tile& tile, std::int64_t first, std::int64_t count);
  void require_within(const Tile& tile, Range bytes) {
    if (bytes.begin < 0 || bytes.end > tile.limit ||
        bytes.end > core.usable_bytes[index_of(tile.type.target_memory)]) {
      refuse_overrun(tile, bytes);
    }
  }
  // `shape` at `at` must lie within `bounds`, which the message calls `bounds_name`.
  void require_inside(const Tile& tile, Offset at, Shape shape, Shape bounds,
                      const char* bounds_name);
  // `unit` is what the offset must be a multiple of, in elements; its address must suit the space.
  void require_aligned(const Tile& tile, Offset at, Shape unit, std::int64_t address);
  // The window of a tensor along two axes, with their offsets and extents checked.
  Window window(const Tensor& tensor, const Dims& offsets, Order order, Shape extent, CardCode code,
                const Batch& batch = {});
  Window element(const Tensor& tensor, const Dims& index, CardCode code);
  void require_writable(const Tensor& tensor);

  template <typename... Args>
  [[noreturn, gnu::cold, gnu::noinline]] void refuse(const Complaint& complaint,
                                                     fmt::format_string<Args...> format,
                                                     Args&&... args) {
    refuse(fault(complaint, fmt::format(format, std::forward<Args>(args)...)));
  }
  [[noreturn]] void refuse(Fault fault);
  void warn(const Complaint& complaint, std::string message);
  Fault fault(const Complaint& complaint, std::string message) const;

  template <typename Effect>
  [[gnu::always_inline]] void submit(Effect&& effect) {
    if (core.moves_data) work.effect = std::forward<Effect>(effect);
    submit();
  }
  void submit() {
    core.pipes.submit(work, core.stage.kernel.auto_mutex ? mutexes : 0);
    yield_if_full();
  }
  void submit_sync(const Sync& sync) {
    core.pipes.submit(work.issue, sync);
    yield_if_full();
  }

  Core& core;
  const Chip& chip;
  Work work;
  std::uint32_t mutexes = 0;

 private:
  bool owns(MemorySpace space) const {
    return core.is_cube != (space == MemorySpace::vec || space == MemorySpace::registers);
  }
  void yield_if_full() {
    if (core.timeline.unread >= Timeline::kFull || core.outbox.full()) core.pause();
  }
  void require_allocated(const Tensor& tensor, const Window& part, CardCode code);
  [[noreturn]] void refuse_pipe(Pipe pipe);
  [[noreturn]] void refuse_tile(const Tile& tile);
  [[noreturn]] void refuse_space(const Tile& tile, std::string_view role,
                                 std::initializer_list<MemorySpace> spaces);
  [[noreturn]] void refuse_overrun(const Tile& tile, Range bytes);

  const Tile* destination_ = nullptr;
};

// Runs body(call) on the current core.
template <typename Body>
void issue(const char* operation, Location where, Body body) {
  Core& core = Core::current();
  if (core.stopped) {
    // Destructors may issue instructions while a stopped kernel unwinds.
    if (std::uncaught_exceptions() > 0) return;
    throw Stopped{};
  }
  Call call(core, operation, where);
  try {
    body(call);
  } catch (const Skipped&) {  // NOLINT(bugprone-empty-catch)
    // It has been reported.
  }
}

// A bit for each half of L1 that these bytes of it meet.
inline std::uint8_t l1_halves(const Chip& chip, const Runs& runs) {
  return (2 * runs.start < chip.bytes.l1 ? 1 : 0) | (2 * runs.end() > chip.bytes.l1 ? 2 : 0);
}

}  // namespace tilewright::sim

// As "tile 'a'".
template <>
struct fmt::formatter<tilewright::tile::Tile> {
  constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static auto format(const tilewright::tile::Tile& tile, format_context& context) {
    return fmt::format_to(context.out(), "{}",
                          tilewright::sim::Core::current().cluster.tile_name(tile.id));
  }
};
