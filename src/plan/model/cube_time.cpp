// A cube pass is a few runs of like waves: the first, which finds L2 cold, the full ones, a partial
// one, and the pieces of a cut tail. The busiest core's three stages are followed through them.
#include <cmath>
#include <numeric>
#include <tuple>

#include "core/arithmetic.h"
#include "plan/buffers.h"
#include "plan/model/block_cost.h"
#include "plan/model/launch_time.h"
#include "plan/traffic.h"

namespace tilewright {
namespace {

// The mean size of some blocks along each axis, as a share of the largest block's.
struct Fill {
  double m = 1, n = 1;

  double area() const { return m * n; }
};

double shortfall(std::int64_t extent, std::int64_t side, std::int64_t count) {
  return count == 1 ? 0 : 1 - real(pad_rows(extent - (count - 1) * side)) / real(pad_rows(side));
}

// Of all blocks, and of those that the busiest core takes after its first. Only an axis's last
// block is short, and a core that the walk's period keeps in step with never meets it.
std::pair<Fill, Fill> fills_of(const BlockMap& map, std::int64_t steps) {
  const auto [rows, cols, slices] = map.count;
  const double short_m = shortfall(map.shape.m, map.side.m, rows);
  const double short_n = shortfall(map.shape.n, map.side.n, cols);
  const Fill all = {1 - short_m / real(rows), 1 - short_n / real(cols)};
  if (steps <= 1 || short_m + short_n == 0) return {all, {}};

  const std::int64_t blocks = rows * cols, stride = std::gcd(blocks, map.cores);
  const bool by_columns = map.window >= rows;
  const std::int64_t inner = by_columns ? rows : cols;
  // A window turns at the last column, and so meets it for two bands' height at a time.
  const std::int64_t turn = by_columns || map.window == 0 ? 1 : 2 * map.window;
  const bool is_in_step = (turn == 1 || map.items > 1)
                              ? std::gcd(turn == 1 ? inner : blocks, stride) > 1
                              : std::gcd(turn * inner, map.cores) > turn;
  const double inner_share = is_in_step ? 0 : 1 / real(inner);
  const double outer_share = real(round_down(inner, stride)) / real(blocks);
  const auto fill = [&](double missing, double share) {
    return 1 - missing * std::min(std::floor(real(steps) * share) / real(steps - 1), 1.0);
  };
  return {all,
          {fill(short_m, by_columns ? inner_share : outer_share),
           fill(short_n, by_columns ? outer_share : inner_share)}};
}

// A core has one load under way at a time, and loads differ in how much of them HBM must bring. So
// when the core's own time and HBM's are close, each is sometimes idle for want of the other.
double contended(double own, double hbm) {
  constexpr double kLostIfEqual = 0.08;
  const auto [less, more] = std::minmax(own, hbm);
  const double closeness = more > 0 ? less / more : 0, squared = closeness * closeness;
  return more * (1 + kLostIfEqual * squared * squared);
}

class Pipeline {
 public:
  Pipeline(const Problem& problem, const Chip& chip, const CubePass& pass, const BlockMap& map)
      : problem_(problem),
        chip_(chip),
        pass_(pass),
        map_(map),
        rates_(chip),
        bytes_(problem),
        cold_(bytes_.cold_share(chip)),
        evicted_(bytes_.evicted_share(chip)),
        resident_(residence_of(pass)),
        kept_(kept_inputs(problem, pass, map)),
        slots_(pass.resident == Resident::both ? std::min(real(pass.l1_items / pass.merge), 2.0)
                                               : real(pass.l1_copies)) {}

  PassTime time() {
    const std::int64_t whole_blocks = map_.blocks - map_.split_blocks;
    const Extents largest = map_.largest();
    const Extents piece = {std::min(largest.m, map_.piece.m), std::min(largest.n, map_.piece.n),
                           std::min(largest.k, map_.piece.k)};
    const BlockCost first =
        block_cost(problem_, chip_, pass_, map_, whole_blocks > 0 ? largest : piece,
                   pass_.partial_sums || (whole_blocks == 0 && map_.partials > 0));
    std::tie(all_, busiest_) = fills_of(map_, ceil_div(whole_blocks, map_.cores));
    const std::int64_t like_first = whole_blocks > 0 ? whole_blocks : map_.tasks;
    share_out_reads(first, real(like_first));

    const std::int64_t in_first_wave = std::min(like_first, map_.cores);
    run_first_wave(slowed(first, &Demand::first_missed), real(in_first_wave));
    run_waves(first, like_first - in_first_wave, busiest_, 1);
    if (const std::int64_t pieces = map_.tasks - like_first; pieces > 0) {
      run_waves(block_cost(problem_, chip_, pass_, map_, piece, map_.partials > 0), pieces, {},
                real(map_.split_blocks) / real(pieces));
    }
    return finished(first);
  }

