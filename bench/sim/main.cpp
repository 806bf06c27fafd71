// How fast the simulator runs, and how close its clock is to times measured on cards.
#include <fmt/core.h>
#include <sys/resource.h>

#include <chrono>
#include <random>

#include "core/elements.h"
#include "core/fail.h"
#include "core/thread_pool.h"
#include "sim/measured.h"
#include "tilewright/matmul.h"

namespace tilewright::tile {
namespace {

template <typename Job>
double best_seconds(int runs, const Job& job) {
  double best = INFINITY;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    job();
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

sim::Timing run_clean(const Chip& chip, const sim::Kernel& kernel, bool timing_only) {
  const sim::Report report = sim::simulate(chip, kernel, {.timing_only = timing_only});
  if (!report.faults.empty()) fail(ErrorCode::device_failure, "{}", to_string(report));
  return report.timing;
}

// Small whole numbers, so that the two products must be equal.
std::vector<std::uint16_t> random_halves(std::int64_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::uint16_t> halves(count);
  for (std::uint16_t& half : halves)
    store_element(DType::fp16, &half, static_cast<int>(random() % 9) - 4);
  return halves;
}

void race_the_cpu(const Chip& chip, std::int64_t side, Shape block, int threads) {
  set_thread_count(threads);
  const Dims shape = {side, side};
  const std::vector<std::uint16_t> a = random_halves(side * side, 1);
  const std::vector<std::uint16_t> b = random_halves(side * side, 2);
  std::vector<std::uint16_t> simulated(side * side);
  std::vector<std::uint16_t> direct(side * side);
  const TiledMatmul kernel = {.a = make_tensor("a", a.data(), Element::fp16, shape),
                              .b = make_tensor("b", b.data(), Element::fp16, shape),
                              .c = make_tensor("c", simulated.data(), Element::fp16, shape),
                              .block = block};
  const double sim_seconds =
      best_seconds(5, [&] { run_clean(chip, kernel.on(chip.cube_cores), false); });
  const double cpu_seconds = best_seconds(5, [&] {
    tilewright::matmul({a.data(), DType::fp16, shape}, {b.data(), DType::fp16, shape},
                       {direct.data(), DType::fp16, shape}, {.device = "cpu"});
  });
  if (simulated != direct) fail(ErrorCode::device_failure, "the simulated product is wrong");
  const double gflop = 2e-9 * static_cast<double>(side * side * side);
  fmt::print("| {}^3 | {} x {} | {} | {:.1f} | {:.1f} | {:.0f}% |\n", side, block.rows, block.cols,
             threads, gflop / sim_seconds, gflop / cpu_seconds, 100 * cpu_seconds / sim_seconds);
  set_thread_count(0);
}

void count_instructions(const Chip& chip, std::int64_t side, bool mutexes) {
  set_thread_count(1);
  TiledMatmul kernel = placeholder_matmul(side, {256, 256}, 256);
  kernel.mutexes = mutexes;
  std::int64_t count = 0;
  const double seconds = best_seconds(
      3, [&] { count = run_clean(chip, kernel.on(chip.cube_cores), true).instructions; });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("| {}^3 | {} | {} | {:.1f} | {} |\n", side, mutexes ? "mutexes" : "events", count,
             1e-6 * static_cast<double>(count) / seconds, usage.ru_maxrss >> 10);
  set_thread_count(0);
}

std::string against(double simulated, double measured) {
  return fmt::format(" {:.1f} | {:.1f} | {:+.0f}% |", measured, simulated,
                     100 * (simulated / measured - 1));
}

void check_the_clock(const Chip& a950, const Chip& a910) {
  fmt::print(
      "\nThe clock against cards, in us:\n\n"
      "| Work | 950PR measured | Simulated | Error | 910B1 measured | Simulated | Error |\n"
      "|---|---|---|---|---|---|---|\n");
  for (const MeasuredCopy& copy : kMeasuredCopies) {
    const auto us = [&](const Chip& chip) {
      return time_copy(chip, copy.space, {12288, copy.cols}, copy.block).total_us;
    };
    fmt::print("| To {}, {} x {} B{} |{}{}\n", name_of(copy.space), copy.block.rows,
               2 * copy.block.cols, copy.cols % 2 == 1 ? ", pitch 2 B short" : "",
               against(us(a950), copy.us_on_950), against(us(a910), copy.us_on_910));
  }
  const std::array timings = {kProductOn950.simulate(a950), kProductOn910.simulate(a910)};
  fmt::print("| 8192^3, total |{}{}\n", against(timings[0].total_us, kProductOn950.total_us),
             against(timings[1].total_us, kProductOn910.total_us));
  for (const auto& [pipe, us] : {std::pair{Pipe::m, &MeasuredProduct::m_us},
                                 {Pipe::mte1, &MeasuredProduct::mte1_us},
                                 {Pipe::mte2, &MeasuredProduct::mte2_us},
                                 {Pipe::fix, &MeasuredProduct::fix_us}}) {
    const auto index = static_cast<std::size_t>(pipe);
    fmt::print("| 8192^3, {} busy |{}{}\n", name_of(pipe),
               against(timings[0].cube_busy_us[index], kProductOn950.*us),
               against(timings[1].cube_busy_us[index], kProductOn910.*us));
  }
}

void measure_timing_only(const Chip& chip) {
  fmt::print(
      "Timing only, on one host thread (measured):\n\n"
      "| Product | Ordered by | Instructions | Millions a second | Peak MiB so far |\n"
      "|---|---|---|---|---|\n");
  for (const std::int64_t side : {8192, 16384}) {
    for (const bool mutexes : {false, true}) count_instructions(chip, side, mutexes);
  }
}

void measure_with_data(const Chip& chip) {
  fmt::print(
      "\nWith data and all checks, in FP16 (measured):\n\n"
      "| Product | Block | Threads | Simulator GFLOP/s | CPU GFLOP/s | Share |\n"
      "|---|---|---|---|---|---|\n");
  race_the_cpu(chip, 1024, {128, 128}, 1);
  race_the_cpu(chip, 1024, {256, 256}, 1);
  race_the_cpu(chip, 1000, {128, 128}, 1);
  if (thread_count() > 1) race_the_cpu(chip, 1024, {128, 128}, thread_count());
}

}  // namespace
}  // namespace tilewright::tile

// With no argument, all three parts.
int main(int argc, char** argv) try {
  using namespace tilewright;
  const std::string_view part = argc > 1 ? argv[1] : "";
  if (!part.empty() && part != "timing" && part != "data" && part != "clock") {
    fail(ErrorCode::invalid_argument, "usage: sim_bench [timing|data|clock]");
  }
  const Chip chip = load_chip("Ascend950PR");
  if (part.empty() || part == "timing") tile::measure_timing_only(chip);
  if (part.empty() || part == "data") tile::measure_with_data(chip);
  if (part.empty() || part == "clock") tile::check_the_clock(chip, load_chip("Ascend910B1"));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
