// MergeBatch: b0 small items form one (b0 M) x (b0 N) product, of which the diagonal is kept. The
// cube does b0 times the work, which is free while HBM is the limit, and copies are b0 times
// longer.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "chip/costs.h"
#include "plan/buffers.h"
#include "plan/classic/rules.h"

namespace tilewright::classic {
namespace {

constexpr double kCopyCommandS = 50e-9;

// The merge factor is the largest divisor of a core's items that is within every limit.
struct Factor {
  explicit Factor(const Rules& rules) : per_core(rules.batch / rules.cores) {
    const auto m = static_cast<double>(rules.m), n = static_cast<double>(rules.n);
    const auto dt = static_cast<double>(rules.dt);
    const Chip::Bytes& bytes = rules.chip.bytes;
    l0c = std::sqrt(static_cast<double>(bytes.l0c) / (2 * kAccumulatorBytes * m * n));
    intensity =
        rules.core_flops_per_s() * dt / rules.core_hbm_bytes_per_s() * (m + n) / (2 * m * n);
    l0a = static_cast<double>(bytes.l0a) / (2 * kFractalRows * m * dt);
    l0b = static_cast<double>(bytes.l0b) / (2 * kFractalRows * n * dt);
    b0 = largest_divisor(per_core, static_cast<std::int64_t>(std::min({l0c, intensity, l0a, l0b})));
  }

  std::int64_t per_core;
  double l0c, intensity, l0a, l0b;
  std::int64_t b0;
};

// Padding can leave room for fewer items than the rule counts: then for whole blocks only.
std::int64_t items_that_fit(const Rules& rules, CubePass pass) {
  const auto used = [&](std::int64_t items) {
    pass.l1_items = items;
    return layout_of(rules.problem, rules.chip, pass).used(Space::l1);
  };
  const std::int64_t wanted = pass.l1_items, capacity = rules.chip.bytes.l1;
  if (used(wanted) <= capacity) return wanted;
  const std::int64_t first = used(pass.merge);
  if (first > capacity) return pass.merge;
  return pass.merge * (1 + (capacity - first) / (used(2 * pass.merge) - first));
}

std::optional<CubePass> merged_pass(const Rules& rules) {
  if (!rules.equal_batches() || rules.batch < 2 * rules.cores) return std::nullopt;
  const Factor factor(rules);
  const std::int64_t b0 = factor.b0;
  if (b0 < 2) return std::nullopt;

  const std::int64_t l1 = rules.chip.bytes.l1;
  const std::int64_t item_bytes_per_k = 2 * (rules.m + rules.n) * rules.dt;
  const std::int64_t chunk = round_down(l1 / (b0 * item_bytes_per_k), kFractalRows);
  const Extents block = {b0 * rules.m, b0 * rules.n, rules.k};
  CubePass pass = {.cores = rules.cores,
                   .merge = b0,
                   .block = block,
                   .m_blocks = 1,
                   .n_blocks = 1,
                   .share = BatchShare{rules.cores, factor.per_core, true},
                   .l1_k = std::min(rules.k, std::max(chunk, kFractalRows)),
                   .l1_items = b0,
                   .tile = block};
  rules.fit_k(pass);
  pass.l1_items = std::clamp(l1 / (item_bytes_per_k * pass.l1_k), b0, factor.per_core);
  if (rules.corrected) pass.l1_items = items_that_fit(rules, pass);
  return pass;
}

bool propose(const Rules& rules, Plan& plan) {
  const std::optional<CubePass> pass = merged_pass(rules);
  if (pass) plan.launches.emplace_back(*pass);
  return pass.has_value();
}

std::string describe(const Rules& rules) {
  if (!rules.equal_batches()) return "the batches of A and B differ";
  const Factor factor(rules);
  const std::string limits =
      fmt::format("limits: L0C {:.1f}, intensity {:.1f}, L0A {:.1f}, L0B {:.1f}", factor.l0c,
                  factor.intensity, factor.l0a, factor.l0b);
  const std::optional<CubePass> pass = merged_pass(rules);
  if (!pass) {
    return fmt::format("no factor of 2 or more divides b_core={} within the {}", factor.per_core,
                       limits);
  }
  return fmt::format("b0={} divides b_core={} ({}); a block is A'[{},{}] x B'[{},{}], {}",
                     factor.b0, factor.per_core, limits, pass->block.m, pass->l1_k, pass->l1_k,
                     pass->block.n, pass->l1_k == rules.k ? "all of K" : "for each chunk of K");
}

}  // namespace

const Branch kMergeBatch = {propose, describe};

std::optional<Arbitration> arbitrate(const Rules& rules) {
  const std::optional<CubePass> pass = merged_pass(rules);
  if (!pass || !iter_batch_is_eligible(rules)) return std::nullopt;
  const std::int64_t per_core = rules.batch / rules.cores, b0 = pass->merge;
  const std::int64_t commands_saved = per_core - per_core / b0;
  const auto outputs = static_cast<double>(rules.m * rules.n);
  return Arbitration{
      static_cast<double>(commands_saved) * kCopyCommandS,
      static_cast<double>((b0 * b0 - 1) * 2 * pass->l1_k) * outputs / rules.core_flops_per_s() +
          static_cast<double>((b0 - 1) * rules.dt) * outputs / rules.core_hbm_bytes_per_s()};
}

}  // namespace tilewright::classic
