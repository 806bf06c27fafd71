// How well the built-in chips predict published times that no fit has seen, and whether they order
// a shape's tilings as the card did. docs/accuracy.md has the results.
#include <fmt/core.h>
#include <fmt/os.h>

#include <algorithm>
#include <cmath>
#include <exception>

#include "analysis/quantile.h"
#include "published.h"

namespace tilewright::bench {
namespace {

using Shapes = std::map<std::string, std::vector<Published>>;

double predicted_us(const Plan& plan) { return estimate(plan).value().time_us; }

// Many rows are steps of a tutorial, so the best plan is held to a shape's quickest.
void compare_best_plans(const Shapes& shapes, const char* points_path) {
  auto points = fmt::output_file(points_path);
  points.print("chip,measured_us,predicted_us\n");
  std::map<std::string, std::vector<double>> errors;
  for (const auto& [shape, rows] : shapes) {
    const Published& row = *std::ranges::min_element(rows, {}, &Published::time_us);
    const double us = predicted_us(make_plan(row.problem, row.chip));
    errors[row.chip.name].push_back(us / row.time_us - 1);
    points.print("{},{},{:.2f}\n", row.chip.name, row.time_us, us);
  }
  fmt::print("The best plan's predicted time, against a shape's quickest measured one:\n");
  for (auto& [chip, sizes] : errors) {
    const double bias = quantile(sizes, 0.5);
    for (double& size : sizes) size = std::abs(size);
    fmt::print(
        "  {}, {} shapes: median {:.1f}%, 90th percentile {:.1f}%; median with sign {:+.1f}%\n",
        chip, sizes.size(), 100 * quantile(sizes, 0.5), 100 * quantile(sizes, 0.9), 100 * bias);
  }
}

// A closer prediction is a tie, and counts as wrong.
constexpr double kLeastPredictedGap = 1.01;

struct Pairs {
  int right = 0, wrong = 0;
  int same_plan = 0;  // They differ only in what a plan does not state.
  int no_plan = 0;

  void add(const Published& quick, const Published& slow) {
    const auto a = plan_as_published(quick), b = plan_as_published(slow);
    if (!a || !b) {
      ++no_plan;
    } else if (*a == *b) {
      ++same_plan;
    } else if (kLeastPredictedGap * predicted_us(*a) < predicted_us(*b)) {
      ++right;
    } else {
      ++wrong;
      fmt::print("  wrong: {}: measured {} < {} us, predicted {:.1f} and {:.1f}\n", quick.shape,
                 quick.time_us, slow.time_us, predicted_us(*a), predicted_us(*b));
    }
  }
};

void order_tilings(const Shapes& shapes) {
  constexpr double kLeastGap = 1.1;
  const auto is_tiled = [](const Published& row) {
    return row.tiling.contains("baseM") || row.tiling.contains("mode");
  };
  fmt::print("Pairs of one shape's tilings that are more than 10% apart:\n");
  Pairs pairs;
  int compared = 0, all_right = 0;
  for (const auto& [shape, rows] : shapes) {
    const Pairs before = pairs;
    for (const Published& quick : rows) {
      for (const Published& slow : rows) {
        const bool is_apart = slow.time_us > kLeastGap * quick.time_us;
        if (is_apart && is_tiled(quick) && is_tiled(slow)) pairs.add(quick, slow);
      }
    }
    if (pairs.right + pairs.wrong == before.right + before.wrong) continue;
    ++compared;
    all_right += pairs.wrong == before.wrong ? 1 : 0;
  }
  fmt::print(
      "  {} of {} ordered as measured ({:.1f}%); all of them for {} of {} shapes\n"
      "  {} more are one plan to the model, and {} have a tiling that is no plan of ours\n",
      pairs.right, pairs.right + pairs.wrong, 100.0 * pairs.right / (pairs.right + pairs.wrong),
      all_right, compared, pairs.same_plan, pairs.no_plan);
}

void run(const char* published_path, const char* points_path) {
  Shapes shapes;
  for (Published& row : read_published(published_path)) {
    // Such times include the host's, or another kernel's.
    if (row.implementation.contains('@')) continue;
    shapes[row.shape].push_back(std::move(row));
  }
  compare_best_plans(shapes, points_path);
  order_tilings(shapes);
}

}  // namespace
}  // namespace tilewright::bench

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: accuracy_bench PUBLISHED.csv POINTS.csv\n", stderr);
    return 2;
  }
  try {
    tilewright::bench::run(argv[1], argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "accuracy_bench: %s\n", error.what());
    return 1;
  }
}
