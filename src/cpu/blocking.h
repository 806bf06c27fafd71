// How a product is cut to fit the caches and shared among threads. Nothing here affects its bits.
//
// A unit of work is a block of C in a group of items, over one part of k. Its B is packed to stay
// in L2, or read in place, while strips of A pass over it.
#pragma once

#include "cpu/processor.h"
#include "cpu/product.h"
#include "cpu/route.h"

namespace tilewright::cpu {

// A block in an item's scratch memory, in bytes.
struct Region {
  Index offset;
  Index row_stride;
};

struct Blocking {
  const Method* method;
  const Family* family;
  Index width;  // Of the main tile, in the family's units.

  Index group;  // Items that share each call of a kernel.
  Index rows;
  Index cols;
  Index depth;  // Of the B that is packed at once: whole segments.
  Index strip;  // Rows of A that are packed at once.
  Index slice;  // If not 0, B streams from memory this many rows at a time.

  bool pack_a;
  bool pack_b;
  Index panel_stride;  // If not 0, packed B is a series of panels, each as wide as the main tile.
  bool buffered;       // Sums are gathered in scratch memory, as C cannot hold them.
  bool keeps_sums;     // The buffer holds the whole block, not only a strip.

  Region a;
  Region b;
  Region sums;
  Region suspended;  // Sums of a segment, between its slices.
  Region bias;
  Index gathered;  // For the steps of packing.
  Index converted;
  Index item_bytes;

  Index groups;
  Index row_blocks;
  Index col_blocks;
  int threads;
};

Blocking choose_blocking(const Product& product, const Route& route, const Processor& processor,
                         double cycles);

}  // namespace tilewright::cpu
