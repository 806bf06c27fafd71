#include "plan/search/tuning.h"

#include <bit>

#include "chip/costs.h"
#include "plan/buffers.h"
#include "plan/check.h"
#include "plan/model/copies.h"
#include "plan/traffic.h"

namespace tilewright::search {
namespace {

// Rows of this length are whole sectors of L2, and are copied at the full rate.
constexpr std::int64_t kGoodRowBytes = 512;
// Unaligned rows should be this many times as long as what each of them wastes.
constexpr std::int64_t kDilution = 16;
constexpr std::int64_t kDeepCopies = 4;
// How far behind the best so far an outline's first try may be, for others to be worth costing.
constexpr double kWithinReach = 1.03;

std::int64_t power_of_two_within(std::int64_t most) {
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(most)));
}

class Trials {
 public:
  Trials(const Problem& problem, const Chip& chip, const Witness& witness)
      : problem_(problem), chip_(chip), witness_(witness) {}

  // Returns whether it is the new best.
  bool consider(const Passes& passes) {
    if (witness_) witness_(passes);
    const double cycles = predicted_cycles(problem_, chip_, passes);
    if (cycles >= best.bar()) return false;
    best = {passes, cycles};
    return true;
  }

  Timed best;

 private:
  const Problem& problem_;
  const Chip& chip_;
  const Witness& witness_;
};

// The partial sums are a small batch of their own, for the cube cores' own vector cores.
VectorPass reduction_for(const Problem& problem, const Chip& chip, const CubePass& pass) {
  const BlockMap map(problem, pass);
  Problem sums = problem;
  sums.batch_a = sums.batch_b = std::max<std::int64_t>(map.partials / map.slices, 1);
  sums.m = map.largest().m;
  sums.n = map.largest().n;
  return fit_vector_pass(sums, chip,
                         {.cores = std::min(kVectorCoresOfACube * pass.cores, chip.vector_cores),
                          .reduces = true,
                          .copies = std::min(kDeepCopies, map.slices)});
}

class Tuner {
 public:
  Tuner(const Problem& problem, const Chip& chip, const CubePass& pass, Prospect prospect,
        const Witness& witness)
      : problem_(problem),
        chip_(chip),
        prospect_(prospect),
        granule_(k_granule(problem.a_type)),
        k_(std::min(pass.block.k, problem.k)),
        longest_step_(longest_tile_k(chip, problem.a_type, pass.tile.m, pass.tile.n)),
        trials_(problem, chip, witness),
        passes_(untuned(problem, chip, pass)),
        pass_(*passes_.cube) {}

  Timed run() {
    longest_chunk_ = longest_chunk(problem_, chip_, pass_, layout_of(problem_, chip_, pass_));
    if (longest_chunk_ == 0) return {};
    if (pass_.resident == Resident::both) {
      set_chunk(k_);
      trials_.consider(passes_);
    } else {
      tune_chunk();
      tune_depth();
    }
    if (TensorBytes(problem_).total() > l2_kept_bytes(chip_)) tune_l2();
    return trials_.best;
  }

 private:
  bool can_gain() const {
    return prospect_.floor < trials_.best.bar() &&
           trials_.best.cycles < kWithinReach * prospect_.rival;
  }

  // Keeps the edit if it gains.
  template <typename Edit>
  bool attempt(Edit edit) {
    if (!can_gain()) return false;
    edit();
    if (trials_.consider(passes_)) return true;
    passes_ = trials_.best.passes;
    return false;
  }

  // Chunks of up to `most`, evened as far as keeps the alignment that the rows have.
  void set_chunk(std::int64_t most) {
    const std::int64_t aligned =
        std::max(kSectorBytes, chip_.rows.alignment_bytes) / size_of(problem_.a_type);
    const std::int64_t unit = problem_.k % aligned == 0 ? aligned : granule_;
    pass_.l1_k = std::min({most, k_, round_up(ceil_div(k_, ceil_div(k_, most)), unit)});
    const std::int64_t padded = round_up(pass_.l1_k, granule_);
    pass_.tile.k = padded <= longest_step_
                       ? padded
                       : round_up(ceil_div(padded, ceil_div(padded, longest_step_)), granule_);
  }

  bool try_chunk(std::int64_t chunk) {
    return attempt([&] { set_chunk(chunk); });
  }

