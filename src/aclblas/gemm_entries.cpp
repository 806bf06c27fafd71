// Each exported GEMM entry only gathers its arguments into a GemmCall.

#include "aclblas/gemm_call.h"

namespace blas = tilewright::acl;

aclblasStatus_t aclblasSgemm(aclblasHandle_t handle, aclblasOperation_t transa,
                             aclblasOperation_t transb, int m, int n, int k, const float* alpha,
                             const float* A, int lda, const float* B, int ldb, const float* beta,
                             float* C, int ldc) {
  return blas::gemm({__func__,
                     handle,
                     transa,
                     transb,
                     m,
                     n,
                     k,
                     alpha,
                     {A, ACL_FLOAT, lda},
                     {B, ACL_FLOAT, ldb},
                     beta,
                     {C, ACL_FLOAT, ldc}});
}

aclblasStatus_t aclblasCgemm(aclblasHandle_t handle, aclblasOperation_t transa,
                             aclblasOperation_t transb, int m, int n, int k,
                             const aclblasComplex* alpha, const aclblasComplex* A, int lda,
                             const aclblasComplex* B, int ldb, const aclblasComplex* beta,
                             aclblasComplex* C, int ldc) {
  return blas::gemm({__func__,
                     handle,
                     transa,
                     transb,
                     m,
                     n,
                     k,
                     alpha,
                     {A, ACL_COMPLEX64, lda},
                     {B, ACL_COMPLEX64, ldb},
                     beta,
                     {C, ACL_COMPLEX64, ldc}});
}

aclblasStatus_t aclblasSgemmEx(aclblasHandle_t handle, aclblasOperation_t transa,
                               aclblasOperation_t transb, int m, int n, int k, const float* alpha,
                               const float* A, int lda, const float* B, int ldb, const float* beta,
                               float* C, int ldc, aclblasGemmAlgo_t algo) {
  return blas::sgemm_ex({__func__,
                         handle,
                         transa,
                         transb,
                         m,
                         n,
                         k,
                         alpha,
                         {A, ACL_FLOAT, lda},
                         {B, ACL_FLOAT, ldb},
                         beta,
                         {C, ACL_FLOAT, ldc},
                         1,
                         ACLBLAS_COMPUTE_32F,
                         algo});
}

aclblasStatus_t aclblasGemmEx(aclblasHandle_t handle, aclblasOperation_t transa,
                              aclblasOperation_t transb, int m, int n, int k, const void* alpha,
                              const void* A, aclDataType Atype, int lda, const void* B,
                              aclDataType Btype, int ldb, const void* beta, void* C,
                              aclDataType Ctype, int ldc, aclblasComputeType_t computeType,
                              aclblasGemmAlgo_t algo) {
  return blas::gemm_ex({__func__,
                        handle,
                        transa,
                        transb,
                        m,
                        n,
                        k,
                        alpha,
                        {A, Atype, lda},
                        {B, Btype, ldb},
                        beta,
                        {C, Ctype, ldc},
                        1,
                        computeType,
                        algo});
}

aclblasStatus_t aclblasSgemmBatched(aclblasHandle_t handle, aclblasOperation_t transa,
                                    aclblasOperation_t transb, int m, int n, int k,
                                    const float* alpha, const float* const Aarray[], int lda,
                                    const float* const Barray[], int ldb, const float* beta,
                                    float* const Carray[], int ldc, int batchCount) {
  return blas::gemm_batched({__func__,
                             handle,
                             transa,
                             transb,
                             m,
                             n,
                             k,
                             alpha,
                             {Aarray, ACL_FLOAT, lda},
                             {Barray, ACL_FLOAT, ldb},
                             beta,
                             {Carray, ACL_FLOAT, ldc},
                             batchCount});
}

