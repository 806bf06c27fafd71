// Turns the CUDA runtime's and cuBLAS's status codes into the coded error.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include "core/fail.h"

namespace tilewright::cuda {

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  // The runtime would otherwise report the same error again, after the next launch.
  cudaGetLastError();
  const ErrorCode code = status == cudaErrorMemoryAllocation ? ErrorCode::out_of_memory
                         : status == cudaErrorInvalidValue   ? ErrorCode::invalid_argument
                                                             : ErrorCode::device_failure;
  fail(code, "CUDA failed while {}: {}", doing, cudaGetErrorString(status));
}

inline void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ErrorCode::out_of_memory : ErrorCode::device_failure,
       "cuBLAS failed while {}: {}", doing, cublasGetStatusString(status));
}

}  // namespace tilewright::cuda