  // Long chunks make efficient copies, and short ones fill and drain the pipeline sooner. The
  // first to be tried takes as long to load as a few copies' latency.
  void tune_chunk() {
    const Inputs resident = residence_of(pass_);
    const std::int64_t lines =
        (pass_.groups_items ? pass_.l1_items : 1) *
        ((resident.a ? 0 : pass_.block.m) + (resident.b ? 0 : pass_.block.n));
    const auto latency_bytes =
        static_cast<std::int64_t>(chip_.min_cycles.gm_to_l1 * chip_.bytes_per_cycle.gm_to_l1);
    const std::int64_t size = size_of(problem_.a_type);
    std::int64_t row_bytes = std::max(kGoodRowBytes, 4 * latency_bytes / lines);
    const bool has_rows_along_k =
        problem_.trans_a == Transpose::no || problem_.trans_b != Transpose::no;
    const bool is_unaligned =
        has_rows_along_k && problem_.k * size % chip_.rows.alignment_bytes != 0;
    if (is_unaligned) {
      row_bytes =
          std::max(row_bytes, kDilution * static_cast<std::int64_t>(chip_.rows.unaligned_bytes));
    }
    const std::int64_t longest =
        is_unaligned ? longest_chunk_ : power_of_two_within(longest_chunk_);

    std::int64_t chunk = std::min({power_of_two_within(row_bytes / size), longest, k_});
    set_chunk(chunk);
    trials_.consider(passes_);
    // All of K may lie in one piece in memory, where its chunks do not.
    if (chunk < k_ && k_ <= std::min(longest_chunk_, 4 * chunk)) try_chunk(k_);
    while (chunk > granule_) {
      chunk = power_of_two_within(chunk - 1);
      if (!try_chunk(chunk)) break;
    }
  }

  // More copies help only if loads are so short that their latency shows.
  void tune_depth() {
    const std::int64_t copies = std::min(kDeepCopies, most_l1_copies(problem_, chip_));
    const std::int64_t lines = pass_.l1_items / pass_.merge * (pass_.block.m + pass_.block.n);
    const double load = static_cast<double>(lines * pass_.l1_k * size_of(problem_.a_type)) /
                        chip_.bytes_per_cycle.gm_to_l1;
    if (load < 4 * chip_.min_cycles.gm_to_l1 &&
        copies * round_up(pass_.l1_k, granule_) <= pass_.l1_copies * longest_chunk_) {
      attempt([&] { pass_.l1_copies = copies; });
    }
  }

  // What is read once need not displace what is read again, or output that has yet to leave.
  void tune_l2() {
    const BlockMap map(problem_, pass_);
    const Inputs once = {
        map.count.n == 1 && (pass_.fold_batch || problem_.batch_a.count() == map.items),
        map.count.m == 1 && problem_.batch_b.count() == map.items};
    if (once.a || once.b) attempt([&] { pass_.bypass_l2 = once; });
    if ((once.a && once.b) || !can_gain()) return;
    const Traffic traffic = traffic_of(problem_, chip_, pass_, map, {});
    const TensorBytes bytes(problem_);
    if (traffic.a.all + traffic.b.all <= bytes.a + bytes.b) return;
    attempt([&] { pass_.output_in_l2 = false; });
    if (pass_.resident != Resident::neither) return;
    while (pass_.window > 0 && pass_.window < map.count.m &&
           attempt([&] { pass_.window = std::min(2 * pass_.window, map.count.m); })) {
    }
  }

  const Problem& problem_;
  const Chip& chip_;
  const Prospect prospect_;
  const std::int64_t granule_, k_, longest_step_;
  std::int64_t longest_chunk_ = 0;
  Trials trials_;
  Passes passes_;
  CubePass& pass_;  // Within `passes_`.
};

}  // namespace

Passes untuned(const Problem& problem, const Chip& chip, CubePass pass) {
  pass.tile.k = k_granule(problem.a_type);
  pass.l1_k = pass.resident == Resident::both ? problem.k : pass.tile.k;
  pass.output_in_l2 = true;
  if (!leaves_partial_sums(pass)) return {pass};
  return {pass, reduction_for(problem, chip, pass)};
}

Timed tune(const Problem& problem, const Chip& chip, const CubePass& pass, Prospect prospect,
           const Witness& witness) {
  return Tuner(problem, chip, pass, prospect, witness).run();
}

// Smaller patches overlap their stores with the next one's arithmetic.
Timed tune_elementwise(const Problem& problem, const Chip& chip, const Witness& witness) {
  Trials trials(problem, chip, witness);
  VectorPass pass = fit_vector_pass(problem, chip, {.k = problem.k, .copies = 2});
  pass.rows = ceil_div(problem.m, ceil_div(problem.m, pass.rows));
  for (int misses = 0; misses < 2; pass.rows = ceil_div(pass.rows, 2)) {
    misses += trials.consider({.vector = pass}) ? 0 : 1;
    if (pass.rows == 1) break;
  }
  return trials.best;
}

}  // namespace tilewright::search
