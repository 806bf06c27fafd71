#include "sim/global_memory.h"

#include <algorithm>
#include <bit>

namespace tilewright::sim {
namespace {

Range hull_of(const Window& window) {
  const auto origin = static_cast<std::int64_t>(window.origin);
  const Offset last = {window.extent.rows - 1, window.extent.cols - 1};
  return {origin + window.placement.start, origin + window.placement.address(last) +
                                               window.placement.element_bytes +
                                               (window.items - 1) * window.item_stride};
}

int size_class(const Runs& runs) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(runs.end() - runs.start)));
}

Values added_to_memory(const Window& window, const Values& values) {
  Values old(window.dtype, window.extent);
  copy_elements(old.data(), old.placement, window.base(), window.placement, window.extent);
  return with_numbers(window.dtype, [&](auto to_numbers) {
    auto sums = to_numbers(old);
    std::ranges::transform(sums, to_numbers(values), sums.begin(), std::plus());
    return from_numbers(window.dtype, window.extent, sums);
  });
}

}  // namespace

void Outbox::note(const Window& window, AccessKind kind, const Issue& issue,
                  const VectorClock& clock, bool in_order) {
  window.for_each_part([&](Runs runs) {
    runs.start += static_cast<std::int64_t>(window.origin);
    accesses_.push_back(
        {runs, {issue, kind, std::string(window.name), window.origin}, clock, in_order});
    bytes_ += sizeof(Noted);
  });
}

void Outbox::write(const Window& window, Values values, AccessKind kind) {
  bytes_ += values.bytes();
  writes_.push_back({hull_of(window), window, std::move(values), kind});
}

bool Outbox::holds_write_to(const Window& window) const {
  const Range hull = hull_of(window);
  return std::ranges::any_of(writes_, [&](const Write& write) {
    return write.hull.begin < hull.end && hull.begin < write.hull.end;
  });
}

void GlobalMemory::commit(Outbox& outbox, std::vector<Fault>& log) {
  for (Outbox::Noted& noted : outbox.accesses_) {
    if (!find_race(writes_, noted, log) && noted.access.kind != AccessKind::read) {
      find_race(reads_, noted, log);
    }
    remember(noted);
  }
  for (auto& [hull, window, values, kind] : outbox.writes_) {
    if (kind == AccessKind::atomic_add) values = added_to_memory(window, values);
    copy_elements(window.base(), window.placement, values.data(), values.placement, window.extent);
  }
  outbox.accesses_.clear();
  outbox.writes_.clear();
  outbox.bytes_ = 0;
}

bool GlobalMemory::find_race(const Accesses& earlier, const Outbox::Noted& noted,
                             std::vector<Fault>& log) const {
  const GlobalAccess& access = noted.access;
  const auto ordered = [&](const GlobalAccess& other) {
    return noted.clock.covers(access.issue.core, other.issue) || other.issue == access.issue ||
           (noted.in_order && other.issue.same_pipe(access.issue)) ||
           (access.kind == AccessKind::atomic_add && other.kind == AccessKind::atomic_add);
  };
  const auto racer = [](const GlobalAccess& one) {
    return Racer{one.issue, one.kind != AccessKind::read, fmt::format("tensor '{}'", one.name)};
  };
  for (const auto& [span_log2, windows] : earlier) {
    auto it = windows.lower_bound({noted.addresses.start - (std::int64_t{1} << span_log2)});
    for (; it != windows.end() && it->first.start < noted.addresses.end(); ++it) {
      const std::optional<Range> shared = first_overlap(it->first, noted.addresses);
      if (!shared || ordered(it->second)) continue;
      const auto origin = static_cast<std::int64_t>(access.origin);
      log_fault(log, race_fault(roster_, fmt::format("tensor '{}'", access.name),
                                {shared->begin - origin, shared->end - origin}, racer(access),
                                racer(it->second)));
      return true;
    }
  }
  return false;
}

void GlobalMemory::remember(Outbox::Noted& noted) {
  const int size = size_class(noted.addresses);
  auto& windows = (noted.access.kind == AccessKind::read ? reads_ : writes_)[size];
  if (noted.access.kind == AccessKind::write) {
    // Whatever follows this write also follows all that the write does.
    reads_[size].erase(noted.addresses);
    windows.erase(noted.addresses);
  }
  const auto [first, last] = windows.equal_range(noted.addresses);
  const auto own = std::find_if(first, last, [&](const auto& entry) {
    return entry.second.issue.same_pipe(noted.access.issue) &&
           entry.second.kind == noted.access.kind;
  });
  if (own != last) {
    own->second = std::move(noted.access);
  } else {
    windows.emplace_hint(last, noted.addresses, std::move(noted.access));
  }
}

}  // namespace tilewright::sim
