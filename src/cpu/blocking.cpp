#include "cpu/blocking.h"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.h"
#include "core/thread_pool.h"
#include "cpu/memory.h"
#include "cpu/tuning.h"

namespace tilewright::cpu {
namespace {

// Rows this far apart spread over all the sets of a cache.
constexpr Index odd_lines(Index bytes) { return round_up(bytes, kCacheLine) | kCacheLine; }

// The size of equal blocks of at most about `most`.
Index even_blocks(Index total, Index most, Index multiple) {
  if (total <= most) return total;
  most = std::max(round_down(most, multiple), multiple);
  return round_up(ceil_div(total, ceil_div(total, most)), multiple);
}

Index count_blocks(Index total, Index size) { return total <= size ? 1 : ceil_div(total, size); }

class Planner {
 public:
  Planner(const Product& product, const Route& route, const Processor& processor, Blocking& plan)
      : product_(product),
        route_(route),
        processor_(processor),
        plan_(plan),
        type_(processor.kernels.of(product.b.type)),
        method_(route.dot ? type_.dot : type_.outer),
        sum_bytes_(product.words() * kWordBytes) {}

  void choose_packing() {
    const Product& p = product_;
    plan_.method = &method_;
    plan_.buffered = size_of(p.c.type) < kWordBytes || p.c.col_stride != 1 || p.bias ||
                     route_.parts > 1 || p.k == 0;
    if (route_.dot) {
      plan_.pack_a = !method_.a.native || p.a.col_stride != 1;
      plan_.pack_b = method_.in_place == nullptr || p.b.row_stride != 1;
    } else {
      plan_.pack_a = !method_.a.native || packing_a_pays();
      plan_.pack_b = method_.in_place == nullptr || p.b.col_stride != 1 ||
                     steps(p.k) << method_.b.step_elements_log2() != p.k || packing_b_pays();
    }
    plan_.family = plan_.pack_b ? method_.packed : method_.in_place;
    // A dot kernel verifies a row of its tile at a time, so its width must not follow m.
    plan_.width = route_.dot ? plan_.family->max_width
                             : plan_.family->best_width[std::min<Index>(p.m, kMaxTileRows)];
    if (p.m > 12 && !route_.dot) plan_.width = KNOB("WIDTH", plan_.width);
    panel_ = plan_.width * plan_.family->unit_words >> (p.words() - 1);
  }

  void fit_caches() {
    const Product& p = product_;
    plan_.rows = p.m;
    plan_.cols = p.n;
    plan_.depth = route_.part;
    plan_.strip = std::min(p.m, p.a.col_stride == 1 ? KNOB("STRIP", 24) : KNOB("STRIPT", 48));
    if (streams()) {
      plan_.slice = KNOB("SLICE", p.m <= 2 ? 8 : 16) << method_.b.step_elements_log2();
      plan_.cols = even_blocks(
          p.n, KNOB("SCOLS", processor_.l1_bytes / 2) / sum_bytes_ / std::min<Index>(p.m, 4),
          panel_);
    } else if (const Index room = KNOB("L2", processor_.l2_bytes / 2);
               p.n * column_bytes(std::max<Index>(route_.part, 1)) > room) {
      // Packed once, a shared B serves a whole run of items. That needs all of k in one block.
      const bool whole = (route_.dot || (p.shares_b() && p.m < 256)) &&
                         column_bytes(route_.part) * 2 * panel_ <= room;
      const Index least = whole ? route_.part : route_.segment;
      plan_.cols = even_blocks(p.n, room / column_bytes(std::max<Index>(least, 1)), panel_);
      if (plan_.pack_b && !whole && p.k > 0) {
        plan_.depth = std::max<Index>(room / (plan_.cols * column_bytes(least)), 1) * least;
      }
    }
    plan_.keeps_sums = plan_.depth < route_.part || route_.parts > 1;
    if (route_.parts > 1) plan_.cols = p.n;
    if (plan_.buffered && plan_.depth < route_.part)
      plan_.rows = even_blocks(p.m, 768, plan_.strip);
    if (plan_.buffered) plan_.cols = even_blocks(plan_.cols, 4096, panel_);

    plan_.group = 1;
    const Index items = p.batch.count();
    if (items > 1 && route_.parts == 1 && plan_.cols == p.n && plan_.rows == p.m) {
      const Index words = (p.m + p.n) * std::min<Index>(p.k, 1 << 20) + p.m * p.n;
      plan_.group = std::clamp<Index>(KNOB("GROUP", processor_.l1_bytes / 2) / sum_bytes_ / words,
                                      1, std::min(items, kMaxGroup));
    }
  }

