// FP32 and complex products on Hopper's tensor cores, by the arithmetic of split.h.
//
// One persistent block on each multiprocessor walks over tiles of C, one run of depth at a step.
// Its four warpgroups share a ring of stages:
//   - The copier brings panels of A and B into a stage.
//   - The splitter turns B's panel into pieces there.
//   - Two workers each split their rows of A in registers, and multiply. They take turns at the
//     tensor cores, so one adds up its last run while the other's products are in flight.
//
// A complex element is a pair of neighbouring depths, so B is a real matrix of twice the depth as
// it stands. The real part of C is the product with (a.real, -a.imag), and the imaginary part is
// the product with that pair turned a quarter, (a.imag, a.real).
#include "core/arithmetic.h"
#include "cuda/kernels/enqueue.cuh"
#include "cuda/kernels/panel.cuh"
#include "cuda/split.h"
#include "cuda/tilings.h"

namespace tilewright::cuda {
namespace {

constexpr int kWarpgroup = 128;
constexpr int kWorkers = 2;
constexpr int kWorkerRows = 64;
constexpr int kSlices = kRunDepth / kSliceDepth;
constexpr int kSharedBytes = 227 * 1024;
constexpr int kFirstWorker = 2;
constexpr int kThreads = (kFirstWorker + kWorkers) * kWarpgroup;
constexpr int kHelperRegisters = 24;
constexpr int kWorkerRegisters = 232;
static_assert((kFirstWorker * kHelperRegisters + kWorkers * kWorkerRegisters) * kWarpgroup <=
              65536);

// A worker's turn is the named barrier with its warpgroup's index.
__device__ void await_turn() { ptx::meet(threadIdx.x / kWarpgroup, kWorkers * kWarpgroup); }
__device__ void pass_turn() { ptx::arrive(threadIdx.x / kWarpgroup ^ 1, kWorkers * kWarpgroup); }

template <typename T, int kRows, int kCols>
struct SplitKernel {
  static constexpr int kDepth = kRunDepth / kReals<T>;
  static constexpr int kGroups = kRunDepth / 8;
  static constexpr int kBands = kRows / (kWorkers * kWorkerRows);

  using Group = Vector<std::uint32_t, 4>;  // Eight depths of one piece.
  using Sums = Patch<T, 2, kCols / 4, 8>;
  using Fragments = std::uint32_t[kSplitPieces][kSlices][4];

  // A and B are swizzled by 16 bytes, so that neither copying nor reading meets a bank conflict.
  struct Stage {
    Group b_pieces[kSplitPieces][kGroups][kCols];
    char a[kDepth * kRows * sizeof(T)];
    char b[kCols * kDepth * sizeof(T)];

    __device__ static int a_offset(int row, int depth) {
      const int swizzle = kIsComplex<T> ? depth % 4 * 2 + depth / 4 % 2 : depth % 8;
      return depth * kRows * sizeof(T) + (row * sizeof(T) ^ swizzle * 16);
    }
    __device__ static int b_offset(int depth, int col) {
      return col * kDepth * sizeof(T) + (depth * sizeof(T) ^ col % 8 * 16);
    }
  };

  static constexpr int kStages = std::min<int>(6, (kSharedBytes - 1024) / sizeof(Stage));

  struct Shared {
    Stage stages[kStages];
    // For the whole tile, at its last step, from each of the splitter's warps.
    Vector<Smallest, 4> smallest_b[kStages];
    ptx::PhaseBarrier copied[kStages];
    ptx::PhaseBarrier filled[kStages];
    ptx::PhaseBarrier drained[kStages];
  };

  struct RingPosition {
    int stage = 0;
    int parity = 0;

    __device__ void advance() {
      if (++stage < kStages) return;
      stage = 0;
      parity ^= 1;
    }
  };

  struct Grid {
    unsigned row_tiles;
    unsigned col_tiles;
    unsigned tiles;
    int steps;
  };

  struct Tile {
    int item;
    unsigned row;
    unsigned col;
  };

