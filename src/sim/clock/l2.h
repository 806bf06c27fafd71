// The L2 cache: write-back, in sectors of 128 bytes, evicting the least recently used.
//
// Age is counted in epochs, each of which ends once a 64th of the capacity has been touched in it,
// and the oldest epoch is evicted whole. So a sector needs one stamp and no list. Tiled kernels
// read the same windows again and again, so a window lends its sectors its own stamp: until another
// window takes some of them, reading it again costs the same whatever its size.
#pragma once

#include <deque>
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

  explicit L2(std::int64_t bytes) : capacity_(bytes / kSectorBytes) {}

  Outcome access(const Transfer& transfer);

  // When the data of the last access has arrived. A later read of the same window sees this value.
  double& arrival() { return windows_[last_].arrival; }

 private:
  using Stamp = std::uint32_t;  // Twice the epoch, plus 1 if dirty; or kLent plus a window.
  static constexpr Stamp kLent = 1U << 31;
  static constexpr std::int64_t kPageSectors = 4096;

  using Page = std::array<Stamp, kPageSectors>;
  struct Window {
    Stamp stamp = 0;
    std::int64_t sectors = -1;
    std::int64_t borrowers = 0;  // The sectors that still have its stamp.
    double arrival = 0;
  };
  using Key = std::pair<std::uintptr_t, Runs>;  // An origin, with a window or a page's number.
  struct KeyHash {
    std::size_t operator()(const Key& key) const noexcept {
      return key.first + static_cast<std::size_t>(key.second.start) * 0x9e3779b97f4a7c15U;
    }
  };
  using Census = std::array<std::int64_t, 2>;  // An epoch's clean and dirty sectors.

  Stamp now() const { return 2 * (oldest_ + static_cast<Stamp>(epochs_.size()) - 1); }
  bool is_held(Stamp stamp) const { return stamp / 2 >= oldest_; }
  Stamp own_stamp(Stamp stamp) const {
    return stamp < kLent ? stamp : windows_[stamp - kLent].stamp;
  }

  std::uint32_t find_window(const Transfer& transfer);
  void touch(const Transfer& transfer, Outcome& outcome);
  void count(Stamp old, std::int64_t sectors, bool write, Outcome& outcome);
  void age(Outcome& outcome);
  void forget();

  std::int64_t capacity_;
  std::int64_t held_ = 0;
  Stamp oldest_ = 1;
  std::deque<Census> epochs_ = {Census{}};
  std::unordered_map<Key, Page, KeyHash> pages_;
  std::size_t pages_kept_ = 0;  // By the last `forget`.
  std::unordered_map<Key, std::uint32_t, KeyHash> window_numbers_;
  std::vector<Window> windows_ = {Window{}};  // The first stands for any that is not kept.
  std::uint32_t last_ = 0;
};

}  // namespace tilewright::sim
