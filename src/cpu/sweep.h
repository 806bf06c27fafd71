// Covers a block of C with register tiles, avoiding the thin ones that cannot hide latency and, if
// k is short, the large ones that are slow to store.
//
// Columns fall into at most three bands of equal panels, and each band into tiles of at most two
// heights. Every such rectangle is a pass: one call of one kernel.
#pragma once

#include <array>

#include "cpu/tile_cost.h"
#include "cpu/tiling.h"

namespace tilewright::cpu {

class Sweep {
 public:
  Sweep() = default;
  // For blocks of `cols` columns of `col_words` words. B has columns `b_col_stride` apart, and is a
  // series of panels unless `b_panel_stride` is 0.
  Sweep(const Tiling& tiling, Index rows, Index cols, int col_words, Index b_col_stride,
        Index b_panel_stride);

  bool covers(Index rows, Index cols) const { return rows == rows_ && cols == cols_; }
  int passes() const { return count_; }
  Index tiles() const { return tiles_; }
  // A rough cost, which is good for comparing tilings of outer products.
  double cycles() const { return cycles_; }

  // `tiles` describes the whole block on entry and again on return.
  void run(Tiles& tiles) const {
    const Index a = tiles.a.offset;
    const Index b = tiles.b.offset;
    const Index c = tiles.c.offset;
    const Index start = tiles.start.offset;
    tiles.b_panel_stride = b_panel_stride_;
    for (int i = 0; i < count_; ++i) {
      const Pass& pass = passes_[i];
      tiles.rows = pass.rows;
      tiles.panels = pass.band.panels;
      tiles.words = pass.band.words;
      tiles.a.offset = a + pass.top * tiles.a.row_stride;
      tiles.b.offset = b + pass.band.b_offset;
      tiles.c.offset = c + pass.top * tiles.c.row_stride + pass.band.c_offset;
      tiles.start.offset = start + pass.top * tiles.start.row_stride + pass.band.c_offset;
      pass.kernel(tiles);
    }
    tiles.a.offset = a;
    tiles.b.offset = b;
    tiles.c.offset = c;
    tiles.start.offset = start;
  }

 private:
  // Each pass but the first walks the batch again, and the first waits for all of its memory.
  static constexpr double kPassCycles = 12;

  struct Band {
    Index panels;
    Index words;
    Index c_offset;
    Index b_offset;
  };

  struct Pass {
    Kernel kernel;
    Band band;
    Index top;
    Index rows;
  };

  void add(const TileCost& cost, const Family& family, const Band& band);

  Index rows_ = 0;
  Index cols_ = 0;
  Index b_panel_stride_;
  std::array<Pass, 6> passes_;
  int count_ = 0;
  Index tiles_ = 0;
  double cycles_ = -kPassCycles;
};

}  // namespace tilewright::cpu
