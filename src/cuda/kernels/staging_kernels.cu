// The passes that staging.h plans around a cuBLAS call.
#include <algorithm>

#include "core/arithmetic.h"
#include "cuda/kernels/enqueue.cuh"
#include "cuda/kernels/patch.cuh"

namespace tilewright::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kWarp = 32;
// Enough to fill any GPU; each block loops over its share.
constexpr std::int64_t kMaxBlocks = 2048;

// A thread takes one row of a few columns.
constexpr int kTileRows = 64;
constexpr int kStripCols = 8;
constexpr int kTileCols = kThreads / kTileRows * kStripCols;

struct Extent {
  std::int64_t rows;
  std::int64_t cols;
  int items;

  constexpr std::int64_t tiles() const {
    return ceil_div(rows, kTileRows) * ceil_div(cols, kTileCols) * items;
  }
  unsigned blocks() const { return std::min(tiles(), kMaxBlocks); }

  template <typename Body>
  __device__ void for_each_strip(Body body) const {
    ptx::await_last_kernel();
    const std::int64_t row_tiles = ceil_div(rows, kTileRows);
    const std::int64_t col_tiles = ceil_div(cols, kTileCols);
    for (std::int64_t tile = blockIdx.x; tile < tiles(); tile += gridDim.x) {
      const unsigned row = tile % row_tiles * kTileRows + threadIdx.x % kTileRows;
      const unsigned col =
          tile / row_tiles % col_tiles * kTileCols + threadIdx.x / kTileRows * kStripCols;
      if (row < rows && col < cols) body(static_cast<int>(tile / row_tiles / col_tiles), row, col);
    }
  }
};

// `index` counts items within the pass.
__device__ Matrix slot_of(const Pass& pass, Side side, int index) {
  const StagedOperand& operand = pass.staging.operands[side];
  const int bytes = size_of(operand.type);
  return {pass.workspace + operand.slot_offset(index), bytes, operand.leading * bytes};
}

// The caller's matrix, turned the way that its slot is.
__device__ Matrix original_of(const Pass& pass, Side side, int index) {
  const Matrix matrix = matrix_of(pass.job, matrices_of(pass.job, side), type_of(pass.job, side),
                                  pass.first_item + index);
  return pass.staging.operands[side].transposed ? matrix.transposed() : matrix;
}

template <typename T>
__global__ void repack_kernel(const __grid_constant__ Pass pass, Side side, Extent extent) {
  const StagedOperand& operand = pass.staging.operands[side];
  const bool depth_in_rows = operand.transposed == (side == kSideA);
  extent.for_each_strip([&](int index, unsigned row, unsigned first_col) {
    const Matrix from = original_of(pass, side, index);
    const Matrix to = slot_of(pass, side, index);
    Patch<T, 1, kStripCols> strip;
    strip.for_each([&](T& value, int, int j) {
      const unsigned col = first_col + j;
      if (col < extent.cols && (depth_in_rows ? row : col) < pass.job.k) {
        value = load<T>(type_of(pass.job, side), from.at(row, col));
      }
    });
    strip.for_each([&](T value, int, int j) {
      if (first_col + j < extent.cols) store(operand.type, to.at(row, first_col + j), value);
    });
  });
}

template <typename T>
__global__ void finish_kernel(const __grid_constant__ Pass pass, Extent extent) {
  const Job& job = pass.job;
  extent.for_each_strip([&](int index, unsigned row, unsigned first_col) {
    const Matrix sums = slot_of(pass, kSideC, index);
    Patch<T, 1, kStripCols> strip;
    strip.for_each([&](T& sum, int, int j) {
      if (job.k > 0 && first_col + j < extent.cols) sum = as<T>(sums.at(row, first_col + j));
    });
    strip.finish(job, {pass.first_item + index, row, first_col}, job.c_type, job.bias_type);
  });
}

// A warp copies every `parts`-th column.
template <typename Unit>
__device__ void move_columns(const StagedOperand& operand, const char* from, char* to, int part,
                             int parts) {
  const int bytes = size_of(operand.type);
  for (std::int64_t col = part; col < operand.cols; col += parts) {
    const std::int64_t start = col * operand.leading * bytes;
    for (std::int64_t at = start + threadIdx.x % kWarp * sizeof(Unit);
         at < start + operand.rows * bytes; at += kWarp * sizeof(Unit)) {
      as<Unit>(to + at) = as<Unit>(from + at);
    }
  }
}

// Writes the pointer arrays and moves misaligned matrices in or, if `restore`, moves C back out.
__global__ void point_kernel(const __grid_constant__ Pass pass, int parts, bool restore) {
  const auto side = restore ? kSideC : static_cast<Side>(blockIdx.y);
  const StagedOperand& operand = pass.staging.operands[side];
  char** const pointers =
      reinterpret_cast<char**>(pass.workspace) + std::int64_t{side} * pass.staging.items_per_pass;

  ptx::await_last_kernel();
  for (int task = (blockIdx.x * kThreads + threadIdx.x) / kWarp; task < pass.items * parts;
       task += gridDim.x * kThreads / kWarp) {
    const int index = task / parts;
    char* const original = original_of(pass, side, index).origin;
    char* const slot = slot_of(pass, side, index).origin;
    const bool moved = !operand.repacked() && !is_aligned(original, operand.alignment);
    if (!restore && task % parts == 0 && threadIdx.x % kWarp == 0) {
      pointers[index] = moved || operand.repacked() ? slot : original;
    }
    if (!moved || (!restore && side == kSideC && pass.job.beta.is(0))) continue;

    const char* const from = restore ? slot : original;
    char* const to = restore ? original : slot;
    if (size_of(operand.type) == 1) {
      move_columns<std::uint8_t>(operand, from, to, task % parts, parts);
    } else {
      move_columns<std::uint16_t>(operand, from, to, task % parts, parts);
    }
  }
}

void launch_point_kernel(const Pass& pass, bool restore, const Queue& queue) {
  // Usually nothing moves, and then a small grid is quickest.
  constexpr int kBlocks = 64;
  constexpr int kWarps = kBlocks * kThreads / kWarp;
  const int parts = std::clamp(kWarps / pass.items, 1, std::max(pass.job.n, pass.job.k));
  const unsigned blocks = std::min(ceil_div(pass.items * parts, kThreads / kWarp), kMaxBlocks);
  enqueue(queue, {dim3(blocks, restore ? 1 : kSides), kThreads}, point_kernel, pass, parts,
          restore);
}

}  // namespace

void launch_repack(const Pass& pass, Side side, const Queue& queue) {
  const StagedOperand& operand = pass.staging.operands[side];
  const Extent extent{operand.rows, operand.cols, operand.batch_stride == 0 ? 1 : pass.items};
  with_sum_type(operand.type, [&]<typename T>(T) {
    enqueue(queue, {extent.blocks(), kThreads}, repack_kernel<T>, pass, side, extent);
  });
}

void launch_point(const Pass& pass, const Queue& queue) { launch_point_kernel(pass, false, queue); }

void launch_restore(const Pass& pass, const Queue& queue) {
  launch_point_kernel(pass, true, queue);
}

void launch_finish(const Pass& pass, const Queue& queue) {
  const Extent extent{pass.job.m, pass.job.n, pass.items};
  with_sum_type(pass.job.c_type, [&]<typename T>(T) {
    enqueue(queue, {extent.blocks(), kThreads}, finish_kernel<T>, pass, extent);
  });
}

}  // namespace tilewright::cuda
