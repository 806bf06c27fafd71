#include "plan/estimate.h"

#include <algorithm>

#include "chip/costs.h"
#include "plan/block_map.h"
#include "plan/buffers.h"
#include "plan/check.h"
#include "plan/traffic.h"

namespace tilewright {
namespace {

// A time for each Resource.
struct Busy {
  std::array<double, kResources.size()> times = {};

  double& operator[](Resource resource) { return times[static_cast<std::size_t>(resource)]; }
  double operator[](Resource resource) const { return times[static_cast<std::size_t>(resource)]; }

  void add(const Busy& other, double weight) {
    for (std::size_t i = 0; i < times.size(); ++i) times[i] += weight * other.times[i];
  }
};

// A core's cycles from start to end, and those of each of its pipes.
struct CoreTime {
  double cycles = 0;
  Busy busy;
};

// Calls visit(size, count) for the whole steps through `extent`, and then for the rest.
template <typename Visit>
void for_each_size(std::int64_t extent, std::int64_t step, Visit visit) {
  if (extent <= step) return visit(extent, 1.0);
  const std::int64_t whole = extent / step;
  visit(step, static_cast<double>(whole));
  if (const std::int64_t rest = extent - whole * step; rest > 0) visit(rest, 1.0);
}

template <typename Visit>
void for_each_size(const Extents& whole, const Extents& step, Visit visit) {
  for_each_size(whole.m, step.m, [&](std::int64_t m, double rows) {
    for_each_size(whole.n, step.n, [&](std::int64_t n, double cols) { visit(m, n, rows * cols); });
  });
}

// The busiest core has one of the largest blocks, and average ones in its other steps.
template <typename Cost>
Busy over_steps(const Extents& shape, const Extents& side, std::int64_t steps, Cost cost) {
  Busy largest, sum;
  double blocks = 0;
  if (steps == 0) return largest;
  for_each_size(shape, side, [&](std::int64_t m, std::int64_t n, double count) {
    if (blocks > 0 && steps == 1) return;
    const Busy block = cost(m, n);
    if (blocks == 0) largest = block;
    sum.add(block, count);
    blocks += count;
  });
  largest.add(sum, static_cast<double>(steps - 1) / blocks);
  return largest;
}

// `rows` x `cols` of an output that is `width` wide.
double store_cycles(const Chip& chip, Path path, std::int64_t rows, std::int64_t cols,
                    std::int64_t width, std::int64_t element_bytes) {
  return copy_cycles(chip, path,
                     effective_bytes(chip, static_cast<double>(rows),
                                     static_cast<double>(cols * element_bytes), cols == width));
}

class CubeModel {
 public:
  CubeModel(const Problem& problem, const Chip& chip, const CubePass& pass, const BlockMap& map)
      : problem_(problem),
        chip_(chip),
        pass_(pass),
        map_(map),
        resident_(residence_of(pass)),
        block_k_(std::min(map.side.k, map.shape.k)),
        chunk_k_(std::min(pass.l1_k, block_k_)) {}

  CoreTime busiest_core() const {
    const std::int64_t steps = map_.steps(0);
    const std::int64_t whole_steps =
        map_.split_blocks > 0 ? (map_.blocks - map_.split_blocks) / map_.cores : steps;
    const auto cost = [&](std::int64_t m, std::int64_t n) { return block(m, n); };
    const Extents side = clipped(map_.side);
    Busy busy = over_steps(map_.shape, map_.side, whole_steps, cost);
    busy.add(over_steps(side, map_.piece, steps - whole_steps, cost), 1);

    const Extents first = whole_steps > 0 ? side : clipped(map_.piece);
    const double load = busy[Resource::mte2], store = busy[Resource::fixpipe];
    double compute = std::max(busy[Resource::cube], busy[Resource::mte1]);
    if (!pass_.unit_flag && accumulator_copies(problem_, chip_, pass_) == 1) compute += store;

    const auto all_steps = static_cast<double>(steps);
    const double first_load =
        chunk_load(first.m, first.n, chunk_k_) + resident_load(first.m, first.n);
    const double last_chunk =
        compute / all_steps * static_cast<double>(chunk_k_) / static_cast<double>(block_k_);
    const double last_store =
        tile_store(std::min(pass_.tile.m, first.m * map_.merge),
                   std::min(pass_.tile.n, first.n * map_.merge), first.m, first.n);
    // With one slot in L1, the next block's load waits for this block's product.
    const bool one_slot = pass_.resident == Resident::both && pass_.l1_items == pass_.merge;
    return {std::max({load + (one_slot ? compute : last_chunk) + last_store,
                      first_load + compute + last_store, first_load + store}),
            busy};
  }

