// Which kernel computes a job. As in the Ascend planner, the routes whose conditions hold are
// listed, each is costed by one model, and the cheapest wins. None of this needs CUDA.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cuda/job.h"

namespace tilewright::cuda {

struct GpuTraits {
  int multiprocessors = 0;
  bool hopper = false;
};

enum class RouteKind : std::uint8_t { scale, direct, plain, split, library };

struct Route {
  RouteKind kind = RouteKind::library;
  int variant = 0;  // An index into the kind's table in tilings.h.
  int slices = 1;   // Threads that share one sum, on the direct route.
  bool transposed = false;
};

// Such as "split 128x64".
std::string to_string(const Route& route);

// Every route that computes the job rightly.
std::vector<Route> candidate_routes(const Job& job, const GpuTraits& gpu);

Route choose_route(const Job& job, const GpuTraits& gpu);

}  // namespace tilewright::cuda
