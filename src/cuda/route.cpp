#include "cuda/route.h"

#include <fmt/core.h>

#include "core/arithmetic.h"
#include "cuda/cost.h"
#include "cuda/split.h"
#include "cuda/tilings.h"

namespace tilewright::cuda {
namespace {

// Predictions are rough, and cuBLAS is the safe choice, so ours must promise a clear gain.
constexpr double kRequiredShare = 0.9;
// Each slice should have a few terms to sum.
constexpr int kShortestSlice = 2;

// Our kernels number their pieces of work in 31 bits.
bool is_countable(const Job& job, int rows, int cols) {
  return ceil_div(job.m, rows) * ceil_div(job.n, cols) * job.items <= kMaxSide;
}

template <typename Visit>
void for_each_kernel(const Job& job, bool transposed, const GpuTraits& gpu, Visit visit) {
  const int reals = job.a_type == DType::complex64 ? 2 : 1;
  for (int i = 0; const SplitTiling tiling : kSplitTilings) {
    if (gpu.hopper && job.k >= kShortestSplitDepth / reals && fits_registers(tiling, reals) &&
        is_countable(job, tiling.rows, tiling.cols)) {
      visit(job, Route{RouteKind::split, i, 1, transposed});
    }
    ++i;
  }
  for (int i = 0; const PlainTiling tiling : kPlainTilings) {
    if (is_countable(job, tiling.rows, tiling.cols)) {
      visit(job, Route{RouteKind::plain, i, 1, transposed});
    }
    ++i;
  }
  for (int i = 0; const PatchShape patch : kDirectPatches) {
    for (int slices = 1; slices <= kDirectThreads && is_countable(job, patch.rows, patch.cols) &&
                         (slices == 1 || slices * kShortestSlice <= job.k);
         slices *= 4) {
      visit(job, Route{RouteKind::direct, i, slices, transposed});
    }
    ++i;
  }
}

bool has_own_routes(const Job& job) {
  return job.k > 0 && (job.a_type == DType::fp32 || job.a_type == DType::complex64);
}

Route fallback_route(const Job& job) {
  return {job.k == 0 ? RouteKind::scale : RouteKind::library};
}

// `visit` gets the job as the route's kernel would.
template <typename Visit>
void for_each_own_route(const Job& job, const GpuTraits& gpu, Visit visit) {
  for_each_kernel(job, false, gpu, visit);
  // Our tiles are taller than wide.
  if (job.n > job.m) for_each_kernel(transposed(job), true, gpu, visit);
}

}  // namespace

std::string to_string(const Route& route) {
  const auto shaped = [&](const char* kind, auto shape) {
    return fmt::format("{} {}x{}{}", kind, shape.rows, shape.cols, route.transposed ? "T" : "");
  };
  switch (route.kind) {
    case RouteKind::scale: return "scale";
    case RouteKind::direct:
      return fmt::format("{}/{}", shaped("direct", kDirectPatches[route.variant]), route.slices);
    case RouteKind::plain:
      return fmt::format("{}/{}", shaped("plain", kPlainTilings[route.variant]),
                         kPlainTilings[route.variant].threads());
    case RouteKind::split: return shaped("split", kSplitTilings[route.variant]);
    case RouteKind::library: break;
  }
  return "cuBLAS";
}

std::vector<Route> candidate_routes(const Job& job, const GpuTraits& gpu) {
  std::vector<Route> routes = {fallback_route(job)};
  if (!has_own_routes(job)) return routes;
  for_each_own_route(job, gpu, [&](const Job&, const Route& route) { routes.push_back(route); });
  return routes;
}

Route choose_route(const Job& job, const GpuTraits& gpu) {
  Route best = fallback_route(job);
  if (!has_own_routes(job)) return best;
  double best_us = kRequiredShare * predicted_us(job, best, gpu);
  for_each_own_route(job, gpu, [&](const Job& oriented, const Route& route) {
    if (const double us = predicted_us(oriented, route, gpu); us < best_us) {
      best = route;
      best_us = us;
    }
  });
  return best;
}

}  // namespace tilewright::cuda
