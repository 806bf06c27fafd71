// Every kernel and route against double precision, and the promise that bits depend on nothing
// but one matrix's own sizes, strides and types.
#include <cmath>
#include <random>

#include "cpu/job.h"
#include "cpu/trial.h"

namespace tilewright {
namespace {

using Matmul = OnEachInstructionSet;
INSTANTIATE_TEST_SUITE_P(, Matmul, testing::ValuesIn(instruction_sets()), name_of_set);

constexpr std::array kInputTypes = {DType::fp32, DType::complex64, DType::fp16,    DType::bf16,
                                    DType::int8, DType::fp8_e4m3,  DType::fp8_e5m2};

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  Index between(Index least, Index most) {
    return std::uniform_int_distribution<Index>(least, most)(random_);
  }

  // Evenly spread over the orders of magnitude, and often at or next to a power of two.
  Index size(Index least, Index most) {
    std::uniform_real_distribution<double> exponent(std::log2(least), std::log2(most + 1));
    const double drawn = exponent(random_);
    const Index size = one_in(3) ? (Index{1} << std::lround(drawn)) + between(-1, 1)
                                 : static_cast<Index>(std::exp2(drawn));
    return std::clamp(size, least, most);
  }

  // Draws all but the sizes.
  Case options(Index m, Index n, Index k, Index most_items) {
    const DType type = kInputTypes[one_in(2) ? between(0, 1) : between(2, 6)];
    Case test{.type = type,
              .m = m,
              .n = n,
              .k = k,
              .a = layout(true),
              .b = layout(true),
              .c = layout(false)};
    test.seed = random_();
    const Index outer = one_in(3) ? between(1, std::min<Index>(most_items, 3)) : 1;
    const Index inner = size(1, most_items / outer);
    test.batch_a = {one_in(5) ? 1 : outer, one_in(5) ? 1 : inner};
    test.batch_b = {one_in(3) ? 1 : outer, one_in(3) ? 1 : inner};
    test.a.indirect = test.b.indirect = test.c.indirect = one_in(4);
    if (one_in(2)) test.alpha = scalar(type);
    if (one_in(2)) test.beta = one_in(3) ? 1 : scalar(type);
    if (type == DType::complex64) {
      test.a.conjugate = one_in(3);
      test.b.conjugate = one_in(3);
    } else if (type != DType::int8 && one_in(3)) {
      test.out_type = is_fp8(type) && one_in(2) ? DType::bf16 : DType::fp32;
    }
    if (is_fp8(type) && one_in(2)) test.b_type = kInputTypes[between(5, 6)];
    if (one_in(4)) test.bias_type = one_in(2) ? default_output_type(type) : test.out_type;
    if (one_in(4)) test.bias = layout(true);
    return test;
  }

 private:
  bool one_in(Index count) { return between(1, count) == 1; }

  Layout layout(bool input) {
    const Index order = one_in(6) ? between(2, input ? 4 : 3) : between(0, 1);
    return {static_cast<Storage>(order), one_in(2) ? 0 : between(1, 9)};
  }

  Number scalar(DType type) {
    const auto part = [&] {
      return static_cast<double>(between(-7, 7)) / (type == DType::int8 ? 1 : 4);
    };
    return {part() + 2, type == DType::complex64 ? part() : 0};
  }

