#include "accuracy.h"

#include <cmath>
#include <random>

namespace tilewright::bench {
namespace {

enum class Inputs : std::uint8_t { uniform, positive, cancelling, wide };

constexpr std::array<std::pair<Inputs, const char*>, 4> kInputs = {
    {{Inputs::uniform, "uniform"},
     {Inputs::positive, "all-positive"},
     {Inputs::cancelling, "cancelling"},
     {Inputs::wide, "wide-exponent"}}};

// Both inputs have their depth contiguous, so one rule fills either.
constexpr auto kShapes = std::to_array<Shape>({
    {true, 256, 256, 256, 32, 'T'},
    {true, 1024, 1024, 1024, 2, 'T'},
    {true, 256, 256, 32, 32, 'T'},
    {true, 256, 256, 128, 32, 'T'},
    {true, 200, 300, 4000, 4, 'T'},
    {true, 30, 30, 100, 500, 'T'},
    {true, 8, 8, 2000, 100, 'T'},
    {false, 512, 512, 512, 16, 'T'},
    {false, 512, 512, 64, 16, 'T'},
    {false, 512, 512, 256, 16, 'T'},
});

// In a cancelling sum, the second half of the terms undoes the first but for one part in a
// thousand.
std::vector<float> draw(Inputs inputs, std::int64_t count, std::int64_t depth_reals, float mirror,
                        std::mt19937& random) {
  std::uniform_real_distribution<double> unit(inputs == Inputs::positive ? 0 : -1, 1);
  std::vector<float> values(count);
  for (std::int64_t i = 0; i < count; ++i) {
    double value = unit(random);
    if (inputs == Inputs::wide) value = std::ldexp(value, static_cast<int>(random() % 61) - 30);
    if (inputs == Inputs::cancelling && i % depth_reals >= depth_reals / 2) {
      value = mirror * values[i - depth_reals / 2] + value / 1000;
    }
    values[i] = static_cast<float>(value);
  }
  return values;
}

}  // namespace

void compare_accuracy(Arena& arena, Report& report) {
  std::mt19937 random(1);
  for (const auto& [inputs, name] : kInputs) {
    double worst = 0;
    double best = INFINITY;
    for (const Shape& shape : kShapes) {
      const std::int64_t depth = shape.reals(shape.k, 1);
      const std::vector<float> a = draw(inputs, shape.batch * shape.a_reals(), depth, 1, random);
      const std::vector<float> b = draw(inputs, shape.batch * shape.b_reals(), depth, -1, random);
      arena.set_inputs(a, b);
      arena.set_shape(shape);
      const std::vector<double> exact = arena.reference(a, b);
      arena.run_ours();
      const double ours = relative_error(arena.output(), exact);
      arena.run_cublas();
      const double theirs = relative_error(arena.output(), exact);
      fmt::print(stderr, "{:<14} {:<28} error {:.2e}, cuBLAS {:.2e}\n", name, to_string(shape),
                 ours, theirs);
      const double ratio = ours / theirs;
      if (!std::isnan(worst) && !(ratio <= worst)) worst = ratio;
      best = std::min(best, ratio);
    }
    report.row(fmt::format("Error over cuBLAS's, {} inputs (at most 1)", name),
               fmt::format("{:.2f} to {:.2f} on {} shapes", best, worst, kShapes.size()),
               worst <= 1);
  }
}

}  // namespace tilewright::bench
