// A value for each byte of a memory, kept as segments of equal values.
#pragma once

#include <algorithm>
#include <map>

#include "tile/placement.h"

namespace tilewright::sim {

template <typename Value>
class RangeMap {
 public:
  // Every byte starts with the default value.
  RangeMap() : starts_{{0, Value{}}, {kEnd, Value{}}} {}

  // Calls visit(part, value) for each segment that meets the range, in order.
  template <typename Visit>
  void for_each(tile::Range range, Visit visit) const {
    for (auto it = std::prev(starts_.upper_bound(range.begin)); it->first < range.end;) {
      const auto& [begin, value] = *it++;
      visit(tile::Range{std::max(begin, range.begin), std::min(it->first, range.end)}, value);
    }
  }

  template <typename Visit>
  void for_each(const tile::Runs& runs, Visit visit) const {
    const tile::Runs joined = runs.joined();
    for (std::int64_t i = 0; i < joined.count; ++i) for_each(joined[i], visit);
  }

  // The same, but `change` may alter the values.
  template <typename Change>
  void update(const tile::Runs& runs, Change change) {
    const tile::Runs joined = runs.joined();
    for (std::int64_t i = 0; i < joined.count; ++i) {
      const auto first = split(joined[i].begin);
      const auto last = split(joined[i].end);
      for (auto it = first; it != last;) {
        const auto next = std::next(it);
        change(tile::Range{it->first, next->first}, it->second);
        if (it != first && std::prev(it)->second == it->second) starts_.erase(it);
        it = next;
      }
    }
  }

  static constexpr std::int64_t kEnd = std::int64_t{1} << 62;

 private:
  auto split(std::int64_t at) {
    const auto after = starts_.upper_bound(at);
    const auto holder = std::prev(after);
    return holder->first == at ? holder : starts_.emplace_hint(after, at, holder->second);
  }

  std::map<std::int64_t, Value> starts_;
};

}  // namespace tilewright::sim
