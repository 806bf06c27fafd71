#include "core/host_limits.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <limits>
#include <optional>
#include <vector>

#include "core/arithmetic.h"

namespace tilewright {
namespace {

// The count that follows `key`, or that opens the file. No limit is spelled "max" or -1.
std::optional<std::int64_t> read_count(const std::string& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) continue;
  std::int64_t count = 0;
  return file >> count && count >= 0 ? std::optional(count) : std::nullopt;
}

// The folders of this process's groups for `controller`, and of all their ancestors.
std::vector<std::string> cgroup_folders(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(file, id, ':') &&
                                          std::getline(file, controllers, ':') &&
                                          std::getline(file, path);) {
    std::string mount = root + "/sys/fs/cgroup";
    if (!controllers.empty()) {
      if (!("," + controllers + ",").contains("," + controller + ",")) continue;
      mount += "/" + controller;
    }
    path += '/';
    for (auto end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
      folders.push_back(mount + path.substr(0, end + 1));
    }
  }
  return folders;
}

std::optional<std::int64_t> quota_cores(const std::string& folder) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(folder + "cpu.max") >> quota >> period)) {
    quota = read_count(folder + "cpu.cfs_quota_us").value_or(0);
    period = read_count(folder + "cpu.cfs_period_us").value_or(0);
  }
  return quota > 0 && period > 0 ? std::optional(ceil_div(quota, period)) : std::nullopt;
}

struct MemoryFiles {
  const char* limit;
  const char* usage;
  const char* reclaimable_key;
};
constexpr std::array<MemoryFiles, 2> kMemoryFiles = {{
    {"memory.max", "memory.current", "inactive_file"},
    {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"},
}};

}  // namespace

int usable_cores(const std::string& root) {
  std::array<cpu_set_t, 8> mask{};  // The kernel refuses a mask narrower than the machine.
  sched_getaffinity(0, sizeof mask, mask.data());
  std::int64_t cores = std::max(CPU_COUNT_S(sizeof mask, mask.data()), 1);
  for (const std::string& folder : cgroup_folders(root, "cpu")) {
    cores = std::min(cores, quota_cores(folder).value_or(cores));
  }
  return static_cast<int>(cores);
}

std::size_t usable_memory_bytes(const std::string& root) {
  const auto available_kib = read_count(root + "/proc/meminfo", "MemAvailable:");
  std::int64_t bytes =
      available_kib ? *available_kib * 1024 : std::numeric_limits<std::int64_t>::max();
  for (const std::string& folder : cgroup_folders(root, "memory")) {
    for (const MemoryFiles& files : kMemoryFiles) {
      const auto limit = read_count(folder + files.limit);
      if (!limit) continue;
      const std::int64_t held =
          read_count(folder + files.usage).value_or(0) -
          read_count(folder + "memory.stat", files.reclaimable_key).value_or(0);
      bytes = std::min(bytes, *limit - std::clamp<std::int64_t>(held, 0, *limit));
    }
  }
  return static_cast<std::size_t>(bytes);
}

}  // namespace tilewright
