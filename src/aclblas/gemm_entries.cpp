// The exported GEMM entries. Each gathers its arguments into a GemmCall and hands that to its
// rules. The entries share their checks, but differ in the order of them, which decides the status
// when two arguments are wrong at once.

#include "aclblas/gemm_launch.h"

using namespace tilewright;
using namespace tilewright::acl;

namespace {

aclblasStatus_t gemm(const GemmCall& call) {
  return guarded(call.entry, blas_status, [&] {
    check_basics(call, ACLBLAS_STATUS_INVALID_ENUM);
    check_matrices(call, has_product(call, usual_scalar_type(call)));
    launch(call, Addressing::strided, usual_scalar_type(call));
  });
}

aclblasStatus_t sgemm_ex(const GemmCall& call) {
  return guarded(call.entry, blas_status, [&] {
    if (is_empty(call)) return;  // Alone among the entries, even with a null handle.
    check_basics(call);
    check_algo(call);
    check_matrices(call, call.k > 0);
    launch(call, Addressing::strided, DType::fp32);
  });
}

aclblasStatus_t gemm_ex(const GemmCall& call) {
  return guarded(call.entry, blas_status, [&] {
    check_basics(call);
    check_algo(call);
    check_types(call, TypeSet::gemm_ex);
    check_matrices(call, call.k > 0);
    launch(call, Addressing::strided, DType::fp32);
  });
}

aclblasStatus_t gemm_batched(const GemmCall& call) {
  return guarded(call.entry, blas_status, [&] {
    check_basics(call);
    check_arrays(call);
    launch(call, Addressing::pointer_array, usual_scalar_type(call));
  });
}

aclblasStatus_t gemm_batched_ex(const GemmCall& call) {
  return guarded(call.entry, blas_status, [&] {
    check_basics(call);
    check_algo(call);
    check_types(call, TypeSet::batched_ex);
    check_arrays(call);
    launch(call, Addressing::pointer_array, DType::fp32);
  });
}

aclblasStatus_t gemm_strided(const GemmCall& call) {
  return guarded(call.entry, blas_status, [&] {
    check_basics(call);
    check_not_negative("strideA", call.a.stride);
    check_not_negative("strideB", call.b.stride);
    check_not_negative("strideC", call.c.stride);
    check_strided_matrices(call, call.k > 0, /*may_share_inputs=*/true);
    launch(call, Addressing::strided, usual_scalar_type(call));
  });
}

aclblasStatus_t gemm_strided_ex(const GemmCall& call) {
  return guarded(call.entry, blas_status, [&] {
    check_basics(call);
    check_types(call, TypeSet::strided_ex);
    check_algo(call, call.a.type == ACL_FLOAT16 ? ACLBLAS_GEMM_ALGO7 : ACLBLAS_GEMM_ALGO0);
    // Alone among the entries, this one takes FP16 or INT32 scalars when it computes in those.
    const DType scalar_type = plain_compute_type(call) == ACLBLAS_COMPUTE_32F
                                  ? usual_scalar_type(call)
                                  : dtype_of(call.c);
    check_strided_matrices(call, has_product(call, scalar_type), /*may_share_inputs=*/false);
    launch(call, Addressing::strided, scalar_type);
  });
}

}  // namespace

// Flattened, so that an entry's fixed types fold away and its GemmCall need never be in memory.
// clang-format off

[[gnu::flatten]] aclblasStatus_t aclblasSgemm(aclblasHandle_t handle, aclblasOperation_t transa,
                                              aclblasOperation_t transb, int m, int n, int k,
                                              const float* alpha, const float* A, int lda,
                                              const float* B, int ldb, const float* beta, float* C,
                                              int ldc) {
  return gemm({__func__, handle, transa, transb, m, n, k, alpha, {A, ACL_FLOAT, lda},
               {B, ACL_FLOAT, ldb}, beta, {C, ACL_FLOAT, ldc}});
}

[[gnu::flatten]] aclblasStatus_t aclblasCgemm(aclblasHandle_t handle, aclblasOperation_t transa,
                                              aclblasOperation_t transb, int m, int n, int k,
                                              const aclblasComplex* alpha, const aclblasComplex* A,
                                              int lda, const aclblasComplex* B, int ldb,
                                              const aclblasComplex* beta, aclblasComplex* C,
                                              int ldc) {
  return gemm({__func__, handle, transa, transb, m, n, k, alpha, {A, ACL_COMPLEX64, lda},
               {B, ACL_COMPLEX64, ldb}, beta, {C, ACL_COMPLEX64, ldc}});
}

[[gnu::flatten]] aclblasStatus_t aclblasSgemmEx(aclblasHandle_t handle, aclblasOperation_t transa,
                                                aclblasOperation_t transb, int m, int n, int k,
                                                const float* alpha, const float* A, int lda,
                                                const float* B, int ldb, const float* beta,
                                                float* C, int ldc, aclblasGemmAlgo_t algo) {
  return sgemm_ex({__func__, handle, transa, transb, m, n, k, alpha, {A, ACL_FLOAT, lda},
                   {B, ACL_FLOAT, ldb}, beta, {C, ACL_FLOAT, ldc}, 1, ACLBLAS_COMPUTE_32F, algo});
}

