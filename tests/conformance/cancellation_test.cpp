// Small outputs of long sums that cancel almost wholly, where a careless method loses most: four
// real products for one complex, say, each of them large though their difference is small.

#include <algorithm>
#include <cmath>

#include "aclblas/exactness.h"

namespace tilewright::conformance {
namespace {

// Each term of every sum has a partner `distance` further on that is minus it, to within 2^-10.
// With no distance, the two products that make a complex term's real part cancel instead.
Trial cancelling(Entry entry, const Shape& shape, int distance, std::uint32_t seed) {
  Trial trial({.entry = entry,
               .m = shape.m,
               .n = shape.n,
               .k = shape.k,
               .batch_count = shape.batch_count,
               .seed = seed});
  const auto nudged = [](std::complex<double> value, std::complex<double> noise) {
    return value + noise * 0x1p-10;
  };
  const auto pair_up = [&](MatrixBatch& batch, int item, int row, int column,
                           std::complex<double> partner) {
    const std::complex<double> own = batch.get(item, row, column);
    batch.set(item, row, column,
              nudged(distance == 0 ? std::complex(own.real(), own.real()) : partner, own));
  };
  for (int item = 0; item < shape.batch_count; ++item) {
    for (int p = 0; p < shape.k; ++p) {
      if (distance > 0 && p / distance % 2 == 0) continue;
      for (int i = 0; i < shape.m; ++i)
        pair_up(trial.a, item, i, p, trial.a.get(item, i, p - distance));
      for (int j = 0; j < shape.n; ++j)
        pair_up(trial.b, item, p, j, -trial.b.get(item, p - distance, j));
    }
  }
  return trial;
}

class Cancellation : public OnEveryInstructionSet {};
INSTANTIATE_TEST_SUITE_P(, Cancellation, testing::ValuesIn(Cancellation::choices()),
                         Cancellation::name);

TEST_P(Cancellation, RmsErrorIsWithinOneAndAHalfTimesNetlibs) {
  for (const Entry entry : {Entry::cgemm_batched, Entry::sgemm_batched}) {
    std::array<double, 2> set_squares = {};  // Ours and Netlib's.
    for (const std::string_view partners : {"adjacent", "half a sum apart", "within a term"}) {
      if (partners == "within a term" && entry == Entry::sgemm_batched) continue;
      std::array<double, 2> squares = {};
      std::uint32_t seed = 0;
      for (const auto& [m, n] :
           {std::pair{1, 1}, {2, 2}, {2, 50}, {4, 4}, {7, 9}, {16, 16}, {256, 1}, {1, 256}}) {
        for (const int k : {16, 128, 1024}) {
          const int distance = partners == "adjacent" ? 1 : partners == "within a term" ? 0 : k / 2;
          const Trial before =
              cancelling(entry, {m, n, k, std::min(256 / (m * n), 16)}, distance, seed += 1000);
          Trial after = before;
          check(after.run(handle));
          const Values truth = double_result(before);
          const std::array results = {output_of(after), netlib_result(before)};
          for (std::size_t i = 0; i < truth.size(); ++i) {
            // Within a term only the real part cancels.
            for (const int who : {0, 1}) {
              const std::complex<double> error = results[who][i] - truth[i];
              squares[who] += distance == 0 ? error.real() * error.real() : std::norm(error);
            }
          }
        }
      }
      for (const int who : {0, 1}) set_squares[who] += squares[who];
      fmt::print("{}, partners {}: {:.2f} times Netlib's RMS error\n", info(entry).name, partners,
                 std::sqrt(squares[0] / squares[1]));
      EXPECT_LE(std::sqrt(squares[0] / squares[1]), 1.5) << info(entry).name << ", " << partners;
    }
    const double ratio = std::sqrt(set_squares[0] / set_squares[1]);
    fmt::print("{}, the whole set: {:.2f}\n", info(entry).name, ratio);
    EXPECT_LE(ratio, 1.5) << info(entry).name;
  }
}

}  // namespace
}  // namespace tilewright::conformance
