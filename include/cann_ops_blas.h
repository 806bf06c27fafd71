/* The GEMM family of aclblas. Link with -lops_blas -lascendcl.
 *
 * Each entry computes C = alpha op(A) op(B) + beta C on column-major matrices, with op(A) of m x k,
 * op(B) of k x n and C of m x n. The scalars are host values. Matrices and arrays of pointers are
 * device memory, and the work is queued on the handle's stream.
 *   - If beta is 0, the old C is not read.
 *   - If k or alpha is 0, neither A nor B is read.
 *   - Rows m to ldc - 1 of C are never written.
 * After a failure, aclGetRecentErrMsg says which argument was wrong and why. */
#ifndef TILEWRIGHT_CANN_OPS_BLAS_H
#define TILEWRIGHT_CANN_OPS_BLAS_H

#include "acl/acl.h"
#include "cann_ops_blas_common.h"

#ifdef __cplusplus
extern "C" {
#endif

aclblasStatus_t aclblasCreate(aclblasHandle_t* handle);
/* These two wait for the handle's stream first. */
aclblasStatus_t aclblasDestroy(aclblasHandle_t handle);
aclblasStatus_t aclblasSetStream(aclblasHandle_t handle, aclrtStream stream);
aclblasStatus_t aclblasGetStream(aclblasHandle_t handle, aclrtStream* stream);
/* Checked and never used: a device keeps its own scratch memory. */
aclblasStatus_t aclblasSetWorkspace(aclblasHandle_t handle, void* workspace, size_t workspaceSize);
/* The version of the interface, as major * 10000 + minor * 100 + patch. */
aclblasStatus_t aclblasGetVersion(aclblasHandle_t handle, int* version);

/* The log has a line for each GEMM call and for each failure. `logFile` may be null. */
aclblasStatus_t aclblasLoggerConfigure(int logIsOn, int logToStdOut, int logToStdErr,
                                       const char* logFile);
aclblasStatus_t aclblasSetLoggerCallback(aclblasLogCallback callback);
aclblasStatus_t aclblasGetLoggerCallback(aclblasLogCallback* callback);

/* One product. */
aclblasStatus_t aclblasSgemm(aclblasHandle_t handle, aclblasOperation_t transa,
                             aclblasOperation_t transb, int m, int n, int k, const float* alpha,
                             const float* A, int lda, const float* B, int ldb, const float* beta,
                             float* C, int ldc);
aclblasStatus_t aclblasCgemm(aclblasHandle_t handle, aclblasOperation_t transa,
                             aclblasOperation_t transb, int m, int n, int k,
                             const aclblasComplex* alpha, const aclblasComplex* A, int lda,
                             const aclblasComplex* B, int ldb, const aclblasComplex* beta,
                             aclblasComplex* C, int ldc);
aclblasStatus_t aclblasSgemmEx(aclblasHandle_t handle, aclblasOperation_t transa,
                               aclblasOperation_t transb, int m, int n, int k, const float* alpha,
                               const float* A, int lda, const float* B, int ldb, const float* beta,
                               float* C, int ldc, aclblasGemmAlgo_t algo);
aclblasStatus_t aclblasGemmEx(aclblasHandle_t handle, aclblasOperation_t transa,
                              aclblasOperation_t transb, int m, int n, int k, const void* alpha,
                              const void* A, aclDataType Atype, int lda, const void* B,
                              aclDataType Btype, int ldb, const void* beta, void* C,
                              aclDataType Ctype, int ldc, aclblasComputeType_t computeType,
                              aclblasGemmAlgo_t algo);

/* A batch, given by arrays of pointers. */
aclblasStatus_t aclblasSgemmBatched(aclblasHandle_t handle, aclblasOperation_t transa,
                                    aclblasOperation_t transb, int m, int n, int k,
                                    const float* alpha, const float* const Aarray[], int lda,
                                    const float* const Barray[], int ldb, const float* beta,
                                    float* const Carray[], int ldc, int batchCount);
aclblasStatus_t aclblasCgemmBatched(aclblasHandle_t handle, aclblasOperation_t transa,
                                    aclblasOperation_t transb, int m, int n, int k,
                                    const aclblasComplex* alpha,
                                    const aclblasComplex* const Aarray[], int lda,
                                    const aclblasComplex* const Barray[], int ldb,
                                    const aclblasComplex* beta, aclblasComplex* const Carray[],
                                    int ldc, int batchCount);
aclblasStatus_t aclblasGemmBatchedEx(aclblasHandle_t handle, aclblasOperation_t transa,
                                     aclblasOperation_t transb, int m, int n, int k,
                                     const void* alpha, const void* const Aarray[],
                                     aclDataType Atype, int lda, const void* const Barray[],
                                     aclDataType Btype, int ldb, const void* beta,
                                     void* const Carray[], aclDataType Ctype, int ldc,
                                     int batchCount, aclblasComputeType_t computeType,
                                     aclblasGemmAlgo_t algo);

/* A batch of evenly spaced matrices. Strides count elements. */
aclblasStatus_t aclblasSgemmStridedBatched(aclblasHandle_t handle, aclblasOperation_t transa,
                                           aclblasOperation_t transb, int m, int n, int k,
                                           const float* alpha, const float* A, int lda,
                                           int64_t strideA, const float* B, int ldb,
                                           int64_t strideB, const float* beta, float* C, int ldc,
                                           int64_t strideC, int batchCount);
aclblasStatus_t aclblasCgemmStridedBatched(aclblasHandle_t handle, aclblasOperation_t transa,
                                           aclblasOperation_t transb, int m, int n, int k,
                                           const aclblasComplex* alpha, const aclblasComplex* A,
                                           int lda, int64_t strideA, const aclblasComplex* B,
                                           int ldb, int64_t strideB, const aclblasComplex* beta,
                                           aclblasComplex* C, int ldc, int64_t strideC,
                                           int batchCount);
aclblasStatus_t aclblasGemmStridedBatchedEx(
    aclblasHandle_t handle, aclblasOperation_t transa, aclblasOperation_t transb, int m, int n,
    int k, const void* alpha, const void* A, aclDataType Atype, int lda, int64_t strideA,
    const void* B, aclDataType Btype, int ldb, int64_t strideB, const void* beta, void* C,
    aclDataType Ctype, int ldc, int64_t strideC, int batchCount, aclblasComputeType_t computeType,
    aclblasGemmAlgo_t algo);

#ifdef __cplusplus
}
#endif

#endif