  // Tiles run down a few rows and then across, so that blocks running together share panels in L2.
  __device__ static Tile tile_at(const Grid& grid, unsigned index) {
    constexpr unsigned kWindow = 8;
    const unsigned in_item = index % (grid.row_tiles * grid.col_tiles);
    const unsigned top = in_item / (kWindow * grid.col_tiles) * kWindow;
    const unsigned height = min(kWindow, grid.row_tiles - top);
    const unsigned in_window = in_item - top * grid.col_tiles;
    return {static_cast<int>(index / (grid.row_tiles * grid.col_tiles)),
            (top + in_window % height) * kRows, in_window / height * kCols};
  }

  __device__ __forceinline__ static void copy(const Job& job, const Grid& grid, Shared& shared) {
    RingPosition position;
    for (unsigned index = blockIdx.x; index < grid.tiles; index += gridDim.x) {
      const Tile tile = tile_at(grid, index);
      Window a = window_of(job, job.a, kTypeOf<T>, tile.item, job.m, job.k).from(tile.row, 0);
      Window b = window_of(job, job.b, kTypeOf<T>, tile.item, job.k, job.n).from(0, tile.col);

      for (; a.cols > 0; a = a.from(0, kDepth), b = b.from(kDepth, 0), position.advance()) {
        const std::uint32_t to_a = ptx::shared_address(shared.stages[position.stage].a);
        const std::uint32_t to_b = ptx::shared_address(shared.stages[position.stage].b);
        // Hidden, or the compiler keeps every address in a register that the copier lacks.
        std::uint32_t thread = threadIdx.x;
        ptx::pin(thread);
        thread %= kWarpgroup;

        shared.drained[position.stage].await(position.parity ^ 1);
        copy_panel<T, kDepth, kCols, kWarpgroup>(
            b, thread, [=](int depth, int col) { return to_b + Stage::b_offset(depth, col); });
        copy_panel<T, kRows, kDepth, kWarpgroup>(
            a, thread, [=](int row, int depth) { return to_a + Stage::a_offset(row, depth); });
        shared.copied[position.stage].arrive_after_copies();
      }
    }
    ptx::commit_copies();
    ptx::await_copies<0>();
  }

  __device__ static void split_b(Stage& stage, Smallest& smallest) {
    const int col = threadIdx.x % kCols;
#pragma unroll 1
    for (int group = threadIdx.x % kWarpgroup / kCols; group < kGroups;
         group += kWarpgroup / kCols) {
      Group pieces[kSplitPieces];
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int depth = (group * 8 + half * 4) / kReals<T>;
        const auto values = as<Vector<float, 4>>(stage.b + Stage::b_offset(depth, col));
#pragma unroll
        for (int i = 0; i < 2; ++i) {
          const auto words = split_watching(values.at[2 * i], values.at[2 * i + 1], smallest);
#pragma unroll
          for (int piece = 0; piece < kSplitPieces; ++piece)
            pieces[piece].at[2 * half + i] = words[piece];
        }
      }
#pragma unroll
      for (int piece = 0; piece < kSplitPieces; ++piece)
        stage.b_pieces[piece][group][col] = pieces[piece];
    }
  }

  __device__ static auto split_watching(float first, float second, Smallest& smallest) {
    smallest.see(first);
    smallest.see(second);
    return split_pair(first, second);
  }

  __device__ static Smallest across_warp(Smallest smallest) {
    return {__reduce_min_sync(~0U, smallest.key)};
  }

  __device__ __forceinline__ static void split(const Grid& grid, Shared& shared) {
    RingPosition position;
    for (unsigned index = blockIdx.x; index < grid.tiles; index += gridDim.x) {
      Smallest smallest;
      for (int step = 0; step < grid.steps; ++step, position.advance()) {
        shared.copied[position.stage].await(position.parity);
        split_b(shared.stages[position.stage], smallest);
        if (step == grid.steps - 1) {
          smallest = across_warp(smallest);
          if (threadIdx.x % 32 == 0)
            shared.smallest_b[position.stage].at[threadIdx.x / 32 % 4] = smallest;
        }
        ptx::publish_to_tensor_cores();
        shared.filled[position.stage].arrive();
      }
    }
  }

  // The tensor cores give a thread rows g and g + 8 of its warp's 16. We let those stand for rows
  // 2g and 2g + 1, which are neighbours in A and in C.
  __device__ static int first_row(int band) {
    const int thread = threadIdx.x % (kWorkers * kWarpgroup);
    return band * kWorkers * kWorkerRows + thread / 4 * 2;
  }

