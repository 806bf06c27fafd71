// The shapes in which each of our kernels is compiled. A route names one by its index.
#pragma once

#include <array>

#include "cuda/job.h"

namespace tilewright::cuda {

// The outputs that one block computes at a time.
struct SplitTiling {
  int rows;
  int cols;
};

// A complex tile has twice the sums of a real one, and registers hold 256 x 128.
inline constexpr auto kSplitTilings =
    std::to_array<SplitTiling>({{128, 128}, {128, 64}, {128, 32}, {256, 128}});

constexpr bool fits_registers(SplitTiling tiling, int reals_per_element) {
  return tiling.rows * tiling.cols * reals_per_element <= 256 * 128;
}

// The outputs that one thread computes.
struct PatchShape {
  int rows;
  int cols;
};

struct PlainTiling {
  int rows;
  int cols;
  PatchShape patch;

  constexpr int threads() const { return rows / patch.rows * (cols / patch.cols); }
};

inline constexpr int kPlainDepth = 16;
inline constexpr auto kPlainTilings = std::to_array<PlainTiling>(
    {{64, 64, {2, 8}}, {32, 32, {2, 8}}, {32, 32, {2, 2}}, {16, 16, {2, 2}}, {64, 8, {2, 2}}});

inline constexpr int kDirectThreads = 256;
inline constexpr auto kDirectPatches = std::to_array<PatchShape>({{1, 1}, {2, 2}, {1, 4}, {2, 4}});

// Whether neighbouring threads of the direct kernel take neighbouring depths, rather than rows.
constexpr bool are_slices_adjacent(const Job& job) { return job.a.col_stride == 1; }

}  // namespace tilewright::cuda
