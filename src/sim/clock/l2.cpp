#include "sim/clock/l2.h"

#include <algorithm>
#include <utility>

namespace tilewright::sim {
namespace {

constexpr std::int64_t kEpochsInCapacity = 64;
// Bounds on what is remembered, which keep memory from growing with a kernel's length.
constexpr std::size_t kMaxEpochs = 1 << 16;
constexpr std::size_t kMaxWindows = 1 << 15;
constexpr std::size_t kMaxNewPages = 1 << 10;
// A smaller window is quicker to walk than to look up.
constexpr std::int64_t kMinWindowBytes = 2048;

// Of no bytes, this is the sector that they cut in two, if any.
Range sectors_of(Range bytes) {
  constexpr int kShift = std::countr_zero(std::uint64_t{kSectorBytes});
  return {bytes.begin >> kShift, (bytes.end + kSectorBytes - 1) >> kShift};
}

// Calls visit(part) for the two seams of the runs and the whole sectors between them, or for the
// runs themselves where those three could share a sector.
template <typename Visit>
void for_each_lender(const Runs& runs, Visit visit) {
  const auto [start, length, count, stride] = runs;
  const bool upright = stride % kSectorBytes == 0;
  if (count == 1 || stride - length < kSectorBytes || (length < kSectorBytes && !upright))
    return visit(runs);
  const auto seam_at = [upright](std::int64_t address) {
    return upright && address % kSectorBytes != 0 ? round_down(address, kSectorBytes) + 1 : address;
  };
  const std::int64_t left = seam_at(start), right = seam_at(start + length);
  if (!upright || left % kSectorBytes != 0) visit(Runs{left, 0, count, stride});
  if (length >= kSectorBytes)
    visit(Runs{start + kSectorBytes - 1, length - 2 * (kSectorBytes - 1), count, stride});
  if (right != left && (!upright || right % kSectorBytes != 0))
    visit(Runs{right, 0, count, stride});
}

}  // namespace

L2::Outcome L2::access(const Transfer& transfer) {
  if (windows_.size() > kMaxWindows || pages_.size() > pages_kept_ + kMaxNewPages) forget();
  Outcome outcome;
  last_ = &(unkept_ = {});
  if (transfer.bypass) {
    const Range first = sectors_of(transfer.runs[0]);
    outcome.touched = (first.end - first.begin) * transfer.runs.count;
    (transfer.write ? outcome.written_back : outcome.missed) = outcome.touched;
    return outcome;
  }
  if (transfer.write || transfer.runs.bytes() < kMinWindowBytes) {
    // Part by part, since each mostly has one history.
    for_each_lender(transfer.runs, [&](const Runs& part) {
      touch(transfer.origin, part, transfer.write, kNoLender, outcome);
    });
  } else {
    last_ = &find_window(transfer);
    if (last_->stamp == now_) return {.touched = last_->sectors};
    for (const std::uint32_t lender : last_->lenders) {
      if (lender != kNoLender) renew(transfer.origin, lender, outcome);
    }
    last_->stamp = now_;
    last_->sectors = outcome.touched;
  }
  age(outcome);
  return outcome;
}

L2::Window& L2::find_window(const Transfer& transfer) {
  const auto [entry, is_new] = windows_.try_emplace({transfer.origin, transfer.runs});
  Window& window = entry->second;
  if (!is_new) return window;
  std::size_t parts = 0;
  for_each_lender(transfer.runs, [&](const Runs& part) {
    const auto known = lender_numbers_.try_emplace({transfer.origin, part}, lenders_.size());
    if (known.second) lenders_.push_back({part});
    window.lenders[parts++] = known.first->second;
  });
  return window;
}

L2::Page& L2::find_page(std::uintptr_t origin, std::int64_t number) {
  std::unique_ptr<Page>& page = pages_[{origin, {number}}];
  if (page) return *page;
  if (spare_pages_.empty()) return *(page = std::make_unique<Page>());
  page = std::move(spare_pages_.back());
  spare_pages_.pop_back();
  return *std::construct_at(page.get());
}

void L2::renew(std::uintptr_t origin, std::uint32_t number, Outcome& outcome) {
  Lender& lender = lenders_[number];
  const auto [clean, dirty] = lender.borrowers;
  // Dirty sectors that were evicted come back clean, which each of them must be told.
  if (clean + dirty == lender.sectors && (dirty == 0 || is_held(lender.stamp))) {
    count(lender.stamp, clean, false, outcome);
    if (dirty > 0) count(lender.stamp + 1, dirty, false, outcome);
  } else {
    const std::int64_t before = outcome.touched;
    touch(origin, lender.runs, false, number, outcome);
    lender.sectors = outcome.touched - before;
  }
  lender.stamp = now_;
}

void L2::touch(std::uintptr_t origin, Runs runs, bool write, std::uint32_t lender,
               Outcome& outcome) {
  const Stamp clean = lender == kNoLender ? now_ : kLent + 2 * lender;
  // Neighbours mostly have one history, so they are counted a streak at a time.
  const auto end_streak = [&](Stamp old, Stamp next, std::int64_t sectors) {
    count(own_stamp(old), sectors, write, outcome);
    if (old >= kLent) lender_of(old).borrowers[old % 2] -= sectors;
    if (next >= kLent) lender_of(next).borrowers[next % 2] += sectors;
  };
  Stamp old = 0;
  Stamp next = clean + (write ? 1 : 0);
  std::int64_t streak = 0;
  Stamp* stamps = nullptr;
  Range on_page;
  std::int64_t sector = 0;  // It never goes back, as short runs may share one.
  for (std::int64_t i = 0; i < runs.count; ++i) {
    const Range sectors = sectors_of(runs[i]);
    for (sector = std::max(sector, sectors.begin); sector < sectors.end; ++sector, ++streak) {
      if (sector >= on_page.end) [[unlikely]] {
        Page& page = find_page(origin, sector / kPageSectors);
        page.newest = now_;
        page.borrows |= lender != kNoLender;
        stamps = page.stamps.data();
        on_page.begin = round_down(sector, kPageSectors);
        on_page.end = on_page.begin + kPageSectors;
      }
      Stamp& stamp = stamps[sector - on_page.begin];
      if (stamp != old) [[unlikely]] {
        end_streak(old, next, std::exchange(streak, 0));
        old = stamp;
        next = clean + (write || (old % 2 == 1 && is_held(own_stamp(old))) ? 1 : 0);
      }
      stamp = next;
    }
  }
  end_streak(old, next, streak);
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
  now_ += 2;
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
    Page& page = *it->second;
    if (std::exchange(page.borrows, false)) {
      Stamp newest = 0;
      for (Stamp& stamp : page.stamps) newest = std::max(newest, stamp = own_stamp(stamp));
      page.newest = newest;
    }
    if (is_held(page.newest)) {
      ++it;
    } else {
      spare_pages_.push_back(std::move(it->second));
      it = pages_.erase(it);
    }
  }
  pages_kept_ = pages_.size();
  windows_.clear();
  lender_numbers_.clear();
  lenders_.resize(1);
}

}  // namespace tilewright::sim
