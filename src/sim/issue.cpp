#include "sim/issue.h"

#include <algorithm>
#include <functional>

namespace tilewright::sim {
namespace {

void raise_to(std::uint64_t* entries, const std::uint64_t* others, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) entries[i] = std::max(entries[i], others[i]);
}

}  // namespace

VectorClock::Whole VectorClock::joined(const Whole& a, const Whole& b) {
  if (!a || a == b) return b;
  if (!b) return a;
  if (std::ranges::equal(*a, *b, std::less_equal())) return b;
  if (std::ranges::equal(*b, *a, std::less_equal())) return a;
  auto both = std::make_shared<std::vector<std::uint64_t>>(*a);
  raise_to(both->data(), b->data(), b->size());
  return both;
}

void VectorClock::join(const VectorClock& same_core) {
  raise_to(own_.data(), same_core.own_.data(), kPipeCount);
  if (others_ != same_core.others_) others_ = joined(others_, same_core.others_);
}

void VectorClock::join(int core, const Whole& whole) {
  raise_to(own_.data(), &(*whole)[core * kPipeCount], kPipeCount);
  others_ = joined(others_, whole);
}

VectorClock::Whole VectorClock::whole(int core, int cores) const {
  auto all = others_ ? std::make_shared<std::vector<std::uint64_t>>(*others_)
                     : std::make_shared<std::vector<std::uint64_t>>(cores * kPipeCount);
  raise_to(&(*all)[core * kPipeCount], own_.data(), kPipeCount);
  return all;
}

}  // namespace tilewright::sim