 private:
  // The cycles of HBM that an operand takes in the first wave, and for each block after it.
  struct Demand {
    double all = 0, first_wave = 0, each_block = 0;
    // Of a block's loads then, the share that waits for HBM, if only for another core's request.
    double first_missed = 1, later_missed = 1;
  };

  Demand demand(const Loads& loads, const Reads& reads, double fill, bool bypasses, bool kept,
                double tasks) const {
    const double wave = std::min(tasks, real(map_.cores));
    const double later = std::max(real(map_.blocks), tasks) - wave;
    if (bypasses) {
      const double each = loads.l2_bytes * fill * rates_.hbm;
      return {each * (wave + (kept ? 0 : later)), each * wave, kept ? 0 : each};
    }
    const double each_byte = cold_ * (loads.first.hbm_weight + evicted_) * rates_.hbm;
    const double all = reads.all * each_byte;
    const double missed = cold_ * loads.first.own_share;
    if (later <= 0) return {all, all, 0, missed, missed};
    const double first = std::min(reads.first_wave, reads.all);
    const double each_block = (reads.all - first) / later;
    return {all, first * each_byte, each_block * each_byte, missed,
            missed * std::min(each_block * wave / first, 1.0)};
  }

  BlockCost slowed(BlockCost block, double Demand::* missed) const {
    for (const auto& [loads, hbm] : {std::pair(&block.a, &a_), std::pair(&block.b, &b_)}) {
      const double slowdown = miss_slowdown(chip_, hbm->*missed);
      loads->cycles *= slowdown;
      loads->first.cycles *= slowdown;
    }
    return block;
  }

  void share_out_reads(const BlockCost& block, double tasks) {
    const Traffic traffic =
        traffic_of(problem_, chip_, pass_, map_, map_.tasks > map_.cores ? kept_ : Inputs{});
    a_ = demand(block.a, traffic.a, all_.m, pass_.bypass_l2.a, kept_.a, tasks);
    b_ = demand(block.b, traffic.b, all_.n, pass_.bypass_l2.b, kept_.b, tasks);
  }

  // All cores ask for A at once, and then for B, so at first neither hides the other.
  void run_first_wave(const BlockCost& block, double cores) {
    const auto first_copy = [&](const Loads& loads, const Demand& hbm, double fill) {
      return std::max({loads.first.cycles, cores * fill * loads.first.l2_bytes * rates_.l2,
                       hbm.first_wave * loads.first_share});
    };
    const double together = std::min(real(blocks_in_a_load(pass_)), real(map_.steps(0)));
    const double arrival =
        first_copy(block.a, a_, all_.m) + first_copy(block.b, b_, all_.n) + block.bias_cycles;
    const auto rest = [](const Loads& loads) { return 1 - loads.first_share; };
    const double others = std::max(
        contended(block.a.cycles + block.b.cycles - block.a.first.cycles - block.b.first.cycles,
                  a_.first_wave * rest(block.a) + b_.first_wave * rest(block.b)),
        cores * rates_.l2 *
            (all_.m * block.a.l2_bytes * rest(block.a) +
             all_.n * block.b.l2_bytes * rest(block.b)));
    const double later_chunks = std::max(1 - slots_ / block.chunks, 0.0);
    loaded_ = arrival + std::max(others, later_chunks * slot_cycles(block, arrival + others, 1));
    computed_ = block.load_latency + block.first_move +
                std::max(together * arrival + block.compute, loaded_ + block.last_compute);
    store(block, cores, 0, 1);
    lead_ = (slots_ - 1) * block.compute / block.chunks;
    note_busy(block, 1, {}, {});
  }

  // A slot of L1 is loaded, then read, and only then loaded again.
  double slot_cycles(const BlockCost& block, double load, double area) const {
    return (load + block.chunks * block.load_latency + area * block.holds_l1) / slots_;
  }

  void run_waves(const BlockCost& on_hits, std::int64_t tasks, Fill fill, double blocks_in_a_task) {
    if (tasks == 0) return;
    const BlockCost block = slowed(on_hits, &Demand::later_missed);
    const std::int64_t full = tasks / map_.cores, rest = tasks - full * map_.cores;
    if (full > 0) run_like_waves(block, real(full), real(map_.cores), fill, blocks_in_a_task);
    if (rest > 0) run_like_waves(block, 1, real(rest), fill, blocks_in_a_task);
  }

