#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "core/elements.h"
#include "core/operands.h"
#include "tilewright/error.h"
#include "tilewright/problem.h"

namespace tilewright {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

double rounded(DType type, double value) {
  double storage = 0;
  store_element(type, &storage, value);
  return load_element(type, &storage).real();
}

TEST(DType, ParsesItsNameAndTheUsualSpellings) {
  for (const DType type : kDTypes) EXPECT_EQ(parse_dtype(name_of(type)), type);
  EXPECT_EQ(parse_dtype("torch.BFloat16"), DType::bf16);
  EXPECT_EQ(parse_dtype("DT_FLOAT8_E4M3FN"), DType::fp8_e4m3);
  EXPECT_EQ(parse_dtype("float64"), std::nullopt);
}

TEST(Elements, EveryNarrowCodeSurvivesARoundTrip) {
  for (const DType type : {DType::fp16, DType::bf16, DType::fp8_e4m3, DType::fp8_e5m2}) {
    for (unsigned code = 0; code < 1U << (8 * size_of(type)); ++code) {
      const std::complex<double> value = load_element(type, &code);
      if (std::isnan(value.real())) continue;
      unsigned stored = 0;
      store_element(type, &stored, value);
      ASSERT_EQ(stored, code) << name_of(type);
    }
  }
}

TEST(Elements, Bf16IsTheTopHalfOfFp32) {
  for (unsigned code = 0; code < 1U << 16; ++code) {
    ASSERT_THAT(load_element(DType::bf16, &code).real(),
                testing::NanSensitiveDoubleEq(std::bit_cast<float>(code << 16)));
  }
}

TEST(Elements, RoundToNearestEvenAndOverflowAsTheFormatsDo) {
  EXPECT_EQ(rounded(DType::fp16, 2049), 2048);
  EXPECT_EQ(rounded(DType::fp16, 2051), 2052);
  EXPECT_EQ(rounded(DType::fp16, 65519), 65504);
  EXPECT_EQ(rounded(DType::fp16, -65520), -INFINITY);
  EXPECT_EQ(rounded(DType::fp16, 0x1.8p-25), 0x1p-24);
  EXPECT_EQ(rounded(DType::fp8_e5m2, 57344), 57344);
  EXPECT_EQ(rounded(DType::fp8_e4m3, 464), 448);
  EXPECT_TRUE(std::isnan(rounded(DType::fp8_e4m3, 465)));
}

TEST(Problem, BroadcastsBatchAxesFromTheRight) {
  const Problem problem{.batch_a = {2, 1, 5}, .batch_b = {3, 1}, .m = 1, .n = 1, .k = 1};
  validate(problem);
  EXPECT_EQ(to_string(problem.batch()), "2x3x5");
  EXPECT_TRUE((Problem{.batch_a = 0, .batch_b = 1, .m = 1, .n = 1}).empty());
}

TEST(Problem, RefusalsNameTheCause) {
  const auto refuses = [](const Problem& problem, const char* cause) {
    EXPECT_THAT([&] { validate(problem); }, ThrowsMessage<Error>(HasSubstr(cause)));
  };
  refuses({.m = kMaxSide + 1}, "m is 2147483648");
  refuses({.k = -1}, "k is -1");
  refuses({.batch_a = 2, .batch_b = 3}, "do not broadcast");
  refuses({.batch_a = {kMaxSide, kMaxSide, kMaxSide, 0}}, "the batch of A");
  refuses({.batch_a = {kMaxSide, 1}, .batch_b = 2}, "the batch of the output");
  refuses({.batch_a = 64, .m = kMaxSide, .k = kMaxSide}, "A has 64 x");
  refuses({.b_type = DType::fp16}, "bf16 cannot be multiplied by fp16");
  refuses({.out_type = DType::fp16}, "cannot give fp16 output");
  refuses({.bias_type = DType::int32}, "cannot take a bias of int32");
}

TEST(Matrices, LocateFollowsEveryBatchStride) {
  const std::array<char, 1024> storage{};
  const Matrices matrices{.data = storage.data(), .batch_strides = {0, 100, 0, 7}};
  const BatchAxes batch = {2, 3, 5};
  for (int item = 0; item < batch.count(); ++item) {
    EXPECT_EQ(matrices.locate(batch, item, 2) - storage.data(),
              2 * (item / 15 * 100 + item % 5 * 7));
  }
}

}  // namespace
}  // namespace tilewright
