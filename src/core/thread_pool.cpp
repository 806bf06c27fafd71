#include "core/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <new>
#include <string_view>
#include <thread>
#include <utility>

#include "core/fail.h"
#include "core/host_limits.h"

namespace tilewright {
namespace {

using Clock = std::chrono::steady_clock;

// Waking a thread takes tens of microseconds, so it stays up this long for the next job.
constexpr auto kPatience = std::chrono::microseconds(500);
// After this long it lets others have the core, in case there are more threads than cores.
constexpr auto kSpin = std::chrono::microseconds(20);

template <typename Condition>
bool await_briefly(const Condition& done) {
  for (const auto start = Clock::now(); !done();) {
    const auto waited = Clock::now() - start;
    if (waited > kPatience) return false;
    if (waited > kSpin) std::this_thread::yield();
  }
  return true;
}

enum class State : std::uint8_t { idle, invited, working };

struct Job {
  TaskFunction function;
  const void* context;
  int threads;
  std::fenv_t rounding;
};

// One thread's mailbox and share of the tasks, on cache lines of their own. Each line that
// passes between cores costs some 100 ns, so the job comes with the invitation.
struct alignas(128) Seat {
  std::atomic<State> state = State::idle;
  std::atomic<int> sleepers = 0;
  std::atomic<std::int64_t> next_task = 0;
  std::int64_t end_task = 0;
  Job job{};
  std::mutex mutex;
  std::condition_variable changed;

  void announce(State next) {
    state = next;
    if (sleepers == 0) return;
    std::unique_lock<std::mutex>{mutex}.unlock();  // Whoever saw the old state is now waiting.
    changed.notify_all();
  }

  void await(State wanted) {
    const auto reached = [&] { return state == wanted; };
    while (!await_briefly(reached)) {
      std::unique_lock lock(mutex);
      ++sleepers;
      // One wait only: an invitation may be gone by now, but the next is likely to follow soon.
      if (!reached()) changed.wait(lock);
      --sleepers;
    }
  }

  bool change(State from, State to) { return state.compare_exchange_strong(from, to); }
};

class Pool {
 public:
  // False, with nothing done, if the pool is serving another call.
  bool try_run(std::int64_t tasks, int threads, TaskFunction function, const void* context) {
    if (taken_.exchange(true, std::memory_order_acquire)) return false;
    threads = start_threads(threads);
    Job job{function, context, threads};
    std::fegetenv(&job.rounding);
    for (int i = 0; i < threads; ++i) {
      seats_[i].next_task.store(tasks * i / threads, std::memory_order_relaxed);
      seats_[i].job = job;
      seats_[i].end_task = tasks * (i + 1) / threads;
    }
    for (int i = 1; i < threads; ++i) seats_[i].announce(State::invited);
    work(0);
    for (int i = 1; i < threads; ++i) {
      Seat& seat = seats_[i];
      // Looking first leaves a working thread its cache line.
      if (seat.state != State::invited || !seat.change(State::invited, State::idle))
        seat.await(State::idle);
    }
    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    taken_.store(false, std::memory_order_release);
    if (failure) std::rethrow_exception(failure);
    return true;
  }

 private:
  int start_threads(int wanted) {
    try {
      for (; started_ < wanted; ++started_) std::thread(&Pool::serve, this, started_).detach();
    } catch (const std::exception&) {
      return started_;  // Fewer threads give the same result.
    }
    return wanted;
  }

  [[noreturn]] void serve(int thread) {
    pthread_setname_np(pthread_self(), "tilewright");
    for (Seat& seat = seats_[thread];;) {
      seat.await(State::invited);
      if (!seat.change(State::invited, State::working)) continue;
      std::fesetenv(&seat.job.rounding);
      work(thread);
      seat.announce(State::idle);
    }
  }

  void work(int thread) {
    const Job job = seats_[thread].job;
    try {
      for (int i = 0; i < job.threads; ++i) {
        Seat& share = seats_[(thread + i) % job.threads];
        while (share.next_task.load(std::memory_order_relaxed) < share.end_task) {
          const std::int64_t task = share.next_task.fetch_add(1, std::memory_order_relaxed);
          if (task < share.end_task) job.function(job.context, task, thread);
        }
      }
    } catch (...) {
      const std::lock_guard lock(failure_mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
  }

  std::atomic<bool> taken_ = false;
  int started_ = 1;  // The caller is thread 0.
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::array<Seat, kMaxThreads> seats_;
};

// Never destroyed, so operators still work in other destructors. A forked child has none of its
// threads and may find its locks held, so it abandons the pool.
std::atomic<Pool*> the_pool = nullptr;
std::atomic<int> chosen_threads = 0;
std::atomic<int> default_threads = 0;

[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  [[maybe_unused]] static Pool* volatile abandoned = nullptr;  // Not a leak, to a leak checker.
  abandoned = the_pool.exchange(nullptr);
  default_threads = 0;
});

Pool* pool() {
  Pool* current = the_pool.load(std::memory_order_acquire);
  if (current != nullptr) return current;
  auto* fresh = new (std::nothrow) Pool;
  if (the_pool.compare_exchange_strong(current, fresh)) return fresh;
  delete fresh;
  return current;
}

}  // namespace

int default_thread_count() {
  const char* variable = std::getenv("TILEWRIGHT_NUM_THREADS");
  const std::string_view text = variable != nullptr ? variable : "";
  if (text.empty()) return std::min(usable_cores(), kMaxThreads);
  int threads = 0;
  const char* end = variable + text.size();
  if (std::from_chars(variable, end, threads).ptr != end || threads < 1 || threads > kMaxThreads) {
    fail(ErrorCode::invalid_argument,
         "TILEWRIGHT_NUM_THREADS is '{}', but must be a whole number from 1 to {}", text,
         kMaxThreads);
  }
  return threads;
}

int thread_count() {
  if (const int chosen = chosen_threads; chosen != 0) return chosen;
  if (default_threads == 0) default_threads = default_thread_count();
  return default_threads;
}

void set_thread_count(int threads) {
  if (threads < 0 || threads > kMaxThreads) {
    fail(ErrorCode::invalid_argument, "the thread count is {}, but must be from 0 to {}", threads,
         kMaxThreads);
  }
  chosen_threads = threads;
  default_threads = 0;
}

void run_tasks(std::int64_t tasks, int threads, TaskFunction function, const void* context) {
  threads = static_cast<int>(std::min<std::int64_t>({tasks, threads, kMaxThreads}));
  Pool* shared = threads > 1 ? pool() : nullptr;
  if (shared != nullptr && shared->try_run(tasks, threads, function, context)) return;
  for (std::int64_t task = 0; task < tasks; ++task) function(context, task, 0);
}

}  // namespace tilewright
