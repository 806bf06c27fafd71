// The bytes that cross between HBM and the chip, with caches cold at the start.
#pragma once

#include "plan/block_map.h"
#include "tilewright/plan.h"

namespace tilewright {

// Each tensor once: what no plan can avoid.
struct TensorBytes {
  explicit TensorBytes(const Problem& problem);

  double a, b, output;

  double total() const { return a + b + output; }
};

// The bytes whose time it takes to load one operand's share of a block: `side` of an item's rows
// (of A) or columns (of B), for `k` of K.
double a_load_bytes(const Problem& problem, const Chip& chip, const BlockMap& map,
                    std::int64_t side, std::int64_t k);
double b_load_bytes(const Problem& problem, const Chip& chip, const BlockMap& map,
                    std::int64_t side, std::int64_t k);

// With the re-reads that L2 cannot serve, and the waste of short rows.
double hbm_bytes(const Problem& problem, const Chip& chip, const CubePass& pass,
                 const BlockMap& map);

}  // namespace tilewright
