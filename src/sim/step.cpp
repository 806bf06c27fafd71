#include "sim/step.h"

#include <algorithm>
#include <cstring>

#include "sim/core.h"

namespace tilewright::sim {
namespace {

bool all_defined(const Mark* marks, const Runs& runs) {
  const Runs joined = runs.joined();
  Mark all = kDefined;
  for (std::int64_t i = 0; i < joined.count; ++i) {
    for (const Mark mark : std::span(marks + joined[i].begin, joined.length)) all &= mark;
  }
  return all == kDefined;
}

// Calls use(size) with the size of an element as a constant, so that loops over its bytes vanish.
template <typename Use>
void with_size(Element dtype, Use use) {
  switch (size_of(dtype)) {
    case 1: return use(std::integral_constant<int, 1>());
    case 2: return use(std::integral_constant<int, 2>());
    case 4: return use(std::integral_constant<int, 4>());
    default: return use(std::integral_constant<int, 8>());
  }
}

std::byte* as_bytes(Mark* marks) { return reinterpret_cast<std::byte*>(marks); }

// Rows that adjoin may be read in any shape, and a single strip at any pitch.
std::int64_t binding_stride(const Region& region) {
  const Runs runs = region.runs();
  return runs.count > 1 && (region.placement.fractal() || runs.stride > runs.length) ? runs.stride
                                                                                     : 0;
}

// PTO has no views. A kernel puts one tile within another instead.
bool are_aliases(const Core& core, std::int32_t one, std::int32_t other) {
  if (!core.follows_pto || one < 0) return false;
  const Range a = core.cluster.declarations()[one].bytes;
  const Range b = core.cluster.declarations()[other].bytes;
  return (a.begin <= b.begin && b.end <= a.end) || (b.begin <= a.begin && a.end <= b.end);
}

// Whether one of the reader's strips starts in bytes that were written at another pitch.
bool pitch_differs(const Region& region, Range bytes, const History& history) {
  if (history.stride == 0 || history.fractal != region.placement.fractal()) return false;
  const Runs runs = region.placement.runs(region.meant);
  if (runs.count == 1 || runs.stride == history.stride) return false;
  const std::int64_t strip = ceil_div(bytes.begin - runs.start, runs.stride);
  return strip < runs.count && runs[strip].begin < bytes.end &&
         (history.fractal || runs.end() > bytes.end);
}

}  // namespace

Step::Step(Core& core, const Issue& issue) : core_(core), cluster_(core.cluster), issue_(issue) {}

bool Step::follows(const Issue& earlier) const {
  return core_.pipes.clock(issue_.pipe).covers(issue_.core, earlier);
}

bool Step::ordered_after(const Issue& earlier) const {
  return earlier.sequence == 0 || follows(earlier) || earlier == issue_ ||
         (earlier.same_pipe(issue_) && core_.runs_in_order(issue_.pipe));
}

Values Step::read(const Region& region, Arrangement arrangement) {
  Buffer& memory = buffer(region);
  Findings findings = {.defined = region.space != MemorySpace::registers};
  if (region.space != MemorySpace::registers) {
    memory.history.update(region.runs(), [&](Range bytes, History& history) {
      inspect(region, bytes, history, findings);
      std::erase_if(history.readers, [&](const auto& old) { return old.issue.same_pipe(issue_); });
      history.readers.push_back({issue_, region.tile});
    });
  }
  Values values(region.dtype, region.extent,
                arrangement == Arrangement::as_stored && region.placement.by_columns());
  copy_elements(values.data(), values.placement, memory.data, region.placement, region.extent);
  // After a race or a wrong pitch, undefined bytes would be the same fault again.
  if (findings.race) core_.report(std::move(*findings.race));
  if (findings.pitch) core_.report(std::move(*findings.pitch));
  if (!findings.race && !findings.pitch && !findings.defined) read_marks(region, findings, values);
  return values;
}

void Step::inspect(const Region& region, Range bytes, const History& history, Findings& findings) {
  findings.defined &= history.defined;
  if (history.writer.sequence == 0) return;
  if (!findings.race && !ordered_after(history.writer)) {
    findings.race =
        std::make_unique<Fault>(race(region, false, bytes, history.writer, history.tile, true));
  }
  const bool overwritten = std::ranges::count(history.displaced, region.tile) > 0;
  const bool stale = history.refill && history.tile == region.tile &&
                     history.writer.sequence < buffer(region).last_refill[region.tile];
  if (overwritten || stale) {
    const auto reason = stale ? Cause::Reason::stale : Cause::Reason::overwritten;
    findings.defined = false;
    findings.overrides.push_back(
        {bytes, cluster_.mark_for({reason, issue_, region.tile, region.space, bytes, history.writer,
                                   history.tile})});
    return;
  }
  if (history.defined) findings.overrides.push_back({bytes, kDefined});
  if (!findings.pitch && pitch_differs(region, bytes, history)) {
    findings.pitch = std::make_unique<Fault>(pitch_fault(region, bytes, history));
  }
}

void Step::read_marks(const Region& region, const Findings& findings, Values& values) {
  const Mark* stored = buffer(region).marks;
  const Runs runs = region.runs();
  if (findings.overrides.empty() && all_defined(stored, runs)) return;

  std::vector<Mark> seen(stored + runs.start, stored + runs.end());
  for (const auto& [bytes, mark] : findings.overrides) {
    std::memset(&seen[bytes.begin - runs.start], mark, bytes.end - bytes.begin);
  }
  Placement in_seen = region.placement;
  in_seen.start -= runs.start;
  const Values of_bytes(region.dtype, region.extent);
  copy_elements(of_bytes.data(), of_bytes.placement, as_bytes(seen.data()), in_seen, region.extent);
  std::vector<Mark> marks(values.count());
  with_size(region.dtype, [to = std::span(marks), from = of_bytes.data()](auto size) {
    for (std::size_t i = 0; i < to.size(); ++i) {
      std::byte least = from[i * size];
      for (int j = 1; j < size; ++j) least = std::min(least, from[i * size + j]);
      to[i] = static_cast<Mark>(least);
    }
  });
  if (all_defined(marks.data(), {0, values.count()})) return;

  if (const auto first = std::ranges::find(marks, kUnwritten); first != marks.end()) {
    const auto [row, col] = std::div(first - marks.begin(), region.extent.cols);
    const auto begin = seen.begin() + in_seen.address({row, col});
    const auto end = std::find_if(begin + in_seen.element_bytes, seen.end(), std::identity());
    const std::int64_t address = region.placement.address({row, col});
    const Mark cause = cluster_.mark_for({Cause::Reason::unwritten,
                                          issue_,
                                          region.tile,
                                          region.space,
                                          {address, address + (end - begin)}});
    for (Mark& mark : marks) mark = mark == kUnwritten ? cause : mark;
  }
  values.marks = std::move(marks);
}

void Step::write(const Region& region, const Values& values) {
  Buffer& memory = buffer(region);
  copy_elements(memory.data, region.placement, values.data(), values.placement, region.extent);
  if (region.space == MemorySpace::registers) return write_marks(region, values);
  const bool defined = values.marks.empty() && region.runs().bytes() == values.bytes();
  if (region.refills) memory.last_refill[region.tile] = issue_.sequence;

  std::optional<Fault> fault;
  const std::int64_t stride = binding_stride(region);
  memory.history.update(region.runs(), [&](Range bytes, History& history) {
    bool in_place = false;
    for (const History::Reader& reader : history.readers) {
      in_place |= reader.issue == issue_;
      if (fault || ordered_after(reader.issue)) continue;
      fault = race(region, true, bytes, reader.issue, reader.tile, false);
    }
    if (!fault && !ordered_after(history.writer)) {
      fault = race(region, true, bytes, history.writer, history.tile, true);
    }
    // Another core has to write through a declaration of its own.
    auto& displaced = history.displaced;
    std::ranges::replace(displaced, region.tile, -1);
    if (history.tile != region.tile && history.writer.core == issue_.core && !in_place &&
        !are_aliases(core_, history.tile, region.tile)) {
      std::fill(std::remove(displaced.begin(), displaced.end(), -1), displaced.end(), -1);
      displaced = {history.tile, displaced[0], displaced[1]};
    }
    if (history.defined && !defined) {
      std::memset(memory.marks + bytes.begin, kDefined, bytes.end - bytes.begin);
    }
    history.defined = defined;
    history.writer = issue_;
    history.tile = region.tile;
    history.refill = region.refills;
    history.fractal = region.placement.fractal();
    history.pitch = region.pitch;
    history.stride = stride;
    history.readers.clear();
  });
  if (!defined) write_marks(region, values);
  if (fault) core_.report(std::move(*fault));
}

void Step::write_marks(const Region& region, const Values& values) {
  Mark* marks = buffer(region).marks;
  const Values of_bytes(region.dtype, region.extent);
  std::memset(of_bytes.data(), kDefined, of_bytes.bytes());
  with_size(region.dtype, [to = of_bytes.data(), from = std::span(values.marks)](auto size) {
    for (std::size_t i = 0; i < from.size(); ++i) std::memset(to + i * size, from[i], size);
  });
  copy_elements(as_bytes(marks), region.placement, of_bytes.data(), of_bytes.placement,
                region.extent);
}

void Step::note(const Window& window, AccessKind kind) {
  core_.outbox.note(window, kind, issue_, core_.pipes.clock(issue_.pipe),
                    core_.runs_in_order(issue_.pipe));
}

Values Step::read(const Window& window) {
  if (core_.outbox.holds_write_to(window)) core_.pause();
  Values values(window.dtype, window.extent, window.placement.by_columns());
  copy_elements(values.data(), values.placement, window.base(), window.placement, window.extent);
  return values;
}

void Step::write(const Window& window, Values values, AccessKind kind) {
  core_.outbox.write(window, std::move(values), kind);
}

void Step::require_defined(const Values& values, std::string_view verb, const Region& from) {
  const auto undefined = [](Mark mark) { return mark != kDefined; };
  const auto first = std::ranges::find_if(values.marks, undefined);
  if (first == values.marks.end()) return;
  const std::int64_t index = first - values.marks.begin();
  Fault fault =
      cluster_.explain(*first, issue_, fmt::format("{} {}", verb, cluster_.tile_name(from.tile)));
  fault.message = values.count() == 1
                      ? "the value comes from " + fault.message
                      : fmt::format("{} of {} values, the first at {}, come from {}",
                                    std::ranges::count_if(values.marks, undefined), values.count(),
                                    Offset{index / values.shape.cols, index % values.shape.cols},
                                    fault.message);
  core_.report(std::move(fault));
}

Fault Step::race(const Region& region, bool writes, Range bytes, const Issue& other,
                 std::int32_t other_tile, bool other_writes) const {
  Fault fault = race_fault(core_.roster, name_of(region.space), bytes,
                           {issue_, writes, cluster_.tile_name(region.tile)},
                           {other, other_writes, cluster_.tile_name(other_tile)});
  fault.card_code = card::conflict(region.space, issue_.pipe).on(core_.generation);
  const std::uint32_t own = cluster_.declarations()[region.tile].mutexes;
  const std::uint32_t theirs = cluster_.declarations()[other_tile].mutexes;
  if (other.core == issue_.core && other.pipe != issue_.pipe && (own | theirs) != 0 &&
      (own & theirs) == 0) {
    fault.fix =
        "mutexes order by id and not by address, and these tiles share none; give them a "
        "common id, or " +
        fault.fix;
  }
  return fault;
}

Fault Step::pitch_fault(const Region& region, Range bytes, const History& history) const {
  const auto action = [&](std::string_view verb, std::int32_t tile, std::int64_t pitch,
                          std::int64_t stride) {
    return fmt::format("{} {} at pitch {}, with {} {:#x} bytes apart", verb,
                       cluster_.tile_name(tile), pitch, history.fractal ? "strips" : "rows",
                       stride);
  };
  Fault fault = {.kind = FaultKind::pitch, .bytes = describe_bytes(name_of(region.space), bytes)};
  fault.message = fmt::format(
      "{} is read at pitch {} but was written at pitch {}, so all after its first {} is wrong",
      cluster_.tile_name(region.tile), region.pitch, history.pitch,
      history.fractal ? "strip" : "row");
  fault.sites = {
      core_.roster.site(issue_, action("reads", region.tile, region.pitch, region.runs().stride)),
      core_.roster.site(history.writer,
                        action("wrote", history.tile, history.pitch, history.stride)),
      cluster_.declaration_site(region.tile)};
  if (history.tile != region.tile) {
    fault.fix = "read through a view of the tile that was written, which keeps its pitch";
  } else if (issue_.pipe == Pipe::m && region.space != MemorySpace::acc) {
    fault.fix =
        "the cube takes the pitch from the valid shape; use compact = 1, and call "
        "set_validshape before the move";
  } else if (region.space == MemorySpace::acc) {
    fault.fix =
        "the cube writes at the pitch of its m; a tile narrowed to m before the matmul needs "
        "compact = 1 and that valid shape until it is read, and one narrowed after it "
        "compact = 0";
  } else {
    fault.fix =
        "keep the valid shape and the declared rows in step between the write and the read, "
        "or take a view, which keeps the pitch";
  }
  return fault;
}

}  // namespace tilewright::sim
