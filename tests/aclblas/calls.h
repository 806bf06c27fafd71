// What the tests of the C interface share. Except in suites named Cpu..., they touch device memory
// only through the runtime, so they run on whichever device TILEWRIGHT_DEVICE names.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <vector>

#include "aclblas/conformance/trial.h"
#include "cpu/cpu_device.h"
#include "ops/devices.h"

namespace tilewright::conformance {

inline bool on_cpu() { return &default_device() == &cpu_device(); }

struct Shape {
  int m;
  int n;
  int k;
  int batch_count = 1;
};

// From one element to several threads' worth, with vectors, ragged edges and whole tiles.
inline const std::vector<Shape> kShapesOfEveryKind = {
    {1, 1, 1},       {2, 2, 2, 37},  {3, 5, 4, 2},      {8, 8, 8, 5},
    {16, 16, 16, 3}, {17, 15, 9},    {1, 70, 33, 2},    {70, 1, 33, 2},
    {45, 38, 1},     {1, 1, 300, 2}, {64, 48, 32},      {33, 67, 41, 2},
    {6, 5, 1100},    {260, 3, 130},  {128, 128, 64, 2}, {131, 197, 270}};

inline constexpr std::array kOperations = {ACLBLAS_OP_N, ACLBLAS_OP_T, ACLBLAS_OP_C};

// An entry with a choice of types.
struct Variant {
  Entry entry;
  DType input = info(entry).type.value_or(DType::fp16);
  DType output = default_output_type(input);
};

// Every entry and every type, each at least once.
inline const std::vector<Variant> kVariants = {
    {Entry::sgemm},
    {Entry::cgemm},
    {Entry::sgemm_ex},
    {Entry::gemm_ex, DType::bf16},
    {Entry::sgemm_batched},
    {Entry::cgemm_batched},
    {Entry::gemm_batched_ex, DType::fp16},
    {Entry::gemm_batched_ex, DType::fp8_e4m3},
    {Entry::sgemm_strided},
    {Entry::cgemm_strided},
    {Entry::gemm_strided_ex, DType::fp8_e5m2, DType::fp32},
    {Entry::gemm_strided_ex, DType::int8}};

// On small whole numbers, so that the result is exact whatever the order of summation.
inline TestCase exact_case(const Variant& variant, const Shape& shape,
                           aclblasOperation_t transa = ACLBLAS_OP_N,
                           aclblasOperation_t transb = ACLBLAS_OP_N) {
  constexpr Fill kFill{Fill::Kind::integers, 3, 3};
  return {.entry = variant.entry,
          .transa = transa,
          .transb = transb,
          .m = shape.m,
          .n = shape.n,
          .k = shape.k,
          .batch_count = info(variant.entry).batching == Batching::single ? 1 : shape.batch_count,
          .alpha = {2, -1},
          .beta = {-1, 3},
          .a = {variant.input, kFill},
          .b = {variant.input, kFill},
          .c = {variant.output, kFill},
          .compute_type = variant.input == DType::int8 ? ACLBLAS_COMPUTE_32I : ACLBLAS_COMPUTE_32F,
          .seed = 1};
}

// On data whose result shows the order of summation in its last bits.
inline TestCase inexact_case(const Variant& variant, const Shape& shape) {
  TestCase test = exact_case(variant, shape);
  if (variant.input != DType::int8) test.a.fill = test.b.fill = test.c.fill = Fill();
  return test;
}

inline std::string describe(const TestCase& test) {
  const auto letter = [](aclblasOperation_t operation) { return "NTC"[operation - ACLBLAS_OP_N]; };
  return fmt::format("{} of {} {}{} {}x{}x{} batch {}", info(test.entry).name, name_of(test.a.type),
                     letter(test.transa), letter(test.transb), test.m, test.n, test.k,
                     test.batch_count);
}

// A handle on a stream of its own.
class Session {
 public:
  Session() {
    check(aclrtCreateStream(&stream));
    check(aclblasCreate(&handle));
    check(aclblasSetStream(handle, stream));
  }
  ~Session() {
    EXPECT_EQ(aclblasDestroy(handle), ACLBLAS_STATUS_SUCCESS);
    EXPECT_EQ(aclrtDestroyStream(stream), ACL_SUCCESS);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // The bytes of C after a call that must succeed.
  std::vector<char> result_of(Trial trial) const {
    EXPECT_EQ(trial.run(handle), ACLBLAS_STATUS_SUCCESS) << aclGetRecentErrMsg();
    return std::move(trial.c.bytes());
  }

  aclrtStream stream = nullptr;
  aclblasHandle_t handle = nullptr;
};

}  // namespace tilewright::conformance
