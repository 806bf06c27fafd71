// The cycles that one register tile of outer products takes, fitted to timings of every tile on
// Zen 3. They choose among tiles, and are too rough for anything else.
#pragma once

#include <algorithm>

#include "core/arithmetic.h"
#include "cpu/tiling.h"

namespace tilewright::cpu {

class TileCost {
 public:
  TileCost(const Tiling& tiling, int col_words)
      : steps_(real(tiling.steps)),
        // Short tiles overlap, while in long ones eight sums are enough only if nothing ever waits.
        latency_(std::min(2.7 + steps_ / 50, 4.5)),
        reading_(tiling.turns_b ? 1 + 0.5 * tiling.family->unit_words / col_words
                 : tiling.far_b ? 3
                                : 1) {}

  // A store competes with the multipliers for a port of the register file, unless the tile has so
  // few sums, `quick_rows` of them, that each goes straight from one multiplication to the next.
  double operator()(Index rows, Index width, Index quick_rows) const {
    const double sums = real(rows * width);
    const double instructions = sums + real(rows) + reading_ * real(width) + 1;
    const double step = std::max({latency_, sums / 2, instructions / 4});
    return 12 + steps_ * step + sums * (rows > quick_rows ? 1.8 : 0.6);
  }

 private:
  double steps_;
  double latency_;
  double reading_;  // What a vector of B is worth in instructions.
};

}  // namespace tilewright::cpu
