// The vector instructions, each against its definition.
#include <cmath>

#include "pto/harness.h"

namespace pto {
namespace {

constexpr int kRows = 5;
constexpr int kCols = 13;
using Floats = Vec<float, 8, 16>;

// Three inputs and an output, of which a ragged part is valid.
template <typename T>
struct Bench {
  using Block = Vec<T, 8, 16>;

  // What `compute` leaves in its first tile, which starts as a copy of c.
  std::vector<double> result(const std::function<void(Block&, Block&, Block&, Block&)>& compute) {
    std::vector<T> out(a.size());
    EXPECT_TRUE(clean(on_vector([&] {
      std::vector<Block> tiles(4, Block(kRows, kCols));
      for (int i = 0; std::vector<T>* values : {&c, &a, &b, &c}) {
        TASSIGN(tiles[i], i * 0x400);
        TLOAD(tiles[i++], matrix(*values, kRows, kCols));
      }
      drain();
      compute(tiles[0], tiles[1], tiles[2], tiles[3]);
      drain();
      TSTORE(matrix(out, kRows, kCols), tiles[0]);
    })));
    return doubles(out);
  }

  std::vector<double> wanted(const std::function<double(T, T, T)>& define) const {
    return table(kRows, kCols, [&](int row, int col) {
      const int i = row * kCols + col;
      return static_cast<T>(define(a[i], b[i], c[i]));
    });
  }

