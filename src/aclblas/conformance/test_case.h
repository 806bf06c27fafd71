// One call of a GEMM entry, right or wrong, as a row of a test list describes it.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "aclblas/conformance/fill.h"
#include "cann_ops_blas.h"
#include "tilewright/dtype.h"

namespace tilewright::conformance {

enum class Entry : std::uint8_t {
  sgemm,
  cgemm,
  sgemm_ex,
  gemm_ex,
  sgemm_batched,
  cgemm_batched,
  gemm_batched_ex,
  sgemm_strided,
  cgemm_strided,
  gemm_strided_ex,
};

enum class Batching : std::uint8_t { single, pointer_array, strided };

struct EntryInfo {
  Entry entry;
  std::string_view name;
  Batching batching;
  std::optional<DType> type;  // Unless the caller gives the types.
};

inline constexpr auto kEntries = std::to_array<EntryInfo>({
    {Entry::sgemm, "Sgemm", Batching::single, DType::fp32},
    {Entry::cgemm, "Cgemm", Batching::single, DType::complex64},
    {Entry::sgemm_ex, "SgemmEx", Batching::single, DType::fp32},
    {Entry::gemm_ex, "GemmEx", Batching::single},
    {Entry::sgemm_batched, "SgemmBatched", Batching::pointer_array, DType::fp32},
    {Entry::cgemm_batched, "CgemmBatched", Batching::pointer_array, DType::complex64},
    {Entry::gemm_batched_ex, "GemmBatchedEx", Batching::pointer_array},
    {Entry::sgemm_strided, "SgemmStridedBatched", Batching::strided, DType::fp32},
    {Entry::cgemm_strided, "CgemmStridedBatched", Batching::strided, DType::complex64},
    {Entry::gemm_strided_ex, "GemmStridedBatchedEx", Batching::strided},
});

constexpr const EntryInfo& info(Entry entry) { return kEntries[static_cast<std::size_t>(entry)]; }

// With or without "aclblas", in any letter case.
std::optional<Entry> parse_entry(std::string_view text);

// Indexed by value, and without "ACLBLAS_STATUS_".
inline constexpr auto kStatusNames = std::to_array<std::string_view>(
    {"SUCCESS", "NOT_INITIALIZED", "ALLOC_FAILED", "INVALID_VALUE", "MAPPING_ERROR",
     "EXECUTION_FAILED", "INTERNAL_ERROR", "NOT_SUPPORTED", "ARCH_MISMATCH", "HANDLE_IS_NULLPTR",
     "INVALID_ENUM", "UNKNOWN"});

struct OperandSpec {
  DType type = DType::fp16;  // Unless the entry fixes it.
  Fill fill;
  std::optional<int> ld;               // By default the smallest that is legal.
  std::optional<std::int64_t> stride;  // By default each matrix follows the one before.
  bool null = false;
  int misalignment = 0;  // Of the first matrix, in bytes.
};

// An operand's column-major matrices, with every default applied. The sizes are those to store,
// so they make sense even when the call's arguments do not.
struct Layout {
  DType type;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t ld;
  std::int64_t stride;
  std::int64_t count;  // Of distinct matrices.

  // From a matrix's first element to the end of its last.
  std::int64_t extent() const { return rows == 0 || columns == 0 ? 0 : (columns - 1) * ld + rows; }
};

struct TestCase {
  std::string name;
  Entry entry = Entry::cgemm_batched;
  aclblasOperation_t transa = ACLBLAS_OP_N;
  aclblasOperation_t transb = ACLBLAS_OP_N;
  int m = 0;
  int n = 0;
  int k = 0;
  int batch_count = 1;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  OperandSpec a;
  OperandSpec b;
  OperandSpec c = {.fill = constant(0)};
  aclblasComputeType_t compute_type = ACLBLAS_COMPUTE_32F;
  aclblasGemmAlgo_t algo = ACLBLAS_GEMM_DEFAULT;
  bool null_handle = false;
  bool null_alpha = false;
  bool null_beta = false;
  std::uint32_t seed = 0;
  aclblasStatus_t expected = ACLBLAS_STATUS_SUCCESS;

  // The products that the call asks for.
  int products() const;
  Layout layout_a() const;
  Layout layout_b() const;
  Layout layout_c() const;

  // The scalar as the entry receives it.
  std::complex<double> rounded(std::complex<double> scalar) const;

  // Makes the call, on matrices or pointer arrays in device memory.
  aclblasStatus_t call(aclblasHandle_t handle, const void* a_data, const void* b_data,
                       void* c_data) const;
};

}  // namespace tilewright::conformance
