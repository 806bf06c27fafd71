// Faults that users have reported in other GEMM libraries, each widened to its whole kind. Those
// that need the host's processor are in cpu_faults_test.cpp, and races in concurrency_test.cpp.

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "aclblas/exactness.h"

namespace tilewright::conformance {
namespace {

class ReportedFault : public OnEveryInstructionSet {};
INSTANTIATE_TEST_SUITE_P(, ReportedFault, testing::ValuesIn(ReportedFault::choices()),
                         ReportedFault::name);

// Each variant meets each shape, and the nine pairs of transposes take turns.
std::vector<TestCase> every_path(const std::vector<Variant>& variants = kVariants) {
  std::vector<TestCase> tests;
  for (const Variant& variant : variants) {
    for (const Shape& shape : kShapesOfEveryKind) {
      tests.push_back(exact_case(variant, shape, kOperations[tests.size() % 3],
                                 kOperations[tests.size() / 3 % 3]));
    }
  }
  return tests;
}

TEST_P(ReportedFault, NanInCDoesNotSurviveAZeroBeta) {
  for (TestCase test : every_path()) {
    if (test.c.type != DType::int32) test.c.fill = constant(NAN);
    test.beta = 0;
    ASSERT_TRUE(is_exact(test));
  }
}

TEST_P(ReportedFault, WithoutAProductOnlyBetaActs) {
  for (const Variant& variant : kVariants) {
    if (variant.input == DType::int8) continue;
    for (const Shape& shape : {Shape{4, 4, 4}, {4, 4, 0}, {67, 35, 20, 3}, {67, 35, 0, 3}}) {
      TestCase test = exact_case(variant, shape);
      test.alpha = shape.k == 0 ? std::complex<double>(NAN, INFINITY) : 0;
      test.a.fill = test.b.fill = constant(NAN);
      test.beta = 0.5;
      ASSERT_TRUE(is_exact(test));
      test.beta = 0;
      test.c.fill = constant(NAN);
      ASSERT_TRUE(is_exact(test));

      // Random bytes hold NaNs with payloads, which any arithmetic would change.
      test.beta = 1;
      Trial trial(test);
      std::ranges::generate(trial.c.bytes(), std::minstd_rand());
      ASSERT_TRUE(result_of(trial) == trial.c.bytes()) << describe(test);
    }
  }
}

// The items differ, without the cost of seeding a generator for each.
Trial many_products(const Variant& variant, const Shape& shape) {
  TestCase test = exact_case(variant, shape);
  test.a.fill = test.b.fill = test.c.fill = constant(1);
  Trial trial(test);
  for (int item = 0; item < shape.batch_count; ++item) {
    trial.a.set(item, item % shape.m, 0, item % 13);
    trial.b.set(item, 0, item % shape.n, item % 11);
  }
  return trial;
}

TEST_P(ReportedFault, EveryItemPast65535IsComputed) {
  for (const Variant& variant : kVariants) {
    if (info(variant.entry).batching == Batching::single) continue;
    ASSERT_TRUE(is_exact(many_products(variant, {1, 1, 1, 131'072})));
  }
  ASSERT_TRUE(is_exact(many_products({Entry::cgemm_batched}, {3, 4, 2, 65'537})));
  ASSERT_TRUE(is_exact(many_products({Entry::sgemm_strided}, {16, 16, 8, 65'536})));
}

TEST_P(ReportedFault, HalfAMillionItemsNeedLittleStack) {
  std::function<void()> body = [&] {
    EXPECT_TRUE(is_exact(many_products({Entry::cgemm_batched}, {2, 1, 2, 500'000})));
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 20);  // A quarter of one array of pointers.
  pthread_t thread{};
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

// On the CPU only the pages that are touched take memory. Null if the device lacks the room.
std::shared_ptr<char> vast_memory(std::size_t bytes) {
  void* address = nullptr;
  if (!on_cpu()) {
    if (aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST) != ACL_SUCCESS) return nullptr;
    return {static_cast<char*>(address), FreeDeviceMemory()};
  }
  address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED) return nullptr;
  madvise(address, bytes, MADV_NOHUGEPAGE);
  return {static_cast<char*>(address), [=](char* mapped) { munmap(mapped, bytes); }};
}

TEST_P(ReportedFault, OffsetsPast2To31AreRight) {
  constexpr std::int64_t kFar = std::int64_t{1} << 31;
  const std::shared_ptr<char> vast = vast_memory((kFar + (1 << 20)) * sizeof(aclblasComplex));
  if (!vast) GTEST_SKIP() << "The device cannot map 16 GiB.";

  // Spreads one operand's columns, or else its matrices, so far that the last is past 2^31.
  const auto check_spread = [&](const TestCase& test, int which, bool columns) {
    const Trial before(test);
    Trial after = before;
    MatrixBatch& host = *std::array{&after.a, &after.b, &after.c}[which];
    const Layout layout = host.layout();
    TestCase spread = test;
    OperandSpec& spec = *std::array{&spread.a, &spread.b, &spread.c}[which];
    spec.ld = columns ? (kFar / (layout.columns - 1) / 16 + 1) * 16 : layout.ld;
    spec.stride = columns ? 256 : kFar / (layout.count - 1) + 16;
    const auto copy = [&](aclrtMemcpyKind kind) {
      const std::int64_t size = size_of(layout.type), bytes = layout.rows * size;
      for (std::int64_t i = 0; i < layout.count * layout.columns; ++i) {
        const std::int64_t item = i / layout.columns, column = i % layout.columns;
        char* from = &host.bytes()[host.offset(item, 0, column)];
        char* to = vast.get() + (item * *spec.stride + column * *spec.ld) * size;
        if (kind == ACL_MEMCPY_DEVICE_TO_HOST) std::swap(from, to);
        check(aclrtMemcpyAsync(to, bytes, from, bytes, kind, stream));
      }
      check(aclrtSynchronizeStream(stream));
    };
    const DeviceBatch a(test, after.a), b(test, after.b), c(test, after.c);
    std::array arguments = {a.argument(), b.argument(), c.argument()};
    arguments[which] = vast.get();
    copy(ACL_MEMCPY_HOST_TO_DEVICE);
    check(spread.call(handle, arguments[0], arguments[1], arguments[2]));
    c.download(after.c);
    copy(ACL_MEMCPY_DEVICE_TO_HOST);
    return is_result_of(before, after) << ", spreading operand " << which;
  };
  for (const DType type : {DType::fp32, DType::complex64, DType::bf16}) {
    for (const Shape& shape : {Shape{3, 3, 3, 3}, {20, 9, 17, 3}, {128, 96, 80, 2}}) {
      for (int choice = 0; choice < 12; ++choice) {
        const aclblasOperation_t operation = kOperations[choice / 6];
        const TestCase test =
            exact_case({Entry::gemm_strided_ex, type}, shape, operation, operation);
        ASSERT_TRUE(check_spread(test, choice % 3, choice % 2 == 0));
      }
    }
  }
}

TEST_P(ReportedFault, ConjugationIsNeverDropped) {
  Trial trial({.entry = Entry::cgemm_batched, .transb = ACLBLAS_OP_C, .m = 2, .n = 2, .k = 2});
  const Values t = {1, {2, 3}, {2, 3}, {0, 1}};
  for (int i = 0; i < 4; ++i) {
    trial.a.set(0, i % 2, i / 2, t[i]);
    trial.b.set(0, i % 2, i / 2, t[i]);
  }
  check(trial.run(handle));
  EXPECT_EQ(output_of(trial), (Values{14, {5, 5}, {5, -5}, 14}));

  for (const Shape& shape : kShapesOfEveryKind) {
    for (int pair = 0; pair < 9; ++pair) {
      ASSERT_TRUE(is_exact(
          exact_case({Entry::cgemm_batched}, shape, kOperations[pair / 3], kOperations[pair % 3])));
    }
  }
}

// With a side of 1 a leading dimension may be 1 too, and then strides no longer show a transpose.
TEST_P(ReportedFault, UnitSidesWorkWithEveryPairOfTransposes) {
  for (const Variant& variant :
       {Variant{Entry::cgemm}, {Entry::sgemm_strided}, {Entry::gemm_batched_ex}}) {
    for (int choice = 0; choice < 7 * 9 * 2; ++choice) {
      const int units = choice % 7 + 1, pair = choice / 7 % 9, least = choice < 63 ? 2 : 40;
      const auto side = [&](int axis) { return (units >> axis & 1) != 0 ? 1 : least + axis; };
      ASSERT_TRUE(is_exact(exact_case(variant, {side(0), side(1), side(2), 3},
                                      kOperations[pair / 3], kOperations[pair % 3])));
    }
  }
}

TEST_P(ReportedFault, BitsAreTheSameFromRunToRun) {
  for (const Variant& variant :
       {Variant{Entry::cgemm_batched}, {Entry::sgemm_strided}, {Entry::gemm_ex}}) {
    for (const Shape& shape : {Shape{30, 20, 8, 100}, {8, 8, 20'000}, {200, 190, 700}}) {
      const Trial trial(inexact_case(variant, shape));
      const std::vector<char> first = result_of(trial);
      for (int run = 0; run < 3; ++run)
        ASSERT_TRUE(result_of(trial) == first) << describe(trial.test);
    }
  }
}

TEST_P(ReportedFault, SinglePrecisionKeepsAllItsBits) {
  for (TestCase test : every_path(
           {{Entry::sgemm_batched}, {Entry::cgemm_strided}, {Entry::gemm_ex, DType::fp32}})) {
    test.transa = test.transb = ACLBLAS_OP_N;
    test.alpha = 1;
    test.beta = 0;
    // One input only picks values of the other, whose 24 bits must all come through.
    for (const bool a_picks : {false, true}) {
      test.a.fill = a_picks ? constant(0) : Fill();
      test.b.fill = a_picks ? Fill() : constant(0);
      Trial trial(test);
      for (int item = 0; item < test.products(); ++item) {
        (a_picks ? trial.b : trial.a).set(item, 0, 0, 1024.5);
        for (int i = 0; i < (a_picks ? test.m : test.n); ++i) {
          a_picks ? trial.a.set(item, i, i % test.k, 1) : trial.b.set(item, i % test.k, i, 1);
        }
      }
      ASSERT_TRUE(is_exact(trial));
    }
  }
}

// Thresholds lie at multiples of a vector or a tile, so each side in turn crosses those.
TEST_P(ReportedFault, EveryEntryWorksOnBothSidesOfEachSize) {
  std::minstd_rand random(1);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (const Variant& variant : kVariants) {
    for (const int size : {2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 512, 1024}) {
      for (int choice = 0; choice < 9; ++choice) {
        std::array<int, 3> sides = {up_to(20), up_to(20), up_to(20)};
        if (size <= 48 && up_to(2) == 1) sides.fill(size);
        sides[choice / 3] = size + choice % 3 - 1;
        TestCase test = exact_case(variant, {sides[0], sides[1], sides[2], up_to(3)});
        test.transa = kOperations[up_to(3) - 1];
        test.transb = kOperations[up_to(3) - 1];
        ASSERT_TRUE(is_exact(test));
      }
    }
  }
}

TEST_P(ReportedFault, OperandsNeedOnlyTheirElementsAlignment) {
  int turn = 0;
  for (TestCase test : every_path()) {
    for (OperandSpec* operand : {&test.a, &test.b, &test.c}) {
      operand->misalignment = std::min(size_of(operand->type), 4) * (++turn % 4);
    }
    ASSERT_TRUE(is_exact(test)) << ", turn " << turn;
  }
}

TEST_P(ReportedFault, ABatchEqualsALoopOfSingleCalls) {
  for (const auto& [batched, single] : {std::pair{Entry::sgemm_batched, Entry::sgemm},
                                        {Entry::cgemm_strided, Entry::cgemm},
                                        {Entry::gemm_batched_ex, Entry::gemm_ex}}) {
    for (const Shape& shape : kShapesOfEveryKind) {
      const Trial trial(exact_case({batched}, {shape.m, shape.n, shape.k, 3}));
      const TestCase one = exact_case({single}, shape);
      const DeviceBatch a(one, trial.a), b(one, trial.b), c(one, trial.c);
      for (int item = 0; item < 3; ++item) {
        const auto at = [&](const DeviceBatch& device, const MatrixBatch& host) {
          return static_cast<char*>(device.argument()) + (host.offset(item) - host.offset(0));
        };
        check(one.call(handle, at(a, trial.a), at(b, trial.b), at(c, trial.c)));
      }
      Trial looped = trial, together = trial;
      c.download(looped.c);
      check(together.run(handle));
      ASSERT_EQ(judge_exact(output_of(together), output_of(looped)), std::nullopt)
          << describe(trial.test);
    }
  }
}

}  // namespace
}  // namespace tilewright::conformance
