// Which kernels a product runs on, and which operands are packed for them. No choice here affects
// its bits: those of a split sum follow its tile, but the route leaves only one.
#pragma once

#include "cpu/processor.h"
#include "cpu/product.h"
#include "cpu/route.h"

namespace tilewright::cpu {

struct Tiling {
  const Method* method = nullptr;
  const Family* family = nullptr;
  const Family* panels = nullptr;  // If not null, serves the whole panels of a packed B.
  Index width = 0;                 // Of the main tile, in the family's units.
  Index panel_cols = 0;            // The same in columns.
  Index steps = 0;                 // Multiplications in each sum of a segment, for TileCost.
  double cycles = 0;               // A rough cost of one item, if it stays in the cache.

  bool pack_a = false;
  bool pack_b = false;
  bool holds_b = false;      // The family is one of Method::by_depth.
  bool turns_b = false;      // It is Method::turning.
  bool far_b = false;        // Each row of tiles reads B from beyond L1.
  bool flat_b = false;       // A packed B should not be cut into panels.
  Index slice = 0;           // If not 0, B streams from memory this many rows at a time.
  bool streams_row = false;  // Method::stream takes the slices.
};

Tiling choose_tiling(const Product& product, const Route& route, const Processor& processor);

}  // namespace tilewright::cpu
