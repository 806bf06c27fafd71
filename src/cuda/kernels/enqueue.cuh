// Launches a kernel that opens with `ptx::await_last_kernel` or `ptx::overlap_launches`.
#pragma once

#include "cuda/kernels/launch.h"
#include "cuda/kernels/ptx.cuh"

namespace tilewright::cuda {

struct LaunchShape {
  dim3 blocks;
  unsigned threads;
  std::size_t shared_bytes = 0;
};

template <typename... Parameters, typename... Arguments>
void enqueue(const Queue& queue, const LaunchShape& shape, void (*kernel)(Parameters...),
             const Arguments&... arguments) {
  cudaLaunchAttribute overlap{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  // Other GPUs run code that was compiled for Ampere, which does not wait.
  const cudaLaunchConfig_t config{shape.blocks, shape.threads, shape.shared_bytes,
                                  queue.stream, &overlap,      queue.gpu.hopper ? 1U : 0U};
  cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace tilewright::cuda
