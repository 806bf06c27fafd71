// The checks that the GEMM entries choose from. They are inline, and all formatting is out of line,
// so a valid call pays only for the comparisons.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "aclblas/boundary.h"
#include "aclblas/gemm_call.h"
#include "tilewright/problem.h"

namespace tilewright::acl {

constexpr std::optional<DType> to_dtype(aclDataType type) {
  switch (type) {
    case ACL_FLOAT: return DType::fp32;
    case ACL_FLOAT16: return DType::fp16;
    case ACL_BF16: return DType::bf16;
    case ACL_INT8: return DType::int8;
    case ACL_INT32: return DType::int32;
    case ACL_COMPLEX64: return DType::complex64;
    case ACL_FLOAT8_E4M3FN: return DType::fp8_e4m3;
    case ACL_FLOAT8_E5M2: return DType::fp8_e5m2;
    default: return std::nullopt;
  }
}

inline bool is_empty(const GemmCall& call) {
  return call.m == 0 || call.n == 0 || call.batch_count == 0;
}

inline void check_transposes(const GemmCall& call,
                             aclblasStatus_t status = ACLBLAS_STATUS_INVALID_VALUE) {
  const auto check = [&](const char* name, int operation) {
    if (operation < ACLBLAS_OP_N || operation > ACLBLAS_OP_C) {
      refuse(status, "{} is {}, but must be ACLBLAS_OP_N, _T or _C (111 to 113)", name, operation);
    }
  };
  check("transa", call.transa);
  check("transb", call.transb);
}

inline void check_not_negative(const char* name, std::int64_t value) {
  if (value < 0) {
    refuse(ACLBLAS_STATUS_INVALID_VALUE, "{} is {}, but must not be negative", name, value);
  }
}

inline void check_sizes(const GemmCall& call) {
  check_not_negative("m", call.m);
  check_not_negative("n", call.n);
  check_not_negative("k", call.k);
  check_not_negative("batchCount", call.batch_count);
}

inline void check_leading_dimensions(const GemmCall& call) {
  const auto check = [](const char* name, int ld, const char* rows_name, int rows) {
    if (ld < std::max(1, rows)) {
      refuse(ACLBLAS_STATUS_INVALID_VALUE, "{} is {}, but must be at least max(1, {}) = {}", name,
             ld, rows_name, std::max(1, rows));
    }
  };
  const bool plain_a = call.transa == ACLBLAS_OP_N;
  const bool plain_b = call.transb == ACLBLAS_OP_N;
  check("lda", call.a.ld, plain_a ? "m" : "k", plain_a ? call.m : call.k);
  check("ldb", call.b.ld, plain_b ? "k" : "n", plain_b ? call.k : call.n);
  check("ldc", call.c.ld, "m", call.m);
}

inline void check_scalars(const GemmCall& call) {
  check_not_null("alpha", call.alpha);
  check_not_null("beta", call.beta);
}

// What every entry checks first.
inline void check_basics(const GemmCall& call,
                         aclblasStatus_t bad_transpose = ACLBLAS_STATUS_INVALID_VALUE) {
  check_handle(call.handle);
  check_transposes(call, bad_transpose);
  check_sizes(call);
  check_leading_dimensions(call);
  check_scalars(call);
}

// Every algorithm that is accepted runs the same code.
inline void check_algo(const GemmCall& call, aclblasGemmAlgo_t last = ACLBLAS_GEMM_DEFAULT) {
  if (call.algo < ACLBLAS_GEMM_DEFAULT || call.algo > last) {
    refuse(ACLBLAS_STATUS_NOT_SUPPORTED,
           "algo is {}, which is not supported here; pass ACLBLAS_GEMM_DEFAULT", int{call.algo});
  }
}

// Each Ex entry accepts the combinations of types of those before it, and more.
enum class TypeSet : std::uint8_t { batched_ex, gemm_ex, strided_ex };

// The pedantic and fast modes compute as their plain one does.
constexpr aclblasComputeType_t plain_compute_type(const GemmCall& call) {
  const bool single_precision = call.a.type == ACL_FLOAT || call.a.type == ACL_COMPLEX64;
  switch (call.compute_type) {
    case ACLBLAS_COMPUTE_16F_PEDANTIC: return ACLBLAS_COMPUTE_16F;
    case ACLBLAS_COMPUTE_32I_PEDANTIC: return ACLBLAS_COMPUTE_32I;
    case ACLBLAS_COMPUTE_32F_PEDANTIC: return ACLBLAS_COMPUTE_32F;
    case ACLBLAS_COMPUTE_32F_FAST_16F:
    case ACLBLAS_COMPUTE_32F_FAST_16BF:
    case ACLBLAS_COMPUTE_32F_FAST_TF32:
      return single_precision ? ACLBLAS_COMPUTE_32F : call.compute_type;
    default: return call.compute_type;
  }
}

constexpr bool accepts(TypeSet set, const GemmCall& call) {
  const auto is_fp8 = [](aclDataType type) {
    return type == ACL_FLOAT8_E4M3FN || type == ACL_FLOAT8_E5M2;
  };
  const aclDataType in = call.a.type;
  const aclDataType out = call.c.type;
  const bool strided = set == TypeSet::strided_ex;
  if (in != call.b.type && !(is_fp8(in) && is_fp8(call.b.type))) return false;
  switch (strided ? plain_compute_type(call) : call.compute_type) {
    case ACLBLAS_COMPUTE_16F: return in == ACL_FLOAT16 && out == ACL_FLOAT16;
    case ACLBLAS_COMPUTE_32I: return strided && in == ACL_INT8 && out == ACL_INT32;
    case ACLBLAS_COMPUTE_32F: break;
    default: return false;
  }
  if (in == ACL_FLOAT) return set >= TypeSet::gemm_ex && out == in;
  if (in == ACL_COMPLEX64) return strided && out == in;
  if (in != ACL_FLOAT16 && in != ACL_BF16 && !is_fp8(in)) return false;
  return out == (is_fp8(in) ? ACL_FLOAT16 : in) || (strided && out == ACL_FLOAT);
}

[[gnu::cold, gnu::noinline]] inline std::string type_name(aclDataType type) {
  const std::optional<DType> known = to_dtype(type);
  return known ? std::string(name_of(*known)) : std::to_string(type);
}

inline void check_types(const GemmCall& call, TypeSet set) {
  if (!accepts(set, call)) {
    refuse(ACLBLAS_STATUS_NOT_SUPPORTED,
           "Atype {}, Btype {} and Ctype {} with computeType {} is not a supported combination",
           type_name(call.a.type), type_name(call.b.type), type_name(call.c.type),
           int{call.compute_type});
  }
}

inline void check_arrays(const GemmCall& call) {
  if (call.batch_count == 0) return;
  check_not_null("Aarray", call.a.data);
  check_not_null("Barray", call.b.data);
  check_not_null("Carray", call.c.data);
}

inline void check_matrices(const GemmCall& call, bool needs_inputs) {
  if (is_empty(call)) return;
  if (needs_inputs) {
    check_not_null("A", call.a.data);
    check_not_null("B", call.b.data);
  }
  check_not_null("C", call.c.data);
}

inline void check_stride(const GemmCall& call, const char* name, std::int64_t stride,
                         bool may_share) {
  if (call.batch_count <= 1 || is_empty(call)) return;
  if (stride == 0 && !may_share) {
    refuse(ACLBLAS_STATUS_INVALID_VALUE, "{} is 0, but batchCount is {}", name, call.batch_count);
  }
  std::int64_t reach = 0;
  if (__builtin_mul_overflow(stride, call.batch_count - 1, &reach) || reach > kMaxElements ||
      reach < -kMaxElements) {
    refuse(ACLBLAS_STATUS_INVALID_VALUE, "{} is {}, so {} matrices span more than 2^56 elements",
           name, stride, call.batch_count);
  }
}

inline void check_strided_matrices(const GemmCall& call, bool needs_inputs, bool may_share_inputs) {
  if (needs_inputs) {
    check_stride(call, "strideA", call.a.stride, may_share_inputs);
    check_stride(call, "strideB", call.b.stride, may_share_inputs);
  }
  check_stride(call, "strideC", call.c.stride, false);
  check_matrices(call, needs_inputs);
}

}  // namespace tilewright::acl
