// Accuracy, the edges of the formats, and faults that other GEMM libraries have had.
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cfenv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>
#include <thread>

#include "core/elements.h"
#include "cpu/trial.h"
#include "tilewright/error.h"

namespace tilewright {
namespace {

using Faults = OnEachInstructionSet;
INSTANTIATE_TEST_SUITE_P(, Faults, testing::ValuesIn(instruction_sets()), name_of_set);

bool same_value(Number x, Number y) {
  return x == y || (std::isnan(x.real()) && std::isnan(y.real()));
}

TEST_P(Faults, EveryNarrowCodeIsReadExactly) {
  for (const DType type : {DType::fp16, DType::bf16, DType::fp8_e4m3, DType::fp8_e5m2}) {
    const Index codes = Index{1} << (8 * size_of(type));
    Trial trial({.type = type, .n = codes, .out_type = DType::fp32});
    store_element(type, trial.a.address(0, 0, 0), 1);
    for (Index code = 0; code < codes; ++code)
      std::memcpy(trial.b.address(0, 0, code), &code, size_of(type));
    trial.run();
    const auto want = trial.b.values(0);
    const auto got = trial.c.values(0);
    for (Index code = 0; code < codes; ++code) {
      const bool flushed = GetParam() == "avx512_bf16" && std::abs(want[code]) < 0x1p-126;
      ASSERT_TRUE(same_value(got[code], flushed ? 0 : want[code])) << name_of(type) << " " << code;
    }
  }
}

// A bias in FP32 carries each value to the output: every midpoint of two codes, and its neighbours.
TEST_P(Faults, NarrowOutputsRoundOnceToNearestEven) {
  constexpr Index kValues = 3 << 19;
  for (const DType type : {DType::fp16, DType::bf16}) {
    const Index step = type == DType::fp16 ? 37 : 8;
    Trial trial({.type = type, .n = kValues / step, .k = 0, .bias_type = DType::fp32});
    for (Index j = 0; j < trial.problem.n; ++j) {
      const auto bits = static_cast<std::uint32_t>(
          (j / 3 * step << 13) + (type == DType::fp16 ? 1 << 12 : 1 << 15) + j % 3 - 1);
      std::memcpy(trial.bias.address(0, 0, j), &bits, sizeof bits);
    }
    trial.run();
    const auto exact = trial.bias.values(0);
    const auto got = trial.c.values(0);
    for (Index j = 0; j < trial.problem.n; ++j) {
      std::uint16_t code = 0;
      store_element(type, &code, exact[j]);
      ASSERT_TRUE(same_value(got[j], load_element(type, &code)))
          << name_of(type) << " " << exact[j];
    }
  }
}

TEST_P(Faults, IntegerSumsWrapAndNeverSaturate) {
  for (const Storage storage : {Storage::rows, Storage::cols}) {
    for (const double value : {-128, 127}) {
      Trial trial({.type = DType::int8, .m = 2, .n = 3, .k = 140'000, .b = {storage}, .alpha = 3});
      trial.a.fill([](Index, Index, Index) { return -128; });
      trial.b.fill([value](Index, Index, Index) { return value; });
      EXPECT_TRUE(trial.check());
    }
  }
}

TEST_P(Faults, ScalingAloneIsUnfusedAndIgnoresAlphaAndTheInputs) {
  const std::complex<float> beta(0.3F, -1.7F);
  Trial trial({.type = DType::complex64,
               .m = 5,
               .n = 19,
               .k = 0,
               .alpha = std::numeric_limits<double>::quiet_NaN(),
               .beta = beta});
  trial.operands.a = trial.operands.b = {.indirect = true};
  const auto old = trial.c.values(0);
  trial.run();
  const auto got = trial.c.values(0);
  for (std::size_t i = 0; i < old.size(); ++i) {
    const std::complex<float> c(old[i]);
    EXPECT_EQ(got[i], Number(beta.real() * c.real() - beta.imag() * c.imag(),
                             beta.real() * c.imag() + beta.imag() * c.real()));
  }
}

// The squared errors of the device and of Netlib's order: one chain in FP32, each product rounded.
std::array<double, 2> squared_errors(Trial& trial) {
  trial.run();
  const auto a = trial.a.values(0);
  const auto b = trial.b.values(0);
  const auto got = trial.c.values(0);
  const Index n = trial.problem.n;
  const Index k = trial.problem.k;
  std::array<double, 2> errors{};
  for (Index at = 0; at < std::ssize(got); ++at) {
    Number exact = 0;
    std::complex<float> chain = 0;
    for (Index p = 0; p < k; ++p) {
      exact += a[at / n * k + p] * b[p * n + at % n];
      chain += std::complex<float>(a[at / n * k + p]) * std::complex<float>(b[p * n + at % n]);
    }
    errors[0] += std::norm(got[at] - exact);
    errors[1] += std::norm(Number(chain) - exact);
  }
  return errors;
}

// Terms `distance` apart nearly cancel. A distance of 0 makes each complex product's halves do so.
void make_cancel(Trial& trial, Index distance) {
  const auto a = trial.a.values(0);
  const auto b = trial.b.values(0);
  const Index n = trial.problem.n;
  const Index k = trial.problem.k;
  const auto twin = [&](Index p) { return p / distance % 2 == 1 ? p - distance : p; };
  trial.a.fill([&](Index, Index i, Index p) {
    const Number x = a[i * k + p];
    if (distance == 0) return Number(x.real(), x.real() + x.imag() / 1000);
    return twin(p) == p ? x : x / 1000.0 - a[i * k + twin(p)];
  });
  trial.b.fill([&](Index, Index p, Index j) {
    return distance == 0 ? Number(b[p * n + j].real(), b[p * n + j].real()) : b[twin(p) * n + j];
  });
}

// Our error over a plain chain's, on all of `cases` together, once they are made to cancel.
double error_over_chain(const std::vector<Case>& cases, Index distance) {
  double ours = 0;
  double plain = 0;
  for (const Case& test : cases) {
    Trial trial(test);
    make_cancel(trial, distance);
    const auto errors = squared_errors(trial);
    ours += errors[0];
    plain += errors[1];
  }
  return std::sqrt(ours / plain);
}

TEST_P(Faults, CancellingSumsAreNearlyAsAccurateAsAPlainChain) {
  for (const DType type : {DType::fp32, DType::complex64}) {
    for (const Storage storage : {Storage::rows, Storage::cols}) {
      for (const Index k : {48, 2400}) {
        std::vector<Case> cases;
        for (const auto [m, n] : {std::array{1, 1}, {1, 40}, {4, 4}, {3, 7}, {12, 9}}) {
          cases.push_back({.type = type, .m = m, .n = n, .k = k, .b = {storage}});
        }
        for (const Index distance : {Index{0}, Index{1}, Index{2}, Index{3}, k / 2}) {
          EXPECT_LE(error_over_chain(cases, distance), 1.5)
              << name_of(type) << ", k " << k << ", distance " << distance;
        }
      }
    }
  }
}

// A lone dot product is summed in several vectors, and these may cancel each other too.
TEST_P(Faults, ALoneDotSeesTermsThatCancelAVectorApart) {
  for (const DType type : {DType::fp32, DType::complex64}) {
    std::vector<Case> cases;
    for (Index k = 2048; k < 2560; k += 32) cases.push_back({.type = type, .m = 1, .n = 1, .k = k});
    for (const Index distance : {2, 4, 8, 16}) {
      EXPECT_LE(error_over_chain(cases, distance), 1.5)
          << name_of(type) << ", distance " << distance;
    }
  }
}

TEST_P(Faults, OffsetsPassThirtyTwoBits) {
  constexpr Index kStride = (Index{1} << 31) + 1;
  constexpr std::size_t kBytes = (2 * kStride + 64) * sizeof(float);
  void* region = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (region == MAP_FAILED) GTEST_SKIP() << "no room for a sparse mapping";
  auto* x = static_cast<float*>(region);
  Problem problem{1, 1, 3, 3, 3};
  set_types(problem, DType::fp32);
  for (Index i = 0; i < 9; ++i) x[i / 3 * kStride + i % 3] = static_cast<float>(i);
  const Matrices rows{.data = x, .row_stride = kStride, .col_stride = 1};
  Matrices result = rows;
  result.data = x + 8;
  cpu_device().matmul(problem, {rows, rows.transposed(), result}, nullptr);
  EXPECT_EQ(x[2 * kStride + 8 + 2], 6 * 6 + 7 * 7 + 8 * 8);

  problem = {3, 3, 1, 1, 3, DType::fp32, DType::fp32, DType::fp32};
  const Matrices items{
      .data = x, .row_stride = 1, .col_stride = 1, .batch_strides = {0, 0, 0, kStride}};
  result = items;
  result.data = x + 16;
  cpu_device().matmul(problem, {items, items, result}, nullptr);
  EXPECT_EQ(x[2 * kStride + 16], 6 * 6 + 7 * 7 + 8 * 8);
  munmap(region, kBytes);
}

TEST(CpuDevice, HalfAMillionItemsNeedLittleStack) {
  const Layout listed{.indirect = true};
  Trial trial({.batch_a = 500'000, .a = listed, .b = listed, .c = listed});
  pthread_attr_t small_stack;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, 1 << 20);
  pthread_t thread{};
  const auto body = [](void* argument) -> void* {
    EXPECT_TRUE(static_cast<Trial*>(argument)->check());
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &small_stack, body, &trial), 0);
  pthread_join(thread, nullptr);
}

TEST(CpuDevice, ConcurrentCallersGetTheBitsOfASerialOne) {
  const Case test{
      .type = DType::bf16, .m = 50, .n = 90, .k = 50, .batch_a = 6, .b = {Storage::cols}};
  set_thread_count(3);
  const std::string want = Trial(test).run();
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      Trial trial(test);
      for (int i = 0; i < 20; ++i) EXPECT_TRUE(trial.run() == want);
    });
  }
  callers.clear();
  set_thread_count(0);
}

TEST(CpuDevice, ThreadsRoundAsTheCallerDoes) {
  Trial trial({.m = 64, .n = 64, .k = 64, .batch_a = 40});
  set_thread_count(3);
  const std::string nearest = trial.run();
  std::fesetround(FE_UPWARD);
  const std::string shared = trial.run();
  set_thread_count(1);
  const std::string alone = trial.run();
  std::fesetround(FE_TONEAREST);
  set_thread_count(0);
  EXPECT_TRUE(shared == alone && alone != nearest);
}

// Runs in a child process, whose address space may grow by less than the scratch for many threads.
bool refuses_without_touching_c() {
  Trial trial({.m = 700, .n = 700, .k = 300, .batch_a = 2, .beta = 1});
  set_thread_count(kMaxThreads);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit limit{pages * sysconf(_SC_PAGESIZE) + (1 << 20), RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
  try {
    cpu_device().matmul(trial.problem, trial.operands, nullptr);
  } catch (const Error& error) {
    return error.code() == ErrorCode::out_of_memory &&
           std::memcmp(trial.c.address(0, 0, 0), trial.old_c.data(), trial.old_c.size()) == 0;
  }
  return false;
}

TEST(CpuDeviceDeathTest, LackOfScratchMemoryLeavesCUntouched) {
#if defined(TILEWRIGHT_SUPERVISED) || defined(TILEWRIGHT_SANITIZED)
  GTEST_SKIP() << "the address space cannot be limited here";
#endif
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(_exit(refuses_without_touching_c() ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST(CpuDevice, RefusesAnInstructionSetThatItCannotRun) {
  EXPECT_THROW(use_instruction_set("mmx"), Error);
  setenv("TILEWRIGHT_CPU_ISA", "Portable", 1);
  use_instruction_set("");
  EXPECT_EQ(instruction_set(), "portable");
  unsetenv("TILEWRIGHT_CPU_ISA");
  use_instruction_set("");
  EXPECT_EQ(instruction_set(), instruction_sets().front());
}

}  // namespace
}  // namespace tilewright
