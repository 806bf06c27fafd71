// All that is decided once for a call. Deciding takes as long as multiplying two 24 x 24 matrices,
// and programs repeat their calls, so each thread remembers its last plan.
#pragma once

#include "cpu/blocking.h"
#include "cpu/scaling.h"

namespace tilewright::cpu {

struct Job {
  Job(const Problem& problem, const Operands& operands, const Processor& processor, int threads);

  const Kernels& kernels;
  Product product;
  Route route;
  Blocking plan;
  Scalings scalings;
};

// Valid until the calling thread next asks.
const Job& job_for(const Problem& problem, const Operands& operands);

}  // namespace tilewright::cpu
