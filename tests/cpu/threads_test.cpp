// The thread pool, and the limits that it and the device take from the host.
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include "core/host_limits.h"
#include "core/thread_pool.h"
#include "tilewright/error.h"

namespace tilewright {
namespace {

// Returns only if `threads` threads are in it at once.
void meet(int threads) {
  std::atomic<int> arrived = 0;
  parallel_for(threads, threads, [&](std::int64_t, int) {
    for (++arrived; arrived < threads;) std::this_thread::yield();
  });
}

TEST(ThreadPool, RunsEachTaskOnceAndNeverSharesAThreadNumber) {
  for (int round = 0; round < 300; ++round) {
    const int threads = 1 + round % 5;
    std::vector<int> runs(round % 37);
    std::vector<std::atomic<int>> inside(threads);
    parallel_for(std::ssize(runs), threads, [&](std::int64_t task, int thread) {
      EXPECT_EQ(++inside.at(thread), 1);
      ++runs[task];
      --inside[thread];
    });
    ASSERT_EQ(runs, std::vector(runs.size(), 1));
  }
}

TEST(ThreadPool, WakesThreadsThatHaveGoneToSleep) {
  meet(4);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  std::atomic<int> seen = 0;
  parallel_for(4, 4, [&](std::int64_t, int thread) {
    for (seen |= 1 << thread; seen != 0b1111;) std::this_thread::yield();
  });
  EXPECT_EQ(seen, 0b1111);
}

TEST(ThreadPool, PassesOnAnExceptionFromAnotherThreadAndStillWorks) {
  std::atomic<bool> thrown = false;
  const auto body = [&](std::int64_t, int thread) {
    while (thread == 0 && !thrown) std::this_thread::yield();
    if (thread == 0) return;
    thrown = true;
    throw Error(ErrorCode::device_failure, "from a task");
  };
  EXPECT_THROW(parallel_for(2, 2, body), Error);
  meet(2);
}

TEST(ThreadPool, RunsANestedLoopOnItsCaller) {
  std::atomic<int> runs = 0;
  parallel_for(5, 3,
               [&](std::int64_t, int) { parallel_for(7, 3, [&](std::int64_t, int) { ++runs; }); });
  EXPECT_EQ(runs, 35);
}

TEST(ThreadPool, HasThreadsAgainAfterFork) {
#ifdef TILEWRIGHT_SUPERVISED
  GTEST_SKIP() << "threads cannot start after a fork here";
#endif
  meet(3);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    meet(3);
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(ThreadCount, FollowsTheVariableAndThenAffinity) {
  setenv("TILEWRIGHT_NUM_THREADS", "7", 1);
  EXPECT_EQ(default_thread_count(), 7);
  for (const char* bad : {"0", "-1", "two", "3x", "99999999999"}) {
    setenv("TILEWRIGHT_NUM_THREADS", bad, 1);
    EXPECT_THROW(default_thread_count(), Error) << bad;
  }
  unsetenv("TILEWRIGHT_NUM_THREADS");
  std::thread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(default_thread_count(), 1);
  }).join();
}

class HostLimits : public testing::Test {
 protected:
  void SetUp() override { write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n"); }
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = root_ + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }

  std::string root_ = testing::TempDir() + "tilewright-host-" + std::to_string(getpid());
};

TEST_F(HostLimits, AnAncestorsLimitCountsInVersion2) {
  write("proc/self/cgroup", "0::/pod/job\n");
  write("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/pod/job/memory.max", "max\n");
  EXPECT_EQ(usable_cores(root_), usable_cores(root_ + "/absent"));
  EXPECT_EQ(usable_memory_bytes(root_), 8000 * 1024);

  write("sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
  write("sys/fs/cgroup/pod/memory.max", "5000\n");
  write("sys/fs/cgroup/pod/memory.current", "3000\n");
  write("sys/fs/cgroup/pod/memory.stat", "anon 2000\ninactive_file 700\n");
  EXPECT_EQ(usable_cores(root_), 1);
  EXPECT_EQ(usable_memory_bytes(root_), 2700);
}

// Such a container sees its own group at the mount point, under the host's name for it.
TEST_F(HostLimits, AContainersLimitCountsInVersion1) {
  write("proc/self/cgroup", "5:memory:/docker/1f\n3:cpuset:/\n2:cpu,cpuacct:/docker/1f\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n");
  write("sys/fs/cgroup/memory/memory.usage_in_bytes", "96\n");
  EXPECT_EQ(usable_cores(root_), 1);
  EXPECT_EQ(usable_memory_bytes(root_), 4000);
}

}  // namespace
}  // namespace tilewright
