#include <gmock/gmock.h>

#include <random>

#include "plan/arg_max_grad/chunks.h"

namespace tilewright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr std::array kTypes = {DType::fp32, DType::fp16, DType::bf16, DType::int32, DType::int8};

// With the 192 KiB of UB for which the vendor's figures were worked out.
Chip vendor_chip() {
  Chip chip = load_chip("Ascend950PR");
  chip.bytes.ub = 192 << 10;
  return chip;
}

std::int64_t ub_bytes(const ArgMaxGradPlan& plan) {
  return bytes_used(buffer_layout(plan), Space::ub);
}

std::vector<ArgMaxGradProblem> many_problems() {
  std::vector<ArgMaxGradProblem> problems;
  for (const DType type : kTypes) {
    for (const std::int64_t depth : {1, 2, 4, 8})
      problems.push_back({{1'000'000, depth}, -1, type});
    problems.push_back({{std::int64_t{1} << 56}, 0, type});
    problems.push_back({{1, std::int64_t{1} << 56}, 0, type});
    problems.push_back({{std::int64_t{1} << 54, 3}, 0, type});
    problems.push_back({{std::int64_t{1} << 56, 1}, 1, type});
  }
  std::mt19937_64 random(1);
  const auto side = [&] { return 1 + static_cast<std::int64_t>(random() % (1 << random() % 18)); };
  while (problems.size() < 250) {
    const std::int64_t inner = random() % 3 == 0 ? 8 * side() : side();
    problems.push_back({{side(), side(), inner}, 1, kTypes[random() % kTypes.size()]});
  }
  return problems;
}

TEST(ArgMaxGradPlan, MatchesTheValuesWorkedFromTheVendorsFormulas) {
  struct Worked {
    DType type;
    Dims shape;
    RowMode mode;
    std::int64_t chunk, bytes;
  };
  ASSERT_EQ(arg_max_grad_budget(vendor_chip()), 163840);
  for (const auto& [type, shape, mode, chunk, bytes] :
       {Worked{DType::int32, {1'000'000, 8, 1}, RowMode::last_axis, 8960, 162912},
        Worked{DType::int32, {1'000'000, 1, 1}, RowMode::last_axis, 5056, 163456},
        Worked{DType::fp16, {64, 1024, 32}, RowMode::direct, 19968, 163264},
        Worked{DType::fp32, {8, 4096, 8}, RowMode::fill, 4480, 161856},
        Worked{DType::fp32, {2, 128, 129}, RowMode::pad, 4480, 161856},
        Worked{DType::int8, {8, 4096, 33}, RowMode::pad, 6656, 160576}}) {
    const auto plan = make_arg_max_grad_plan({shape, 1, type}, vendor_chip(), {.buffer_depth = 2});
    EXPECT_EQ(plan.mode, mode) << to_string(shape);
    EXPECT_EQ(plan.chunk_elements, chunk) << to_string(shape);
    EXPECT_EQ(ub_bytes(plan), bytes) << to_string(shape);
    EXPECT_EQ(buffer_layout(plan).size(), 6U);
  }
}

TEST(ArgMaxGradPlan, EveryShapeTilesOnEveryChipAndOneMoreVectorWouldNotFit) {
  const std::vector<ArgMaxGradProblem> problems = many_problems();
  for (const BuiltinChip& builtin : builtin_chips()) {
    for (const ArgMaxGradProblem& problem : problems) {
      const auto candidates = arg_max_grad_candidates(problem, builtin.chip);
      EXPECT_GE(candidates.size(), 2U) << "a single and a double buffer";
      for (ArgMaxGradPlan plan : candidates) {
        ASSERT_THAT(check(plan), IsEmpty()) << to_string(problem.shape);
        ASSERT_LE(ub_bytes(plan), builtin.chip.bytes.ub - 32768);
        if (Chunking(plan).step() == problem.folded()) continue;
        plan.chunk_elements += 256 / size_of(problem.dtype);
        ASSERT_THAT(check(plan), ElementsAre(HasSubstr("UB needs"))) << to_string(problem.shape);
      }
    }
  }
}

TEST(ArgMaxGradPlan, CoresTakeEachElementOnceAndShareNoBlock) {
  for (const ArgMaxGradProblem& problem : many_problems()) {
    for (const ArgMaxGradPlan& plan : arg_max_grad_candidates(problem, vendor_chip())) {
      const Chunking chunking(plan);
      std::int64_t next = 0;
      for (std::int64_t core = 0; core < plan.cores; ++core) {
        ASSERT_EQ(next * chunking.size % 32, 0);
        for (const Box& box : chunking.boxes_of(core)) {
          ASSERT_EQ(box.first_element(chunking.shape), next);
          next += box.size.elements();
        }
      }
      EXPECT_EQ(next, element_count(problem.shape));
    }
  }
}

