#include "cpu/blocking.h"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.h"
#include "core/thread_pool.h"
#include "cpu/interleaving.h"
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
        method_(processor.kernels.of(product.b.type).method(route.dot)),
        items_(product.batch.count()),
        sum_bytes_(product.words() * kWordBytes) {
    plan.method = &method_;
    plan.rows = product.m;
    plan.cols = product.n;
    plan.depth = route.part;
  }

  void choose_kernels() {
    plan_.buffered = size_of(p_.c.type) < kWordBytes || p_.c.col_stride != 1 || p_.bias ||
                     route_.parts > 1 || p_.k == 0;
    plan_.pack_a = !method_.a.native || (p_.a.col_stride != 1 && (route_.dot || a_is_scattered()));
    plan_.pack_b =
        method_.in_place == nullptr || (route_.dot ? p_.b.row_stride != 1 : outer_packs_b());
    plan_.family = plan_.pack_b ? method_.packed : method_.in_place;
    // A dot kernel verifies a row of its tile at a time, so its width must not follow m.
    plan_.width = route_.dot ? plan_.family->max_width
                             : plan_.family->best_width[std::min<Index>(p_.m, kMaxTileRows)];
    if (!route_.dot && plan_.pack_b && p_.words() == 2 && p_.m > kStreamingRows) {
      const Family* planar = processor_.kernels.planar[p_.a.conjugate != p_.b.conjugate ? 1 : 0];
      if (2 * p_.n >= planar->max_width * planar->unit_words) {
        plan_.planar = planar;
        plan_.width = planar->max_width;
      }
    }
    panel_ = plan_.width * plan_.family->unit_words >> (p_.words() - 1);
  }

  void fit_caches() {
    plan_.strip = std::min(p_.m, p_.a.col_stride == 1 ? kStripRows : kColumnMajorStripRows);
    if (streams()) {
      plan_.slice = (p_.m <= 2 ? 8 : 16) << method_.b.step_elements_log2();
      const Index live_bytes = sum_bytes_ * std::min<Index>(p_.m, 4);
      plan_.cols = even_blocks(p_.n, processor_.l1_bytes / 2 / live_bytes, panel_);
    } else if (p_.k > 0) {
      fit_b_to_l2();
    }
    plan_.keeps_sums = plan_.depth < route_.part || route_.parts > 1;
    if (route_.parts > 1) {
      plan_.cols = p_.n;
    } else if (plan_.buffered) {
      const Index room = processor_.l2_bytes / 4;
      const Index column = plan_.strip * sum_bytes_;
      if (plan_.cols * column > room) plan_.cols = even_blocks(plan_.cols, room / column, panel_);
      if (plan_.keeps_sums) plan_.rows = even_blocks(p_.m, kBufferedRows, plan_.strip);
    }
  }

  void share_among_threads(double cycles) {
    const Index item_bytes =
        ((p_.m + p_.n) * std::min(p_.k, kCachedBytes) + p_.m * p_.n) * method_.b.element_bytes;
    if (items_ > 1 && route_.parts == 1 && plan_.cols == p_.n && plan_.rows == p_.m) {
      const Index words = item_bytes / method_.b.element_bytes * p_.words();
      // A group is read in several passes, whose strides the processor cannot follow to memory.
      const bool cached = item_bytes <= kCachedBytes / 2 / items_;
      plan_.group = std::clamp<Index>(processor_.l1_bytes / (cached ? 2 : 16) / kWordBytes / words,
                                      1, std::min(items_, kMaxGroup));
    }
    count_units(cycles);
    if (plan_.threads > 1 && route_.parts == 1) {
      if (!route_.split) balance_blocks();
      plan_.threads = static_cast<int>(std::min<Index>(plan_.threads, plan_.units()));
    }
    plan_.looks_ahead = !route_.dot && plan_.pack_b && plan_.group == 1 && p_.m >= kStreamingRows &&
                        route_.segment >= 128 && item_bytes > kCachedBytes / items_;
    if (plan_.units() == plan_.groups && p_.k == route_.segment && p_.k == plan_.depth &&
        !plan_.buffered && !plan_.pack_a && plan_.slice == 0 && !plan_.looks_ahead &&
        item_bytes <= processor_.l1_bytes * 2) {
      plan_.nest = Nest::direct;
    }
  }

  void count_units(double cycles) {
    plan_.groups = count_blocks(items_, plan_.group);
    plan_.row_blocks = count_blocks(p_.m, plan_.rows);
    plan_.col_blocks = count_blocks(p_.n, plan_.cols);
    plan_.threads =
        static_cast<int>(std::clamp<double>(cycles * (1 / kThreadCycles), 1, thread_count()));
  }

  void lay_out_scratch() {
    if (plan_.pack_a) {
      const Index steps = method_.a.steps(route_.segment);
      const Index seal = kWordBytes;
      plan_.a = reserve(plan_.strip, odd_lines(steps * method_.a.step_bytes() + seal));
      if (p_.a.col_stride != 1) stage(plan_.strip, steps);
    }
    if (plan_.pack_b) lay_out_b();
    const Index sums_stride = odd_lines(plan_.cols * sum_bytes_);
    if (plan_.slice != 0) plan_.suspended = reserve(plan_.strip, sums_stride);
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
  // Whether a segment, with steps `stride` apart, spans more addresses than L1 holds.
  bool spans_l1(Index stride) const {
    return std::min(std::abs(stride), processor_.l1_bytes) * route_.segment *
               method_.b.element_bytes >
           processor_.l1_bytes;
  }

  // Transposing A costs as much as a few vectors of n, so a narrow B waits for a longer span.
  bool a_is_scattered() const {
    const bool narrow = p_.n * p_.words() <= 4 * processor_.kernels.lanes;
    return p_.m > kMaxTileRows && spans_l1(narrow ? p_.a.col_stride / 8 : p_.a.col_stride);
  }

  bool outer_packs_b() const {
    const bool whole_steps = method_.b.steps(p_.k) << method_.b.step_elements_log2() == p_.k;
    if (p_.b.col_stride != 1 || !whole_steps) return true;
    return p_.m > kStreamingRows && (!method_.b.native || spans_l1(p_.b.row_stride) ||
                                     (p_.words() == 2 && p_.m >= kPlanarRows));
  }

  // Going down a whole panel of a wide B would touch a new page at every step.
  bool streams() const {
    return !route_.dot && !route_.split && !plan_.pack_b && p_.n > panel_ &&
           spans_l1(p_.b.row_stride);
  }

  void fit_b_to_l2() {
    const Index room = processor_.l2_bytes * 5 / 8;
    const Index bytes = plan_.pack_b ? method_.b.slot_bytes : method_.b.element_bytes;
    if (p_.n * route_.part * bytes <= room) return;
    // With all of k in one block, a shared B is packed once for a whole run of items, and a dot
    // kernel reads each column from end to end.
    const bool whole =
        (route_.dot || (p_.shares_b() && p_.m < 256)) && 2 * panel_ * route_.part * bytes <= room;
    const Index least = whole ? route_.part : route_.segment;
    plan_.cols = even_blocks(p_.n, room / (least * bytes), panel_);
    if (plan_.pack_b && !whole) {
      const Index segments =
          std::max<Index>(room / (std::max(plan_.cols, panel_) * least * bytes), 1);
      plan_.depth = std::min(segments * least, route_.part);
    }
  }

  // Cuts blocks until each thread has as many units, or so many that the odd one does not matter.
  void balance_blocks() {
    const Index tile_rows = plan_.family->max_rows[plan_.width];
    while (plan_.units() * 8 < round_up(plan_.units(), plan_.threads) * 7) {
      const bool more_rows = p_.m >= (plan_.row_blocks + 1) * tile_rows;
      const bool more_cols = p_.n >= (plan_.col_blocks + 1) * panel_;
      if (!more_rows && !more_cols) break;
      // Blocks side by side share cache lines of C, which a short k cannot afford.
      const bool wide = p_.n / plan_.col_blocks > p_.m / plan_.row_blocks && p_.k > 64;
      ++(more_cols && (wide || !more_rows) ? plan_.col_blocks : plan_.row_blocks);
    }
    plan_.rows = std::min(plan_.rows, round_up(ceil_div(p_.m, plan_.row_blocks), tile_rows));
    plan_.cols = std::min(plan_.cols, round_up(ceil_div(p_.n, plan_.col_blocks), panel_));
    plan_.row_blocks = ceil_div(p_.m, plan_.rows);
    plan_.col_blocks = ceil_div(p_.n, plan_.cols);
  }

  void lay_out_b() {
    const Index step_bytes = method_.b.step_bytes();
    const Index steps = method_.b.steps(plan_.depth);
    const bool fills_l1 = steps * plan_.cols * step_bytes > processor_.l1_bytes / 2;
    if (route_.dot) {
      plan_.b = reserve(plan_.cols, odd_lines(steps * step_bytes));
    } else if (plan_.planar != nullptr || (plan_.cols > panel_ && fills_l1)) {
      plan_.panel_stride = odd_lines(steps * panel_ * step_bytes);
      plan_.b = {reserve(ceil_div(plan_.cols, panel_), plan_.panel_stride).offset,
                 panel_ * step_bytes};
    } else {
      const Index vector = processor_.kernels.lanes * kWordBytes;
      plan_.b = reserve(steps, (plan_.cols * step_bytes + vector - 1) & -vector);
    }
    const Index unit_stride = route_.dot ? p_.b.row_stride : p_.b.col_stride;
    const Index other_stride = route_.dot ? p_.b.col_stride : p_.b.row_stride;
    if (unit_stride != 1 && (other_stride != 1 || !method_.b.native)) {
      stage(plan_.panel_stride != 0 ? panel_ : plan_.cols, method_.b.steps(route_.segment));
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
  const Method& method_;
  Index items_;
  Index sum_bytes_;
  Index panel_ = 0;  // Columns of the main tile.
  Index staged_bytes_ = 0;
};

}  // namespace

Blocking choose_blocking(const Product& product, const Route& route, const Processor& processor,
                         double cycles) {
  Blocking plan;
  Planner planner(product, route, processor, plan);
  if (const Index bytes = interleaving_bytes(product, route, processor); bytes != 0) {
    plan.nest = Nest::interleaved;
    plan.group = kMaxGroup;
    plan.thread_bytes = odd_lines(bytes);
    planner.count_units(cycles);
    return plan;
  }
  planner.choose_kernels();
  planner.fit_caches();
  planner.share_among_threads(cycles);
  planner.lay_out_scratch();
  return plan;
}

}  // namespace tilewright::cpu
