// One description of a GEMM call, whichever entry it came through.
#pragma once

#include <cstdint>

#include "cann_ops_blas.h"

namespace tilewright::acl {

struct GemmOperand {
  const void* data;  // The first matrix, or the array of pointers.
  aclDataType type;
  int ld;
  std::int64_t stride = 0;
};

struct GemmCall {
  const char* entry;
  aclblasHandle_t handle;
  aclblasOperation_t transa;
  aclblasOperation_t transb;
  int m;
  int n;
  int k;
  const void* alpha;
  GemmOperand a;
  GemmOperand b;
  const void* beta;
  GemmOperand c;
  int batch_count = 1;
  aclblasComputeType_t compute_type = ACLBLAS_COMPUTE_32F;
  aclblasGemmAlgo_t algo = ACLBLAS_GEMM_DEFAULT;
};

}  // namespace tilewright::acl
