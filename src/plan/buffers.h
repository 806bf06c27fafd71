// The buffers that a launch allocates, derived from its parameters and counted here alone: the
// planner solves sizes from this layout, and the checker adds it up.
//
// Sizes are the plan's, not clipped to the matrix, and are padded to whole fractals. The parameters
// must be in range.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "tilewright/plan.h"

namespace tilewright {

// A list of buffers that allocates nothing.
class Layout {
 public:
  void add(std::string_view name, Space space, std::int64_t bytes, std::int64_t copies) {
    buffers_[size_++] = {name, space, bytes, copies};
  }
  std::span<const Buffer> buffers() const { return {buffers_.data(), size_}; }
  std::int64_t used(Space space) const;

 private:
  std::array<Buffer, 7> buffers_;
  std::size_t size_ = 0;
};

Layout layout_of(const Problem& problem, const Chip& chip, const CubePass& pass);
Layout layout_of(const Problem& problem, const VectorPass& pass);

// Which operands L1 holds with all of a block's K.
struct Residence {
  bool a = false, b = false;
};
Residence residence_of(const CubePass& pass);

// Whether a block's K takes several chunks, so that all its accumulators are live throughout.
bool is_chunked(const Problem& problem, const CubePass& pass);

// Two if they fit, so that one is written out while the other fills.
std::int64_t accumulator_copies(const Problem& problem, const Chip& chip, const CubePass& pass);

// Lengths of K that are a multiple of this need no padding in any buffer.
std::int64_t k_granule(DType type);

// What `side` rows of A, or columns of B, by `k` are padded to in L1.
struct PanelSize {
  std::int64_t side = 0, k = 0;
};
PanelSize padded_panel(DType type, std::int64_t side, std::int64_t k, bool k_is_contiguous);

// From one item of a merged block to the next, for items of m x n. A copy can start only at a whole
// strip of L1 or L0C, so N is padded, and M too if A is transposed.
Extents item_pitch(const Problem& problem, std::int64_t m, std::int64_t n);

// The pass with that padding in its block, and in a tile that spans the block. If K takes
// several chunks, they are shortened so that the padding takes no more of L1.
CubePass with_padded_items(const Problem& problem, CubePass pass);

// The longest chunk up to `pass.l1_k` with which L1 holds its buffers, but at least one granule.
std::int64_t longest_l1_chunk(const Problem& problem, const Chip& chip, CubePass pass);

// A pass on all the vector cores whose tile is as large as UB allows and leaves none of them idle.
VectorPass fit_vector_pass(const Problem& problem, const Chip& chip, VectorPass pass);

}  // namespace tilewright