  __device__ __forceinline__ static void split_a(const Job& job, const Stage& stage, int band,
                                                 Fragments& fragments, Smallest& smallest) {
#pragma unroll
    for (int group = 0; group < kGroups; ++group) {
      const int depth = (group * 8 + threadIdx.x % 4 * 2) / kReals<T>;
      const auto rows_at = [&](int at) {
        return as<Vector<T, 2>>(stage.a + Stage::a_offset(first_row(band), at));
      };
      const Vector<T, 2> rows = rows_at(depth);
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        std::array<std::uint32_t, kSplitPieces> words;
        if constexpr (kIsComplex<T>) {
          const Complex value = conjugate_if(!job.a.conjugate, rows.at[i]);
          words = split_watching(value.real, value.imag, smallest);
        } else {
          words = split_watching(rows.at[i], rows_at(depth + 1).at[i], smallest);
        }
#pragma unroll
        for (int piece = 0; piece < kSplitPieces; ++piece) {
          fragments[piece][group / 2][group % 2 * 2 + i] = words[piece];
        }
      }
    }
  }

  // (x, y) becomes (-y, x).
  __device__ static void turn_a_quarter(Fragments& fragments) {
#pragma unroll
    for (int i = 0; i < kSplitPieces * kSlices * 4; ++i) {
      std::uint32_t& pair = fragments[i / (kSlices * 4)][i / 4 % kSlices][i % 4];
      pair = __byte_perm(pair, 0, 0x1032) ^ 0x8000;
    }
  }

  // Sums one run on the tensor cores, and adds it to `part` of each sum.
  template <typename Part>
  __device__ __forceinline__ static void add_run(const Stage& stage, Fragments& fragments,
                                                 Sums& sums, Part part) {
    const std::uint32_t b = ptx::shared_address(stage.b_pieces);
    constexpr int kGroupPitch = kCols * sizeof(Group);
    float run[kCols / 2];

    ptx::pin(fragments);
    await_turn();
    ptx::begin_products();
#pragma unroll
    for (int i = 0; i < split_terms().size() * kSlices; ++i) {
      const SplitTerm term = split_terms()[i / kSlices];
      const int group = term.b_piece * kGroups + i % kSlices * 2;
      ptx::multiply_async<kCols>(run, fragments[term.a_piece][i % kSlices],
                                 ptx::describe_operand(b, kGroupPitch) + (group * kGroupPitch >> 4),
                                 i > 0);
    }
    ptx::commit_products();
    pass_turn();
    ptx::await_products();
    ptx::pin(run);
    ptx::pin(fragments);
    sums.for_each([&](T& sum, int i, int j) { part(sum) += run[j / 2 * 4 + i * 2 + j % 2]; });
  }

  __device__ __forceinline__ static void finish(const Job& job, typename Sums::Place place,
                                                Sums& sums, float least_sum) {
    float magnitudes[2][2] = {};
    sums.for_each([&](T& sum, int i, int j) {
      for (const float part : as<float[kReals<T>]>(&sum)) magnitudes[i][j % 2] += fabsf(part);
    });
    const auto& [upper, lower] = magnitudes;
    bool trusted = is_trustworthy(upper[0] + upper[1] + lower[0] + lower[1]);
    if (least_sum > 0) {
      sums.for_each([&](T& sum, int i, int j) {
        if (place.row + i >= job.m || place.col(j) >= job.n) return;
        for (const float part : as<float[kReals<T>]>(&sum)) trusted &= fabsf(part) >= least_sum;
      });
    }
    if (!trusted) {
      const Matrix a = matrix_of(job, job.a, kTypeOf<T>, place.item);
      const Matrix b = matrix_of(job, job.b, kTypeOf<T>, place.item);
      sums = {};
#pragma unroll 1
      for (int depth = 0; depth < job.k; ++depth)
        sums.template add_term<T>(job, place, a, b, depth);
    }
    sums.finish(job, place);
  }

