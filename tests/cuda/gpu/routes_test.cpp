// Every route on a real GPU. Without one, these tests are skipped.
#include <random>

#include "cuda/split.h"
#include "trial.h"

namespace tilewright::cuda {
namespace {

constexpr std::array kFp32Types = {DType::fp32, DType::complex64};

bool any_route(const Route& /*route*/) { return true; }

class Routes : public testing::Test {
 protected:
  void SetUp() override {
    try {
      gpu_ = std::make_unique<Gpu>();
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  int between(int low, int high) { return std::uniform_int_distribution(low, high)(random_); }
  bool one_in(int chances) { return between(1, chances) == 1; }
  double uniform(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }

  // Often at or beside a multiple of the tiles' sides.
  int side(int largest) {
    if (one_in(3)) return between(1, 9);
    return one_in(2) ? between(1, largest)
                     : std::max(between(0, largest / 16) * 16 + between(-1, 1), 1);
  }

  Fill noise(double scale) {
    return [this, scale](auto, auto) { return Value(uniform(-1, 1), uniform(-1, 1)) * scale; };
  }

  // All 24 bits in use, at any exponent in the range.
  Fill spread(int lowest, int highest) {
    return [=, this](auto, auto) {
      const auto part = [&] {
        return std::ldexp(one_in(2) ? uniform(1, 1.9999) : -uniform(1, 1.9999),
                          between(lowest, highest));
      };
      return Value{part(), part()};
    };
  }

  Storage any_storage(bool indirect) {
    return {.row_major = one_in(2),
            .conjugate = one_in(3),
            .indirect = indirect,
            .spacing = one_in(8) ? 2 : 1,
            .padding = one_in(2) ? 0 : between(0, 8),
            .offset = one_in(2) ? 0 : between(1, 3)};
  }

  Trial any_trial(DType type, int largest) {
    const bool complex = type == DType::complex64;
    const double scale = is_integer(type) ? 127 : 1;
    const bool indirect = one_in(2);
    Trial trial{
        .problem = {.m = side(largest), .n = side(largest), .k = one_in(20) ? 0 : side(largest)},
        .fill_a = noise(scale),
        .fill_b = noise(scale),
        .a = any_storage(indirect),
        .b = any_storage(indirect),
        .c = any_storage(indirect),
        .tolerance = is_integer(type) ? 0 : 0x1p-21,
        .floor = 0x1p-24};
    trial.c.conjugate = false;

    Problem& problem = trial.problem;
    const int outer = between(1, 2);
    const int inner = between(1, 3);
    problem.batch_a = {one_in(4) ? 1 : outer, one_in(4) ? 1 : inner};
    problem.batch_b = {one_in(4) ? 1 : outer, one_in(4) ? 1 : inner};
    set_types(problem, type);
    if (!complex && !is_integer(type) && one_in(3)) problem.out_type = DType::fp32;
    if (is_fp8(type) && one_in(3)) problem.b_type = DType::fp8_e5m2;
    if (is_fp8(type) && one_in(4)) problem.out_type = DType::bf16;
    if (one_in(4)) problem.bias_type = problem.out_type;
    if (one_in(2)) trial.alpha = {-2, complex ? 0.5 : 0};
    if (one_in(2)) {
      trial.beta = one_in(3) ? 1 : Value(3, complex ? -0.25 : 0);
      trial.fill_c = noise(scale);
    }
    if (is_integer(type)) trial.fill_c = noise(scale);
    return trial;
  }

  static Problem shaped(DType type, int batch, int m, int n, int k) {
    Problem problem{.batch_a = batch, .batch_b = batch, .m = m, .n = n, .k = k};
    set_types(problem, type);
    return problem;
  }

  void expect_right_everywhere(const Trial& trial) {
    EXPECT_GT(expect_right(*gpu_, trial, any_route), 0);
  }

  // cuBLAS multiplies by an alpha of 1, which turns an infinite complex sum into NaN.
  void expect_ours_right(const Trial& trial) {
    EXPECT_GT(
        expect_right(*gpu_, trial, [](const Route& r) { return r.kind != RouteKind::library; }), 0);
  }

  std::unique_ptr<Gpu> gpu_;
  std::mt19937 random_{1};
};

// Few enough to run under compute-sanitizer.
TEST_F(Routes, SmallSampleOfEverything) {
  for (const DType type : {DType::fp32, DType::complex64, DType::bf16, DType::int8}) {
    for (int i = 0; i < 4; ++i) {
      Trial trial = any_trial(type, 40);
      trial.problem.k += i % 2 * kShortestSplitDepth;
      expect_right_everywhere(trial);
    }
  }
}

TEST_F(Routes, Fp32AndComplexInAnyLayout) {
  for (int i = 0; i < 200 && !HasFailure(); ++i) {
    Trial trial = any_trial(kFp32Types[i % 2], i % 5 == 0 ? 300 : 140);
    if (one_in(2)) trial.problem.k += kShortestSplitDepth;
    expect_right_everywhere(trial);
  }
}

TEST_F(Routes, NarrowTypesInAnyLayout) {
  for (const DType type : {DType::fp16, DType::bf16, DType::fp8_e4m3, DType::int8}) {
    for (int i = 0; i < 150 && !HasFailure(); ++i) expect_right_everywhere(any_trial(type, 100));
  }
}

// Sides that invite cuBLAS's widest loads, behind pointers that do not allow them.
TEST_F(Routes, MisalignedMatricesBehindPointerArrays) {
  for (const DType type : {DType::fp32, DType::complex64, DType::fp16, DType::int8}) {
    for (const bool row_major : {false, true}) {
      const Storage storage{.indirect = true, .offset = 1};
      Trial trial{.problem = shaped(type, 3, 128, 128, 256),
                  .fill_a = noise(9),
                  .fill_b = noise(9),
                  .fill_c = noise(9),
                  .a = storage,
                  .b = storage,
                  .c = storage,
                  .beta = 1};
      trial.a.row_major = row_major;
      expect_right_everywhere(trial);
    }
  }
}

TEST_F(Routes, BlocksTakeManyTilesEach) {
  for (const DType type : kFp32Types) {
    expect_right_everywhere({shaped(type, 500, 20, 9, 260), noise(1), noise(1)});
    expect_right_everywhere({shaped(type, 1, 1300, 450, 257), noise(1), noise(1)});
  }
}

TEST_F(Routes, HalfAMillionItems) {
  for (const DType type : {DType::fp32, DType::complex64, DType::fp16}) {
    const Storage storage{.indirect = true};
    expect_right_everywhere({.problem = shaped(type, 500'000, 1, 1, 2),
                             .fill_a = noise(1),
                             .fill_b = noise(1),
                             .a = storage,
                             .b = storage,
                             .c = storage,
                             .floor = 0x1p-24});
  }
}

// Each product shifts the columns of the last one's output, with no wait between them.
TEST_F(Routes, ACallSeesTheResultOfTheOneBefore) {
  const Problem problem = shaped(DType::complex64, 4, 200, 256, 256);
  const Storage storage{.indirect = true};
  const auto tensor = [&](int rows, const Fill& fill) {
    return Tensor(problem.a_type, problem.batch(), problem.batch(), rows, 256, storage, fill);
  };
  const Tensor shift =
      tensor(256, [](auto row, auto col) { return (row + 1) % 256 == col ? 1.0 : 0.0; });
  const auto shifted_by = [](int steps) -> Fill {
    return [=](auto row, auto col) { return Value(row, (col - steps) & 255); };
  };
  std::array buffers = {tensor(200, shifted_by(0)), tensor(200, shifted_by(0))};

  const std::array jobs = {make_job(problem, {buffers[0].on_gpu, shift.on_gpu, buffers[1].on_gpu}),
                           make_job(problem, {buffers[1].on_gpu, shift.on_gpu, buffers[0].on_gpu})};
  const std::vector<Route> routes = candidate_routes(jobs[0], gpu_->traits());
  constexpr int kCalls = 302;
  for (int i = 0; i < kCalls; ++i) {
    gpu_->run(jobs[i % 2], routes[one_in(4) ? 0 : random_() % routes.size()], nullptr);
  }
  EXPECT_TRUE(buffers[0].take() == tensor(200, shifted_by(kCalls)).bytes());
}

// FP32 sums of 2^28 outputs are twice the workspace's budget, whether as items or as columns.
TEST_F(Routes, LargeOutputsGoThroughTheWorkspaceInPasses) {
  constexpr std::int64_t kSide = 4096;
  constexpr int kItems = 16;
  Problem problem = shaped(DType::int8, kItems, kSide, kSide, 4);
  const auto storage = [](std::int64_t bytes) {
    void* address = nullptr;
    check(cudaMalloc(&address, bytes), "allocating");
    return std::shared_ptr<void>(address, cudaFree);
  };
  const auto output = storage(kItems * kSide * kSide * 4);
  const Tensor b(DType::int8, kItems, kItems, 4, kSide, {}, noise(100));
  const Matrices c{output.get(), false, false, 1, kSide, {0, 0, 0, kSide * kSide}};
  for (const int a_items : {kItems, 1}) {
    problem.batch_a = a_items;
    const Tensor a(DType::int8, a_items, kItems, kSide, 4, {}, noise(100));
    gpu_->run(make_job(problem, {.a = a.on_gpu, .b = b.on_gpu, .c = c, .alpha = 3}), {}, nullptr);
    for (int sample = 0; sample < 200; ++sample) {
      const int item = between(0, kItems - 1);
      const int row = between(0, kSide - 1);
      const int col = between(0, kSide - 1);
      Value expected = 0;
      for (int k = 0; k < 4; ++k) expected += 3.0 * a.at(item, row, k) * b.at(item, k, col);
      int actual = 0;
      check(cudaMemcpy(&actual, c.locate(kItems, item, 4) + (col * kSide + row) * 4, 4,
                       cudaMemcpyDefault),
            "reading");
      ASSERT_EQ(actual, expected.real());
    }
  }
}

TEST_F(Routes, IdentityReturnsEveryBit) {
  const Fill identity = [](auto row, auto col) { return row == col ? 1.0 : 0.0; };
  for (const DType type : kFp32Types) {
    for (const auto& [lowest, highest] : {std::pair{-1, 1}, {-101, 124}, {-126, 127}}) {
      const Fill values = spread(lowest, highest);
      expect_right_everywhere({.problem = shaped(type, 2, 150, 270, 270),
                               .fill_a = values,
                               .fill_b = identity,
                               .tolerance = 0});
      expect_right_everywhere({.problem = shaped(type, 2, 270, 150, 270),
                               .fill_a = identity,
                               .fill_b = values,
                               .tolerance = 0});
    }
  }
}

TEST_F(Routes, TinyValuesKeepFp32Accuracy) {
  for (const DType type : kFp32Types) {
    const Problem problem = shaped(type, 1, 140, 70, 256);
    // What a plain FP32 sum can be off by when its first terms are the largest.
    constexpr double kTolerance = 0x1p-18;
    const Fill tiny = spread(-149, -120);
    expect_right_everywhere(
        {.problem = problem, .fill_a = tiny, .fill_b = spread(60, 62), .tolerance = kTolerance});
    expect_right_everywhere(
        {.problem = problem, .fill_a = spread(60, 62), .fill_b = tiny, .tolerance = kTolerance});
    expect_right_everywhere({problem, spread(-50, -49), spread(-50, -49)});
    expect_right_everywhere({.problem = problem,
                             .fill_a = spread(-60, 0),
                             .fill_b = spread(-60, 0),
                             .tolerance = kTolerance});
    // Subnormal sums: each rounding is off by at most half the smallest subnormal.
    expect_right_everywhere({.problem = problem,
                             .fill_a = spread(-72, -70),
                             .fill_b = spread(-72, -70),
                             .floor = 256 * 0x1p-149});
  }
}

TEST_F(Routes, InfinitiesAndNanReachOnlyTheirOwnSums) {
  const auto with = [&](double special) -> Fill {
    return [=, plain = noise(1)](auto row, auto col) {
      return row == 37 && col == 41 ? special : plain(row, col);
    };
  };
  for (const DType type : kFp32Types) {
    const Problem problem = shaped(type, 2, 140, 70, 256);
    for (const double special : {HUGE_VAL, -HUGE_VAL, std::nan(""), 0x1.fffffep127}) {
      expect_ours_right({problem, with(special), noise(1)});
      expect_ours_right({problem, noise(1), with(special)});
    }
  }
}

}  // namespace
}  // namespace tilewright::cuda
