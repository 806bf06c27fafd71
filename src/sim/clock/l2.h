// The L2 cache: write-back, in sectors of 128 bytes, evicting the least recently used.
//
// Age is counted in epochs, each of which ends once a 64th of the capacity has been touched in it,
// and the oldest epoch is evicted whole. So a sector needs one stamp and no list.
//
// Tiled kernels read the same windows again and again, so the sectors of a window borrow one stamp:
// until something else takes them, reading it again costs the same whatever its size. Windows that
// lie side by side share the sectors in which their rows meet, and would take those from each other
// for ever. So each such seam is a lender of its own, and what lies between the two is a third.
#pragma once

#include <deque>
#include <unordered_map>

#include "chip/costs.h"
#include "sim/clock/timeline.h"

namespace tilewright::sim {

class L2 {
 public:
  // In sectors.
  struct Outcome {
    std::int64_t touched = 0;
    std::int64_t missed = 0;
    std::int64_t written_back = 0;
    bool operator==(const Outcome&) const = default;
  };

  explicit L2(std::int64_t bytes) : capacity_(bytes / kSectorBytes) {}
  L2(const L2&) = delete;
  L2& operator=(const L2&) = delete;

  Outcome access(const Transfer& transfer);

  // When the data of the last access has arrived. A later read of the same window sees this value.
  double& arrival() { return last_->arrival; }

 private:
  using Stamp = std::uint32_t;  // Twice the epoch, or kLent and twice a lender; plus 1 if dirty.
  static constexpr Stamp kLent = 1U << 31;
  static constexpr std::uint32_t kNoLender = 0;
  static constexpr std::int64_t kPageSectors = 4096;

  using Census = std::array<std::int64_t, 2>;  // Clean and dirty sectors.
  struct Page {
    std::array<Stamp, kPageSectors> stamps = {};
    Stamp newest = 0;  // Of those that are not lent.
    bool borrows = false;
  };
  struct Lender {
    Runs runs;
    Stamp stamp = 0;
    std::int64_t sectors = -1;
    Census borrowers = {};
  };
  struct Window {
    std::array<std::uint32_t, 3> lenders = {};
    Stamp stamp = 0;
    std::int64_t sectors = 0;
    double arrival = 0;
  };
  using Key = std::pair<std::uintptr_t, Runs>;  // An origin, with some bytes or a page's number.
  struct KeyHash {
    std::size_t operator()(const Key& key) const noexcept {
      return key.first + static_cast<std::size_t>(key.second.start) * 0x9e3779b97f4a7c15U;
    }
  };
  template <typename Value>
  using Table = std::unordered_map<Key, Value, KeyHash>;

  bool is_held(Stamp stamp) const { return stamp / 2 >= oldest_; }
  Lender& lender_of(Stamp stamp) { return lenders_[(stamp - kLent) / 2]; }
  Stamp own_stamp(Stamp stamp) {
    return stamp < kLent ? stamp : lender_of(stamp).stamp + stamp % 2;
  }

  Window& find_window(const Transfer& transfer);
  Page& find_page(std::uintptr_t origin, std::int64_t number);
  void renew(std::uintptr_t origin, std::uint32_t number, Outcome& outcome);
  void touch(std::uintptr_t origin, Runs runs, bool write, std::uint32_t lender, Outcome& outcome);
  void count(Stamp old, std::int64_t sectors, bool write, Outcome& outcome);
  void age(Outcome& outcome);
  void forget();

  std::int64_t capacity_;
  std::int64_t held_ = 0;
  Stamp oldest_ = 1;  // An epoch.
  Stamp now_ = 2;
  std::deque<Census> epochs_ = {Census{}};

  Table<std::unique_ptr<Page>> pages_;
  std::vector<std::unique_ptr<Page>> spare_pages_;
  std::size_t pages_kept_ = 0;  // By the last `forget`.

  std::vector<Lender> lenders_ = {Lender{}};
  Table<std::uint32_t> lender_numbers_;
  Table<Window> windows_;
  Window unkept_;  // Stands for a write, or a small read.
  Window* last_ = &unkept_;
};

}  // namespace tilewright::sim
