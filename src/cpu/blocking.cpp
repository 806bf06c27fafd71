#include "cpu/blocking.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "cpu/interleaving.h"
#include "cpu/lookahead.h"
#include "cpu/memory.h"
#include "cpu/tuning.h"

namespace tilewright::cpu {
namespace {

// Rows this far apart spread over all the sets of a cache.
constexpr Index odd_lines(Index bytes) { return round_up(bytes, kCacheLine) | kCacheLine; }

// The size of equal blocks of at most about `most`.
Index even_blocks(Index total, Index most, Index multiple) {
  most = std::max(round_down(most, multiple), multiple);
  return std::min(total, round_up(ceil_div(total, ceil_div(total, most)), multiple));
}

// Small products feel the cost of a division.
Index count_blocks(Index total, Index size) { return total <= size ? 1 : ceil_div(total, size); }

class Planner {
 public:
  Planner(const Product& product, const Route& route, const Processor& processor, Blocking& plan)
      : p_(product),
        route_(route),
        processor_(processor),
        plan_(plan),
        tiling_(plan.tiling),
        method_(*tiling_.method),
        items_(plan.items),
        sum_bytes_(product.words() * kWordBytes) {
    plan.buffered = size_of(p_.c.type) < kWordBytes || p_.c.col_stride != 1 || p_.bias ||
                    route.parts > 1 || p_.k == 0;
    plan.rows = product.m;
    plan.cols = product.n;
    plan.depth = route.part;
  }

  void fit_caches() {
    plan_.strip = even_blocks(p_.m, p_.a.col_stride == 1 ? kStripRows : kColumnMajorStripRows,
                              kStripMultiple);
    // Short kernels walk down C, and only so many of its rows can be on their way from memory.
    if (tiling_.holds_b && p_.m * p_.n > 2 * processor_.l2_bytes / sum_bytes_ / items_) {
      plan_.strip = std::min(p_.m, kStreamingRows);
    }
    if (tiling_.slice != 0) {
      const Index live_bytes = sum_bytes_ * std::min<Index>(p_.m, 4);
      plan_.cols = even_blocks(p_.n, processor_.l1_bytes / 2 / live_bytes, tiling_.panel_cols);
    } else if (p_.k > 0) {
      fit_b_to_l2();
    }
    plan_.keeps_sums = plan_.depth < route_.part || route_.parts > 1;
    if (route_.parts > 1) {
      plan_.cols = p_.n;
    } else if (plan_.buffered) {
      const Index room = processor_.l2_bytes / 4;
      const Index column = plan_.strip * sum_bytes_;
      if (plan_.cols * column > room)
        plan_.cols = even_blocks(plan_.cols, room / column, tiling_.panel_cols);
      if (plan_.keeps_sums) plan_.rows = even_blocks(p_.m, kBufferedRows, plan_.strip);
    }
  }

  void share_among_threads() {
    const Index item_bytes =
        ((p_.m + p_.n) * std::min(p_.k, 2 * kCachedBytes) + p_.m * p_.n) * method_.b.element_bytes;
    plan_.grains = items_;
    plan_.row_blocks = count_blocks(p_.m, plan_.rows);
    plan_.col_blocks = count_blocks(p_.n, plan_.cols);
    if (plan_.threads > 1 && route_.parts == 1) {
      if (!route_.split) balance_blocks();
      plan_.threads = static_cast<int>(std::min<Index>(plan_.threads, plan_.units()));
    }
    const bool whole_items = plan_.units() == items_;
    if (items_ > 1 && route_.parts == 1 && whole_items) {
      const Index words = item_bytes / method_.b.element_bytes * p_.words();
      // A group is read in several passes, whose strides the processor cannot follow to memory.
      const bool cached = stays_cached(item_bytes);
      plan_.group = std::clamp<Index>(processor_.l1_bytes / (cached ? 2 : 8) / kWordBytes / words,
                                      1, std::min(items_, kMaxGroup));
    }
    choose_ahead(item_bytes, whole_items);
    if (whole_items && p_.k == route_.segment && p_.k == plan_.depth && !plan_.buffered &&
        method_.a.native && !tiling_.pack_a && tiling_.slice == 0 &&
        plan_.ahead != Ahead::block_of_b && item_bytes <= processor_.l1_bytes * 2) {
      plan_.nest = Nest::direct;
      plan_.strip = p_.m;
    }
  }

