// Which calls the GEMM entries refuse, with what status and message, and which they cut short.

#include <gmock/gmock.h>

#include <climits>
#include <functional>

#include "aclblas/exactness.h"

namespace tilewright::conformance {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr auto kSuccess = ACLBLAS_STATUS_SUCCESS;
constexpr auto kInvalid = ACLBLAS_STATUS_INVALID_VALUE;
constexpr auto kUnsupported = ACLBLAS_STATUS_NOT_SUPPORTED;
constexpr auto kBadOperation = static_cast<aclblasOperation_t>(255);

struct Mistake {
  std::function<void(TestCase&)> make;
  aclblasStatus_t status;
  const char* message;
};

// In the order in which the entry checks.
std::vector<Mistake> mistakes_of(Entry entry) {
  const Batching batching = info(entry).batching;
  const bool plain = entry == Entry::sgemm || entry == Entry::cgemm;
  const aclblasStatus_t bad_operation = plain ? ACLBLAS_STATUS_INVALID_ENUM : kInvalid;
  std::vector<Mistake> all;
  const auto add = [&](bool applies, std::function<void(TestCase&)> make, aclblasStatus_t status,
                       const char* message) {
    if (applies) all.push_back({std::move(make), status, message});
  };
  add(
      true, [](TestCase& t) { t.null_handle = true; }, ACLBLAS_STATUS_HANDLE_IS_NULLPTR,
      "handle is null");
  add(true, [](TestCase& t) { t.transa = kBadOperation; }, bad_operation, "transa is 255");
  add(
      true, [](TestCase& t) { t.transb = static_cast<aclblasOperation_t>(0); }, bad_operation,
      "transb is 0");
  add(true, [](TestCase& t) { t.m = -1; }, kInvalid, "m is -1");
  add(true, [](TestCase& t) { t.n = INT_MIN; }, kInvalid, "n is -2147483648");
  add(true, [](TestCase& t) { t.k = -3; }, kInvalid, "k is -3");
  add(
      batching != Batching::single, [](TestCase& t) { t.batch_count = -1; }, kInvalid,
      "batchCount is -1");
  add(
      true, [](TestCase& t) { t.a.ld = 4; }, kInvalid,
      "lda is 4, but must be at least max(1, m) = 5");
  add(
      true, [](TestCase& t) { t.b.ld = 2; }, kInvalid,
      "ldb is 2, but must be at least max(1, k) = 3");
  add(true, [](TestCase& t) { t.c.ld = 4; }, kInvalid, "ldc is 4");
  add(true, [](TestCase& t) { t.null_alpha = true; }, kInvalid, "alpha is null");
  add(true, [](TestCase& t) { t.null_beta = true; }, kInvalid, "beta is null");
  add(
      info(entry).name.ends_with("Ex"),
      [](TestCase& t) { t.algo = static_cast<aclblasGemmAlgo_t>(9); }, kUnsupported, "algo is 9");
  add(
      !info(entry).type, [](TestCase& t) { t.compute_type = ACLBLAS_COMPUTE_64F; }, kUnsupported,
      "with computeType 7");
  if (entry == Entry::gemm_strided_ex) std::swap(all.end()[-1], all.end()[-2]);
  const bool strided = batching == Batching::strided;
  const std::int64_t bad_stride = entry == Entry::gemm_strided_ex ? 0 : -100;
  add(strided, [=](TestCase& t) { t.a.stride = bad_stride; }, kInvalid, "strideA is ");
  add(strided, [=](TestCase& t) { t.b.stride = bad_stride; }, kInvalid, "strideB is ");
  add(strided, [](TestCase& t) { t.c.stride = 0; }, kInvalid, "strideC is 0, but batchCount is 2");
  const bool arrays = batching == Batching::pointer_array;
  add(
      true, [](TestCase& t) { t.a.null = true; }, kInvalid,
      arrays ? "Aarray is null" : "A is null");
  add(
      true, [](TestCase& t) { t.b.null = true; }, kInvalid,
      arrays ? "Barray is null" : "B is null");
  add(
      true, [](TestCase& t) { t.c.null = true; }, kInvalid,
      arrays ? "Carray is null" : "C is null");
  return all;
}

class Arguments : public Gemm {
 protected:
  // For calls that must not touch their matrices, which any access to this address would show.
  aclblasStatus_t status_of(const TestCase& test) const {
    void* const unmapped = reinterpret_cast<void*>(256);
    const aclblasStatus_t status = test.call(handle, unmapped, unmapped, unmapped);
    check(aclrtSynchronizeDevice());
    return status;
  }
};

TEST_F(Arguments, OfAnyTwoMistakesTheFirstCheckedIsReported) {
  for (const EntryInfo& entry : kEntries) {
    const std::vector<Mistake> mistakes = mistakes_of(entry.entry);
    for (auto first = mistakes.begin(); first != mistakes.end(); ++first) {
      for (auto second = first; second != mistakes.end(); ++second) {
        TestCase test = exact_case({entry.entry}, {5, 4, 3, 2});
        first->make(test);
        second->make(test);
        ASSERT_EQ(status_of(test), first->status)
            << entry.name << ": " << first->message << ", " << second->message;
        ASSERT_THAT(aclGetRecentErrMsg(), StartsWith(fmt::format("aclblas{}: ", entry.name)));
        ASSERT_THAT(aclGetRecentErrMsg(), HasSubstr(first->message));
      }
    }
  }
}

TEST_F(Arguments, LeadingDimensionsFollowTheTransposes) {
  TestCase test = exact_case({Entry::cgemm_batched}, {5, 4, 3}, ACLBLAS_OP_C, ACLBLAS_OP_T);
  test.a.ld = 3;
  test.b.ld = 3;
  EXPECT_EQ(status_of(test), kInvalid);
  EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("ldb is 3, but must be at least max(1, n) = 4"));
  test.b.ld = 4;
  EXPECT_TRUE(is_exact(test));
}

