// The L2 cache: write-back, in sectors of 128 bytes, evicting the least recently used.
//
// Age is counted in epochs, each of which ends once a 64th of the capacity has been touched in it,
// and the oldest epoch is evicted whole. So a sector needs one stamp and no list, and a window that
// was already read in this epoch, as another core's usually was, needs no look at its sectors.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "sim/clock/timeline.h"

namespace tilewright::sim {

class L2 {
 public:
  static constexpr std::int64_t kSectorBytes = 128;

  // In sectors.
  struct Outcome {
    std::int64_t touched = 0;
    std::int64_t missed = 0;
    std::int64_t written_back = 0;
  };

  explicit L2(std::int64_t bytes);

  Outcome access(const Transfer& transfer);

  // When the data of the last access has arrived. A later read of the same window sees this value.
  double& arrival() { return last_->arrival; }

 private:
  using Stamp = std::uint32_t;  // Twice the epoch, plus 1 if dirty.
  static constexpr std::int64_t kPageSectors = 4096;

  struct Page {
    std::array<Stamp, kPageSectors> stamps = {};
    Stamp newest_epoch = 0;
  };
  struct Window {
    std::uintptr_t origin = 0;
    Runs runs;
    Stamp epoch = 0;
    std::int64_t sectors = 0;
    double arrival = 0;
  };
  struct KeyHash {
    std::size_t operator()(const std::pair<std::uintptr_t, std::int64_t>& key) const {
      return key.first + static_cast<std::size_t>(key.second) * 0x9e3779b97f4a7c15U;
    }
  };
  using Census = std::array<std::int64_t, 2>;  // An epoch's clean and dirty sectors.

  Stamp epoch() const { return oldest_ + static_cast<Stamp>(epochs_.size()) - 1; }
  void touch(const Transfer& transfer, Outcome& outcome);
  void restamp(Stamp old, std::int64_t sectors, bool write, Outcome& outcome);
  void age(Outcome& outcome);

  std::int64_t capacity_;
  std::int64_t held_ = 0;
  Stamp oldest_ = 1;
  std::deque<Census> epochs_ = {Census{}};
  std::unordered_map<std::pair<std::uintptr_t, std::int64_t>, Page, KeyHash> pages_;
  std::unordered_map<std::uintptr_t, std::uint64_t> origins_;  // Numbered as they are first seen.
  std::vector<Window> windows_;
  Window uncached_;
  Window* last_ = &uncached_;
};

}  // namespace tilewright::sim
