// Test data and references use every core, whatever number of threads the library is given.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <future>
#include <vector>

#include "core/host_limits.h"

namespace tilewright::conformance {

// Calls body(task) for each task below `tasks`. `work` is about the nanoseconds that all will take.
template <typename Body>
void on_all_cores(std::int64_t tasks, double work, const Body& body) {
  constexpr double kWorkPerThread = 3e5;
  static const int cores = usable_cores();
  const double threads =
      std::min<double>({1.0 * cores, static_cast<double>(tasks), work / kWorkPerThread});
  std::atomic<std::int64_t> next = 0;
  const auto take_tasks = [&] {
    for (std::int64_t task = next++; task < tasks; task = next++) body(task);
  };
  std::vector<std::future<void>> others;
  for (int i = 2; i <= threads; ++i) others.push_back(std::async(std::launch::async, take_tasks));
  take_tasks();
  for (std::future<void>& other : others) other.get();
}

}  // namespace tilewright::conformance
