// What this process may use of a Linux machine: a container sees all the cores and memory, but is
// throttled or killed if it acts on that. Limits of both cgroup versions count, at every level.
//
// `root` is where /proc and /sys are found; tests point it at a folder of their own.
#pragma once

#include <cstddef>
#include <string>

namespace tilewright {

// The cores in the calling thread's affinity mask, or the CPU quota rounded up if that is less.
int usable_cores(const std::string& root = "");

// What could be allocated and touched now, without swapping or meeting the cgroup's limit.
std::size_t usable_memory_bytes(const std::string& root = "");

}  // namespace tilewright
