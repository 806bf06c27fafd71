#include "sim/clock/l2.h"

#include <algorithm>
#include <utility>

namespace tilewright::sim {
namespace {

constexpr std::int64_t kEpochsInCapacity = 64;
// Bounds on what is remembered, which keep memory from growing with a kernel's length.
constexpr std::size_t kMaxEpochs = 1 << 16;
constexpr std::size_t kMaxWindows = 1 << 15;
constexpr std::size_t kMaxNewPages = 1 << 12;
// A smaller window is quicker to walk than to look up.
constexpr std::int64_t kMinWindowBytes = 2048;

Range sectors_of(Range bytes) {
  return {bytes.begin / L2::kSectorBytes, ceil_div(bytes.end, L2::kSectorBytes)};
}

}  // namespace

L2::Outcome L2::access(const Transfer& transfer) {
  if (windows_.size() > kMaxWindows || pages_.size() > pages_kept_ + kMaxNewPages) forget();
  last_ = find_window(transfer);
  Window& window = windows_[last_];
  Outcome outcome;
  if (transfer.bypass) {
    const Range first = sectors_of(transfer.runs[0]);
    outcome.touched = (first.end - first.begin) * transfer.runs.count;
    (transfer.write ? outcome.written_back : outcome.missed) = outcome.touched;
    return outcome;
  }
  if (window.stamp == now()) return {.touched = window.sectors};
  if (window.borrowers == window.sectors) {
    count(window.stamp, window.sectors, false, outcome);
  } else {
    touch(transfer, outcome);
  }
  window.stamp = now();
  window.sectors = outcome.touched;
  age(outcome);
  return outcome;
}

std::uint32_t L2::find_window(const Transfer& transfer) {
  if (transfer.write || transfer.bypass || transfer.runs.bytes() < kMinWindowBytes) {
    windows_[0] = {};
    return 0;
  }
  const auto [entry, is_new] =
      window_numbers_.try_emplace({transfer.origin, transfer.runs}, windows_.size());
  if (is_new) windows_.emplace_back();
  return entry->second;
}

void L2::touch(const Transfer& transfer, Outcome& outcome) {
  const Stamp clean = last_ == 0 ? now() : kLent + last_;
  Page* page = nullptr;
  std::int64_t page_number = -1;
  // Neighbours mostly have one history, so they are counted a streak at a time.
  Stamp old = 0;
  Stamp next = transfer.write ? now() + 1 : clean;
  std::int64_t streak = 0;
  const auto end_streak = [&] {
    count(own_stamp(old), streak, transfer.write, outcome);
    if (old >= kLent) windows_[old - kLent].borrowers -= streak;
    if (next >= kLent) windows_[last_].borrowers += streak;
    streak = 0;
  };
  std::int64_t done = 0;  // Short runs may share a sector.
  for (std::int64_t i = 0; i < transfer.runs.count; ++i) {
    const Range sectors = sectors_of(transfer.runs[i]);
    for (std::int64_t sector = std::max(sectors.begin, done); sector < sectors.end; ++sector) {
      if (sector / kPageSectors != page_number) {
        page_number = sector / kPageSectors;
        page = &pages_[{transfer.origin, {page_number}}];
      }
      Stamp& stamp = (*page)[sector % kPageSectors];
      if (stamp != old) {
        end_streak();
        old = stamp;
        next = transfer.write || (old < kLent && old % 2 == 1 && is_held(old)) ? now() + 1 : clean;
      }
      stamp = next;
      ++streak;
    }
    done = sectors.end;
  }
  end_streak();
}

void L2::count(Stamp old, std::int64_t sectors, bool write, Outcome& outcome) {
  const bool hit = is_held(old);
  if (hit) {
    epochs_[old / 2 - oldest_][old % 2] -= sectors;
  } else {
    held_ += sectors;
    if (!write) outcome.missed += sectors;
  }
  epochs_.back()[write || (hit && old % 2 == 1) ? 1 : 0] += sectors;
  outcome.touched += sectors;
}

void L2::age(Outcome& outcome) {
  const auto [new_clean, new_dirty] = epochs_.back();
  if ((new_clean + new_dirty) * kEpochsInCapacity < capacity_ && held_ <= capacity_) return;
  epochs_.emplace_back();
  for (; held_ > capacity_ || epochs_.size() > kMaxEpochs; ++oldest_) {
    const auto [clean, dirty] = epochs_.front();
    held_ -= clean + dirty;
    outcome.written_back += dirty;
    epochs_.pop_front();
  }
}

// Drops the windows, and the pages of which the cache holds nothing.
void L2::forget() {
  for (auto it = pages_.begin(); it != pages_.end();) {
    Stamp newest = 0;
    for (Stamp& stamp : it->second) newest = std::max(newest, stamp = own_stamp(stamp));
    it = is_held(newest) ? std::next(it) : pages_.erase(it);
  }
  pages_kept_ = pages_.size();
  window_numbers_.clear();
  windows_.resize(1);
}

}  // namespace tilewright::sim
