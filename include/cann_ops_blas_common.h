/* The types of the aclblas interface. Names and values are those of CANN's ops-blas. */
#ifndef TILEWRIGHT_CANN_OPS_BLAS_COMMON_H
#define TILEWRIGHT_CANN_OPS_BLAS_COMMON_H

#include "acl/acl.h"

typedef struct _aclblas_handle* aclblasHandle_t;
typedef aclblasHandle_t aclblasHandle;

typedef void (*aclblasLogCallback)(const char* message);

typedef struct aclblasComplex {
  float real;
  float imag;
} aclblasComplex;

typedef struct aclblasDoubleComplex {
  double real;
  double imag;
} aclblasDoubleComplex;

/* clang-format off */
typedef TILEWRIGHT_C_ENUM(aclblasStatus) {
  ACLBLAS_STATUS_SUCCESS = 0,
  ACLBLAS_STATUS_NOT_INITIALIZED = 1,
  ACLBLAS_STATUS_ALLOC_FAILED = 2,
  ACLBLAS_STATUS_INVALID_VALUE = 3,
  ACLBLAS_STATUS_MAPPING_ERROR = 4,
  ACLBLAS_STATUS_EXECUTION_FAILED = 5,
  ACLBLAS_STATUS_INTERNAL_ERROR = 6,
  ACLBLAS_STATUS_NOT_SUPPORTED = 7,
  ACLBLAS_STATUS_ARCH_MISMATCH = 8,
  ACLBLAS_STATUS_HANDLE_IS_NULLPTR = 9,
  ACLBLAS_STATUS_INVALID_ENUM = 10,
  ACLBLAS_STATUS_UNKNOWN = 11
} aclblasStatus_t;

typedef TILEWRIGHT_C_ENUM(aclblasOperation) {
  ACLBLAS_OP_N = 111,
  ACLBLAS_OP_T = 112,
  ACLBLAS_OP_C = 113
} aclblasOperation_t;

typedef TILEWRIGHT_C_ENUM(aclblasFillMode) {
  ACLBLAS_UPPER = 121,
  ACLBLAS_LOWER = 122
} aclblasFillMode_t;

typedef TILEWRIGHT_C_ENUM(aclblasDiagType) {
  ACLBLAS_NON_UNIT = 131,
  ACLBLAS_UNIT = 132
} aclblasDiagType_t;

typedef TILEWRIGHT_C_ENUM(aclblasSideMode) {
  ACLBLAS_SIDE_LEFT = 141,
  ACLBLAS_SIDE_RIGHT = 142
} aclblasSideMode_t;

typedef TILEWRIGHT_C_ENUM(aclblasComputeType) {
  ACLBLAS_COMPUTE_16F = 0,
  ACLBLAS_COMPUTE_16F_PEDANTIC = 1,
  ACLBLAS_COMPUTE_32F = 2,
  ACLBLAS_COMPUTE_32F_PEDANTIC = 3,
  ACLBLAS_COMPUTE_32F_FAST_16F = 4,
  ACLBLAS_COMPUTE_32F_FAST_16BF = 5,
  ACLBLAS_COMPUTE_32F_FAST_TF32 = 6,
  ACLBLAS_COMPUTE_64F = 7,
  ACLBLAS_COMPUTE_64F_PEDANTIC = 8,
  ACLBLAS_COMPUTE_32I = 9,
  ACLBLAS_COMPUTE_32I_PEDANTIC = 10
} aclblasComputeType_t;

typedef TILEWRIGHT_C_ENUM(aclblasGemmAlgo) {
  ACLBLAS_GEMM_DEFAULT = 0,
  ACLBLAS_GEMM_ALGO0 = 1,
  ACLBLAS_GEMM_ALGO1 = 2,
  ACLBLAS_GEMM_ALGO2 = 3,
  ACLBLAS_GEMM_ALGO3 = 4,
  ACLBLAS_GEMM_ALGO4 = 5,
  ACLBLAS_GEMM_ALGO5 = 6,
  ACLBLAS_GEMM_ALGO6 = 7,
  ACLBLAS_GEMM_ALGO7 = 8
} aclblasGemmAlgo_t;
/* clang-format on */

#endif
