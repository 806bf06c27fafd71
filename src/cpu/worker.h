// The loop nest: one thread's work on units of a product, as its route and blocking direct.
#pragma once

#include <array>

#include "cpu/blocking.h"
#include "cpu/scaling.h"
#include "cpu/staging.h"
#include "cpu/sweep.h"
#include "cpu/tuning.h"

namespace tilewright::cpu {

// All that is decided once for a call.
struct Job {
  const Product& product;
  const Route& route;
  const Blocking& blocking;
  const Kernels& kernels;
  Scalings scalings;
};

class Worker {
 public:
  // `scratch` holds Blocking::item_bytes for each item of a group.
  Worker(const Job& job, char* scratch);

  // Units count blocks of C. Those of one item are consecutive, unless items share B.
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
  using Addresses = std::array<char*, kMaxGroup>;

  Block locate(Index item, Index row, Index col);
  void multiply(const Block& block, const View& sums, Index begin, Index end);
  void multiply_segment(const Sweep& sweep, const View& b, const View& sums, Index rows,
                        Index depth);
  void scale_only(const Block& block);

  View stage_a(const View& a, const Extent& extent) const;
  View stage_b(const View& b, const Extent& extent);
  void load_c(const View& c, const View& sums, const Extent& extent) const;
  void store_c(const Block& block, Index row, const View& sums, const Extent& extent) const;
  View in_scratch(const Region& region) const;

  const Job& job_;
  const Product& product_;
  const Blocking& blocking_;
  Addresses scratch_;
  Staging staging_;
  std::array<Addresses, 4> addresses_;
  Tiles tiles_;
  const char* packed_b_ = nullptr;  // Where the block that is packed now came from.
  Extent packed_extent_{};
};

}  // namespace tilewright::cpu
