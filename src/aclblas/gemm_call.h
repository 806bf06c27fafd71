// One description of a GEMM call, whichever entry it came through. The entries share their checks
// and differ in the order of them, which decides the status when two arguments are wrong at once.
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

aclblasStatus_t gemm(const GemmCall& call);
aclblasStatus_t sgemm_ex(const GemmCall& call);
aclblasStatus_t gemm_ex(const GemmCall& call);
aclblasStatus_t gemm_batched(const GemmCall& call);
aclblasStatus_t gemm_batched_ex(const GemmCall& call);
aclblasStatus_t gemm_strided(const GemmCall& call);
aclblasStatus_t gemm_strided_ex(const GemmCall& call);

}  // namespace tilewright::acl
