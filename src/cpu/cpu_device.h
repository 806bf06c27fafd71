// The host's processor as a Device. It takes any host pointer and finishes work before returning.
//
// Its kernels are compiled for several instruction sets. The best that the processor runs is used,
// unless TILEWRIGHT_CPU_ISA names another. core/thread_pool.h sets the number of threads.
#pragma once

#include <string_view>
#include <vector>

#include "core/device.h"

namespace tilewright {

Device& cpu_device();

// Those that this processor runs, best first: of "avx512_bf16", "avx512_vnni", "avx512", "avx2",
// "neon_dot", "neon" and "portable".
std::vector<std::string_view> instruction_sets();

std::string_view instruction_set();

// Applies to later calls from all threads. An empty name goes back to the default.
void use_instruction_set(std::string_view name);

}  // namespace tilewright
