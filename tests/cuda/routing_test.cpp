// What the back end decides before it launches anything. None of it needs a GPU.
#include <gmock/gmock.h>

#include <random>

#include "cuda/route.h"
#include "cuda/staging.h"

namespace tilewright::cuda {
namespace {

using Addressing = Staging::Addressing;
using Handling = StagedOperand::Handling;

constexpr GpuTraits kH100{.multiprocessors = 132, .hopper = true};
constexpr GpuTraits kA100{.multiprocessors = 108};

alignas(256) constexpr std::array<char, 256> kMemory{};

struct Call {
  Problem problem;
  Operands operands;

  // Tight and column-major.
  Call(DType type, int batch, int m, int n, int k, bool indirect = true)
      : problem{.batch_a = batch, .batch_b = batch, .m = m, .n = n, .k = k} {
    set_types(problem, type);
    const auto tight = [&](std::int64_t rows, std::int64_t cols) {
      return Matrices{kMemory.data(), indirect, false, 1, rows, {0, 0, 0, rows * cols}};
    };
    operands = {tight(m, k), tight(k, n), tight(m, n), tight(0, 0)};
  }

  Job job() const { return make_job(problem, operands); }
  RouteKind kind(const GpuTraits& gpu = kH100) const { return choose_route(job(), gpu).kind; }
  Staging staging() const { return plan_staging(job()); }
};

TEST(Job, RowMajorOutputIsTransposedAndBIsNeverConjugated) {
  Call call(DType::complex64, 1, 3, 5, 7);
  call.operands.c = {.row_stride = 5, .col_stride = 1};
  call.operands.a.conjugate = true;
  const Job job = call.job();
  EXPECT_EQ(std::pair(job.m, job.n), std::pair(5, 3));
  EXPECT_EQ(job.c.row_stride, 1);
  EXPECT_TRUE(job.a.conjugate && !job.b.conjugate && job.conjugate_sum);
}

TEST(Job, ItemsThatShareABecomeColumns) {
  Call call(DType::bf16, 50, 64, 2, 32, false);
  EXPECT_EQ(call.job().items, 50);
  call.operands.a.batch_strides = {};
  EXPECT_EQ(std::pair(call.job().items, call.job().n), std::pair(1, 100));
  call.operands.c.batch_strides[3] += 8;
  EXPECT_EQ(call.job().items, 50);
}

TEST(Route, FollowsTheKindOfWork) {
  EXPECT_EQ(Call(DType::complex64, 32, 256, 256, 256).kind(), RouteKind::split);
  EXPECT_EQ(Call(DType::complex64, 9, 1000, 700, 333).kind(), RouteKind::split);
  EXPECT_EQ(Call(DType::fp32, 8, 1024, 1024, 1024).kind(), RouteKind::split);
  EXPECT_EQ(Call(DType::complex64, 10'000, 4, 4, 4).kind(), RouteKind::direct);
  EXPECT_EQ(Call(DType::complex64, 32, 4, 4, 4096).kind(), RouteKind::direct);
  EXPECT_EQ(Call(DType::bf16, 8, 1024, 1024, 1024).kind(), RouteKind::library);
  EXPECT_EQ(Call(DType::int8, 8, 64, 64, 0).kind(), RouteKind::scale);
}

TEST(Route, TensorCoresNeedHopperAndEnoughDepth) {
  EXPECT_NE(Call(DType::complex64, 32, 256, 256, 256).kind(kA100), RouteKind::split);
  for (const Route& route : candidate_routes(Call(DType::fp32, 64, 512, 512, 40).job(), kH100)) {
    EXPECT_NE(route.kind, RouteKind::split);
  }
}

TEST(Route, WorkTooLargeToNumberGoesToCublas) {
  EXPECT_EQ(Call(DType::fp32, 1, 1 << 27, 1 << 27, 1).kind(), RouteKind::library);
}

TEST(Staging, WhatCublasTakesAsItIsNeedsNoWorkspace) {
  const Staging strided = Call(DType::bf16, 8, 100, 60, 30, false).staging();
  EXPECT_EQ(strided.addressing, Addressing::strided);
  EXPECT_EQ(strided.workspace_bytes, 0);
  const Staging arrays = Call(DType::fp32, 8, 100, 60, 30).staging();
  EXPECT_EQ(arrays.addressing, Addressing::callers_arrays);
  EXPECT_EQ(arrays.workspace_bytes, 0);
}

TEST(Staging, PointersOfUnknownAlignmentAreGuarded) {
  const Staging staging = Call(DType::fp16, 8, 64, 32, 16).staging();
  EXPECT_EQ(staging.addressing, Addressing::our_arrays);
  for (const StagedOperand& operand : staging.operands) {
    EXPECT_EQ(operand.handling, Handling::moved_if_misaligned);
  }
  EXPECT_EQ(staging.workspace_bytes, 256 + 8 * 2 * (64 * 16 + 16 * 32 + 64 * 32));
}

TEST(Staging, Fp8IsWidenedAndABiasIsAddedToFp32Sums) {
  Call call(DType::fp8_e4m3, 4, 64, 32, 16, false);
  call.problem.bias_type = DType::fp16;
  const Staging staging = call.staging();
  EXPECT_EQ(staging.operands[kSideA].type, DType::fp16);
  EXPECT_EQ(staging.operands[kSideC].type, DType::fp32);
  EXPECT_EQ(staging.workspace_bytes, 4 * (2 * 64 * 16 + 2 * 16 * 32 + 4 * 64 * 32));
}

TEST(Staging, AFoldedBatchGoesThroughByColumns) {
  Call call(DType::bf16, 64, 4096, 4096, 4096, false);
  call.operands.a.batch_strides = {};
  call.operands.bias = {.data = kMemory.data(), .row_stride = 1};
  call.problem.bias_type = DType::bf16;
  ASSERT_EQ(call.job().items, 1);
  const Job part = columns_of(call.job(), 0, columns_per_pass(call.job(), call.staging()));
  EXPECT_EQ(plan_staging(part).workspace_bytes, kWorkspaceBudget);
}

TEST(Staging, RegionsAreApartAndTheWorkspaceIsBounded) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return static_cast<int>(random() % most) + 1; };
  for (int i = 0; i < 2000; ++i) {
    constexpr std::array kInputs = {DType::int8, DType::fp8_e5m2, DType::bf16, DType::complex64};
    const Call call(kInputs[i % 4], up_to(100'000), up_to(700), up_to(700), up_to(700), i % 3 == 0);
    const Staging staging = call.staging();
    std::int64_t end =
        staging.addressing == Addressing::our_arrays ? 24 * staging.items_per_pass : 0;
    for (const StagedOperand& operand : staging.operands) {
      if (operand.handling == Handling::in_place) continue;
      ASSERT_GE(operand.slot_offset(0), end);
      ASSERT_EQ(operand.slot_offset(1) % 16, 0);
      ASSERT_GE(operand.batch_stride, operand.leading * operand.cols);
      end = operand.slot_offset(staging.items_per_pass);
    }
    ASSERT_LE(end, staging.workspace_bytes);
    ASSERT_LE(staging.workspace_bytes, kWorkspaceBudget + 3 * 256);
  }
}

}  // namespace
}  // namespace tilewright::cuda
