// The route fixes the order of every sum, and so the bits of the result. It is chosen from one
// matrix's sizes, strides and types, and never sees the batch or the number of threads.
//
// k is cut into parts, which threads may share, and each part into segments, which kernels sum
// from zero. Segments are added in order, and then parts.
#pragma once

#include <algorithm>

#include "cpu/product.h"

namespace tilewright::cpu {

struct Route {
  bool transposed;  // Compute C' = B' A'. The rest describes the product after that.
  bool dot;         // Vectors run along k, not n.
  bool split;       // See Order and Tiles.
  bool verify;
  Index segment;
  Index part;
  Index parts;
  double cycles;  // A rough cost of one matrix.

  // For a k above 0.
  Index shortest_segment(Index k) const {
    const auto last_piece = [](Index total, Index length) { return (total - 1) % length + 1; };
    return std::min(last_piece(part, segment), last_piece(last_piece(k, part), segment));
  }

  // Whether rows from other items may join this matrix without changing its bits.
  bool foldable() const { return !split && parts == 1; }
};

Route choose_route(const Product& product, const Kernels& kernels);

}  // namespace tilewright::cpu