aclblasStatus_t aclblasCgemmBatched(aclblasHandle_t handle, aclblasOperation_t transa,
                                    aclblasOperation_t transb, int m, int n, int k,
                                    const aclblasComplex* alpha,
                                    const aclblasComplex* const Aarray[], int lda,
                                    const aclblasComplex* const Barray[], int ldb,
                                    const aclblasComplex* beta, aclblasComplex* const Carray[],
                                    int ldc, int batchCount) {
  return blas::gemm_batched({__func__,
                             handle,
                             transa,
                             transb,
                             m,
                             n,
                             k,
                             alpha,
                             {Aarray, ACL_COMPLEX64, lda},
                             {Barray, ACL_COMPLEX64, ldb},
                             beta,
                             {Carray, ACL_COMPLEX64, ldc},
                             batchCount});
}

aclblasStatus_t aclblasGemmBatchedEx(aclblasHandle_t handle, aclblasOperation_t transa,
                                     aclblasOperation_t transb, int m, int n, int k,
                                     const void* alpha, const void* const Aarray[],
                                     aclDataType Atype, int lda, const void* const Barray[],
                                     aclDataType Btype, int ldb, const void* beta,
                                     void* const Carray[], aclDataType Ctype, int ldc,
                                     int batchCount, aclblasComputeType_t computeType,
                                     aclblasGemmAlgo_t algo) {
  return blas::gemm_batched_ex({__func__,
                                handle,
                                transa,
                                transb,
                                m,
                                n,
                                k,
                                alpha,
                                {Aarray, Atype, lda},
                                {Barray, Btype, ldb},
                                beta,
                                {Carray, Ctype, ldc},
                                batchCount,
                                computeType,
                                algo});
}

aclblasStatus_t aclblasSgemmStridedBatched(aclblasHandle_t handle, aclblasOperation_t transa,
                                           aclblasOperation_t transb, int m, int n, int k,
                                           const float* alpha, const float* A, int lda,
                                           int64_t strideA, const float* B, int ldb,
                                           int64_t strideB, const float* beta, float* C, int ldc,
                                           int64_t strideC, int batchCount) {
  return blas::gemm_strided({__func__,
                             handle,
                             transa,
                             transb,
                             m,
                             n,
                             k,
                             alpha,
                             {A, ACL_FLOAT, lda, strideA},
                             {B, ACL_FLOAT, ldb, strideB},
                             beta,
                             {C, ACL_FLOAT, ldc, strideC},
                             batchCount});
}

aclblasStatus_t aclblasCgemmStridedBatched(aclblasHandle_t handle, aclblasOperation_t transa,
                                           aclblasOperation_t transb, int m, int n, int k,
                                           const aclblasComplex* alpha, const aclblasComplex* A,
                                           int lda, int64_t strideA, const aclblasComplex* B,
                                           int ldb, int64_t strideB, const aclblasComplex* beta,
                                           aclblasComplex* C, int ldc, int64_t strideC,
                                           int batchCount) {
  return blas::gemm_strided({__func__,
                             handle,
                             transa,
                             transb,
                             m,
                             n,
                             k,
                             alpha,
                             {A, ACL_COMPLEX64, lda, strideA},
                             {B, ACL_COMPLEX64, ldb, strideB},
                             beta,
                             {C, ACL_COMPLEX64, ldc, strideC},
                             batchCount});
}

aclblasStatus_t aclblasGemmStridedBatchedEx(
    aclblasHandle_t handle, aclblasOperation_t transa, aclblasOperation_t transb, int m, int n,
    int k, const void* alpha, const void* A, aclDataType Atype, int lda, int64_t strideA,
    const void* B, aclDataType Btype, int ldb, int64_t strideB, const void* beta, void* C,
    aclDataType Ctype, int ldc, int64_t strideC, int batchCount, aclblasComputeType_t computeType,
    aclblasGemmAlgo_t algo) {
  return blas::gemm_strided_ex({__func__,
                                handle,
                                transa,
                                transb,
                                m,
                                n,
                                k,
                                alpha,
                                {A, Atype, lda, strideA},
                                {B, Btype, ldb, strideB},
                                beta,
                                {C, Ctype, ldc, strideC},
                                batchCount,
                                computeType,
                                algo});
}
