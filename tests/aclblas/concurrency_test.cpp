// Callers on several threads at once. `make race` runs this file under ThreadSanitizer.

#include <atomic>
#include <thread>

#include "aclblas/calls.h"
#include "core/thread_pool.h"

namespace tilewright::conformance {
namespace {

constexpr int kCallers = 4;

template <typename Body>
void on_several_threads(const Body& body) {
  std::vector<std::jthread> threads;
  threads.reserve(kCallers);
  for (int caller = 0; caller < kCallers; ++caller) threads.emplace_back(body, caller);
}

TEST(Concurrency, CallersGetTheBitsOfASerialLoop) {
  std::vector<Trial> trials;
  for (const Variant& variant :
       {Variant{Entry::sgemm}, {Entry::cgemm_batched}, {Entry::gemm_strided_ex}}) {
    for (const Shape& shape :
         {Shape{50, 50, 50}, {4, 4, 4, 3000}, {150, 140, 130}, {9, 9, 5000}, {600, 1, 500}}) {
      trials.emplace_back(inexact_case(variant, shape));
    }
  }
  set_thread_count(3);
  const Session shared;
  for (const std::string_view name :
       on_cpu() ? instruction_sets() : std::vector{instruction_set()}) {
    use_instruction_set(name);
    std::vector<std::vector<char>> serial(trials.size());
    for (std::size_t i = 0; i < trials.size(); ++i) serial[i] = shared.result_of(trials[i]);
    on_several_threads([&](int caller) {
      const Session own;
      for (std::size_t turn = 0; turn < trials.size(); ++turn) {
        const std::size_t i = (turn + caller) % trials.size();
        EXPECT_TRUE((caller % 2 == 0 ? own : shared).result_of(trials[i]) == serial[i])
            << describe(trials[i].test) << " on " << name;
      }
    });
  }
  use_instruction_set("");
  set_thread_count(0);
}

TEST(Concurrency, HandlesStreamsEventsAndTheLogChangeUnderOtherCallers) {
  static std::atomic<int> lines;
  const Trial trial(inexact_case({Entry::sgemm}, {10, 10, 10}));
  const std::vector<char> serial = Session().result_of(trial);
  on_several_threads([&](int caller) {
    for (int round = 0; round < 100; ++round) {
      const Session session;
      aclrtEvent event = nullptr;
      check(aclrtCreateEvent(&event));
      check(aclblasSetLoggerCallback(round % 2 == 0 ? nullptr : +[](const char*) { ++lines; }));
      EXPECT_TRUE(session.result_of(trial) == serial);
      check(aclrtRecordEvent(event, session.stream));
      check(aclrtDestroyEvent(event));
      aclrtSetDevice(caller + 1);
      EXPECT_EQ(aclGetRecentErrMsg(),
                fmt::format("aclrtSetDevice: deviceId is {}, but the one device is 0", caller + 1));
    }
  });
  check(aclblasSetLoggerCallback(nullptr));
  EXPECT_GT(lines, 0);
}

}  // namespace
}  // namespace tilewright::conformance