 private:
  Extents clipped(const Extents& side) const {
    return {std::min(side.m, map_.shape.m), std::min(side.n, map_.shape.n), block_k_};
  }

  // One copy brings an operand of all the items that L1 takes at once; this is a block's share.
  double load(double item_bytes) const {
    const auto items =
        static_cast<double>(pass_.resident == Resident::both ? pass_.merge : pass_.l1_items);
    return copy_cycles(chip_, Path::gm_to_l1, items * item_bytes) *
           static_cast<double>(pass_.merge) / items;
  }

  double chunk_load(std::int64_t m, std::int64_t n, std::int64_t k) const {
    return (resident_.a ? 0 : load(a_load_bytes(problem_, chip_, map_, m, k))) +
           (resident_.b ? 0 : load(b_load_bytes(problem_, chip_, map_, n, k)));
  }

  double resident_load(std::int64_t m, std::int64_t n) const {
    return (resident_.a ? load(a_load_bytes(problem_, chip_, map_, m, block_k_)) : 0) +
           (resident_.b ? load(b_load_bytes(problem_, chip_, map_, n, block_k_)) : 0);
  }

  // Of a merged block's tile, one item's part is written at a time.
  double tile_store(std::int64_t rows, std::int64_t cols, std::int64_t item_m,
                    std::int64_t item_n) const {
    return store_cycles(chip_, Path::l0c_to_gm, std::min(rows, item_m), std::min(cols, item_n),
                        pass_.partial_sums ? item_n : map_.shape.n,
                        pass_.partial_sums ? kAccumulatorBytes : size_of(problem_.out_type));
  }

  void add_mmads(Busy& busy, std::int64_t m, std::int64_t n, std::int64_t k, double count) const {
    const auto k_bytes =
        static_cast<double>(round_up(k * size_of(problem_.a_type), kFractalRowBytes));
    busy[Resource::cube] += count * mmad_cycles(chip_, problem_.a_type, problem_.hf32, m, n, k);
    busy[Resource::mte1] +=
        count * (copy_cycles(chip_, Path::l1_to_l0a, static_cast<double>(pad_rows(m)) * k_bytes) +
                 copy_cycles(chip_, Path::l1_to_l0b, static_cast<double>(pad_rows(n)) * k_bytes));
  }

  // A block of m x n in each of its items.
  Busy block(std::int64_t m, std::int64_t n) const {
    Busy busy;
    const Extents merged = {m * map_.merge, n * map_.merge};
    busy[Resource::mte2] = resident_load(m, n);
    for_each_size(block_k_, chunk_k_, [&](std::int64_t chunk, double chunks) {
      busy[Resource::mte2] += chunks * chunk_load(m, n, chunk);
      for_each_size(merged, pass_.tile, [&](std::int64_t rows, std::int64_t cols, double tiles) {
        for_each_size(chunk, pass_.tile.k, [&](std::int64_t k, double steps) {
          add_mmads(busy, rows, cols, k, chunks * tiles * steps);
        });
      });
    });
    for_each_size(Extents{m, n}, pass_.tile,
                  [&](std::int64_t rows, std::int64_t cols, double tiles) {
                    busy[Resource::fixpipe] +=
                        static_cast<double>(map_.merge) * tiles * tile_store(rows, cols, m, n);
                  });
    return busy;
  }

