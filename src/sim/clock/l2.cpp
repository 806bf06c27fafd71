#include "sim/clock/l2.h"

#include <algorithm>
#include <utility>

namespace tilewright::sim {
namespace {

constexpr std::int64_t kEpochsInCapacity = 64;
constexpr int kWindowsLog2 = 12;

Range sectors_of(Range bytes) {
  return {bytes.begin / L2::kSectorBytes, ceil_div(bytes.end, L2::kSectorBytes)};
}

}  // namespace

L2::L2(std::int64_t bytes) : capacity_(bytes / kSectorBytes), windows_(1 << kWindowsLog2) {}

L2::Outcome L2::access(const Transfer& transfer) {
  Outcome outcome;
  last_ = &(uncached_ = {});
  if (transfer.bypass) {
    const Range first = sectors_of(transfer.runs[0]);
    outcome.touched = (first.end - first.begin) * transfer.runs.count;
    (transfer.write ? outcome.written_back : outcome.missed) = outcome.touched;
    return outcome;
  }
  if (!transfer.write) {
    // Host addresses differ from run to run, so they must not decide which windows collide.
    const std::uint64_t origin =
        origins_.try_emplace(transfer.origin, origins_.size()).first->second;
    const std::uint64_t key = (origin << 44) + static_cast<std::uint64_t>(transfer.runs.start);
    last_ = &windows_[(key ^ key >> 17) * 0x9e3779b97f4a7c15U >> (64 - kWindowsLog2)];
    const bool same = last_->origin == transfer.origin && last_->runs == transfer.runs;
    if (same && last_->epoch == epoch()) return {.touched = last_->sectors};
    if (!same) *last_ = {transfer.origin, transfer.runs};
  }
  last_->epoch = epoch();
  touch(transfer, outcome);
  last_->sectors = outcome.touched;
  age(outcome);
  return outcome;
}

void L2::touch(const Transfer& transfer, Outcome& outcome) {
  const Stamp now = epoch() * 2 + (transfer.write ? 1 : 0);
  const Stamp first_live = oldest_ * 2;
  Page* page = nullptr;
  std::int64_t page_number = -1;
  // Neighbours mostly have one history, so they are counted a streak at a time.
  Stamp streak_stamp = 0;
  std::int64_t streak = 0;
  for (std::int64_t i = 0; i < transfer.runs.count; ++i) {
    const Range sectors = sectors_of(transfer.runs[i]);
    for (std::int64_t sector = sectors.begin; sector < sectors.end; ++sector, ++streak) {
      if (sector / kPageSectors != page_number) {
        page_number = sector / kPageSectors;
        page = &pages_[{transfer.origin, page_number}];
        page->newest_epoch = now / 2;
      }
      Stamp& stamp = page->stamps[sector % kPageSectors];
      if (stamp != streak_stamp) {
        restamp(std::exchange(streak_stamp, stamp), std::exchange(streak, 0), transfer.write,
                outcome);
      }
      stamp = now | (stamp >= first_live ? stamp & 1 : 0);
    }
  }
  restamp(streak_stamp, streak, transfer.write, outcome);
}

void L2::restamp(Stamp old, std::int64_t sectors, bool write, Outcome& outcome) {
  const bool hit = old / 2 >= oldest_;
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
  if ((epochs_.back()[0] + epochs_.back()[1]) * kEpochsInCapacity < capacity_ &&
      held_ <= capacity_) {
    return;
  }
  epochs_.emplace_back();
  // A working set that stays in the cache must not pile up empty epochs behind one old sector.
  constexpr std::size_t kMaxEpochs = 1 << 16;
  while (held_ > capacity_ || epochs_.size() > kMaxEpochs) {
    const auto [clean, dirty] = epochs_.front();
    held_ -= clean + dirty;
    outcome.written_back += dirty;
    epochs_.pop_front();
    if (++oldest_ % kEpochsInCapacity != 0) continue;
    std::erase_if(pages_, [&](const auto& entry) { return entry.second.newest_epoch < oldest_; });
  }
}

}  // namespace tilewright::sim