  __device__ __forceinline__ static void work(const Job& job, const Grid& grid, Shared& shared) {
    RingPosition position;
    if (threadIdx.x / kWarpgroup != kFirstWorker) pass_turn();
    for (unsigned index = blockIdx.x; index < grid.tiles; index += gridDim.x) {
      // Once the compiler knows that the warp is together, it keeps the ring's position in uniform
      // registers. The threads have none of their own to spare.
      __syncwarp();
      Sums sums[kBands];
      Smallest smallest_a;
      float least_sum = 0;

      for (int steps_left = grid.steps; steps_left-- > 0; position.advance()) {
        const Stage& stage = shared.stages[position.stage];
        shared.filled[position.stage].await(position.parity);
#pragma unroll
        for (int band = 0; band < kBands; ++band) {
          Fragments fragments;
          split_a(job, stage, band, fragments, smallest_a);
          if constexpr (kIsComplex<T>) {
            add_run(stage, fragments, sums[band], [](T& sum) -> float& { return sum.real; });
            turn_a_quarter(fragments);
            add_run(stage, fragments, sums[band], [](T& sum) -> float& { return sum.imag; });
          } else {
            add_run(stage, fragments, sums[band], [](T& sum) -> float& { return sum; });
          }
        }
        if (steps_left == 0) {
          const Smallest smallest_b = shared.smallest_b[position.stage].at[threadIdx.x % 4];
          least_sum = least_accurate_sum(across_warp(smallest_a), across_warp(smallest_b));
        }
        shared.drained[position.stage].arrive();
      }

      const Tile tile = tile_at(grid, index);
#pragma unroll
      for (int band = 0; band < kBands; ++band) {
        finish(job, {tile.item, tile.row + first_row(band), tile.col + threadIdx.x % 4 * 2},
               sums[band], least_sum);
      }
    }
  }
};

template <typename Kernel>
__global__ void __launch_bounds__(kThreads, 1)
    split_kernel(const __grid_constant__ Job job, const typename Kernel::Grid grid) {
  extern __shared__ __align__(128) char memory[];
  auto& shared = as<typename Kernel::Shared>(memory);
  if (threadIdx.x < Kernel::kStages) {
    shared.copied[threadIdx.x].init(kWarpgroup);
    shared.filled[threadIdx.x].init(kWarpgroup);
    shared.drained[threadIdx.x].init(kWorkers * kWarpgroup);
  }
  __syncthreads();
  ptx::overlap_launches();

  if (threadIdx.x < kWarpgroup) {
    ptx::shrink_registers<kHelperRegisters>();
    Kernel::copy(job, grid, shared);
  } else if (threadIdx.x < kFirstWorker * kWarpgroup) {
    ptx::shrink_registers<kHelperRegisters>();
    Kernel::split(grid, shared);
  } else {
    ptx::grow_registers<kWorkerRegisters>();
    Kernel::work(job, grid, shared);
  }
}

template <typename T, int kRows, int kCols>
void launch(const Job& job, const Queue& queue) {
  using Kernel = SplitKernel<T, kRows, kCols>;
  constexpr int kBytes = sizeof(typename Kernel::Shared);
  [[maybe_unused]] static const cudaError_t allowed = cudaFuncSetAttribute(
      split_kernel<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes);

  const auto row_tiles = static_cast<unsigned>(ceil_div(job.m, kRows));
  const auto col_tiles = static_cast<unsigned>(ceil_div(job.n, kCols));
  const typename Kernel::Grid grid{row_tiles, col_tiles, row_tiles * col_tiles * job.items,
                                   static_cast<int>(ceil_div(job.k, Kernel::kDepth))};
  const unsigned blocks = std::min<unsigned>(grid.tiles, queue.gpu.multiprocessors);
  enqueue(queue, {blocks, kThreads, kBytes}, split_kernel<Kernel>, job, grid);
}

}  // namespace

void launch_split(const Job& job, int tiling, const Queue& queue) {
  with_variant<kSplitTilings.size()>(job.a_type, tiling, [&]<typename T>(T, auto index) {
    constexpr SplitTiling kTiling = kSplitTilings[index];
    if constexpr (fits_registers(kTiling, kReals<T>)) {
      launch<T, kTiling.rows, kTiling.cols>(job, queue);
    }
  });
}

}  // namespace tilewright::cuda
