#include "sim/faults.h"

#include <algorithm>

#include "core/text.h"

namespace tilewright::sim {

std::string Roster::name(int core) const {
  return fmt::format("{} core {}", is_cube(core) ? "cube" : "vector", index(core));
}

Site Roster::site(const Issue& issue, std::string action) const {
  return {issue.where.file,
          issue.where.line,
          issue.operation,
          name(issue.core),
          std::string(issue.sequence == 0 ? "" : name_of(issue.pipe)),
          std::move(action)};
}

CardCode card::out_of_range(MemorySpace space) {
  switch (space) {
    case MemorySpace::vec: return {341, 62};
    case MemorySpace::mat: return {178, 33};
    case MemorySpace::left: return {5, 12};
    case MemorySpace::right: return {6, 15};
    case MemorySpace::acc: return {7, 19};
    default: return {};
  }
}

CardCode card::misaligned(MemorySpace space) {
  switch (space) {
    case MemorySpace::vec: return kVectorMisaligned;
    case MemorySpace::mat: return {180, 80};
    case MemorySpace::left:
    case MemorySpace::right: return kCubeMisaligned;
    case MemorySpace::acc: return kFixpipeMisaligned;
    default: return {};
  }
}

CardCode card::conflict(MemorySpace space, Pipe pipe) {
  const bool cube = pipe == Pipe::m;
  switch (space) {
    case MemorySpace::left: return cube ? CardCode{0, 11} : CardCode{128, 38};
    case MemorySpace::right: return cube ? CardCode{1, 14} : CardCode{129, 39};
    case MemorySpace::acc: return cube ? CardCode{2, 17} : CardCode{172, 144};
    default: return {};
  }
}

std::string describe_bytes(std::string_view memory, Range bytes) {
  return fmt::format("{} {:#x}..{:#x} ({} bytes)", memory, bytes.begin, bytes.end,
                     bytes.end - bytes.begin);
}

std::string spell(Pipe pipe) {
  std::string name(name_of(pipe));
  std::ranges::transform(name, name.begin(), ascii_lower);
  return "Pipe::" + name;
}

Fault race_fault(const Roster& roster, std::string_view memory, Range bytes, const Racer& later,
                 const Racer& earlier) {
  const auto noun = [](const Racer& racer) { return racer.writes ? "write" : "read"; };
  const auto site = [&](const Racer& racer) {
    return roster.site(racer.issue, fmt::format("{}s {}", noun(racer), racer.object));
  };
  const Issue& first = earlier.issue;
  const Issue& second = later.issue;
  Fault fault = {.kind = FaultKind::race, .sites = {site(later), site(earlier)}};
  fault.bytes = describe_bytes(memory, bytes);
  fault.message = fmt::format("{} after {} in {}: nothing makes the {} wait for the {}{}",
                              noun(later), noun(earlier), memory, second.operation,
                              std::string_view(first.operation) == second.operation ? "other " : "",
                              first.operation);
  if (first.core != second.core) {
    fault.fix = fmt::format(
        "give the cores separate bytes, or order them: set_cross_core({}, ...) after the {} of {}, "
        "and wait_cross_core before the {} of {}",
        spell(first.pipe), first.operation, roster.name(first.core), second.operation,
        roster.name(second.core));
  } else if (first.pipe == second.pipe) {
    fault.fix = fmt::format(
        "instructions of one pipe may overlap, even under a mutex; put barrier({}) between them",
        spell(first.pipe));
  } else {
    fault.fix = fmt::format(
        "put sync_src({0}, {1}, id) after the {2} and sync_dst({0}, {1}, id) before the {3}, on "
        "every path between them",
        spell(first.pipe), spell(second.pipe), first.operation, second.operation);
  }
  return fault;
}

void log_fault(std::vector<Fault>& log, Fault fault) {
  const auto same_line = [](const Site& a, const Site& b) {
    return a.line == b.line && a.file == b.file && a.operation == b.operation;
  };
  for (Fault& known : log) {
    if (known.kind == fault.kind && known.warning == fault.warning &&
        std::ranges::equal(known.sites, fault.sites, same_line)) {
      known.count += fault.count;
      return;
    }
  }
  log.push_back(std::move(fault));
}

}  // namespace tilewright::sim