  std::vector<T> a = random_values<T>(kRows * kCols, 1, -9, 9);
  std::vector<T> b = random_values<T>(kRows * kCols, 2, 1, 5);
  std::vector<T> c = random_values<T>(kRows * kCols, 3);
};

#define EXPECT_COMPUTES(instruction, definition)                                                   \
  EXPECT_EQ(bench.result([]([[maybe_unused]] auto& d, [[maybe_unused]] auto& a,                    \
                            [[maybe_unused]] auto& b, [[maybe_unused]] auto& c) { instruction; }), \
            bench.wanted([]([[maybe_unused]] auto a, [[maybe_unused]] auto b,                      \
                            [[maybe_unused]] auto c) { return definition; }))                      \
      << #instruction

TEST(Elementwise, OfReals) {
  Bench<float> bench;
  EXPECT_COMPUTES(TABS(d, a), std::abs(a));
  EXPECT_COMPUTES(TNEG(d, a), -a);
  EXPECT_COMPUTES(TRELU(d, a), std::max(a, 0.F));
  EXPECT_COMPUTES(TEXP(d, a), std::exp(double{a}));
  EXPECT_COMPUTES(TLOG<LogAlgorithm::HIGH_PRECISION>(d, b), std::log(double{b}));
  EXPECT_COMPUTES(TSQRT(d, b), std::sqrt(b));
  EXPECT_COMPUTES(TRSQRT(d, b, c), 1 / std::sqrt(double{b}));
  EXPECT_COMPUTES(TRECIP(d, b), 1 / b);
  EXPECT_COMPUTES(TADD(d, a, b), a + b);
  EXPECT_COMPUTES(TSUBS(d, a, 1.5F), a - 1.5);
  EXPECT_COMPUTES(TMUL(d, a, b), a * b);
  EXPECT_COMPUTES(TDIVS(d, a, 3), a / 3);
  EXPECT_COMPUTES(TDIVS(d, 3, b), 3 / b);
  EXPECT_COMPUTES(TMAX(d, a, b), std::max(a, b));
  EXPECT_COMPUTES(TMINS(d, a, 2), std::min(a, 2.F));
  EXPECT_COMPUTES(TFMOD(d, a, b), a - b * std::trunc(a / b));
  EXPECT_COMPUTES(TREM(d, a, b, c), a - b * std::floor(a / b));
  EXPECT_COMPUTES(TREMS(d, a, -4, c), a + 4 * std::floor(a / -4));
  EXPECT_COMPUTES(TPOWS(d, a, 3, c), a * a * a);
  EXPECT_COMPUTES(TLRELU(d, a, 0.25), a > 0 ? a : a / 4);
  EXPECT_COMPUTES(TPRELU(d, a, b, c), a > 0 ? a : a * b);
  EXPECT_COMPUTES(TSUBRELU(d, a, b), std::max(a - b, 0.F));
  EXPECT_COMPUTES(TADDC(d, a, b, d), a + b + c);
  EXPECT_COMPUTES(TSUBSC(d, a, 7, c), a - 7 + c);
  EXPECT_COMPUTES(TAXPY(d, a, 2), 2 * a + c);
  EXPECT_COMPUTES(TMULADDDST(d, a, b), a * b + c);
  EXPECT_COMPUTES(TFUSEDMULADD(d, a, b), a * c + b);
  EXPECT_COMPUTES(TFUSEDMULADDRELU(d, a, b), std::max(a * c + b, 0.F));
  EXPECT_COMPUTES(TEXPANDS(d, half(2.5)), 2.5);
}

TEST(Elementwise, OfIntegers) {
  Bench<int32_t> bench;
  EXPECT_COMPUTES(TNOT(d, a), ~a);
  EXPECT_COMPUTES(TAND(d, a, b), a & b);
  EXPECT_COMPUTES(TORS(d, a, 6), a | 6);
  EXPECT_COMPUTES(TXOR(d, a, b, c), a ^ b);
  EXPECT_COMPUTES(TSHL(d, a, b), a << b);
  EXPECT_COMPUTES(TSHRS(d, a, 2), a >> 2);
  EXPECT_COMPUTES(TDIV(d, a, b), a / b);
  EXPECT_COMPUTES(TRECIP(d, b), 1 / b);
  EXPECT_COMPUTES(TREM(d, a, b, c), (a % b + b) % b);
  EXPECT_COMPUTES(TPOW(d, a, b, c), std::pow(a, b));
}

TEST(Elementwise, TakesItsExtentFromTheDestination) {
  Bench<float> bench;
  EXPECT_COMPUTES((a.SetValidShape(1, 1), TADD(d, a, b)), a + b);
}

TEST(Elementwise, APartialOperandCountsOnlyWhereItIsValid) {
  Bench<float> bench;
  const auto got = bench.result([](auto& d, auto& a, auto& b, auto&) {
    a.SetValidShape(2, 7);
    TPARTADD(d, a, b);
  });
  EXPECT_EQ(got, table(kRows, kCols, [&](int row, int col) {
              return bench.b[row * kCols + col] +
                     (row < 2 && col < 7 ? bench.a[row * kCols + col] : 0);
            }));
}

template <typename Word>
auto mask_at(int address) {
  Vec<Word, 8, 32> mask(kRows, 1);
  TASSIGN(mask, address);
  return mask;
}

TEST(Masks, CompareAndSelect) {
  Bench<float> bench;
  EXPECT_COMPUTES((TCMP(mask_at<uint8_t>(0x2000), a, b, CmpMode::LT),
                   TSEL(d, mask_at<uint8_t>(0x2000), b, c, c)),
                  a < b ? b : c);
  EXPECT_COMPUTES((TCMPS(mask_at<uint32_t>(0x2000), a, 2, CmpMode::GE),
                   TSELS(d, mask_at<uint32_t>(0x2000), a, c, -1)),
                  a >= 2 ? a : -1);
  EXPECT_COMPUTES((TEXPANDS(d, 3), TCMPS(mask_at<uint8_t>(0x2000), b, d, CmpMode::NE),
                   TSELS(d, mask_at<uint8_t>(0x2000), a, c, 0)),
                  b != 3 ? a : 0);
}

template <typename To, typename From>
std::vector<double> converted(std::vector<From> values, auto... modes) {
  const int count = static_cast<int>(values.size());
  std::vector<To> out(count);
  EXPECT_TRUE(clean(on_vector([&] {
    Vec<From, 1, 32> from(1, count);
    Vec<To, 1, 32> to(1, count);
    TASSIGN<0>(from);
    TASSIGN<0x100>(to);
    Event<Op::TLOAD, Op::TCVT> loaded = TLOAD(from, matrix(values, 1, count));
    Event<Op::TCVT, Op::TSTORE_VEC> done = TCVT(to, from, modes..., loaded);
    TSTORE(matrix(out, 1, count), to, done);
  })));
  return doubles(out);
}

TEST(Convert, RoundsAndSaturatesAsAsked) {
  using enum RoundMode;
  using testing::ElementsAre;
  const std::vector<float> ties = {2.5, -1.5, 40000};
  EXPECT_THAT(converted<int32_t>(ties, CAST_RINT), ElementsAre(2, -2, 40000));
  EXPECT_THAT(converted<int32_t>(ties, CAST_ROUND), ElementsAre(3, -2, 40000));
  EXPECT_THAT(converted<int32_t>(ties, CAST_CEIL), ElementsAre(3, -1, 40000));
  EXPECT_THAT(converted<int16_t>(ties, CAST_FLOOR, SaturationMode::ON), ElementsAre(2, -2, 32767));
  EXPECT_THAT(converted<int16_t>(ties, CAST_TRUNC), ElementsAre(2, -1, 40000 - 65536));
  EXPECT_THAT(converted<int16_t>(std::vector<float>{1e30F, -65537.5F}, CAST_TRUNC),
              ElementsAre(0, -1));
  EXPECT_THAT(converted<bfloat16_t>(std::vector<float>{257, 259}, CAST_RINT),
              ElementsAre(256, 260));
  EXPECT_THAT(converted<float>(std::vector<float8_e4m3_t>{0.5, 17}, CAST_NONE),
              ElementsAre(0.5, 16));
}

TEST(Lines, SoftmaxOfEachRow) {
  for (const char* chip : {k950, k910}) {
    std::vector<float> x = random_values<float>(kRows * kCols, 4);
    std::vector<float> y(x.size());
    EXPECT_TRUE(clean(on_vector(
        [&] {
          Floats block(kRows, kCols);
          Floats tmp(kRows, kCols);
          Column<float, 8> line(kRows, 1);
          TASSIGN(block, 0x0);
          TASSIGN(tmp, 0x400);
          TASSIGN(line, 0x800);
          TLOAD(block, matrix(x, kRows, kCols));
          drain();
          TROWMAX(line, block, tmp);
          pipe_barrier(PIPE_V);
          Event<Op::VECTOR, Op::VECTOR> same_pipe = TROWEXPANDEXPDIF(block, block, line);
          TROWSUM(line, block, tmp, same_pipe);
          TSYNC<Op::VECTOR>();
          TROWEXPANDDIV(block, block, line);
          drain();
          TSTORE(matrix(y, kRows, kCols), block);
        },
        chip)));
    EXPECT_THAT(doubles(y), testing::Pointwise(testing::DoubleNear(1e-6),
                                               table(kRows, kCols, [&](int row, int col) {
                                                 double sum = 0;
                                                 for (int i = 0; i < kCols; ++i)
                                                   sum += std::exp(x[row * kCols + i]);
                                                 return std::exp(x[row * kCols + col]) / sum;
                                               })));
  }
}

TEST(Lines, ReduceAndBroadcastAlongEitherAxis) {
  Bench<float> bench;
  const auto a_at = [&](int row, int col) { return bench.a[row * kCols + col]; };
  const auto b_at = [&](int row, int col) { return bench.b[row * kCols + col]; };
  EXPECT_EQ(
      bench.result([](auto& d, auto&, auto& b, auto& c) { TCOLPROD(c, b), TCOLEXPAND(d, c); }),
      table(kRows, kCols, [&](int, int col) {
        double all = 1;
        for (int row = 0; row < kRows; ++row) all *= b_at(row, col);
        return all;
      }));
  EXPECT_EQ(bench.result([](auto& d, auto& a, auto& b, auto&) { TCOLEXPANDSUB(d, a, b); }),
            table(kRows, kCols, [&](int row, int col) { return a_at(row, col) - b_at(0, col); }));
  // The line may come first, and may be a block of 32 bytes for each row.
  EXPECT_EQ(
      bench.result(
          [](auto& d, auto& a, auto& b, auto&) { b.SetValidCol(8), TROWEXPANDSUB(d, b, a); }),
      table(kRows, kCols, [&](int row, int col) { return b_at(row, col % 8) - a_at(row, col); }));
}

TEST(Lines, TheFirstOfEqualExtremesIsFound) {
  std::vector<float> x = {1, 7, 7, 0, 9, 2, 2, 9};
  EXPECT_TRUE(clean(on_vector([&] {
    Floats block(2, 4);
    Column<float, 8> most(2, 1);
    Column<uint32_t, 8> place(2, 1);
    TASSIGN(block, 0x0);
    TASSIGN(most, 0x400);
    TASSIGN(place, 0x420);
    TLOAD(block, matrix(x, 2, 4));
    drain();
    TROWARGMAX(most, place, block, block);
    drain();
    EXPECT_THAT((std::array{most.GetValue(0), most.GetValue(1)}), testing::ElementsAre(7, 9));
    EXPECT_THAT((std::array{place.GetValue(0), place.GetValue(1)}), testing::ElementsAre(1, 0));
  })));
}

TEST(Aliases, ViewsPointersAndNestedTilesShareBytes) {
  std::vector<int32_t> out(16);
  EXPECT_TRUE(clean(on_vector([&] {
    Vec<int32_t, 2, 8> whole(2, 8);
    Vec<int32_t, 2, 8> lower(1, 8);
    Vec<int32_t, 1, 8> upper(1, 4);
    Vec<int32_t, 1, 16> flat(1, 16);
    TASSIGN(whole, 0x100);
    TASSIGN(upper, reinterpret_cast<uintptr_t>(whole.data()));
    TSUBVIEW(lower, whole, 1, 0);
    TRESHAPE(flat, whole);
    TEXPANDS(whole, -1);
    TCI<decltype(lower), decltype(lower), int32_t, 1>(lower, 20, lower);
    drain();
    TCI<decltype(upper), int32_t, 0>(upper, 5);
    whole.SetValue(6, 99);
    whole.data()[7] = 77;
    PtoSetWaitFlag<PIPE_S, PIPE_MTE3>();
    TSTORE(matrix(out, 1, 16), flat);
  })));
  EXPECT_THAT(out,
              testing::ElementsAre(5, 6, 7, 8, -1, -1, 99, 77, 20, 19, 18, 17, 16, 15, 14, 13));
}

}  // namespace
}  // namespace pto
