// What the loop nest needs to know of this machine: its caches, and the kernels in use.
#pragma once

#include <string_view>

#include "cpu/kernels.h"

namespace tilewright::cpu {

struct Processor {
  std::string_view instruction_set;
  Kernels kernels;
  // Of one core.
  Index l1_bytes;
  Index l2_bytes;
};

// Throws if TILEWRIGHT_CPU_ISA names an instruction set that this machine does not run.
const Processor& processor();

}  // namespace tilewright::cpu
