// FP32 and complex products with small or narrow outputs, which would leave a tile mostly empty.
// A thread sums one patch straight from global memory, and the patches of all items are numbered
// through, so that a block takes as many tiny products as fill it. A long sum is dealt out to
// several threads, its slices, whose results meet in a fixed tree.
#include "core/arithmetic.h"
#include "cuda/kernels/enqueue.cuh"
#include "cuda/kernels/patch.cuh"
#include "cuda/tilings.h"

namespace tilewright::cuda {
namespace {

struct Grid {
  unsigned row_patches;
  unsigned col_patches;
  unsigned patches;
  unsigned slices;
  bool slices_adjacent;
};

template <typename Element, typename Sums>
__device__ __forceinline__ void add_slice(Sums& total, const Job& job, typename Sums::Place place,
                                          Matrix a, Matrix b, unsigned depth, unsigned slices) {
  // Runs are summed apart for accuracy, and unrolled so that their loads overlap.
  constexpr int kRun = sizeof(Sums) <= 32 ? 8 : 4;
  for (; depth + (kRun - 1) * slices < job.k; depth += kRun * slices) {
    Sums run;
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      run.template add_term<Element>(job, place, a, b, depth + i * slices);
    }
    total.add(run);
  }
#pragma unroll 2
  for (; depth < job.k; depth += slices) total.template add_term<Element>(job, place, a, b, depth);
}

template <typename T, int kVariant>
__global__ void __launch_bounds__(kDirectThreads)
    direct_kernel(const __grid_constant__ Job job, const Grid grid) {
  constexpr PatchShape kPatch = kDirectPatches[kVariant];
  using Sums = Patch<T, kPatch.rows, kPatch.cols>;
  using Aligned = Vector<T, 1>;

  const int slice_bits = __ffs(grid.slices) - 1;
  const unsigned per_block = kDirectThreads >> slice_bits;
  const unsigned slice = grid.slices_adjacent ? threadIdx.x & (grid.slices - 1)
                                              : (threadIdx.x << slice_bits) / kDirectThreads;
  const unsigned patch =
      blockIdx.x * per_block +
      (grid.slices_adjacent ? threadIdx.x >> slice_bits : threadIdx.x & (per_block - 1));
  const unsigned column = patch / grid.row_patches;
  const typename Sums::Place place{static_cast<int>(column / grid.col_patches),
                                   patch % grid.row_patches * kPatch.rows,
                                   column % grid.col_patches * kPatch.cols};

  ptx::overlap_launches();
  Sums total;
  if (patch < grid.patches) {
    const Matrix a = matrix_of(job, job.a, kTypeOf<T>, place.item);
    const Matrix b = matrix_of(job, job.b, kTypeOf<T>, place.item);
    if (!kIsComplex<T> || (is_aligned(a.origin, sizeof(T)) && is_aligned(b.origin, sizeof(T)))) {
      add_slice<Aligned>(total, job, place, a, b, slice, grid.slices);
    } else {
      add_slice<T>(total, job, place, a, b, slice, grid.slices);
    }
  }

  __shared__ T partial[kPatch.cols][kPatch.rows][kDirectThreads];
  const unsigned pitch = grid.slices_adjacent ? 1 : per_block;
  for (unsigned half = grid.slices / 2; half > 0; half /= 2) {
    if (slice >= half && slice < 2 * half) {
      total.for_each([&](T& sum, int i, int j) { partial[j][i][threadIdx.x] = sum; });
    }
    __syncthreads();
    if (slice < half) {
      total.for_each(
          [&](T& sum, int i, int j) { sum = sum + partial[j][i][threadIdx.x + half * pitch]; });
    }
  }
  if (patch < grid.patches && slice == 0) total.finish(job, place);
}

}  // namespace

void launch_direct(const Job& job, int patch, int slices, const Queue& queue) {
  with_variant<kDirectPatches.size()>(job.a_type, patch, [&]<typename T>(T, auto index) {
    constexpr PatchShape kPatch = kDirectPatches[index];
    const auto row_patches = static_cast<unsigned>(ceil_div(job.m, kPatch.rows));
    const auto col_patches = static_cast<unsigned>(ceil_div(job.n, kPatch.cols));
    const Grid grid{row_patches, col_patches, row_patches * col_patches * job.items,
                    static_cast<unsigned>(slices), are_slices_adjacent(job)};
    const auto blocks = static_cast<unsigned>(ceil_div(grid.patches, kDirectThreads / slices));
    enqueue(queue, {blocks, kDirectThreads}, direct_kernel<T, index()>, job, grid);
  });
}

}  // namespace tilewright::cuda