  const Problem& problem_;
  const Chip& chip_;
  const CubePass& pass_;
  const BlockMap& map_;
  Residence resident_;
  std::int64_t block_k_, chunk_k_;
};

// A reduction adds `slices` partial sums.
CoreTime busiest_vector_core(const Problem& problem, const Chip& chip, const VectorPass& pass,
                             std::int64_t slices) {
  const auto load = [&](std::int64_t elements, std::int64_t element_bytes) {
    return copy_cycles(chip, Path::gm_to_ub, static_cast<double>(elements * element_bytes));
  };
  const auto tile = [&](std::int64_t rows, std::int64_t cols) {
    Busy busy;
    const auto passes = static_cast<double>(pass.reduces ? slices : 1);
    if (pass.reduces) {
      busy[Resource::mte2] = passes * load(rows * cols, kAccumulatorBytes);
    } else if (pass.k > 0) {
      busy[Resource::mte2] =
          load(rows, size_of(problem.a_type)) + load(cols, size_of(problem.b_type));
    }
    if (problem.bias_type && !pass.reduces) {
      busy[Resource::mte2] += load(cols, size_of(*problem.bias_type));
    }
    busy[Resource::vector] = passes * vector_cycles(chip, rows, cols);
    busy[Resource::mte3] =
        store_cycles(chip, Path::ub_to_gm, rows, cols, problem.n, size_of(problem.out_type));
    return busy;
  };
  const std::int64_t tiles =
      problem.batch().count() * ceil_div(problem.m, pass.rows) * ceil_div(problem.n, pass.cols);
  const std::int64_t steps = ceil_div(tiles, pass.cores);
  const Busy busy = over_steps({problem.m, problem.n}, {pass.rows, pass.cols}, steps, tile);

  const double serial = busy[Resource::mte2] + busy[Resource::vector] + busy[Resource::mte3];
  const double slowest = std::ranges::max(busy.times);
  return {pass.copies == 1 ? serial : slowest + (serial - slowest) / static_cast<double>(steps),
          busy};
}

double hbm_us(const Chip& chip, double bytes) { return bytes / (chip.hbm_tb_per_s * 1e6); }

// Adds a launch's times to `busy_us`, and returns its duration.
double add_launch(Busy& busy_us, const Chip& chip, const CoreTime& core, double bytes) {
  busy_us.add(core.busy, 1 / chip.clock_mhz);
  busy_us[Resource::hbm] += hbm_us(chip, bytes);
  busy_us[Resource::launch] += chip.launch_us;
  return chip.launch_us + std::max(core.cycles / chip.clock_mhz, hbm_us(chip, bytes));
}

double add_launch(Busy& busy_us, const Problem& problem, const Chip& chip, const CubePass& pass) {
  const BlockMap map(problem, pass);
  return add_launch(busy_us, chip, CubeModel(problem, chip, pass, map).busiest_core(),
                    hbm_bytes(problem, chip, pass, map));
}

Estimate estimate_of(const Plan& plan) {
  const Problem& problem = plan.problem;
  const Chip& chip = plan.chip;
  Estimate result;
  if (problem.empty()) return result;

  const TensorBytes bytes(problem);
  Busy busy_us;
  std::int64_t slices = 1;
  for (const Launch& launch : plan.launches) {
    if (const auto* cube = std::get_if<CubePass>(&launch)) {
      result.time_us += add_launch(busy_us, problem, chip, *cube);
      slices = cube->k_slices;
    } else {
      const auto& pass = std::get<VectorPass>(launch);
      result.time_us += add_launch(busy_us, chip, busiest_vector_core(problem, chip, pass, slices),
                                   pass.reduces ? bytes.output : bytes.total());
    }
  }
  const double peak_per_us = chip.peak_tflops(problem.a_type, problem.hf32) * 1e6;
  result.roofline_us = std::max(problem.flops() / peak_per_us, hbm_us(chip, bytes.total()));
  result.bound = std::ranges::max(kResources, {}, [&](Resource each) { return busy_us[each]; });
  result.busy_us = busy_us.times;
  return result;
}

}  // namespace

double predicted_us(const Problem& problem, const Chip& chip, const CubePass& pass) {
  Busy busy_us;
  return add_launch(busy_us, problem, chip, pass);
}

std::optional<Estimate> estimate(const Plan& plan) { return assess(plan).estimate; }

Report assess(Plan plan) {
  Report report = {std::move(plan)};
  report.violations = check(report.plan);
  if (computes_the_product(report.violations)) report.estimate = estimate_of(report.plan);
  return report;
}

}  // namespace tilewright
