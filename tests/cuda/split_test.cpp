// The split's arithmetic under a model of Hopper's tensor cores: the products of one instruction
// and the accumulator are cut to 25 bits below the largest one's leading bit, added exactly, and
// the sum is truncated to FP32 (Khattak and Mikaitis, arXiv 2512.07004).
#include "cuda/split.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>
#include <span>
#include <vector>

namespace tilewright::cuda {
namespace {

using Values = std::vector<float>;

double cut_below(double value, int lowest_bit) {
  return std::ldexp(std::trunc(std::ldexp(value, -lowest_bit)), lowest_bit);
}

double piece_of(float value, int piece) { return first_of(split_pair(value, 0)[piece]); }

double tensor_core_sum(double sum, std::span<const float> a, std::span<const float> b,
                       SplitTerm term) {
  std::vector<double> addends = {sum};
  double largest = std::abs(sum);
  for (std::size_t i = 0; i < a.size(); ++i) {
    addends.push_back(piece_of(a[i], term.a_piece) * piece_of(b[i], term.b_piece));
    largest = std::max(largest, std::abs(addends.back()));
  }
  if (largest == 0) return 0;
  double total = 0;
  for (const double addend : addends) total += cut_below(addend, std::ilogb(largest) - 25);
  return total == 0 ? 0 : cut_below(total, std::ilogb(total) - 23);
}

float split_dot(std::span<const float> a, std::span<const float> b, std::size_t run_depth) {
  float total = 0;
  for (std::size_t start = 0; start < a.size(); start += run_depth) {
    double run = 0;
    for (const SplitTerm term : split_terms()) {
      for (std::size_t at = start; at < start + run_depth; at += kSliceDepth) {
        run = tensor_core_sum(run, a.subspan(at, kSliceDepth), b.subspan(at, kSliceDepth), term);
      }
    }
    total += static_cast<float>(run);
  }
  return total;
}

class Split : public testing::Test {
 protected:
  double uniform(double low) { return std::uniform_real_distribution(low, 1.0)(random_); }

  float with_exponent(int lowest, int highest) {
    const auto exponent = std::uniform_int_distribution(lowest, highest)(random_);
    return std::bit_cast<float>(static_cast<std::uint32_t>(random_() & 0x807fffff) |
                                static_cast<std::uint32_t>(exponent + 127) << 23);
  }

  // The RMS error of the split's dot products over that of FP32 fused multiply-adds.
  double error_ratio(int depth, int run_depth, const std::function<double()>& draw) {
    double ours = 0;
    double plain = 0;
    for (int trial = 0; trial < 100'000 / depth; ++trial) {
      Values a(depth);
      Values b(depth);
      double exact = 0;
      float fused = 0;
      for (int i = 0; i < depth; ++i) {
        a[i] = static_cast<float>(draw());
        b[i] = static_cast<float>(draw());
        exact += double{a[i]} * b[i];
        fused = std::fma(a[i], b[i], fused);
      }
      ours += std::pow(split_dot(a, b, run_depth) - exact, 2);
      plain += std::pow(fused - exact, 2);
    }
    return std::sqrt(ours / plain);
  }

  std::mt19937 random_{1};
};

Smallest smallest_of(const Values& values) {
  Smallest smallest;
  for (const float value : values) smallest.see(value);
  return smallest;
}

TEST_F(Split, PiecesSumExactlyAndShrink) {
  for (int i = 0; i < 100'000; ++i) {
    const float first = with_exponent(-102, 126);
    const float second = with_exponent(-102, 126);
    const auto [high, middle, low] = split_pair(first, second);
    ASSERT_EQ(double{first_of(high)} + first_of(middle) + first_of(low), first);
    ASSERT_EQ(double{second_of(high)} + second_of(middle) + second_of(low), second);
    ASSERT_LE(std::abs(first_of(middle)), std::abs(first) * 0x1p-8);
    ASSERT_LE(std::abs(first_of(low)), std::abs(first) * 0x1p-16);
  }
}

TEST_F(Split, AProductWithTheIdentityKeepsEveryBit) {
  for (int i = 0; i < 2000; ++i) {
    Values values(kRunDepth);
    for (float& value : values) value = with_exponent(-102, 125);
    // Rounds up into the next binade, where the tensor cores have the fewest bits to spare.
    values[0] = std::nextafter(std::ldexp(1.0F, i % 100), 0.0F);
    Values unit(kRunDepth);
    unit[i % kRunDepth] = 1;
    ASSERT_EQ(split_dot(values, unit, kRunDepth), values[i % kRunDepth]);
    ASSERT_EQ(split_dot(unit, values, kRunDepth), values[i % kRunDepth]);
  }
}

TEST_F(Split, ErrorIsBelowPlainFp32FromTheShortestDepthOn) {
  for (const int depth : {kShortestSplitDepth, 2048}) {
    EXPECT_LT(error_ratio(depth, kRunDepth, [&] { return uniform(-1); }), 1) << depth;
    EXPECT_LT(error_ratio(depth, kRunDepth, [&] { return uniform(0); }), 1) << depth;
    EXPECT_LT(error_ratio(depth, kRunDepth, [&] { return with_exponent(-30, 30); }), 1) << depth;
  }
}

TEST_F(Split, OneLongRunWouldBeWorseThanFp32) {
  EXPECT_GT(error_ratio(2048, 2048, [&] { return uniform(0); }), 2);
}

TEST_F(Split, DistrustsWhatPiecesCannotHold) {
  const Smallest ordinary = smallest_of({0, -0.0F, 1e-12F, -3, 1e30F});
  EXPECT_EQ(least_accurate_sum(ordinary, ordinary), 0);
  EXPECT_EQ(least_accurate_sum(smallest_of({0}), ordinary), 0);
  EXPECT_EQ(least_accurate_sum(smallest_of({1, -1e-45F}), smallest_of({1e30F})), INFINITY);
  EXPECT_EQ(least_accurate_sum(smallest_of({1e30F}), smallest_of({0x1p-104F})), INFINITY);
  // A Fourier matrix holds cos(pi / 2), and its ordinary sums must not need recomputing.
  EXPECT_EQ(least_accurate_sum(smallest_of({1, 6e-17F}), smallest_of({1, 6e-17F})), 0x1p-64F);

  EXPECT_TRUE(is_trustworthy(-1e37F));
  for (const float sum : {INFINITY, NAN, -3.4e38F}) EXPECT_FALSE(is_trustworthy(sum));
}

}  // namespace
}  // namespace tilewright::cuda
