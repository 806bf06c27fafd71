#include "cuda/cost.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/arithmetic.h"
#include "cuda/rates.h"
#include "cuda/split.h"
#include "cuda/tilings.h"

namespace tilewright::cuda {
namespace {

constexpr int kWarp = 32;
constexpr int kLineBytes = 128;
constexpr int kVectorBytes = 16;

// An H100's. Half of its L2 is what one multiprocessor reaches quickly.
constexpr double kCachedBytes = 25e6;
constexpr double kCacheBytesPerUs = 5e6;
constexpr double kMemoryBytesPerUs = 3e6;

bool is_complex(const Job& job) { return job.a_type == DType::complex64; }

double share_of(std::int64_t blocks, const GpuTraits& gpu) {
  return static_cast<double>(ceil_div(blocks, gpu.multiprocessors));
}

double memory_us(const Job& job) {
  const double m = job.m;
  const double n = job.n;
  // Neighbouring threads hold neighbouring rows, so a row-major C is reached in part sectors.
  const double passes_over_c = (job.beta.is(0) ? 1 : 2) * (job.c.row_stride == 1 ? 1 : 3);
  const double elements = (m + n) * job.k + m * n * passes_over_c;
  const double bytes = elements * job.items * size_of(job.a_type);
  return bytes / (bytes < kCachedBytes ? kCacheBytesPerUs : kMemoryBytesPerUs);
}

Work tiled_work(const Job& job, int variant, int rows, int cols, double steps,
                const GpuTraits& gpu) {
  const auto by_element = [&](const Matrices& matrices) {
    return matrices.row_stride != 1 ||
           matrices.col_stride * size_of(job.a_type) % kVectorBytes != 0;
  };
  const double scattered = (by_element(job.a) ? rows : 0) + (by_element(job.b) ? cols : 0);
  return {variant, steps, share_of(ceil_div(job.m, rows) * ceil_div(job.n, cols) * job.items, gpu),
          scattered / (rows + cols), memory_us(job)};
}

// The cache lines under `count` x `other_count` elements, given their distances in bytes.
double lines_under(double count, double pitch, double other_count, double other_pitch) {
  const auto along = [](double elements, double bytes) {
    return 1 + (elements - 1) * std::min(bytes / kLineBytes, 1.0);
  };
  const double span = 1 + ((count - 1) * pitch + (other_count - 1) * other_pitch) / kLineBytes;
  return std::min(along(count, pitch) * along(other_count, other_pitch), span);
}

Work direct_work(const Job& job, int variant, int slices, const GpuTraits& gpu) {
  const PatchShape patch = kDirectPatches[variant];
  const std::int64_t row_patches = ceil_div(job.m, patch.rows);
  const std::int64_t col_patches = ceil_div(job.n, patch.cols);
  const std::int64_t patches = row_patches * col_patches * job.items;

  // What one warp's threads differ in.
  const double depths = are_slices_adjacent(job) ? std::min(slices, kWarp)
                                                 : std::max(slices * kWarp / kDirectThreads, 1);
  const double rows = std::min(kWarp / depths, static_cast<double>(row_patches));
  const double cols = std::min(kWarp / depths / rows, static_cast<double>(col_patches));
  const double items = std::min<double>(kWarp / depths / rows / cols, job.items);
  const auto bytes = [&](std::int64_t stride) {
    return static_cast<double>(std::abs(stride) * size_of(job.a_type));
  };
  const double a_lines =
      lines_under(rows, bytes(job.a.row_stride * patch.rows), depths, bytes(job.a.col_stride));
  const double b_lines =
      lines_under(cols, bytes(job.b.col_stride * patch.cols), depths, bytes(job.b.row_stride));

  // Each level of the slices' tree costs about as much as a term.
  return {variant, static_cast<double>(ceil_div(job.k, slices)) + std::log2(slices),
          share_of(ceil_div(patches * slices, kDirectThreads), gpu),
          items * (a_lines * patch.rows + b_lines * patch.cols), memory_us(job)};
}

// cuBLAS behaves as if it had a kernel for vectors, one with small tiles and one with large ones.
Work library_work(const Job& job, const GpuTraits& gpu) {
  const auto steps = static_cast<double>(ceil_div(job.k, 8));
  if (job.n == 1) return tiled_work(job, 0, 32, 1, steps, gpu);
  if (job.m == 1) return tiled_work(job, 0, 1, 32, steps, gpu);
  const Work small = tiled_work(job, 1, 32, 32, steps, gpu);
  const Work large = tiled_work(job, 2, 64, 64, steps, gpu);
  return large.blocks > 2 && small.blocks > 3 * large.blocks ? large : small;
}

const Rates& rates_of(RouteKind kind, int variant, bool complex) {
  switch (kind) {
    case RouteKind::direct: return kDirectRates[variant][complex];
    case RouteKind::plain: return kPlainRates[variant][complex];
    case RouteKind::split: return kSplitRates[variant][complex];
    default: return kLibraryRates[variant][complex];
  }
}

double price(const Work& work, const Rates& rates) {
  const double chain = work.steps * rates.chain_step;
  const double busiest =
      work.blocks * (rates.block + work.steps * (rates.step + work.scatter * rates.scatter));
  // The limits overlap, but not fully.
  const double memory = work.memory_us * rates.memory;
  return rates.launch + std::sqrt(chain * chain + busiest * busiest + memory * memory);
}

}  // namespace

Work work_of(const Job& job, const Route& route, const GpuTraits& gpu) {
  switch (route.kind) {
    case RouteKind::direct: return direct_work(job, route.variant, route.slices, gpu);
    case RouteKind::plain: {
      const PlainTiling tiling = kPlainTilings[route.variant];
      return tiled_work(job, route.variant, tiling.rows, tiling.cols,
                        static_cast<double>(round_up(job.k, 4)) / kPlainDepth, gpu);
    }
    case RouteKind::split: {
      const SplitTiling tiling = kSplitTilings[route.variant];
      const auto steps =
          static_cast<double>(ceil_div(job.k, kRunDepth / (is_complex(job) ? 2 : 1)));
      return tiled_work(job, route.variant, tiling.rows, tiling.cols, steps, gpu);
    }
    default: return library_work(job, gpu);
  }
}

double predicted_us(const Job& job, const Route& route, const GpuTraits& gpu) {
  const Work work = work_of(job, route, gpu);
  const bool guarded = route.kind == RouteKind::library && is_complex(job) && job.c.indirect;
  return price(work, rates_of(route.kind, work.variant, is_complex(job))) +
         (guarded ? kGuardUs : 0);
}

}  // namespace tilewright::cuda