  void share_among_threads(double cycles) {
    const Product& p = product_;
    plan_.groups = count_blocks(p.batch.count(), plan_.group);
    plan_.row_blocks = count_blocks(p.m, plan_.rows);
    plan_.col_blocks = count_blocks(p.n, plan_.cols);
    plan_.threads = static_cast<int>(std::clamp<double>(cycles / kThreadCycles, 1, thread_count()));
    if (plan_.threads == 1 || route_.parts > 1 || route_.split) return;

    // Either as many units for each thread, or so many that the odd one does not matter.
    const auto balanced = [&](Index row_blocks, Index col_blocks) {
      const Index units = plan_.groups * row_blocks * col_blocks;
      return units * 10 >= round_up(units, plan_.threads) * 9;
    };
    const Index tile_rows = plan_.family->max_rows[plan_.width];
    Index row_blocks = plan_.row_blocks;
    Index col_blocks = plan_.col_blocks;
    while (!balanced(row_blocks, col_blocks)) {
      const bool more_rows = p.m >= (row_blocks + 1) * tile_rows;
      const bool more_cols = p.n >= (col_blocks + 1) * panel_;
      if (!more_rows && !more_cols) break;
      const bool wide = p.n / col_blocks > p.m / row_blocks;
      ++(more_cols && (wide || !more_rows) ? col_blocks : row_blocks);
    }
    plan_.rows = std::min(plan_.rows, round_up(ceil_div(p.m, row_blocks), tile_rows));
    plan_.cols = std::min(plan_.cols, round_up(ceil_div(p.n, col_blocks), panel_));
    plan_.row_blocks = ceil_div(p.m, plan_.rows);
    plan_.col_blocks = ceil_div(p.n, plan_.cols);
    plan_.threads = static_cast<int>(
        std::min<Index>(plan_.threads, plan_.groups * plan_.row_blocks * plan_.col_blocks));
  }

  void lay_out_scratch() {
    const Product& p = product_;
    const Index step_bytes = method_.b.step_bytes();
    const Index sums_stride = odd_lines(plan_.cols * sum_bytes_);
    // A block that is not contiguous the right way passes through memory of its own size.
    Index staged = 0;
    const auto stage = [&](Index rows, Index cols) {
      staged = std::max(staged, round_up(rows, 16) * round_up(cols, 16) * step_bytes);
    };
    if (plan_.pack_a) {
      // With room for a seal.
      plan_.a = reserve(plan_.strip, odd_lines(steps(route_.segment) * step_bytes + kWordBytes));
      if (p.a.col_stride != 1) stage(plan_.strip, steps(route_.segment));
    }
    if (plan_.pack_b) {
      const Index depth = steps(plan_.depth);
      if (route_.dot) {
        plan_.b = reserve(plan_.cols, odd_lines(depth * step_bytes));
      } else if (plan_.cols > panel_ &&
                 depth * plan_.cols * step_bytes > KNOB("FLAT", processor_.l1_bytes / 2)) {
        plan_.panel_stride = odd_lines(depth * panel_ * step_bytes);
        plan_.b = {reserve(ceil_div(plan_.cols, panel_), plan_.panel_stride).offset,
                   panel_ * step_bytes};
      } else {
        const Index vector = processor_.kernels.lanes * kWordBytes;
        plan_.b = reserve(depth, (plan_.cols * step_bytes + vector - 1) & -vector);
      }
      if ((route_.dot ? p.b.row_stride : p.b.col_stride) != 1) {
        stage(plan_.panel_stride != 0 ? panel_ : plan_.cols, steps(route_.segment));
      }
    }
    if (plan_.slice != 0) plan_.suspended = reserve(plan_.strip, sums_stride);
    if (plan_.buffered) {
      plan_.sums = reserve(plan_.keeps_sums ? plan_.rows : plan_.strip, sums_stride);
      if (p.bias) plan_.bias = reserve(plan_.strip, sums_stride);
      if (p.c.col_stride != 1 || (p.bias && p.bias->col_stride != 1))
        stage(plan_.strip, plan_.cols);
    }
    plan_.gathered = reserve(1, staged).offset;
    plan_.converted = reserve(1, staged).offset;
    if (plan_.item_bytes != 0) plan_.item_bytes = odd_lines(plan_.item_bytes);
  }

 private:
  Index steps(Index depth) const { return method_.b.steps(depth); }

  Index column_bytes(Index depth) const {
    return depth * (plan_.pack_b ? method_.b.slot_bytes : method_.b.element_bytes);
  }

  // The address range that a segment of B spans.
  Index b_span() const {
    return route_.segment * std::abs(product_.b.row_stride) * method_.b.element_bytes;
  }

  bool packing_a_pays() const {
    const Product& p = product_;
    if (p.a.col_stride == 1) return KNOB("PACKA", 0);
    return route_.segment * std::abs(p.a.col_stride) * sum_bytes_ >
               KNOB("ASPAN", processor_.l1_bytes) &&
           p.m > 12;
  }

  bool packing_b_pays() const {
    if (product_.m <= KNOB("SROWS", 16)) return false;
    return !method_.b.native || b_span() > KNOB("BSPAN", processor_.l1_bytes);
  }

  // Going down a panel of a wide B would touch a new page at every step.
  bool streams() const {
    return !route_.dot && !route_.split && !plan_.pack_b && product_.n > panel_ &&
           b_span() > KNOB("SSPAN", processor_.l1_bytes) && product_.m <= KNOB("SROWS", 16);
  }

  Region reserve(Index rows, Index row_stride) {
    const Region region{plan_.item_bytes, row_stride};
    plan_.item_bytes += round_up(rows * row_stride, kCacheLine);
    return region;
  }

  const Product& product_;
  const Route& route_;
  const Processor& processor_;
  Blocking& plan_;
  const TypeKernels& type_;
  const Method& method_;
  Index sum_bytes_;
  Index panel_ = 0;  // Columns of the main tile.
};

}  // namespace

Blocking choose_blocking(const Product& product, const Route& route, const Processor& processor,
                         double cycles) {
  Blocking blocking{};
  Planner planner(product, route, processor, blocking);
  planner.choose_packing();
  planner.fit_caches();
  planner.share_among_threads(cycles);
  planner.lay_out_scratch();
  return blocking;
}

}  // namespace tilewright::cpu
