// The time that a route is predicted to take, to choose among routes for FP32 and complex jobs.
//
// A kernel is held back by one of three things: the chain of steps that one block takes in turn,
// the work that the busiest multiprocessor must get through, or memory. `Work` counts these from
// the job's shape and strides, and `Rates` prices them for each kernel.
#pragma once

#include "cuda/route.h"

namespace tilewright::cuda {

struct Work {
  int variant = 0;    // Of the route's kind. For cuBLAS, the kind of kernel that it would pick.
  double steps = 0;   // Along the depth, for one block.
  double blocks = 0;  // On the busiest multiprocessor.
  // What a step's loads cost beyond the ideal: the share of panels that is copied by the element
  // or, on the direct route, a warp's cache lines.
  double scatter = 0;
  double memory_us = 0;
};

// In microseconds for each unit of work.
struct Rates {
  double launch;
  double chain_step;
  double block;
  double step;
  double scatter;
  double memory;
};

// Both take the job as the route's kernel would, transposed if the route says so.
Work work_of(const Job& job, const Route& route, const GpuTraits& gpu);
double predicted_us(const Job& job, const Route& route, const GpuTraits& gpu);

}  // namespace tilewright::cuda