[[gnu::flatten]] aclblasStatus_t aclblasGemmEx(aclblasHandle_t handle, aclblasOperation_t transa,
                                               aclblasOperation_t transb, int m, int n, int k,
                                               const void* alpha, const void* A, aclDataType Atype,
                                               int lda, const void* B, aclDataType Btype, int ldb,
                                               const void* beta, void* C, aclDataType Ctype,
                                               int ldc, aclblasComputeType_t computeType,
                                               aclblasGemmAlgo_t algo) {
  return gemm_ex({__func__, handle, transa, transb, m, n, k, alpha, {A, Atype, lda},
                  {B, Btype, ldb}, beta, {C, Ctype, ldc}, 1, computeType, algo});
}

[[gnu::flatten]] aclblasStatus_t aclblasSgemmBatched(
    aclblasHandle_t handle, aclblasOperation_t transa, aclblasOperation_t transb, int m, int n,
    int k, const float* alpha, const float* const Aarray[], int lda, const float* const Barray[],
    int ldb, const float* beta, float* const Carray[], int ldc, int batchCount) {
  return gemm_batched({__func__, handle, transa, transb, m, n, k, alpha, {Aarray, ACL_FLOAT, lda},
                       {Barray, ACL_FLOAT, ldb}, beta, {Carray, ACL_FLOAT, ldc}, batchCount});
}

[[gnu::flatten]] aclblasStatus_t aclblasCgemmBatched(
    aclblasHandle_t handle, aclblasOperation_t transa, aclblasOperation_t transb, int m, int n,
    int k, const aclblasComplex* alpha, const aclblasComplex* const Aarray[], int lda,
    const aclblasComplex* const Barray[], int ldb, const aclblasComplex* beta,
    aclblasComplex* const Carray[], int ldc, int batchCount) {
  return gemm_batched({__func__, handle, transa, transb, m, n, k, alpha,
                       {Aarray, ACL_COMPLEX64, lda}, {Barray, ACL_COMPLEX64, ldb}, beta,
                       {Carray, ACL_COMPLEX64, ldc}, batchCount});
}

[[gnu::flatten]] aclblasStatus_t aclblasGemmBatchedEx(
    aclblasHandle_t handle, aclblasOperation_t transa, aclblasOperation_t transb, int m, int n,
    int k, const void* alpha, const void* const Aarray[], aclDataType Atype, int lda,
    const void* const Barray[], aclDataType Btype, int ldb, const void* beta, void* const Carray[],
    aclDataType Ctype, int ldc, int batchCount, aclblasComputeType_t computeType,
    aclblasGemmAlgo_t algo) {
  return gemm_batched_ex({__func__, handle, transa, transb, m, n, k, alpha, {Aarray, Atype, lda},
                          {Barray, Btype, ldb}, beta, {Carray, Ctype, ldc}, batchCount, computeType,
                          algo});
}

[[gnu::flatten]] aclblasStatus_t aclblasSgemmStridedBatched(
    aclblasHandle_t handle, aclblasOperation_t transa, aclblasOperation_t transb, int m, int n,
    int k, const float* alpha, const float* A, int lda, int64_t strideA, const float* B, int ldb,
    int64_t strideB, const float* beta, float* C, int ldc, int64_t strideC, int batchCount) {
  return gemm_strided({__func__, handle, transa, transb, m, n, k, alpha,
                       {A, ACL_FLOAT, lda, strideA}, {B, ACL_FLOAT, ldb, strideB}, beta,
                       {C, ACL_FLOAT, ldc, strideC}, batchCount});
}

[[gnu::flatten]] aclblasStatus_t aclblasCgemmStridedBatched(
    aclblasHandle_t handle, aclblasOperation_t transa, aclblasOperation_t transb, int m, int n,
    int k, const aclblasComplex* alpha, const aclblasComplex* A, int lda, int64_t strideA,
    const aclblasComplex* B, int ldb, int64_t strideB, const aclblasComplex* beta,
    aclblasComplex* C, int ldc, int64_t strideC, int batchCount) {
  return gemm_strided({__func__, handle, transa, transb, m, n, k, alpha,
                       {A, ACL_COMPLEX64, lda, strideA}, {B, ACL_COMPLEX64, ldb, strideB}, beta,
                       {C, ACL_COMPLEX64, ldc, strideC}, batchCount});
}

[[gnu::flatten]] aclblasStatus_t aclblasGemmStridedBatchedEx(
    aclblasHandle_t handle, aclblasOperation_t transa, aclblasOperation_t transb, int m, int n,
    int k, const void* alpha, const void* A, aclDataType Atype, int lda, int64_t strideA,
    const void* B, aclDataType Btype, int ldb, int64_t strideB, const void* beta, void* C,
    aclDataType Ctype, int ldc, int64_t strideC, int batchCount, aclblasComputeType_t computeType,
    aclblasGemmAlgo_t algo) {
  return gemm_strided_ex({__func__, handle, transa, transb, m, n, k, alpha,
                          {A, Atype, lda, strideA}, {B, Btype, ldb, strideB}, beta,
                          {C, Ctype, ldc, strideC}, batchCount, computeType, algo});
}
// clang-format on
