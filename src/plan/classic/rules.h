// The classic rules: seven branches, of which the first that is eligible wins.
//
// As written they ignore padding. Their corrected form counts it where a size is solved from a
// capacity, which changes no plan that fitted, and makes the last branches fit on every chip.
// The constants below belong to the rules, whatever the chip's real rates are.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tilewright/plan.h"

namespace tilewright::classic {

// One core's share of 486 TFLOP/s for 2-byte types, and of 5.2 TB/s from L2.
inline constexpr double kCoreFlopsPerS = 486e12 / 32;
inline constexpr double kCoreL2BytesPerS = 5.2e12 / 32;
// ASW and StreamK bring this much of K into L1 at a time.
inline constexpr std::int64_t kChunkBytes = 512;

// A problem on a chip, in the rules' terms.
struct Rules {
  Rules(const Problem& given_problem, const Chip& given_chip, bool with_corrections);

  const Problem& problem;
  const Chip& chip;
  bool corrected;
  std::int64_t batch, m, n, k;
  std::int64_t dt;  // Bytes in an input element.
  std::int64_t cores;

  double core_flops_per_s() const { return kCoreFlopsPerS * 2 / static_cast<double>(dt); }
  double core_hbm_bytes_per_s() const;

  // The output's size in accumulators, and that measured in full L0Cs: the rules' P.
  std::int64_t accumulator_bytes() const;
  double p() const;

  // The side of the largest square tile of which L0C holds `copies`.
  std::int64_t square_side(std::int64_t copies) const;
  // The longest side that the other memories allow a tile that is also the block.
  std::int64_t longest_side() const;

  // Completes a pass whose block, chunk and tile sides are set: its tile takes as much of the chunk
  // as L0A and L0B hold twice. If corrected, the chunk first shrinks to what L1 holds.
  void fit_k(CubePass& pass) const;
  // The longest step along K, up to `most`, of which L0A and L0B hold two.
  std::int64_t tile_k(std::int64_t tile_m, std::int64_t tile_n, std::int64_t most) const;

  // The largest divisor of the core count that is not above its square root.
  std::int64_t window() const;
  bool equal_batches() const { return problem.batch_a == problem.batch_b; }
};

// Largest divisor of `value` up to `most`, or 1.
std::int64_t largest_divisor(std::int64_t value, std::int64_t most);

struct Branch {
  // Gives an empty plan its launches and workspace, and returns true, if the branch is eligible.
  bool (*propose)(const Rules&, Plan&);
  // The figures behind its plan, or else why it is not eligible.
  std::string (*describe)(const Rules&);
};

extern const Branch kSpecial, kToMatmul, kMergeBatch, kIterBatch, kStreamK, kAswReduced, kAsw;

// Merging saves copy commands, but takes longer to drain.
struct Arbitration {
  double saved_s, drain_s;

  bool merge_wins() const { return saved_s > drain_s; }
};

// Absent unless MergeBatch and IterBatch are both eligible.
std::optional<Arbitration> arbitrate(const Rules& rules);
bool iter_batch_is_eligible(const Rules& rules);

// What the classic columns leave unsaid, for the planner and for rows that have only those.
VectorPass elementwise_pass(const Rules& rules);
VectorPass reduction_pass(const Rules& rules);
CubePass folded_pass(const Problem& problem, const Chip& chip);

}  // namespace tilewright::classic
