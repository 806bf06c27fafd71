// The process's one pool of threads, started on first use and again in a forked child.
//
// The caller always works too, and never waits for a thread that has not begun: if the pool is
// asleep, serving another caller or unable to start threads, the caller does the tasks itself.
// So tasks must not wait for each other.
#pragma once

#include <cstdint>

namespace tilewright {

inline constexpr int kMaxThreads = 1024;

// TILEWRIGHT_NUM_THREADS if it is set, or else the cores that affinity and the cgroup allow.
// Throws if the variable is not a number from 1 to kMaxThreads.
int default_thread_count();

// The most threads that an operator uses. Setting it to 0 goes back to the default.
int thread_count();
void set_thread_count(int threads);

using TaskFunction = void (*)(const void* context, std::int64_t task, int thread);
void run_tasks(std::int64_t tasks, int threads, TaskFunction function, const void* context);

// Calls body(task, thread) once for each task below `tasks`. `thread` is below `threads`, and no
// two calls that overlap in time share it. Each thread starts on its own contiguous share, so a
// repeated job finds its data in the same cache, and then helps with the others'. All threads round
// as the caller does. If calls throw, the first exception is rethrown here once none is running.
template <typename Body>
void parallel_for(std::int64_t tasks, int threads, const Body& body) {
  if (threads <= 1) {
    for (std::int64_t task = 0; task < tasks; ++task) body(task, 0);
    return;
  }
  const TaskFunction call = [](const void* context, std::int64_t task, int thread) {
    (*static_cast<const Body*>(context))(task, thread);
  };
  run_tasks(tasks, threads, call, &body);
}

}  // namespace tilewright
