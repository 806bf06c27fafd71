#include "shapes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace tilewright::bench {
namespace {

struct Range {
  int low;
  int high;
};

struct Family {
  Range one_side;
  Range other_side;
  Range depth;
};

constexpr auto kFamilies = std::to_array<Family>({
    {{1, 16}, {1, 16}, {1, 32}},
    {{12, 100}, {12, 100}, {12, 100}},
    {{64, 1200}, {64, 1200}, {64, 1200}},
    {{1, 16}, {32, 4096}, {16, 4096}},
    {{1, 64}, {1, 64}, {256, 16384}},
    {{32, 1024}, {32, 1024}, {1, 32}},
    {{24, 300}, {24, 300}, {24, 600}},
});

constexpr double kMaxFlops = 3e10;
constexpr double kMaxBatch = 200'000;

}  // namespace

std::string to_string(const Shape& shape) {
  return fmt::format("{} {}{} {}x{}x{} x{}{}{}", shape.complex ? 'c' : 's', shape.trans_a,
                     shape.trans_b, shape.m, shape.n, shape.k, shape.batch,
                     shape.padding > 0 ? " padded" : "", shape.beta != 0.0F ? " scaled" : "");
}

std::vector<Shape> seeded_shapes(unsigned seed, int count) {
  std::mt19937 random(seed);
  const auto log_uniform = [&](double low, double high) {
    const double share = std::ldexp(random(), -32);
    return static_cast<int>(low * std::pow((high + 1) / low, share));
  };
  const auto side = [&](Range range, bool round) {
    const int drawn = log_uniform(range.low, range.high);
    return round && drawn >= 16 ? drawn / 16 * 16 : drawn;
  };

  std::vector<Shape> shapes(count);
  for (int i = 0; Shape& shape : shapes) {
    const Family& family = kFamilies[i++ % kFamilies.size()];
    const bool round = random() % 3 == 0;
    shape = {.complex = random() % 3 != 0,
             .m = side(family.one_side, round),
             .n = side(family.other_side, round),
             .k = side(family.depth, round),
             .trans_a = "NNTC"[random() % 4],
             .trans_b = "NNTC"[random() % 4]};
    if (random() % 2 == 0) std::swap(shape.m, shape.n);
    if (random() % 5 == 0) shape.padding = log_uniform(1, 8);
    if (random() % 4 == 0) {
      shape.alpha = {0.75F, shape.complex ? -0.5F : 0};
      shape.beta = {-0.5F, shape.complex ? 0.25F : 0};
    }
    const std::int64_t fitting =
        kMaxReals / std::max({shape.a_reals(), shape.b_reals(), shape.c_reals()});
    if (fitting == 0) shape.padding = 0;
    const double most =
        std::min({static_cast<double>(fitting), kMaxFlops / shape.flops(), kMaxBatch});
    shape.batch = log_uniform(1, std::max(std::floor(most), 1.0));
  }
  return shapes;
}

}  // namespace tilewright::bench
