// Fetches the blocks that will be needed next, a few lines at a time from inside the kernels, so
// that memory works while the multipliers do.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "cpu/kernels.h"
#include "cpu/memory.h"

namespace tilewright::cpu {

class Lookahead {
 public:
  static constexpr Index kMostItems = 4;

  // Whether there is more to fetch.
  bool active() const { return end_ != 0; }

  void clear() {
    count_ = next_ = 0;
    bytes_ = 0;
    end_ = 0;
  }

  // Queues a block of each item, for up to three operands. One that is not contiguous either way
  // is left alone.
  void add(const View& view, const Extent& extent, Index element_bytes) {
    const bool by_rows = runs_by_rows(view, extent.rows, extent.cols, element_bytes);
    const View lines = by_rows ? view : view.transposed();
    const Extent size = by_rows ? extent : extent.transposed();
    if (lines.col_stride != element_bytes) return;
    Runs runs{0, size.rows, size.cols * element_bytes, lines.row_stride};
    // A little padding is quicker to fetch than to step over.
    if (runs.stride >= 0 && runs.stride < runs.bytes + 2 * kCacheLine) {
      runs = {0, 1, (runs.count - 1) * runs.stride + runs.bytes, 0};
    }
    for (Index item = 0; item < extent.items; ++item) {
      runs.start = reinterpret_cast<std::uintptr_t>(view.origin(item));
      queue_[count_++] = runs;
    }
    bytes_ += extent.items * runs.count * (runs.bytes + kCacheLine);
  }

  // Spreads what is queued over so many calls of `fetch`.
  void start(Index calls) {
    pace_ = std::min(bytes_ / std::max<Index>(calls - count_, 1) + 1, kLongestBurst);
    take_run();
  }

  // Only while active.
  [[gnu::always_inline]] void fetch() {
    std::uintptr_t line = line_;
    const std::uintptr_t stop = std::min(line + pace_, end_);
    do {
      __builtin_prefetch(reinterpret_cast<const void*>(line), 0, 2);
    } while ((line += kCacheLine) < stop);
    line_ = line;
    if (line >= end_) take_run();
  }

 private:
  // Any more would keep the kernel's own loads waiting.
  static constexpr Index kLongestBurst = 16 * kCacheLine;

  struct Runs {
    std::uintptr_t start;
    Index count;
    Index bytes;
    Index stride;
  };

  [[gnu::always_inline]] void take_run() {
    if (next_ == count_) {
      end_ = 0;
      return;
    }
    Runs& runs = queue_[next_];
    line_ = runs.start & -kCacheLine;
    end_ = runs.start + runs.bytes;
    runs.start += runs.stride;
    if (--runs.count == 0) ++next_;
  }

  std::uintptr_t end_ = 0;  // Of the present run.
  int count_ = 0;
  // These are set by `clear` and `start`, as small calls would feel the cost of doing so sooner.
  int next_;
  std::uintptr_t line_;
  Index pace_;
  Index bytes_;
  std::array<Runs, 3 * kMostItems> queue_;
};

}  // namespace tilewright::cpu
