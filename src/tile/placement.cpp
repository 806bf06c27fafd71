#include "tile/placement.h"

#include <algorithm>

namespace tilewright::tile {

std::optional<Range> first_overlap(const Runs& a, const Runs& b) {
  if (a.end() <= b.start || b.end() <= a.start) return std::nullopt;
  const Runs x = a.joined();
  const Runs y = b.joined();
  if (x.stride == y.stride && x.count > 1) {
    // Columns of one matrix that lie side by side never meet.
    const std::int64_t shift = ((y.start - x.start) % x.stride + x.stride) % x.stride;
    if (shift >= x.length && shift + y.length <= x.stride) return std::nullopt;
  }
  const auto first_ending_after = [](const Runs& runs, std::int64_t address) {
    return runs.count == 1 ? 1 : (address - runs.start - runs.length) / runs.stride + 1;
  };
  for (std::int64_t i = 0, j = 0; i < x.count && j < y.count;) {
    if (x[i].end <= y[j].begin) {
      i = first_ending_after(x, y[j].begin);
    } else if (y[j].end <= x[i].begin) {
      j = first_ending_after(y, x[i].begin);
    } else {
      return Range{std::max(x[i].begin, y[j].begin), std::min(x[i].end, y[j].end)};
    }
  }
  return std::nullopt;
}

std::int64_t byte_offset(const TileType& type, Shape valid, Offset at) {
  return place(type, 0, compact_pitch(type, valid)).address(at);
}

}  // namespace tilewright::tile
