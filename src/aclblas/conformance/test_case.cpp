#include "aclblas/conformance/test_case.h"

#include <algorithm>

#include "core/elements.h"
#include "core/text.h"

namespace tilewright::conformance {
namespace {

Layout layout_of(const TestCase& test, const OperandSpec& operand, aclblasOperation_t operation,
                 int rows, int columns) {
  if (operation != ACLBLAS_OP_N) std::swap(rows, columns);
  const EntryInfo& entry = info(test.entry);
  Layout layout{.type = entry.type.value_or(operand.type),
                .rows = std::max(rows, 0),
                .columns = std::max(columns, 0),
                .ld = std::max({operand.ld.value_or(1), rows, 1}),
                .count = test.products()};
  layout.stride = layout.ld * layout.columns;
  if (entry.batching == Batching::pointer_array) {
    // Backwards and with gaps, so that only following the pointers finds them.
    layout.stride = -(layout.stride + 16);
  } else if (operand.stride) {
    layout.stride = *operand.stride;
  }
  if (layout.stride == 0) layout.count = std::min<std::int64_t>(layout.count, 1);
  return layout;
}

aclDataType to_acl(DType type) {
  switch (type) {
    case DType::fp16: return ACL_FLOAT16;
    case DType::bf16: return ACL_BF16;
    case DType::fp32: return ACL_FLOAT;
    case DType::int8: return ACL_INT8;
    case DType::int32: return ACL_INT32;
    case DType::fp8_e4m3: return ACL_FLOAT8_E4M3FN;
    case DType::fp8_e5m2: return ACL_FLOAT8_E5M2;
    case DType::complex64: return ACL_COMPLEX64;
  }
  return ACL_DT_UNDEFINED;
}

DType scalar_type(const TestCase& test) {
  if (test.entry == Entry::gemm_strided_ex) {
    switch (test.compute_type) {
      case ACLBLAS_COMPUTE_16F:
      case ACLBLAS_COMPUTE_16F_PEDANTIC: return DType::fp16;
      case ACLBLAS_COMPUTE_32I:
      case ACLBLAS_COMPUTE_32I_PEDANTIC: return DType::int32;
      default: break;
    }
  }
  return test.layout_c().type == DType::complex64 ? DType::complex64 : DType::fp32;
}

// Becomes whichever type of pointer an entry takes, as void* does in C.
struct AnyPointer {
  const void* address;

  template <typename T>
  operator T*() const {
    return static_cast<T*>(const_cast<void*>(address));
  }
};

}  // namespace

std::optional<Entry> parse_entry(std::string_view text) {
  for (const EntryInfo& entry : kEntries) {
    if (equal_ignoring_case(text, entry.name) ||
        equal_ignoring_case(text, "aclblas" + std::string(entry.name))) {
      return entry.entry;
    }
  }
  return std::nullopt;
}

int TestCase::products() const {
  return info(entry).batching == Batching::single ? 1 : std::max(batch_count, 0);
}

Layout TestCase::layout_a() const { return layout_of(*this, a, transa, m, k); }
Layout TestCase::layout_b() const { return layout_of(*this, b, transb, k, n); }
Layout TestCase::layout_c() const { return layout_of(*this, c, ACLBLAS_OP_N, m, n); }

std::complex<double> TestCase::rounded(std::complex<double> scalar) const {
  aclblasComplex stored{};
  store_element(scalar_type(*this), &stored, scalar);
  return load_element(scalar_type(*this), &stored);
}

aclblasStatus_t TestCase::call(aclblasHandle_t handle, const void* a_data, const void* b_data,
                               void* c_data) const {
  if (null_handle) handle = nullptr;
  std::array<aclblasComplex, 2> scalars{};
  store_element(scalar_type(*this), &scalars[0], alpha);
  store_element(scalar_type(*this), &scalars[1], beta);
  const auto unless = [](bool null, const void* address) {
    return AnyPointer{null ? nullptr : address};
  };
  const AnyPointer al = unless(null_alpha, &scalars[0]), be = unless(null_beta, &scalars[1]);
  const AnyPointer A = unless(a.null, a_data), B = unless(b.null, b_data),
                   C = unless(c.null, c_data);

  const Layout in_a = layout_a(), in_b = layout_b(), in_c = layout_c();
  const int lda = a.ld.value_or(in_a.ld), ldb = b.ld.value_or(in_b.ld),
            ldc = c.ld.value_or(in_c.ld);
  const aclDataType a_type = to_acl(a.type), b_type = to_acl(b.type), c_type = to_acl(c.type);

  const auto invoke = [&](auto function, auto... rest) {
    return function(handle, transa, transb, m, n, k, al, A, rest...);
  };
  const auto plain = [&](auto function, auto... rest) {
    return invoke(function, lda, B, ldb, be, C, ldc, rest...);
  };
  const auto typed = [&](auto function, auto... rest) {
    return invoke(function, a_type, lda, B, b_type, ldb, be, C, c_type, ldc, rest..., compute_type,
                  algo);
  };
  const auto strided = [&](auto function) {
    return invoke(function, lda, in_a.stride, B, ldb, in_b.stride, be, C, ldc, in_c.stride,
                  batch_count);
  };
  switch (entry) {
    case Entry::sgemm: return plain(aclblasSgemm);
    case Entry::cgemm: return plain(aclblasCgemm);
    case Entry::sgemm_ex: return plain(aclblasSgemmEx, algo);
    case Entry::gemm_ex: return typed(aclblasGemmEx);
    case Entry::sgemm_batched: return plain(aclblasSgemmBatched, batch_count);
    case Entry::cgemm_batched: return plain(aclblasCgemmBatched, batch_count);
    case Entry::gemm_batched_ex: return typed(aclblasGemmBatchedEx, batch_count);
    case Entry::sgemm_strided: return strided(aclblasSgemmStridedBatched);
    case Entry::cgemm_strided: return strided(aclblasCgemmStridedBatched);
    case Entry::gemm_strided_ex: break;
  }
  return invoke(aclblasGemmStridedBatchedEx, a_type, lda, in_a.stride, B, b_type, ldb, in_b.stride,
                be, C, c_type, ldc, in_c.stride, batch_count, compute_type, algo);
}

}  // namespace tilewright::conformance
