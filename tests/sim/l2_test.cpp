// The L2 model, with its lenders, against one that stamps every sector on every access.
#include "sim/clock/l2.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

namespace tilewright::sim {
namespace {

class PlainL2 {
 public:
  explicit PlainL2(std::int64_t bytes) : capacity_(bytes / kSectorBytes) {}

  L2::Outcome access(const Transfer& transfer) {
    std::set<std::int64_t> sectors;
    for (std::int64_t i = 0; i < transfer.runs.count; ++i) {
      const auto [begin, end] = transfer.runs[i];
      for (std::int64_t at = begin / kSectorBytes; at * kSectorBytes < end; ++at) {
        sectors.insert(at);
      }
    }
    L2::Outcome outcome = {.touched = std::ssize(sectors)};
    for (const std::int64_t sector : sectors) {
      const auto [entry, is_new] = held_.try_emplace({transfer.origin, sector});
      if (is_new && !transfer.write) ++outcome.missed;
      if (entry->second.epoch != now_) ++in_this_epoch_;
      entry->second = {now_, entry->second.dirty || transfer.write};
    }
    if (64 * in_this_epoch_ >= capacity_ || std::ssize(held_) > capacity_) {
      ++now_;
      in_this_epoch_ = 0;
    }
    for (; std::ssize(held_) > capacity_; ++oldest_) {
      std::erase_if(held_, [&](const auto& entry) {
        if (entry.second.epoch == oldest_ && entry.second.dirty) ++outcome.written_back;
        return entry.second.epoch == oldest_;
      });
    }
    return outcome;
  }

 private:
  struct Line {
    int epoch = 0;
    bool dirty = false;
  };

  std::int64_t capacity_;
  std::int64_t in_this_epoch_ = 0;
  int oldest_ = 1;
  int now_ = 1;
  std::map<std::pair<std::uintptr_t, std::int64_t>, Line> held_;
};

TEST(L2, CountsAsIfEachSectorHadItsOwnStamp) {
  std::minstd_rand random(1);
  const auto below = [&](std::int64_t bound) {
    return static_cast<std::int64_t>(random()) % bound;
  };
  L2::Outcome total;
  for (int round = 0; round < 24; ++round) {
    const std::int64_t bytes = std::int64_t{16 << 10} << below(4);
    L2 model(bytes);
    PlainL2 plain(bytes);
    const std::int64_t pitch = std::array{1024, 1280, 1000, 1410}[round % 4];
    const std::array<std::int64_t, 2> widths = {32 * (1 + below(11)), 2 * (1 + below(160))};
    for (int step = 0; step < 200; ++step) {
      const std::int64_t width = widths[below(8) == 0 ? 1 : 0];
      const std::int64_t rows = width < 128 ? 64 : 16;
      const Runs runs = below(20) == 0
                            ? Runs{below(9000), 1 + below(9000)}
                            : Runs{below(3) * rows * pitch + below(3) * width, width, rows, pitch};
      const Transfer transfer = {
          .origin = static_cast<std::uintptr_t>(below(2)), .runs = runs, .write = below(6) == 0};
      const L2::Outcome wanted = plain.access(transfer);
      ASSERT_TRUE(model.access(transfer) == wanted) << "round " << round << ", step " << step;
      total.touched += wanted.touched;
      total.missed += wanted.missed;
      total.written_back += wanted.written_back;
    }
  }
  EXPECT_GT(total.missed, total.touched / 10);
  EXPECT_LT(total.missed, total.touched / 2);
  EXPECT_GT(total.written_back, 0);
}

TEST(L2, KeepsWhatItHoldsWhenItForgetsItsWindows) {
  L2 model(64 << 20);
  const auto window = [](std::int64_t i, bool write = false) {
    return Transfer{.runs = {i / 2 * (64 << 10) + i % 2 * 352, 352, 8, 1024}, .write = write};
  };
  model.access(window(0, true));
  std::int64_t written_back = 0;
  for (std::int64_t i = 0; i < 60000; ++i) {
    const L2::Outcome first = model.access(window(i));
    ASSERT_EQ(first.missed, i == 0 ? 0 : 8 * 3) << i;
    written_back += first.written_back;
    const L2::Outcome again = model.access(window(std::max<std::int64_t>(i - 1000, 0)));
    ASSERT_EQ(again.missed, 0) << i;
    written_back += again.written_back;
  }
  EXPECT_EQ(written_back, 8 * 3);
}

}  // namespace
}  // namespace tilewright::sim
