// Faults reported in other GEMM libraries that concern the host: its pages, processes and threads.

#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <thread>

#include "aclblas/exactness.h"
#include "core/arithmetic.h"
#include "core/host_limits.h"
#include "core/thread_pool.h"
#include "tilewright/matmul.h"

namespace tilewright::conformance {
namespace {

class CpuFault : public OnEveryInstructionSet {
 protected:
  void SetUp() override {
    if (!on_cpu()) GTEST_SKIP() << "TILEWRIGHT_DEVICE names another device.";
    OnEveryInstructionSet::SetUp();
    // Death tests then start the program afresh, with no threads and no scratch memory.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }
  void TearDown() override {
    set_thread_count(0);
    OnEveryInstructionSet::TearDown();
  }

  // On the CPU, host memory is device memory.
  aclblasStatus_t run_in_place(Trial& trial) const {
    const auto first = [](MatrixBatch& batch) { return &batch.bytes()[batch.offset(0)]; };
    return trial.test.call(handle, first(trial.a), first(trial.b), first(trial.c));
  }
};
INSTANTIATE_TEST_SUITE_P(, CpuFault, testing::ValuesIn(CpuFault::choices()), CpuFault::name);

std::int64_t process_status(const std::string& key) {
  std::ifstream file("/proc/self/status");
  std::int64_t value = -1;
  for (std::string word; file >> word;) {
    if (word == key) file >> value;
  }
  return value;
}

// A copy of some bytes that lies against a page that cannot be touched.
class Fenced {
 public:
  Fenced(const char* source, std::int64_t bytes, bool at_end, int protection)
      : size_(round_up(bytes, page_) + 2 * page_),
        mapping_(static_cast<char*>(
            mmap(nullptr, size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
        data_(at_end ? mapping_ + size_ - page_ - bytes : mapping_ + page_) {
    mprotect(mapping_ + page_, size_ - 2 * page_, PROT_READ | PROT_WRITE);
    std::memcpy(data_, source, bytes);
    mprotect(mapping_ + page_, size_ - 2 * page_, protection);
  }
  ~Fenced() { munmap(mapping_, size_); }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;

  char* data() const { return data_; }

 private:
  std::int64_t page_ = sysconf(_SC_PAGESIZE);
  std::int64_t size_;
  char* mapping_;
  char* data_;
};

// One operand of a strided call, from its first element to its last.
struct FencedBatch : Fenced {
  FencedBatch(const MatrixBatch& batch, bool at_end, int protection)
      : Fenced(&batch.bytes()[batch.offset(0)], span(batch), at_end, protection) {}

  static std::int64_t span(const MatrixBatch& batch) {
    return batch.offset(batch.layout().count - 1, batch.layout().extent()) - batch.offset(0);
  }
};

TEST_P(CpuFault, NoByteOutsideAnOperandIsTouched) {
  const auto check_fenced = [&](const TestCase& test) {
    const Trial before(test);
    Trial after = before;
    for (const bool at_end : {false, true}) {
      const FencedBatch a(before.a, at_end, PROT_READ), b(before.b, at_end, PROT_READ);
      const FencedBatch c(before.c, at_end, PROT_READ | PROT_WRITE);
      check(test.call(handle, a.data(), b.data(), c.data()));
      std::memcpy(&after.c.bytes()[after.c.offset(0)], c.data(), FencedBatch::span(after.c));
    }
    return is_result_of(before, after);
  };
  TestCase reported = exact_case({Entry::sgemm}, {126, 1, 126}, ACLBLAS_OP_N, ACLBLAS_OP_T);
  reported.b.ld = 31'509;
  ASSERT_TRUE(check_fenced(reported));

  std::vector<Shape> shapes = kShapesOfEveryKind;
  for (int side = 1; side <= 35; ++side) {
    shapes.insert(shapes.end(),
                  {{side, side, side, 1 + side % 2 * 8}, {side, 36 - side, 1 + side * 7 % 37}});
  }
  for (const DType type : kDTypes) {
    if (type == DType::int32) continue;
    for (const Shape& shape : shapes) {
      for (int pair = 0; pair < 4; ++pair) {
        ASSERT_TRUE(check_fenced(exact_case({Entry::gemm_strided_ex, type}, shape,
                                            kOperations[pair / 2], kOperations[pair % 2 * 2])));
      }
    }
  }
}

TEST_P(CpuFault, NoEntryPastAnArrayOfPointersOrABiasIsRead) {
  for (const Shape& shape : kShapesOfEveryKind) {
    const Trial before(exact_case({Entry::cgemm_batched}, shape));
    Trial after = before;
    const auto fenced_pointers = [&](MatrixBatch& batch) {
      std::vector<char*> pointers(shape.batch_count);
      for (int item = 0; item < shape.batch_count; ++item)
        pointers[item] = &batch.bytes()[batch.offset(item)];
      return Fenced(reinterpret_cast<char*>(pointers.data()),
                    shape.batch_count * std::int64_t{sizeof(char*)}, true, PROT_READ);
    };
    check(after.test.call(handle, fenced_pointers(after.a).data(), fenced_pointers(after.b).data(),
                          fenced_pointers(after.c).data()));
    ASSERT_TRUE(is_result_of(before, after));

    const auto [m, n, k, batch_count] = shape;
    const std::vector<float> ones(std::max(m, n) * k, 1);
    std::vector<float> y(m * n);
    const Fenced bias(reinterpret_cast<const char*>(ones.data()), n * std::int64_t{sizeof(float)},
                      true, PROT_READ);
    matmul({ones.data(), {m, k}}, {ones.data(), {k, n}}, {y, {m, n}},
           {.bias = {{bias.data(), DType::fp32, {n}}}});
    ASSERT_EQ(std::ranges::count(y, k + 1), m * n);
  }
}

TEST_P(CpuFault, AForkedChildMultipliesEvenIfItsParentWasBusy) {
#ifdef __SANITIZE_ADDRESS__
  constexpr bool kBusy =
      false;  // The sanitizer's allocator would leave its locks held in the child.
#else
  constexpr bool kBusy = true;
#endif
  set_thread_count(4);
  const Trial before(exact_case({Entry::sgemm}, {200, 210, 220}));
  Trial expected = before;
  check(run_in_place(expected));
  ASSERT_TRUE(is_result_of(before, expected));

  const std::jthread neighbour([&](const std::stop_token& stop) {
    while (kBusy && !stop.stop_requested()) Session().result_of(before);
  });
  for (int round = 0; round < 10; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(300);  // A hang becomes a failure.
      _exit(Session().result_of(before) == expected.c.bytes() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

TEST_P(CpuFault, ThreadsRespectAffinityAndTheQuotaUnlessOverridden) {
  const auto exit_with_threads_used = [&](bool confined, const char* wanted) {
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET(sched_getcpu(), &one_core);
    if (confined) sched_setaffinity(0, sizeof one_core, &one_core);
    wanted == nullptr ? unsetenv("TILEWRIGHT_NUM_THREADS")
                      : setenv("TILEWRIGHT_NUM_THREADS", wanted, 1);
    const std::vector<float> x(16 * 200 * 200);
    std::vector<float> y(x.size());
    matmul({x, {16, 200, 200}}, {x, {16, 200, 200}}, {y, {16, 200, 200}});
    _exit(static_cast<int>(std::min<std::int64_t>(process_status("Threads:"), 255)));
  };
  const auto within_limits = [](int status) {
    const int threads = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    return threads >= std::min(2, usable_cores()) && threads <= usable_cores();
  };
  EXPECT_EXIT(exit_with_threads_used(false, nullptr), within_limits, "");
  EXPECT_EXIT(exit_with_threads_used(true, nullptr), testing::ExitedWithCode(1), "");
  EXPECT_EXIT(exit_with_threads_used(true, "3"), testing::ExitedWithCode(3), "");
}

TEST_P(CpuFault, SmallProductsStartNoThreads) {
  const auto exit_with_threads_used = [&] {
    set_thread_count(16);
    std::array<float, 2 * 100> a = {}, c = {};
    for (int call = 0; call < 1000; ++call) {
      const Variant variant = {call % 2 == 0 ? Entry::sgemm : Entry::cgemm};
      check(exact_case(variant, {10, 10, 1 + call % 10}).call(handle, &a, &a, &c));
    }
    _exit(static_cast<int>(process_status("Threads:")));
  };
  EXPECT_EXIT(exit_with_threads_used(), testing::ExitedWithCode(1), "");
}

TEST_P(CpuFault, ABroadcastOperandIsNotCopiedForEachItem) {
  const auto exit_with_verdict = [] {
    set_thread_count(2);
    std::vector<float> shared(3 * 64 * 64), x(4096 * 3 * 64, 1), y(x.size());
    for (std::size_t i = 0; i < shared.size(); ++i) shared[i] = static_cast<float>(i >> 6);
    const std::int64_t peak_kib = process_status("VmHWM:");
    matmul({shared, {3, 64, 64}}, {x, {4096, 3, 64, 1}}, {y, {4096, 3, 64, 1}});
    if (process_status("VmHWM:") - peak_kib > 32 * 1024)
      _exit(1);  // The copies would take 192 MiB.
    for (std::size_t i = 0; i < y.size(); ++i) {
      if (y[i] != static_cast<float>(i % 192 * 64)) _exit(2);
    }
    _exit(0);
  };
  EXPECT_EXIT(exit_with_verdict(), testing::ExitedWithCode(0), "");
}

TEST_P(CpuFault, BitsAreTheSameForAnyNumberOfThreads) {
  for (const Variant& variant :
       {Variant{Entry::cgemm_batched}, {Entry::sgemm_strided}, {Entry::gemm_batched_ex}}) {
    for (const Shape& shape : {Shape{30, 20, 8, 700},
                               {3, 3, 3, 9000},
                               {8, 8, 20'000},
                               {900, 1, 700},
                               {1, 900, 700},
                               {70, 65, 90, 7},
                               {200, 190, 700}}) {
      const Trial trial(inexact_case(variant, shape));
      set_thread_count(1);
      const std::vector<char> serial = result_of(trial);
      for (const int threads : {2, 3, 7, 16}) {
        set_thread_count(threads);
        ASSERT_TRUE(result_of(trial) == serial) << describe(trial.test) << ", threads " << threads;
      }
    }
  }
}

TEST_P(CpuFault, RunningOutOfMemoryIsAStatusAndLeavesCAlone) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "The sanitizer itself fails under a limit on address space.";
#endif
  // Allows a little more memory each time, until the call succeeds.
  const auto exit_with_verdict = [&](int threads) {
    mallopt(M_MMAP_THRESHOLD, 16 << 10);
    mallopt(M_ARENA_MAX, 1);
    set_thread_count(threads);
    const Trial before(exact_case({Entry::cgemm_strided}, {300, 280, 260, 2}, ACLBLAS_OP_C));
    Trial after = before;
    rlimit limit{};
    getrlimit(RLIMIT_AS, &limit);
    for (rlim_t spare = 0;; spare += 256 << 10) {
      const rlimit tight = {process_status("VmSize:") * 1024 + spare, limit.rlim_max};
      setrlimit(RLIMIT_AS, &tight);
      const aclblasStatus_t status = run_in_place(after);
      setrlimit(RLIMIT_AS, &limit);
      if (status == ACLBLAS_STATUS_SUCCESS) _exit(spare > 0 && is_result_of(before, after) ? 0 : 1);
      if (status != ACLBLAS_STATUS_ALLOC_FAILED || after.c.bytes() != before.c.bytes()) _exit(2);
    }
  };
  EXPECT_EXIT(exit_with_verdict(1), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(exit_with_verdict(4), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tilewright::conformance
