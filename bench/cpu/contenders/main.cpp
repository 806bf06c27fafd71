// One contender's process. It prints its version, then answers each line from the referee:
//
//   prepare JOB            "ready"
//   time WARM_UP SECONDS   the seconds that one call takes, averaged over at least SECONDS

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <iostream>
#include <map>
#include <system_error>

#include "contenders/contender.h"

namespace tilewright::bench {
namespace {

const std::map<std::string, Contender (*)(const Setup&)> kContenders = {
    {"tilewright_aclblas", tilewright_aclblas},
    {"tilewright_matmul", tilewright_matmul},
    {"fma_peak", fma_peak},
    {"memory_floor", memory_floor},
    {"mkl_batch", mkl_batch},
    {"mkl_jit", mkl_jit},
    {"mkl_loop", mkl_loop},
    {"openblas_loop", openblas_loop},
    {"onednn_matmul", onednn_matmul},
    {"onednn_loop", onednn_loop},
};

char* map_arena(int file) {
  void* arena =
      mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (arena == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return static_cast<char*>(arena);
}

Job read_job(std::istream& in, char* arena) {
  Job job;
  in >> job.trans_a >> job.trans_b >> job.alpha >> job.beta >> job.flops;
  for (View* view : {&job.a, &job.b, &job.c}) {
    std::string type;
    std::int64_t offset = 0;
    in >> type >> offset;
    view->type = parse_dtype(type).value();
    view->data = arena + offset;
    for (std::int64_t& extent : view->shape) in >> extent;
    for (std::int64_t& stride : view->strides) in >> stride;
  }
  return job;
}

// A shared host's cores differ in speed from moment to moment. So every caller starts on the one
// that contenders with a single thread are held to, and its helpers keep off it.
void move_to_last_core() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  int core = CPU_SETSIZE - 1;
  while (core > 0 && !CPU_ISSET(core, &allowed)) --core;
  cpu_set_t last{};
  CPU_SET(core, &last);
  sched_setaffinity(0, sizeof last, &last);
  sched_setaffinity(0, sizeof allowed, &allowed);
  CPU_CLR(core, &allowed);
  if (CPU_COUNT(&allowed) == 0) return;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    const pid_t thread = std::stoi(task.path().filename());
    if (thread != getpid()) sched_setaffinity(thread, sizeof allowed, &allowed);
  }
}

// Calls go in growing groups, so that reading the clock costs a short call nothing.
double seconds_per_call(const Run& run, double at_least) {
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t done = 0;;) {
    const std::int64_t calls = done / 4 + 1;
    run(calls);
    done += calls;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (elapsed.count() >= at_least) return elapsed.count() / static_cast<double>(done);
  }
}

void serve(const Contender& contender, char* arena) {
  std::cout << std::unitbuf << contender.version << '\n';
  Run run;
  for (std::string request; std::cin >> request;) {
    if (request == "prepare") {
      run = contender.prepare(read_job(std::cin, arena));
      std::cout << "ready" << '\n';
    } else {
      double warm_up = 0, seconds = 0;
      std::cin >> warm_up >> seconds;
      move_to_last_core();
      if (warm_up > 0) seconds_per_call(run, warm_up);
      std::cout << seconds_per_call(run, seconds) << '\n';
    }
  }
}

}  // namespace
}  // namespace tilewright::bench

int main(int argc, char** argv) try {
  using namespace tilewright::bench;
  if (argc != 6) throw std::invalid_argument("expected ARENA_FD NAME LIBRARY BATCH_THREADS ISA");
  const Setup setup = {argv[3], std::stoi(argv[4]), argv[5] == std::string("avx2")};
  serve(kContenders.at(argv[2])(setup), map_arena(std::stoi(argv[1])));
} catch (const std::exception& error) {
  std::cerr << "cpu_contender: " << error.what() << '\n';
  return 2;
}