  std::mt19937 random_;
};

void expect_right_and_repeatable(const Case& test) {
  Trial trial(test);
  set_thread_count(1);
  ASSERT_TRUE(trial.check()) << test;
  const std::string alone = trial.run_item_by_item();
  ASSERT_TRUE(trial.run() == alone) << "the batch changed the bits of " << test;
  set_thread_count(2 + static_cast<int>(test.seed % 4));
  ASSERT_TRUE(trial.run() == alone) << "threads changed the bits of " << test;
}

struct Range {
  Index least;
  Index most;
};

void try_random_cases(int count, Range m, Range n, Range k, Index most_items) {
  Generator draw(GTEST_FLAG_GET(random_seed) + count);
  // The portable kernels share the loop nest, and are slow.
  if (instruction_set() == "portable") count /= 4;
  for (int i = 0; i < count && !testing::Test::HasFailure(); ++i) {
    std::array sides = {draw.size(m.least, m.most), draw.size(n.least, n.most)};
    const Index depth = k.most == 0 ? 0 : draw.size(k.least, k.most);
    expect_right_and_repeatable(draw.options(sides[i % 2], sides[1 - i % 2], depth, most_items));
  }
}

TEST_P(Matmul, EveryTileShape) {
  for (const DType type : kInputTypes) {
    for (Index m = 1; m <= 13; ++m) {
      for (Index n = 1; n <= 81; n += n < 18 ? 1 : 7) {
        const Case test{.type = type,
                        .m = m,
                        .n = n,
                        .k = m % 2 == n % 2 ? 4 : 5,
                        .beta = static_cast<double>(n % 3)};
        ASSERT_TRUE(Trial(test).check()) << test;
      }
    }
  }
}

TEST_P(Matmul, EveryDotShape) {
  for (const DType type : kInputTypes) {
    for (Index shape = 0; shape < 25; ++shape) {
      expect_right_and_repeatable({.type = type,
                                   .m = shape / 5 + 1,
                                   .n = shape % 5 + 1,
                                   .k = 256 + 3 * shape,
                                   .b = {Storage::cols}});
    }
  }
}

// With both inputs transposed, it is cheaper to compute C' and transpose that into C.
TEST_P(Matmul, EveryTransposedOutput) {
  for (const DType type : {DType::fp32, DType::complex64}) {
    for (Index n = 1; n <= 35; ++n) {
      for (const Index m : {7, 16, 33, 90}) {
        const Case test{.type = type,
                        .m = m,
                        .n = n,
                        .k = 60,
                        .batch_a = 2,
                        .a = {Storage::cols},
                        .b = {Storage::cols},
                        .c = {.padding = n % 2},
                        .beta = static_cast<double>(n % 3)};
        ASSERT_TRUE(Trial(test).check()) << test;
      }
    }
  }
}

// Few rows take a transposed B as it lies, and eight items or more may be interleaved instead.
TEST_P(Matmul, EveryTurningShape) {
  for (const DType type : {DType::fp32, DType::complex64}) {
    for (Index m = 1; m <= 17; ++m) {
      for (Index n = 1; n <= 70; n += n < 20 ? 1 : 7) {
        expect_right_and_repeatable({.type = type,
                                     .m = m,
                                     .n = n,
                                     .k = 2 + (m + n) % 11,
                                     .batch_a = n < 20 ? 17 : 2,
                                     .a = {.conjugate = type == DType::complex64 && m % 2 == 0},
                                     .b = {Storage::cols, n % 2},
                                     .beta = static_cast<double>(n % 3)});
      }
    }
  }
}

// Nine segments of 512 leave one step, which is less than a block of B's columns.
TEST_P(Matmul, LastSegmentOfOneStep) {
  for (const DType type : {DType::fp32, DType::complex64}) {
    const Case test{.type = type, .m = 4, .n = 130, .k = 4609, .b = {Storage::cols}};
    EXPECT_TRUE(Trial(test).check()) << test;
  }
}

TEST_P(Matmul, EverySplitShape) {
  for (const DType type : {DType::fp32, DType::complex64}) {
    for (Index m = 1; m <= 7; ++m) {
      for (Index n = 1; n <= 33; n += 4) {
        expect_right_and_repeatable({.type = type, .m = m, .n = n, .k = 128 + n, .batch_a = 3});
      }
    }
  }
}

// Kernels then pause now and then to fetch the next items, or the next segment.
TEST_P(Matmul, OperandsFromMainMemory) {
  const Layout padded{.padding = 150};
  for (const Case& test : {Case{.m = 7, .n = 25, .k = 100, .batch_a = 700, .batch_b = 700},
                           Case{.type = DType::complex64,
                                .m = 5,
                                .n = 9,
                                .k = 70,
                                .batch_a = 1100,
                                .batch_b = 1100,
                                .a = padded,
                                .b = {Storage::cols},
                                .beta = 2},
                           Case{.m = 7, .n = 16, .k = 100'000}}) {
    expect_right_and_repeatable(test);
  }
}

TEST_P(Matmul, FewLongDots) {
  for (const DType type : {DType::fp32, DType::complex64}) {
    for (const Index m : {1, 4, 9}) {
      expect_right_and_repeatable({.type = type,
                                   .m = m,
                                   .n = 5,
                                   .k = 17'000 + m,
                                   .batch_a = 2,
                                   .b = {Storage::cols},
                                   .beta = 2});
    }
  }
}

TEST_P(Matmul, TinyBatches) { try_random_cases(1500, {1, 13}, {1, 13}, {1, 13}, 80); }
TEST_P(Matmul, LongBatches) { try_random_cases(60, {2, 20}, {2, 20}, {1, 20}, 1500); }
TEST_P(Matmul, SmallMatrices) { try_random_cases(400, {1, 70}, {1, 70}, {1, 100}, 6); }
TEST_P(Matmul, SkinnyMatrices) { try_random_cases(80, {1, 20}, {30, 700}, {8, 700}, 3); }
TEST_P(Matmul, LongRows) { try_random_cases(30, {1, 5}, {2000, 10'000}, {1, 40}, 2); }
TEST_P(Matmul, LoneRow) { try_random_cases(120, {1, 1}, {20, 900}, {16, 700}, 4); }
TEST_P(Matmul, ShortDepth) { try_random_cases(300, {1, 130}, {5, 130}, {1, 7}, 9); }
TEST_P(Matmul, LongDepth) { try_random_cases(70, {1, 6}, {1, 24}, {200, 20'000}, 3); }
TEST_P(Matmul, SeveralBlocks) { try_random_cases(12, {17, 60}, {260, 900}, {200, 700}, 2); }
TEST_P(Matmul, NoDepth) { try_random_cases(200, {1, 40}, {1, 300}, {0, 0}, 5); }

TEST_P(Matmul, ThreadsShareSmallItemsEvenlyAndWhole) {
  for (const Index side : {3, 8, 18}) {
    for (Index items = 600; items < 900; items += 7) {
      const Problem problem{items, items, side, side, side, DType::fp32, DType::fp32, DType::fp32};
      const Matrices listed{.indirect = true, .row_stride = side, .col_stride = 1};
      const cpu::Job job(problem, {listed, listed, listed}, cpu::processor(), 2);
      const cpu::Blocking& plan = job.plan;
      ASSERT_EQ(plan.row_blocks * plan.col_blocks, 1) << side << " " << items;
      const Index first_half = plan.units() / 2 * plan.grain;
      ASSERT_LE(std::abs(items - 2 * first_half), 2 * cpu::kMaxLanes) << side << " " << items;
    }
  }
}

// Each call differs from the one before in one thing only, which a remembered plan could miss.
TEST_P(Matmul, FollowsEveryChangeBetweenCalls) {
  const std::array<void (*)(Case&), 12> changes = {
      [](Case& test) { ++test.seed; },
      [](Case& test) { ++test.a.padding; },
      [](Case& test) { ++test.b.padding; },
      [](Case& test) { ++test.c.padding; },
      [](Case& test) { ++test.bias.padding; },
      [](Case& test) { test.bias.order = Storage::rows; },
      [](Case& test) { test.a.conjugate = true; },
      [](Case& test) { test.b.conjugate = true; },
      [](Case& test) { test.a.indirect = test.b.indirect = test.c.indirect = true; },
      [](Case& test) { test.alpha += Number(0, 1); },
      [](Case& test) { test.beta = 2; },
      [](Case& test) { test.batch_a = test.batch_b = 2; }};
  for (const Storage order : {Storage::rows, Storage::cols}) {
    const Case first{.type = DType::complex64,
                     .m = 9,
                     .n = 9,
                     .k = 9,
                     .batch_a = 3,
                     .a = {order},
                     .b = {order},
                     .c = {order},
                     .bias_type = DType::complex64};
    Trial before(first);
    for (const auto change : changes) {
      Case second = first;
      change(second);
      ASSERT_TRUE(before.check());
      ASSERT_TRUE(Trial(second).check()) << second;
    }
  }
}

TEST_P(Matmul, SumsOfZerosArePositive) {
  for (const Index side : {2, 5, 20, 70}) {
    for (int conjugates = 0; conjugates < 4; ++conjugates) {
      Trial trial({.type = DType::complex64,
                   .m = side,
                   .n = side,
                   .k = side,
                   .batch_a = 16,
                   .a = {.conjugate = conjugates % 2 == 1},
                   .b = {.conjugate = conjugates > 1}});
      trial.a.fill([](Index, Index, Index) { return 0; });
      EXPECT_EQ(trial.run().find_first_not_of('\0'), std::string::npos)
          << side << " " << conjugates;
    }
  }
}

TEST_P(Matmul, TallBlocksOfNarrowOutput) {
  expect_right_and_repeatable({.type = DType::fp16, .m = 790, .n = 70, .k = 1100, .beta = 1});
}

}  // namespace
}  // namespace tilewright