  void lay_out_scratch() {
    if (tiling_.pack_a) {
      const Index steps = method_.a.steps(route_.segment);
      const Index seal = kWordBytes;
      plan_.a = reserve(plan_.strip, odd_lines(steps * method_.a.step_bytes() + seal));
      if (p_.a.col_stride != 1) stage(plan_.strip, steps);
    }
    if (tiling_.pack_b) lay_out_b();
    const Index sums_stride = odd_lines(plan_.cols * sum_bytes_);
    if (tiling_.slice != 0) plan_.suspended = reserve(plan_.strip, sums_stride);
    if (plan_.buffered) {
      plan_.sums = reserve(plan_.keeps_sums ? plan_.rows : plan_.strip, sums_stride);
      if (p_.bias) plan_.bias = reserve(plan_.strip, sums_stride);
      if (p_.c.col_stride != 1 || (p_.bias && p_.bias->col_stride != 1))
        stage(plan_.strip, plan_.cols);
    }
    if (plan_.item_bytes == 0) return;
    plan_.gathered = reserve(1, staged_bytes_).offset;
    plan_.converted = reserve(1, staged_bytes_).offset;
    plan_.item_bytes = odd_lines(plan_.item_bytes);
    plan_.thread_bytes = plan_.group * plan_.item_bytes;
  }

 private:
  bool stays_cached(Index item_bytes) const { return item_bytes <= kCachedBytes / items_; }

  void fit_b_to_l2() {
    // Complex tiles on narrow vectors read B slowly enough for L3, and a wider B saves passes over
    // A.
    const bool spills = tiling_.panels != nullptr && p_.words() == 2 &&
                        processor_.kernels.lanes < kMaxLanes && p_.m > kLookaheadRows;
    const Index room = spills ? 3 * processor_.l2_bytes : processor_.l2_bytes * 5 / 8;
    const Index bytes = tiling_.pack_b ? method_.b.slot_bytes : method_.b.element_bytes;
    if (p_.n * route_.part * bytes <= room) return;
    // With all of k in one block, a shared B is packed once for a whole run of items, and a dot
    // kernel reads each column from end to end.
    const bool whole = (route_.dot || (p_.shares_b() && p_.m < 256)) &&
                       2 * tiling_.panel_cols * route_.part * bytes <= room;
    const Index least = whole ? route_.part : route_.segment;
    plan_.cols = even_blocks(p_.n, room / (least * bytes), tiling_.panel_cols);
    if (tiling_.pack_b && !whole) {
      const Index segments =
          std::max<Index>(room / (std::max(plan_.cols, tiling_.panel_cols) * least * bytes), 1);
      plan_.depth = std::min(segments * least, route_.part);
    }
  }

  // What is in L3 comes quickly enough by itself, and fetching it costs more than it saves.
  void choose_ahead(Index item_bytes, bool whole_items) {
    const bool kernels_fetch = p_.k > 0 && !route_.dot && !tiling_.holds_b && !tiling_.streams_row;
    if (!kernels_fetch || stays_cached(item_bytes)) return;
    if (tiling_.turns_b) {
      // It fetches two panels ahead or, if there are only a few long ones, further along k.
      const Index cols = 2 * tiling_.panel_cols;
      const bool along_k = route_.segment < p_.k && p_.n <= 2 * cols;
      plan_.b_ahead = along_k ? kColumnLeadBytes : cols * p_.b.col_stride * method_.b.element_bytes;
      return;
    }
    const Index room = processor_.l2_bytes * 7 / 8;
    const Index segment_bytes = (p_.m + plan_.cols) * route_.segment * method_.b.element_bytes;
    if (whole_items && route_.parts == 1 && item_bytes <= room) {
      if (item_bytes < kLeastFetchedBytes) return;
      plan_.ahead = Ahead::items;
      plan_.group = std::min(plan_.group, Lookahead::kMostItems);
    } else if (p_.m <= plan_.strip && route_.segment < p_.k && 2 * segment_bytes <= room) {
      plan_.ahead = Ahead::segment;
    } else if (tiling_.panels != nullptr && !stays_cached(item_bytes / 2)) {
      plan_.ahead = Ahead::block_of_b;
    }
  }

  // Cuts blocks until each thread has as many units, or so many that the odd one does not matter.
  void balance_blocks() {
    while (plan_.units() * 16 < round_up(plan_.units(), plan_.threads) * 15) {
      const bool more_rows = p_.m >= (plan_.row_blocks + 1) * kLeastBlockRows;
      const bool more_cols = p_.n >= (plan_.col_blocks + 1) * tiling_.panel_cols;
      if (!more_rows && !more_cols) break;
      // Blocks side by side share cache lines of C, which a short k cannot afford.
      const bool wide = p_.n / plan_.col_blocks > p_.m / plan_.row_blocks && p_.k > 64;
      ++(more_cols && (wide || !more_rows) ? plan_.col_blocks : plan_.row_blocks);
    }
    plan_.rows = std::min(plan_.rows, ceil_div(p_.m, plan_.row_blocks));
    // Whole panels would leave narrow blocks too unequal. Dot kernels verify by panels, though.
    const Index cols = ceil_div(p_.n, plan_.col_blocks);
    const bool by_panels = route_.dot || cols > 4 * tiling_.panel_cols;
    plan_.cols =
        std::min(plan_.cols, round_up(cols, tiling_.panel_cols / (by_panels ? 1 : tiling_.width)));
    plan_.row_blocks = ceil_div(p_.m, plan_.rows);
    plan_.col_blocks = ceil_div(p_.n, plan_.cols);
  }