TEST_F(Arguments, AnEmptyOutputTouchesNothingButIsStillChecked) {
  for (const EntryInfo& entry : kEntries) {
    for (const Shape& shape :
         {Shape{0, 4, 3}, {5, 0, 3}, {5, 4, 3, 0}, {0, INT_MAX, INT_MAX, INT_MAX}}) {
      if (shape.batch_count == 0 && entry.batching == Batching::single) continue;
      TestCase test = exact_case({entry.entry}, shape);
      SCOPED_TRACE(describe(test));
      EXPECT_EQ(status_of(test), kSuccess);
      test.a.null = test.b.null = test.c.null = true;
      const bool needs_arrays = entry.batching == Batching::pointer_array && shape.batch_count > 0;
      EXPECT_EQ(status_of(test), needs_arrays ? kInvalid : kSuccess);
      test.null_handle = true;
      EXPECT_EQ(status_of(test),
                entry.entry == Entry::sgemm_ex ? kSuccess : ACLBLAS_STATUS_HANDLE_IS_NULLPTR);
    }
  }
}

TEST_F(Arguments, InputsMayBeNullOnlyWhereTheContractSays) {
  for (const EntryInfo& entry : kEntries) {
    if (entry.batching == Batching::pointer_array) continue;
    TestCase test = exact_case({entry.entry}, {5, 4, 0, 2});
    test.a.null = test.b.null = true;
    EXPECT_TRUE(is_exact(test));
    test.k = 3;
    test.alpha = 0;
    if (entry.entry == Entry::sgemm || entry.entry == Entry::cgemm ||
        entry.entry == Entry::gemm_strided_ex) {
      EXPECT_TRUE(is_exact(test));
    } else {
      EXPECT_EQ(status_of(test), kInvalid) << entry.name;
    }
    test.k = 0;
    test.beta = 0;
    test.c.null = true;
    EXPECT_EQ(status_of(test), kInvalid) << entry.name;
  }
}

TEST_F(Arguments, SizesAndStridesThatNoMemoryCouldHoldAreRefused) {
  TestCase test = exact_case({Entry::cgemm_strided}, {INT_MAX, INT_MAX, 1, 4});
  test.a.stride = test.b.stride = test.c.stride = 1;
  EXPECT_EQ(status_of(test), kInvalid);
  EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("the limit is 2^56"));
  for (const std::int64_t stride : {INT64_MAX, INT64_MIN, std::int64_t{1} << 60}) {
    test = exact_case({Entry::gemm_strided_ex}, {2, 2, 2, 3});
    test.b.stride = stride;
    EXPECT_EQ(status_of(test), kInvalid);
    EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("strideB"));
  }
}

