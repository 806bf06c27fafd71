// FP32 and complex products on the ordinary FP32 units, for any GPU. A block computes one tile of C
// from panels that pass through a ring in shared memory. Each panel's terms are summed apart before
// they join the total, which keeps the rounding error below that of one long sum.
#include "core/arithmetic.h"
#include "cuda/kernels/enqueue.cuh"
#include "cuda/kernels/panel.cuh"
#include "cuda/tilings.h"

namespace tilewright::cuda {
namespace {

template <typename T, int kVariant, int kThreads>
__global__ void __launch_bounds__(kThreads)
    plain_kernel(const __grid_constant__ Job job, unsigned row_tiles, unsigned col_tiles) {
  constexpr PlainTiling kTiling = kPlainTilings[kVariant];
  constexpr int kRows = kTiling.rows;
  constexpr int kCols = kTiling.cols;
  constexpr PatchShape kPatch = kTiling.patch;
  // A small patch's step is too short to hide a whole copy.
  constexpr int kStages = kPatch.cols > 2 ? 2 : 3;
  constexpr int kVector = 16 / sizeof(T);
  using Sums = Patch<T, kPatch.rows, kPatch.cols>;

  // Both are column-major, and padded to spread a transposing copy over the banks.
  __shared__ __align__(16) T a_ring[kStages][kPlainDepth][kRows + kVector];
  __shared__ __align__(16) T b_ring[kStages][kCols][kPlainDepth + kVector];

  const int item = blockIdx.x / (row_tiles * col_tiles);
  const unsigned top = blockIdx.x % row_tiles * kRows;
  const unsigned left = blockIdx.x / row_tiles % col_tiles * kCols;
  const int row = threadIdx.x % (kRows / kPatch.rows) * kPatch.rows;
  const int col = threadIdx.x / (kRows / kPatch.rows) * kPatch.cols;

  ptx::overlap_launches();
  Window a = window_of(job, job.a, kTypeOf<T>, item, job.m, job.k).from(top, 0);
  Window b = window_of(job, job.b, kTypeOf<T>, item, job.k, job.n).from(0, left);

  const auto copy = [&]<int kPanelCols, int kPitch>(Window from, T(&to)[kPanelCols][kPitch]) {
    const std::uint32_t address = ptx::shared_address(to);
    copy_panel<T, kPitch - kVector, kPanelCols, kThreads>(
        from, threadIdx.x, [=](int i, int j) { return address + (j * kPitch + i) * sizeof(T); });
  };

  Sums total;
  const auto add_run = [&](int stage, int depths, auto conjugate) {
    Sums run;
#pragma unroll
    for (int first = 0; first < kPlainDepth; first += kVector) {
      if (first % 4 == 0 && first >= depths) break;
      Vector<T, kPatch.rows> x[kVector];
#pragma unroll
      for (int i = 0; i < kVector; ++i)
        x[i] = as<Vector<T, kPatch.rows>>(&a_ring[stage][first + i][row]);
#pragma unroll
      for (int c = 0; c < kPatch.cols; ++c) {
        const auto y = as<Vector<T, kVector>>(&b_ring[stage][col + c][first]);
#pragma unroll
        for (int i = 0; i < kVector * kPatch.rows; ++i) {
          const int depth = i / kPatch.rows;
          const int r = i % kPatch.rows;
          multiply_add(run.sums[c].at[r], conjugate_if(conjugate, x[depth].at[r]), y.at[depth]);
        }
      }
    }
    total.add(run);
  };

  const int steps = ceil_div(job.k, kPlainDepth);
  for (int step = 1 - kStages; step < steps; ++step) {
    if (step >= 0) {
      ptx::await_copies<kStages - 2>();
      __syncthreads();
    }
    if (a.cols > 0) {
      copy(a, a_ring[(step + kStages - 1) % kStages]);
      copy(b, b_ring[(step + kStages - 1) % kStages]);
      a = a.from(0, kPlainDepth);
      b = b.from(kPlainDepth, 0);
    }
    ptx::commit_copies();
    if (step < 0 || left + col >= job.n) continue;

    const int depths = job.k - step * kPlainDepth;
    if (kIsComplex<T> && job.a.conjugate) {
      add_run(step % kStages, depths, std::true_type{});
    } else {
      add_run(step % kStages, depths, std::false_type{});
    }
  }
  total.finish(job, {item, top + row, left + col});
}

}  // namespace

void launch_plain(const Job& job, int tiling, const Queue& queue) {
  with_variant<kPlainTilings.size()>(job.a_type, tiling, [&]<typename T>(T, auto index) {
    constexpr PlainTiling kTiling = kPlainTilings[index];
    const auto row_tiles = static_cast<unsigned>(ceil_div(job.m, kTiling.rows));
    const auto col_tiles = static_cast<unsigned>(ceil_div(job.n, kTiling.cols));
    enqueue(queue, {row_tiles * col_tiles * job.items, kTiling.threads()},
            plain_kernel<T, index(), kTiling.threads()>, job, row_tiles, col_tiles);
  });
}

}  // namespace tilewright::cuda
