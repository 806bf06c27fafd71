#include "aclblas/gemm_call.h"

#include <complex>

#include "aclblas/gemm_checks.h"
#include "aclblas/state/resources.h"
#include "core/elements.h"
#include "ops/run_matmul.h"

namespace tilewright::acl {
namespace {

enum class Addressing : std::uint8_t { strided, pointer_array };

std::complex<double> read_scalar(const void* scalar, DType type) {
  if (type == DType::fp32) return *static_cast<const float*>(scalar);
  if (type == DType::complex64) {
    const auto& value = *static_cast<const aclblasComplex*>(scalar);
    return {value.real, value.imag};
  }
  return load_element(type, scalar);
}

DType usual_scalar_type(const GemmCall& call) {
  return call.c.type == ACL_COMPLEX64 ? DType::complex64 : DType::fp32;
}

bool has_product(const GemmCall& call, DType scalar_type) {
  return call.k > 0 && read_scalar(call.alpha, scalar_type) != 0.0;
}

// Only for a type that the checks have let through.
DType dtype_of(const GemmOperand& operand) { return to_dtype(operand.type).value_or(DType::fp32); }

Transpose transpose_of(const GemmOperand& operand, aclblasOperation_t operation) {
  if (operation == ACLBLAS_OP_N) return Transpose::no;
  const bool conjugate = operation == ACLBLAS_OP_C && operand.type == ACL_COMPLEX64;
  return conjugate ? Transpose::conjugate : Transpose::yes;
}

Matrices row_major(const GemmOperand& operand, Transpose transpose, Addressing addressing) {
  const bool plain = transpose == Transpose::no;
  return {.data = operand.data,
          .indirect = addressing == Addressing::pointer_array,
          .conjugate = transpose == Transpose::conjugate,
          .row_stride = plain ? operand.ld : 1,
          .col_stride = plain ? 1 : operand.ld,
          .batch_strides = {0, 0, 0, operand.stride}};
}

[[gnu::cold, gnu::noinline]] void log_call(const GemmCall& call, std::complex<double> alpha,
                                           std::complex<double> beta) {
  const auto letter = [](aclblasOperation_t operation) { return "NTC"[operation - ACLBLAS_OP_N]; };
  write_log(fmt::format("{}: transa={} transb={} m={} n={} k={} batchCount={} lda={} ldb={} ldc={} "
                        "alpha={:g}{:+g}i beta={:g}{:+g}i Atype={} Btype={} Ctype={} device={}",
                        call.entry, letter(call.transa), letter(call.transb), call.m, call.n,
                        call.k, call.batch_count, call.a.ld, call.b.ld, call.c.ld, alpha.real(),
                        alpha.imag(), beta.real(), beta.imag(), type_name(call.a.type),
                        type_name(call.b.type), type_name(call.c.type), call.handle->device.name())
                .c_str());
}

// A column-major matrix is its transpose in row-major order, so this runs C' = op(B)' op(A)'.
void launch(const GemmCall& call, Addressing addressing, DType scalar_type) {
  const auto batch_of = [&](const GemmOperand& operand) {
    return addressing == Addressing::strided && operand.stride == 0 ? 1 : call.batch_count;
  };
  const Problem problem{
      .batch_a = batch_of(call.b),
      // If both inputs are shared, one must still carry the output's batch.
      .batch_b = batch_of(call.b) == 1 ? call.batch_count : batch_of(call.a),
      .m = call.n,
      .n = call.m,
      .k = call.k,
      .a_type = dtype_of(call.b),
      .b_type = dtype_of(call.a),
      .out_type = dtype_of(call.c),
      .trans_a = transpose_of(call.b, call.transb),
      .trans_b = transpose_of(call.a, call.transa),
  };
  const Operands operands{
      .a = row_major(call.b, problem.trans_a, addressing),
      .b = row_major(call.a, problem.trans_b, addressing),
      .c = row_major(call.c, Transpose::no, addressing),
      .alpha = read_scalar(call.alpha, scalar_type),
      .beta = read_scalar(call.beta, scalar_type),
  };
  // The entry's checks leave only the limit on elements, which no three smaller factors reach.
  constexpr std::int64_t kSafeFactor = 1 << 18;
  static_assert(kSafeFactor * kSafeFactor * kSafeFactor <= kMaxElements);
  if ((call.m | call.n | call.k | call.batch_count) >= kSafeFactor && !is_empty(call)) {
    validate(problem);
  }
  if (log_is_on.load(std::memory_order_relaxed)) log_call(call, operands.alpha, operands.beta);
  run_matmul(call.handle->device, problem, operands,
             call.handle->stream.load(std::memory_order_relaxed));
}

}  // namespace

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

}  // namespace tilewright::acl
