// Races aclblas{S,C}gemmBatched against cuBLAS on the same GPU and data: gpu_race [SEED].
// Verdicts go to standard output and each shape's figures to standard error.
#include <algorithm>
#include <cmath>
#include <random>

#include "accuracy.h"

namespace tilewright::bench {
namespace {

constexpr auto kHeadline = std::to_array<Shape>(
    {{true, 256, 256, 256, 32}, {true, 512, 512, 512, 16}, {true, 1024, 1024, 1024, 8}});
constexpr double kHeadlineMean = 2.0;
constexpr double kHeadlineFloor = 1.5;
constexpr int kBreadthShapes = 40;
constexpr double kBreadthFloor = 0.9;

constexpr int kRounds = 7;
constexpr int kCallsPerRound = 60;
constexpr double kAgreement = 1e-5;

struct Result {
  double ours_us;
  double cublas_us;
  bool agrees;

  double speedup() const { return cublas_us / ours_us; }
};

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// The two take turns, so that both meet the same clocks and temperature.
Result race(Arena& arena, const Shape& shape, Cache cache) {
  arena.set_shape(shape);
  arena.run_cublas();
  const std::vector<float> expected = arena.output();
  arena.set_shape(shape);
  arena.run_ours();
  const bool agrees = relative_error(arena.output(), expected) < kAgreement;

  std::vector<double> ours;
  std::vector<double> theirs;
  for (int round = 0; round < kRounds; ++round) {
    ours.push_back(arena.time_us([&] { arena.run_ours(); }, kCallsPerRound, cache));
    theirs.push_back(arena.time_us([&] { arena.run_cublas(); }, kCallsPerRound, cache));
  }
  return {median(ours), median(theirs), agrees};
}

std::string figures(const Shape& shape, const Result& result) {
  return fmt::format("{:.2f}x: {:.1f} us, {:.1f} TFLOP/s; cuBLAS {:.1f} us{}", result.speedup(),
                     result.ours_us, shape.flops() / result.ours_us * 1e-6, result.cublas_us,
                     result.agrees ? "" : "; WRONG");
}

void race_headline(Arena& arena, Cache cache, Report& report) {
  const char* const state = cache == Cache::warm ? "warm" : "cold";
  double log_sum = 0;
  for (const Shape& shape : kHeadline) {
    const Result result = race(arena, shape, cache);
    report.row(fmt::format("{}, {} L2 (at least {}x)", to_string(shape), state, kHeadlineFloor),
               figures(shape, result), result.agrees && result.speedup() >= kHeadlineFloor);
    log_sum += std::log(result.speedup());
  }
  const double mean = std::exp(log_sum / kHeadline.size());
  report.row(fmt::format("Geometric mean, {} L2 (at least {}x)", state, kHeadlineMean),
             fmt::format("{:.2f}x", mean), mean >= kHeadlineMean);
}

void race_breadth(Arena& arena, unsigned seed, Report& report) {
  double log_sum = 0;
  double worst = INFINITY;
  std::string worst_shape;
  bool all_agree = true;
  for (const Shape& shape : seeded_shapes(seed, kBreadthShapes)) {
    const Result result = race(arena, shape, Cache::warm);
    fmt::print(stderr, "{:<44} {}\n", to_string(shape), figures(shape, result));
    log_sum += std::log(result.speedup());
    all_agree &= result.agrees;
    if (result.speedup() < worst) {
      worst = result.speedup();
      worst_shape = to_string(shape);
    }
  }
  report.row(fmt::format("{} shapes of seed {}: results agree", kBreadthShapes, seed),
             fmt::format("{:.2f}x in geometric mean", std::exp(log_sum / kBreadthShapes)),
             all_agree);
  report.row(fmt::format("The slowest of them (at least {}x)", kBreadthFloor),
             fmt::format("{:.2f}x: {}", worst, worst_shape), worst >= kBreadthFloor);
}

}  // namespace
}  // namespace tilewright::bench

int main(int argc, char** argv) try {
  using namespace tilewright::bench;
  const unsigned seed = argc > 1 ? std::stoul(argv[1]) : std::random_device()() % 1'000'000;
  Arena arena;
  Report report;
  race_headline(arena, Cache::warm, report);
  race_headline(arena, Cache::cold, report);
  race_breadth(arena, seed, report);
  compare_accuracy(arena, report);
  return report.all_met() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_race: %s\n", error.what());
  return 2;
}
