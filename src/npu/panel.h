// A panel is one block's share of A or of B, over some of K, in L1. It keeps the orientation that
// the operand has in global memory, and the items of a merged block lie side by side in it.
#pragma once

#include "npu/buffers.h"
#include "npu/global_matrices.h"
#include "plan/block_map.h"

namespace tilewright::npu {

enum class Side : std::uint8_t { a, b };

// One axis of a block: the same part of each of its items, which lie `pitch` apart on the chip.
struct Stack {
  Range items, part;
  std::int64_t pitch = 0;

  std::int64_t extent() const { return (items.size - 1) * pitch + part.size; }
};

// Loads it `byte_offset` into a slot. It takes bytes_of(type) there.
Tile load_panel(const Tile& slot, std::int64_t byte_offset, const GlobalMatrices& operand,
                Side side, const Stack& stack, Range k);

}  // namespace tilewright::npu
