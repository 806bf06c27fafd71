// One operand has no batch, so this is a plain matmul: A's batch becomes more rows where its
// storage allows. The rules stop there. The tiling is the fastest, by the cost model, of a few that
// halve the largest tile until every core has work.
#include <fmt/core.h>

#include <algorithm>

#include "chip/costs.h"
#include "plan/block_map.h"
#include "plan/buffers.h"
#include "plan/classic/rules.h"
#include "plan/estimate.h"

namespace tilewright::classic {
namespace {

// A longer side would leave L0A and L0B too short a step along K.
constexpr std::int64_t kLongestSide = 256;
constexpr std::int64_t kStepsInChunk = 4;
// With this many waves, a partial one costs less than a smaller tile would.
constexpr std::int64_t kEnoughWaves = 4;
// A smaller tile leans harder on L2's nominal rate, so it must win by more than a rounding.
constexpr double kClearlyFaster = 0.97;

bool is_eligible(const Rules& rules) {
  return rules.problem.batch_a.count() == 1 || rules.problem.batch_b.count() == 1;
}

// The least side that takes no more blocks than `most` does.
std::int64_t evened(std::int64_t extent, std::int64_t most) {
  return pad_rows(ceil_div(extent, ceil_div(extent, most)));
}

CubePass with_tile(const Rules& rules, std::int64_t m, std::int64_t n) {
  const std::int64_t k = std::max<std::int64_t>(rules.k, 1);
  const std::int64_t step = rules.tile_k(m, n, k);
  CubePass pass = {.cores = rules.cores,
                   .fold_batch = can_fold(rules.problem),
                   .block = {m, n, k},
                   .window = rules.window(),
                   .l1_k = std::min(k, kStepsInChunk * step),
                   .tile = {m, n, step}};
  rules.fit_k(pass);
  if (pass.l1_k < k) pass.l1_k = round_down(pass.l1_k, pass.tile.k);
  return pass;
}

bool propose(const Rules& rules, Plan& plan) {
  if (!is_eligible(rules)) return false;
  plan.launches.emplace_back(folded_pass(rules.problem, rules.chip));
  return true;
}

std::string describe(const Rules& rules) {
  const Problem& problem = rules.problem;
  if (!is_eligible(rules)) {
    return fmt::format("both operands have a batch ({} and {})", to_string(problem.batch_a),
                       to_string(problem.batch_b));
  }
  if (can_fold(problem)) {
    return fmt::format("B has no batch: A [{},{},{}] is viewed as [{},{}], with no copy",
                       rules.batch, rules.m, rules.k, rules.batch * rules.m, rules.k);
  }
  return fmt::format("{}: {} products [{},{}]x[{},{}] share it",
                     problem.batch_a.count() == 1
                         ? "A has no batch"
                         : "B has no batch, but a transposed A cannot fold",
                     rules.batch, rules.m, rules.k, rules.k, rules.n);
}

}  // namespace

const Branch kToMatmul = {propose, describe};

CubePass folded_pass(const Problem& problem, const Chip& chip) {
  const Rules rules(problem, chip, true);
  const std::int64_t items = can_fold(problem) ? 1 : rules.batch;
  const std::int64_t rows = rules.batch / items * rules.m;
  const std::int64_t longest = std::min(kLongestSide, rules.longest_side());
  const std::int64_t accumulators = chip.bytes.l0c / kAccumulatorBytes;
  std::int64_t n =
      evened(rules.n, std::min(longest, round_down(accumulators / kFractalRows, kFractalRows)));
  std::int64_t m = evened(rows, std::min(longest, round_down(accumulators / n, kFractalRows)));

  CubePass best = with_tile(rules, m, n);
  const auto can_halve = [&] {
    return std::max(m, n) > kFractalRows &&
           items * ceil_div(rows, m) * ceil_div(rules.n, n) < kEnoughWaves * rules.cores;
  };
  if (rules.k == 0 || !can_halve()) return best;

  double best_us = predicted_us(problem, chip, best);
  while (can_halve()) {
    if (m >= n) {
      m = evened(rows, pad_rows(m / 2));
    } else {
      n = evened(rules.n, pad_rows(n / 2));
    }
    const CubePass pass = with_tile(rules, m, n);
    const double us = predicted_us(problem, chip, pass);
    if (us < kClearlyFaster * best_us) {
      best = pass;
      best_us = us;
    }
  }
  return best;
}

}  // namespace tilewright::classic
