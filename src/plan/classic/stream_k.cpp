// StreamK: the output is too small to occupy the cores, so K is cut among them. They write partial
// sums to the workspace, and the vector cores add those up.
#include <fmt/core.h>

#include <algorithm>

#include "chip/costs.h"
#include "plan/buffers.h"
#include "plan/classic/rules.h"

namespace tilewright::classic {
namespace {

constexpr std::int64_t kMinSliceBytes = 256;
constexpr std::int64_t kTileSide = 128;
constexpr std::int64_t kTileKBytes = 128;

bool output_is_small(const Rules& rules) {
  return 2 * rules.accumulator_bytes() <= rules.cores * rules.chip.bytes.l0c;
}

// For a small output.
struct Cut {
  explicit Cut(const Rules& rules)
      : slices(rules.cores / ceil_div(rules.accumulator_bytes(), rules.chip.bytes.l0c)),
        slice_k(ceil_div(rules.k, slices)),
        blocks(std::max<std::int64_t>(1, rules.cores / (rules.batch * slices))),
        worthwhile(slice_k * rules.dt >= kMinSliceBytes) {}

  std::int64_t slices, slice_k;
  std::int64_t blocks;  // Of one item, along its longer side.
  bool worthwhile;
};

bool propose(const Rules& rules, Plan& plan) {
  if (!output_is_small(rules)) return false;
  const Cut cut(rules);
  if (!cut.worthwhile) return false;

  const std::int64_t m_blocks = rules.m >= rules.n ? cut.blocks : 1;
  const std::int64_t n_blocks = cut.blocks / m_blocks;
  const Extents block = {ceil_div(rules.m, m_blocks), ceil_div(rules.n, n_blocks), cut.slice_k};
  CubePass pass = {
      .cores = rules.cores,
      .block = block,
      .m_blocks = m_blocks,
      .n_blocks = n_blocks,
      .k_slices = cut.slices,
      .l1_k = std::min(cut.slice_k, kChunkBytes / rules.dt),
      .tile = {std::min(block.m, kTileSide), std::min(block.n, kTileSide), kTileKBytes / rules.dt},
      .partial_sums = true,
      .output_in_l2 = true};
  plan.launches = {pass, reduction_pass(rules)};
  plan.workspace_bytes = cut.slices * rules.batch * block.m * block.n * kAccumulatorBytes;
  return true;
}

std::string describe(const Rules& rules) {
  if (!output_is_small(rules)) {
    return fmt::format("P={:.2f} is more than half of the {} cores", rules.p(), rules.cores);
  }
  const Cut cut(rules);
  if (!cut.worthwhile) {
    return fmt::format("P={:.2f} gives grid_k={}, whose slices of {} B are shorter than {} B",
                       rules.p(), cut.slices, cut.slice_k * rules.dt, kMinSliceBytes);
  }
  return fmt::format(
      "P={:.2f}, grid_k={}: {} blocks leave 4 B partial sums in L2, which the vector cores reduce "
      "to {} B outputs",
      rules.p(), cut.slices, rules.batch * cut.blocks, size_of(rules.problem.out_type));
}

}  // namespace

const Branch kStreamK = {propose, describe};

VectorPass reduction_pass(const Rules& rules) {
  return fit_vector_pass(rules.problem, rules.chip, {.reduces = true, .copies = 2});
}

}  // namespace tilewright::classic
