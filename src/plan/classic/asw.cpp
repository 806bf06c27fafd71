// ASW_Basic: square blocks, dealt to the cores along an adaptive sliding window. An output of fewer
// full accumulators than there are cores uses only that many cores instead.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "chip/costs.h"
#include "plan/classic/rules.h"
#include "plan/traffic.h"

namespace tilewright::classic {
namespace {

constexpr std::int64_t kReducedSide = 256;
// A copy with rows of this length runs at the full rate.
constexpr double kGoodRowBytes = 256;

CubePass one_tile_blocks(const Rules& rules, std::int64_t cores, std::int64_t m, std::int64_t n) {
  CubePass pass = {.cores = cores,
                   .block = {m, n, rules.k},
                   .l1_k = std::min(rules.k, kChunkBytes / rules.dt),
                   .tile = {m, n}};
  rules.fit_k(pass);
  return pass;
}

// Scenario A: inputs and output fit L2. B: the inputs do. C: blocks run in groups whose inputs do.
char l2_scenario(const Rules& rules) {
  const TensorBytes bytes(rules.problem);
  const auto l2 = static_cast<double>(rules.chip.bytes.l2);
  if (bytes.total() <= l2) return 'A';
  return bytes.a + bytes.b <= l2 ? 'B' : 'C';
}

// How many times the inputs are read in scenario C.
double reread_factor(const Rules& rules, std::int64_t side) {
  const double group_bytes =
      2 * static_cast<double>(rules.batch * rules.k) * static_cast<double>(rules.dt * side);
  const double group =
      std::max(1.0, std::floor(static_cast<double>(rules.chip.bytes.l2) / group_bytes));
  const auto sweeps = [&](std::int64_t extent) {
    return std::ceil(static_cast<double>(ceil_div(extent, side)) / group);
  };
  const auto m = static_cast<double>(rules.m), n = static_cast<double>(rules.n);
  return (sweeps(rules.n) * m + sweeps(rules.m) * n) / (m + n);
}

// A block's time is set by its area (arithmetic or write-out) or by its perimeter (loads). Cutting
// only the last wave pays in the second case, unless the pieces' rows would be too short to copy.
struct LastWave {
  LastWave(const Rules& rules, std::int64_t block_side)
      : side(block_side),
        blocks(rules.batch * ceil_div(rules.m, side) * ceil_div(rules.n, side)),
        leftover(blocks % rules.cores),
        rho(static_cast<double>(leftover) / static_cast<double>(rules.cores)) {
    const auto s = static_cast<double>(side), k = static_cast<double>(rules.k);
    const auto dt = static_cast<double>(rules.dt);
    rho_dv = (kGoodRowBytes / (dt * s)) * (kGoodRowBytes / (dt * s));
    area_s = std::max(2 * s * s * k / rules.core_flops_per_s(),
                      s * s * dt / rules.core_hbm_bytes_per_s());
    area_bound = area_s >= 2 * s * k * dt / kCoreL2BytesPerS;
  }

  // The side of a block with `share` of the area.
  std::int64_t shrunk(double share) const {
    const auto exact = static_cast<std::int64_t>(static_cast<double>(side) * std::sqrt(share));
    return std::max(kFractalRows, round_down(exact, kFractalRows));
  }

  Tail tail(const Rules& rules) const {
    if (leftover == 0) return {};
    if (area_bound || rho < rho_dv) {
      const std::int64_t even =
          shrunk(static_cast<double>(blocks) / static_cast<double>(round_up(blocks, rules.cores)));
      return {Tail::Kind::retile, ceil_div(rules.m, even), ceil_div(rules.n, even)};
    }
    const std::int64_t cuts = ceil_div(side, shrunk(rho));
    return {Tail::Kind::split, cuts, cuts};
  }

  std::string describe(const Rules& rules) const {
    if (leftover == 0) return "r=0, every wave is full";
    if (area_bound) {
      return fmt::format(
          "r={}, area-bound, so A1b and plan B tie at T={:.2f} us; plan B has one tile", leftover,
          1e6 * area_s * static_cast<double>(blocks) / static_cast<double>(rules.cores));
    }
    return fmt::format(
        "r={}, perimeter-bound, rho={:.2f}{}rho_dv={:.2f}, so {}", leftover, rho,
        rho < rho_dv ? "<" : ">=", rho_dv,
        rho < rho_dv ? "plan B: A1b's rows would be too short" : "A1b cuts the last wave");
  }

  std::int64_t side, blocks, leftover;
  double rho, rho_dv, area_s;
  bool area_bound;
};

bool propose_full(const Rules& rules, Plan& plan) {
  const std::int64_t side = rules.square_side(2);
  CubePass pass = one_tile_blocks(rules, rules.cores, side, side);
  pass.window = rules.window();
  pass.tail = LastWave(rules, side).tail(rules);
  pass.output_in_l2 = l2_scenario(rules) == 'A';
  plan.launches.emplace_back(pass);
  return true;
}

std::string describe_full(const Rules& rules) {
  constexpr std::array<std::string_view, 3> kScenarios = {
      "inputs and output fit", "inputs fit, output goes to memory", "inputs exceed it, in groups"};
  const std::int64_t side = rules.square_side(2);
  const char scenario = l2_scenario(rules);
  return fmt::format("L2 scenario {} ({}), r_in={:.2f}; last wave: {}", scenario,
                     kScenarios[static_cast<std::size_t>(scenario - 'A')],
                     scenario == 'C' ? reread_factor(rules, side) : 1.0,
                     LastWave(rules, side).describe(rules));
}

bool leaves_cores_idle(const Rules& rules) {
  return rules.accumulator_bytes() < rules.cores * rules.chip.bytes.l0c;
}

std::int64_t reduced_cores(const Rules& rules) {
  return ceil_div(rules.accumulator_bytes(), rules.chip.bytes.l0c);
}

bool propose_reduced(const Rules& rules, Plan& plan) {
  if (!leaves_cores_idle(rules)) return false;
  const std::int64_t side =
      rules.corrected ? std::min(kReducedSide, rules.square_side(1)) : kReducedSide;
  plan.launches.emplace_back(one_tile_blocks(rules, reduced_cores(rules), std::min(rules.m, side),
                                             std::min(rules.n, side)));
  return true;
}

std::string describe_reduced(const Rules& rules) {
  if (!leaves_cores_idle(rules)) {
    return fmt::format("P={:.2f} occupies all {} cores", rules.p(), rules.cores);
  }
  return fmt::format("P={:.2f}<{} cores, so {} of them work, each on a full accumulator's worth",
                     rules.p(), rules.cores, reduced_cores(rules));
}

}  // namespace

const Branch kAsw = {propose_full, describe_full};
const Branch kAswReduced = {propose_reduced, describe_reduced};

}  // namespace tilewright::classic