TEST_F(Arguments, ExEntriesAcceptExactlyTheirCombinationsOfTypes) {
  const auto accepted = [&](Entry entry) {
    std::vector<std::string> found;
    TestCase test = exact_case({entry}, {9, 7, 5, 2});
    for (int code = 0; code < 8 * 8 * 8 * 12; ++code) {
      test.a.type = kDTypes[code / 768];
      test.b.type = kDTypes[code / 96 % 8];
      test.c.type = kDTypes[code / 12 % 8];
      test.compute_type = static_cast<aclblasComputeType_t>(code % 12);
      TestCase empty = test;
      empty.m = 0;
      if (empty.call(handle, &code, &code, &code) == kUnsupported) continue;
      EXPECT_TRUE(is_exact(test));
      const std::string types = fmt::format("{} {} {}:", name_of(test.a.type), name_of(test.b.type),
                                            name_of(test.c.type));
      if (found.empty() || !found.back().starts_with(types)) found.push_back(types);
      found.back() += fmt::format(" {}", code % 12);
    }
    return found;
  };
  std::vector<std::string> expected = {"fp16 fp16 fp16: 0 2",       "bf16 bf16 bf16: 2",
                                       "fp8_e4m3 fp8_e4m3 fp16: 2", "fp8_e4m3 fp8_e5m2 fp16: 2",
                                       "fp8_e5m2 fp8_e4m3 fp16: 2", "fp8_e5m2 fp8_e5m2 fp16: 2"};
  EXPECT_THAT(accepted(Entry::gemm_batched_ex), testing::UnorderedElementsAreArray(expected));
  expected.emplace_back("fp32 fp32 fp32: 2");
  EXPECT_THAT(accepted(Entry::gemm_ex), testing::UnorderedElementsAreArray(expected));

  expected = {"fp16 fp16 fp16: 0 1 2 3",
              "fp16 fp16 fp32: 2 3",
              "bf16 bf16 bf16: 2 3",
              "bf16 bf16 fp32: 2 3",
              "fp32 fp32 fp32: 2 3 4 5 6",
              "int8 int8 int32: 9 10",
              "complex64 complex64 complex64: 2 3 4 5 6"};
  for (int i = 0; i < 8; ++i) {
    const auto fp8 = [&](int bit) { return (i & bit) != 0 ? "fp8_e4m3" : "fp8_e5m2"; };
    expected.push_back(fmt::format("{} {} {}: 2 3", fp8(1), fp8(2), i < 4 ? "fp16" : "fp32"));
  }
  EXPECT_THAT(accepted(Entry::gemm_strided_ex), testing::UnorderedElementsAreArray(expected));
}

TEST_F(Arguments, OnlyStridedBatchedExTakesNumberedAlgorithms) {
  for (const Variant& variant : {Variant{Entry::gemm_strided_ex},
                                 {Entry::gemm_strided_ex, DType::bf16},
                                 {Entry::gemm_batched_ex},
                                 {Entry::gemm_ex},
                                 {Entry::sgemm_ex}}) {
    TestCase test = exact_case(variant, {5, 4, 3, 2});
    const int last = variant.entry != Entry::gemm_strided_ex ? 0
                     : variant.input == DType::fp16          ? 8
                                                             : 1;
    for (int algo = -1; algo <= 9; ++algo) {
      test.algo = static_cast<aclblasGemmAlgo_t>(algo);
      EXPECT_EQ(Trial(test).run(handle), algo >= 0 && algo <= last ? kSuccess : kUnsupported)
          << describe(test) << ", algo " << algo;
    }
  }
}

TEST_F(Arguments, StridesMayShareInputsRunBackwardsOrInterleave) {
  for (const Shape& shape : {Shape{3, 2, 4, 5}, {40, 33, 20, 3}}) {
    for (int shared = 1; shared < 4; ++shared) {
      TestCase test = exact_case({Entry::cgemm_strided}, shape);
      if ((shared & 1) != 0) test.a.stride = 0;
      if ((shared & 2) != 0) test.b.stride = 0;
      EXPECT_TRUE(is_exact(test));
    }
    TestCase backwards = exact_case({Entry::gemm_strided_ex, DType::bf16}, shape);
    backwards.a.stride = backwards.c.stride = -2000;
    EXPECT_TRUE(is_exact(backwards));

    // The matrices lie one under another, as attention heads do.
    TestCase heads = exact_case({Entry::sgemm_strided}, shape);
    heads.a.ld = heads.c.ld = shape.m * shape.batch_count;
    heads.a.stride = heads.c.stride = shape.m;
    EXPECT_TRUE(is_exact(heads));
  }
}

}  // namespace
}  // namespace tilewright::conformance