  void run_like_waves(const BlockCost& block, double waves, double cores, Fill fill,
                      double blocks_in_a_task) {
    const double a = kept_.a ? 0 : 1, b = kept_.b ? 0 : 1;
    const double l2_bytes = a * all_.m * block.a.l2_bytes + b * all_.n * block.b.l2_bytes +
                            all_.area() * block.store.l2_bytes;
    const double load = std::max(
        contended(a * fill.m * block.a.cycles + b * fill.n * block.b.cycles + block.bias_cycles,
                  cores * blocks_in_a_task * (a_.each_block + b_.each_block)),
        cores * l2_bytes * rates_.l2);
    // An operand with all of K arrives at once, while the core has just a chunk or so to work on.
    const double burst = resident_.a == resident_.b ? 0
                         : resident_.a              ? a * block.a.cycles
                                                    : b * block.b.cycles;
    const double arrival = burst + (load - burst) / block.chunks;
    const double compute = fill.area() * std::max(block.compute, block.least_period) +
                           (burst > 0 ? std::max(arrival - lead_, 0.0) : 0);
    const double period = std::max(load, slot_cycles(block, load, fill.area()));

    const double start =
        std::max(loaded_, computed_ - lead_ - block.load_latency - block.first_move);
    loaded_ = start + (waves - 1) * period + load;
    computed_ =
        std::max(computed_ + waves * compute,
                 block.load_latency + block.first_move +
                     std::max(start + arrival + (waves - 1) * compute + fill.area() * block.compute,
                              loaded_ + block.last_compute));
    store(block, cores, waves, fill.area());
    lead_ = (slots_ - 1) * block.compute / block.chunks;
    note_busy(block, waves, fill, kept_);
  }

  void store(const BlockCost& block, double cores, double waves, double area) {
    const bool bypasses = !pass_.output_in_l2 && !pass_.partial_sums;
    const double to_hbm = (bypasses ? 1 : evicted_) * block.store.sector_bytes;
    const double shared =
        cores * all_.area() * std::max(to_hbm * rates_.hbm, block.store.l2_bytes * rates_.l2);
    const double last = block.last_store * std::max(shared / block.store.cycles, 1.0);
    stored_ = std::max(stored_ + waves * std::max(area * block.store.cycles, shared),
                       computed_ + std::max(last - block.store_overlap, 0.0));
    ended_ = std::max(stored_, computed_ + last - block.store_overlap) + block.store.latency;
  }

  void note_busy(const BlockCost& block, double waves, Fill fill, Inputs kept) {
    busy_[Resource::cube] += waves * fill.area() * block.cube;
    busy_[Resource::mte1] += waves * fill.area() * block.mte1;
    busy_[Resource::fixpipe] += waves * fill.area() * block.store.cycles;
    busy_[Resource::mte2] += waves * ((kept.a ? 0 : fill.m * block.a.cycles) +
                                      (kept.b ? 0 : fill.n * block.b.cycles) + block.bias_cycles);
  }

  PassTime finished(const BlockCost& block) {
    const double reads = a_.all + b_.all;
    double writes = pass_.partial_sums ? 0 : bytes_.output * rates_.hbm;
    double early_share = 0;
    if (pass_.output_in_l2) {
      const double through_l2 =
          writes + (pass_.bypass_l2.a ? 0 : a_.all) + (pass_.bypass_l2.b ? 0 : b_.all);
      early_share =
          through_l2 > 0 ? std::min(l2_kept_bytes(chip_) * rates_.hbm / through_l2, 1.0) : 1;
    } else if (writes > 0) {
      const Extents side = map_.largest();
      const double stored = real(std::min(map_.block_items, map_.items) * side.m * side.n) *
                            size_of(problem_.out_type);
      writes *= std::max(block.store.sector_bytes / stored, 1.0);
    }
    busy_[Resource::hbm] = reads + (1 - early_share * (1 - evicted_)) * writes;
    return {std::max(with_write_back(ended_, early_share, reads + writes), busy_[Resource::hbm]),
            busy_};
  }

  const Problem& problem_;
  const Chip& chip_;
  const CubePass& pass_;
  const BlockMap& map_;
  const MemoryRates rates_;
  const TensorBytes bytes_;
  const double cold_, evicted_;
  const Inputs resident_, kept_;
  const double slots_;

  Fill all_, busiest_;
  Demand a_, b_;

  // When each stage is through with the waves so far.
  double loaded_ = 0, computed_ = 0, stored_ = 0, ended_ = 0;
  double lead_ = 0;  // How far the loads may then be ahead of the multiplications.
  Busy busy_;
};

}  // namespace

PassTime cube_time(const Problem& problem, const Chip& chip, const CubePass& pass,
                   const BlockMap& map) {
  if (pass.merge == 1) return Pipeline(problem, chip, pass, map).time();
  return Pipeline(problem, chip, with_padded_items(problem, pass), map).time();
}

}  // namespace tilewright
