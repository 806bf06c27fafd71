// How a product is cut to fit the caches and shared among threads. Nothing here affects its bits.
//
// A unit of work is a block of one item's C. Its B is packed to stay in L2, or read in place, while
// strips of A pass over it. Small items are a unit each, and a thread takes its own in groups.
#pragma once

#include "cpu/processor.h"
#include "cpu/product.h"
#include "cpu/route.h"
#include "cpu/sweep.h"

namespace tilewright::cpu {

// A block in an item's scratch memory, in bytes.
struct Region {
  Index offset = 0;
  Index row_stride = 0;
};

enum class Nest : std::uint8_t {
  blocked,
  direct,       // One sweep of the kernels makes whole matrices, straight into C.
  interleaved,  // Each lane of a vector works on a different item.
};

// What the kernels fetch while they work.
enum class Ahead : std::uint8_t { nothing, block_of_b, segment, items };

struct Blocking {
  Nest nest = Nest::blocked;
  Tiling tiling;
  Sweep sweep;  // Of a whole strip.

  Index group = 1;  // The most items that share a call of a kernel.
  Index rows = 0;
  Index cols = 0;
  Index depth = 0;         // Of the B that is packed at once: whole segments.
  Index strip = 0;         // Rows of A that are packed at once.
  Index panel_stride = 0;  // If not 0, packed B is a series of panels as wide as the main tile.

  bool buffered = false;    // Sums are gathered in scratch memory, as C cannot hold them.
  bool keeps_sums = false;  // That buffer holds the whole block, not only a strip.
  Ahead ahead = Ahead::nothing;
  Index b_ahead = 0;  // For the turning kernel, which fetches by itself.

  Region a;
  Region b;
  Region sums;
  Region suspended;  // Sums of a segment, between its slices.
  Region bias;
  Index gathered = 0;  // For Staging.
  Index converted = 0;
  Index item_bytes = 0;
  Index thread_bytes = 0;

  Index items = 1;
  Index grain = 1;  // Items in a unit: more than one only if they are interleaved.
  Index grains = 1;
  Index row_blocks = 1;
  Index col_blocks = 1;
  int threads = 1;
  Index tasks = 1;  // The most runs of units for threads to take.

  Index units() const { return grains * row_blocks * col_blocks; }
};

// For a block of C, with B as the kernels will find it.
Sweep sweep_of(const Blocking& plan, const Product& product, const Route& route, Index rows,
               Index cols);

// `cycles` is the rough cost of the whole batch.
Blocking choose_blocking(const Product& product, const Route& route, const Processor& processor,
                         double cycles, int threads);

}  // namespace tilewright::cpu