TEST(ArgMaxGradPlan, TheRowsLengthDecidesTheMode) {
  const auto mode = [](std::int64_t inner, DType type) {
    return make_arg_max_grad_plan({{100, 100, inner}, 1, type}, vendor_chip()).mode;
  };
  EXPECT_EQ(mode(1, DType::int8), RowMode::last_axis);
  EXPECT_EQ(mode(7, DType::fp32), RowMode::stream);
  EXPECT_EQ(mode(9, DType::fp32), RowMode::pad);
  EXPECT_EQ(mode(8, DType::fp32), RowMode::fill);
  EXPECT_EQ(mode(16, DType::fp32), RowMode::direct);
  EXPECT_EQ(mode(24, DType::fp16), RowMode::pad);
  EXPECT_EQ(mode(32, DType::int8), RowMode::direct);
}

TEST(ArgMaxGradPlan, PositionsTakeUbOnlyWhereAVectorSpansRows) {
  const auto positions = [](const Dims& shape) {
    return buffer_layout(make_arg_max_grad_plan({shape, 1}, vendor_chip()))[1].bytes;
  };
  EXPECT_EQ(positions({1000, 1000, 1}), 0);
  EXPECT_EQ(positions({1000, 1000, 64}), 0);
  EXPECT_EQ(positions({10, 10, 100'000}), 0);
  EXPECT_EQ(positions({10, 10, 100'001}), 0);
  EXPECT_GT(positions({1000, 1000, 8}), 0);
  EXPECT_GT(positions({1000, 1000, 129}), 0);
}

TEST(ArgMaxGradPlan, TwoBuffersAreForCoresWithSeveralChunks) {
  EXPECT_EQ(make_arg_max_grad_plan({{2, 128, 129}, 1}, vendor_chip()).buffer_depth, 1);
  EXPECT_EQ(make_arg_max_grad_plan({{512, 128, 129}, 1}, vendor_chip()).buffer_depth, 2);
}

TEST(ArgMaxGradPlan, AnEmptyTensorTakesOneCoreAndNoTime) {
  for (const Dims& shape : {Dims{0, 3, 5}, Dims{3, 0, 1}, Dims{3, 5, 0}}) {
    const ArgMaxGradPlan plan = make_arg_max_grad_plan({shape, 1}, vendor_chip());
    EXPECT_EQ(plan.cores, 1);
    EXPECT_EQ(estimate(plan).value_or(Estimate{.time_us = 1}).time_us, 0);
  }
}

TEST(ArgMaxGradPlan, SaysWhyNothingFits) {
  Chip chip = vendor_chip();
  chip.bytes.ub = 32768;
  EXPECT_THAT([&] { make_arg_max_grad_plan({{4, 4}, 0}, chip); },
              ThrowsMessage<Error>(HasSubstr("but has 0 B")));
  EXPECT_THROW(make_arg_max_grad_plan({{4, 4}, 2}, vendor_chip()), Error);
  EXPECT_THROW(make_arg_max_grad_plan({{4, 4}, 0, DType::complex64}, vendor_chip()), Error);
}

TEST(ArgMaxGradCheck, FindsTheChunkThatWasSizedBeforeItsIndicesWereCounted) {
  ArgMaxGradPlan plan = make_arg_max_grad_plan({{1'000'000, 8}, 1, DType::int32}, vendor_chip());
  plan.chunk_elements = 12544;
  plan.buffer_depth = 2;
  EXPECT_THAT(check(plan), ElementsAre("UB needs 227872 B but has 163840 B"));
  EXPECT_TRUE(estimate(plan));
}

TEST(ArgMaxGradCheck, FindsEachEditThatCannotRun) {
  const ArgMaxGradPlan good = make_arg_max_grad_plan({{64, 128, 129}, 1}, vendor_chip());
  const auto expect = [&](auto ArgMaxGradPlan::* field, auto value, const char* reason) {
    ArgMaxGradPlan plan = good;
    plan.*field = value;
    EXPECT_THAT(check(plan), ElementsAre(HasSubstr(reason)));
    EXPECT_FALSE(estimate(plan));
  };
  for (const std::int64_t absurd : {INT64_MIN, std::int64_t{0}, INT64_MAX - 63}) {
    expect(&ArgMaxGradPlan::cores, absurd, "the number of cores is");
    expect(&ArgMaxGradPlan::core_elements, absurd, "core_elements is");
    expect(&ArgMaxGradPlan::chunk_elements, absurd, "chunk_elements is");
    expect(&ArgMaxGradPlan::buffer_depth, absurd, "buffer_depth is");
  }
  expect(&ArgMaxGradPlan::cores, good.cores - 1, "y is not covered");
  expect(&ArgMaxGradPlan::core_elements, good.core_elements + 1, "a multiple of 8");
  expect(&ArgMaxGradPlan::chunk_elements, 100, "a multiple of 64");
  expect(&ArgMaxGradPlan::mode, RowMode::direct, "but they have 129");
  expect(&ArgMaxGradPlan::mode, RowMode::last_axis, "but they have 129");
  EXPECT_THAT(
      [] { make_arg_max_grad_plan({{4, 3}, 0}, load_chip("Ascend910B1"), {RowMode::stream}); },
      ThrowsMessage<Error>(HasSubstr("stream needs vector registers")));
}

}  // namespace
}  // namespace tilewright
