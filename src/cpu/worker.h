// The loop nest: one thread's work on units of a product, as its route and blocking direct.
#pragma once

#include <array>

#include "cpu/lookahead.h"
#include "cpu/sweep.h"
#include "cpu/workspace.h"

namespace tilewright::cpu {

class Worker {
 public:
  Worker(const Job& job, char* scratch);

  // The units of one item are consecutive, unless items share B.
  void multiply_units(Index first, Index end);

  // Leaves the sums of one part of k in `sums`, to be combined once all parts are done.
  void multiply_part(Index item, Index part, char* sums);
  void combine_parts(Index item, char* sums, Index part_stride);

 private:
  // A unit's operands, each from the block's first element.
  struct Block {
    Extent extent;
    View a;
    View b;
    View c;
    View bias;
  };

  Block locate(Index item, Index items, Index row, Index col);
  // As many of these as kernels can take at once.
  Block locate_units(Index first, Index end);

  void multiply_whole_items(Index first, Index end);
  void multiply_block(const Block& block, const Block* next, const View& sums, Index begin,
                      Index end);
  Index fetch_calls(Index rows, Index depth) const;
  void fetch_items(const Block& next);
  void fetch_segment(const Block& block, Index begin, Index end);
  const Sweep& sweep_for(Index rows, Index cols);
  void multiply_segment(const Sweep& sweep, const View& sums, Index cols, Index depth);
  void multiply_slices(const Sweep& sweep, Index cols, Index depth);
  void scale_block(const Block& block);

  const Job& job_;
  const Product& product_;
  const Blocking& plan_;
  const Tiling& tiling_;
  char* scratch_;
  Workspace workspace_;
  Tiles tiles_;
  Sweep edge_;  // The last that was needed for less than a whole strip.
  Lookahead lookahead_;
  // Those of the last two blocks located.
  std::array<std::array<Addresses, 4>, 2> addresses_;
  int latest_ = 0;
};

}  // namespace tilewright::cpu