  void lay_out_b() {
    const Index step_bytes = method_.b.step_bytes();
    const Index steps = method_.b.steps(plan_.depth);
    const bool fills_l1 = steps * plan_.cols * step_bytes > processor_.l1_bytes / 2;
    if (route_.dot) {
      plan_.b = reserve(plan_.cols, odd_lines(steps * step_bytes));
    } else if (tiling_.panels != nullptr ||
               (plan_.cols > tiling_.panel_cols && fills_l1 && !tiling_.flat_b)) {
      plan_.panel_stride = odd_lines(steps * tiling_.panel_cols * step_bytes);
      plan_.b = {reserve(ceil_div(plan_.cols, tiling_.panel_cols), plan_.panel_stride).offset,
                 tiling_.panel_cols * step_bytes};
    } else {
      const Index vector = processor_.kernels.lanes * kWordBytes;
      plan_.b = reserve(steps, (plan_.cols * step_bytes + vector - 1) & -vector);
    }
    const Index unit_stride = route_.dot ? p_.b.row_stride : p_.b.col_stride;
    const Index other_stride = route_.dot ? p_.b.col_stride : p_.b.row_stride;
    if (unit_stride != 1 && (other_stride != 1 || !method_.b.native)) {
      stage(plan_.panel_stride != 0 ? tiling_.panel_cols : plan_.cols,
            method_.b.steps(route_.segment));
    }
  }

  Region reserve(Index rows, Index row_stride) {
    const Region region{plan_.item_bytes, row_stride};
    plan_.item_bytes += round_up(rows * row_stride, kCacheLine);
    return region;
  }

  // A block that is not contiguous the right way passes through memory of its own size.
  void stage(Index rows, Index cols) {
    staged_bytes_ =
        std::max(staged_bytes_, round_up(rows, kMaxLanes) * round_up(cols, kMaxLanes) * sum_bytes_);
  }

  const Product& p_;
  const Route& route_;
  const Processor& processor_;
  Blocking& plan_;
  const Tiling& tiling_;
  const Method& method_;
  Index items_;
  Index sum_bytes_;
  Index staged_bytes_ = 0;
};

}  // namespace

Sweep sweep_of(const Blocking& plan, const Product& product, const Route& route, Index rows,
               Index cols) {
  const Index packed_stride = route.dot ? plan.b.row_stride : product.words() * kWordBytes;
  const Index col_stride =
      plan.tiling.pack_b ? packed_stride : product.b.col_stride * size_of(product.b.type);
  return {plan.tiling, rows, cols, product.words(), col_stride, plan.panel_stride};
}

Blocking choose_blocking(const Product& product, const Route& route, const Processor& processor,
                         double cycles, int threads) {
  Blocking plan;
  plan.items = product.batch.count();
  plan.threads = static_cast<int>(std::clamp<double>(cycles / kThreadCycles, 1, threads));
  plan.tasks = plan.threads * static_cast<Index>(std::clamp<double>(
                                  cycles / plan.threads / kTaskCycles, 1, kMostTasksPerThread));
  const Tiling tiling = choose_tiling(product, route, processor);
  if (const Index bytes = interleaving_bytes(product, route, tiling, processor); bytes != 0) {
    plan.nest = Nest::interleaved;
    plan.thread_bytes = odd_lines(bytes);
    plan.grain = processor.kernels.lanes;
    plan.grains = ceil_div(plan.items, plan.grain);
    plan.threads = static_cast<int>(std::min<Index>(plan.threads, plan.grains));
    return plan;
  }
  plan.tiling = tiling;
  Planner planner(product, route, processor, plan);
  planner.fit_caches();
  planner.share_among_threads();
  planner.lay_out_scratch();
  plan.sweep = sweep_of(plan, product, route, std::min(plan.strip, plan.rows), plan.cols);
  // Nothing is read again by a later pass, so nothing need stay in L1.
  if (plan.nest == Nest::direct && !plan.tiling.pack_b && plan.sweep.passes() == 1 &&
      plan.ahead == Ahead::nothing) {
    plan.group = kMaxGroup;
  }
  return plan;
}

}  // namespace tilewright::cpu
