// Pitches: the right values where writer and reader agree, and the card's wrong ones where not.
#include "sim/harness.h"

namespace tilewright::tile {
namespace {

std::int64_t count_defined(const Dump& values) {
  return std::ranges::count_if(values.values, [](const auto& value) { return value.has_value(); });
}

TEST(Compact, AMoveWritesTheValidFractalsOrAllOfThem) {
  Matrix a = Matrix::random(64, 64, DType::fp16, 1, 1000);
  Matrix b = Matrix::random(64, 64, DType::fp16, 2);
  for (const int compact : {0, 1}) {
    Matrix c(8, 40);
    Dump bytes;
    const auto kernel = [&] {
      CubeTiles tiles(64, 64, 64, compact);
      set_validshape(tiles.a0, {8, 24});
      set_validshape(tiles.b0, {24, 40});
      set_validshape(tiles.sums, {8, 40});
      tiles.feed(a.tensor(), b.tensor());
      bytes = dump(reinterpret(tiles.a0, {{256, 16}, kHalf, left}));
      matmul(tiles.sums, tiles.a0, tiles.b0);
      tiles.drain(c.tensor());
    };
    const sim::Report report = on_cube(kernel, chip_950(), true);
    EXPECT_TRUE(compact == 1 ? clean(report)
                             : reports(report, FaultKind::pitch, {"pitch 16", "pitch 64"}));
    EXPECT_EQ(2 * count_defined(bytes), compact == 1 ? 1024 : 8192);
    EXPECT_EQ(bytes.values[(compact == 1 ? 0x2EE : 0x8EE) / 2], a(7, 23));

    // With compact off, rows 16 onward of the first columns stand where column 16 is looked for.
    Matrix seen(8, 64);
    for (int row = 0; row < 8; ++row) {
      for (int k = 0; k < 24; ++k)
        seen.set(row, k, k < 16 || compact == 1 ? a(row, k) : a(row + 16, k - 16));
    }
    EXPECT_EQ(count_equal(c, product(seen, b)), 8 * 40);
  }
}

// Positive and irregular, so that no wrong value is right by chance.
struct Inputs {
  Inputs(std::int64_t m, std::int64_t n, std::int64_t k)
      : a(m, k, DType::fp16), b(k, n, DType::fp16) {
    std::mt19937 random(7);
    for (std::int64_t i = 0; i < m * k; ++i) a.set(0, i, static_cast<double>(1 + random() % 350));
    for (std::int64_t i = 0; i < k * n; ++i) b.set(0, i, static_cast<double>(1 + random() % 350));
  }
  Matrix a, b;
};

TEST(Compact, ARowTailNarrowedBeforeTheProductNeedsCompactSums) {
  Inputs in(72, 128, 128);
  for (const int compact : {0, 1}) {
    Matrix c(72, 128);
    const auto kernel = [&] {
      CubeTiles tiles(128, 128, 128, 1, compact);
      tiles.narrow(72, 128, 128);
      tiles.feed(in.a.tensor(), in.b.tensor());
      matmul(tiles.sums, tiles.a0, tiles.b0);
      tiles.drain(c.tensor());
    };
    const sim::Report report = on_cube(kernel, chip_950(), true);
    EXPECT_TRUE(compact == 1 ? clean(report)
                             : reports(report, FaultKind::pitch,
                                       {"0x2000 bytes", "0x1400 bytes", "store", "matmul"}));
    EXPECT_EQ(count_equal(c, product(in.a, in.b)), compact == 1 ? 9216 : 1152);
  }
}

sim::Report repack(Matrix& x, std::int64_t declared_rows, int compact, Dump& packed,
                   std::int64_t rows = 64) {
  return on_vector([&] {
    Tile plain = make_tile("plain", {{64, 64}, kHalf}, 0);
    Tile strips = make_tile(
        "strips",
        {.shape = {declared_rows, 64}, .dtype = kHalf, .layout = Layout::nz, .compact = compact},
        plain.limit);
    for (Tile* tile : {&plain, &strips}) set_validshape(*tile, {rows, 64});
    load(plain, x.tensor(), {0, 0});
    order(Pipe::mte2, Pipe::v);
    move(strips, plain);
    packed = dump(reinterpret(strips, {{declared_rows, 64}, kHalf}));
  });
}

TEST(Compact, ASpareRowTakesStripsOffOneBank) {
  Matrix x = Matrix::random(64, 64, DType::fp16, 3, 1000);
  Dump packed;
  const sim::Report tight = repack(x, 64, 1, packed);
  EXPECT_TRUE(clean(tight));
  EXPECT_EQ(packed.values[0x1800 / 2], x(0, 48));
  EXPECT_EQ(tight.timing.ub_conflict_cycles, 3 * 64);

  const sim::Report spaced = repack(x, 65, 2, packed);
  EXPECT_TRUE(clean(spaced));
  EXPECT_EQ(packed.values[0x820 / 2], x(0, 16));
  EXPECT_EQ(packed.values[0x205E / 2], x(63, 63));
  EXPECT_EQ(packed.values[0x800 / 2], std::nullopt);
  EXPECT_EQ(spaced.timing.ub_conflict_cycles, 0);
  EXPECT_LT(spaced.timing.total_us, tight.timing.total_us);

  EXPECT_TRUE(clean(repack(x, 65, 2, packed, 40)));
  EXPECT_EQ(packed.values[0x620 / 2], x(0, 16));
  EXPECT_TRUE(
      reports(repack(x, 64, 2, packed), FaultKind::overflow, {"96 bytes past", "spare row"}));
}

// Two halves in L0A are read as one wide tile, and 40 rows of the product are stored.
sim::Report wide_alias(Inputs& in, Matrix& c, int sums_compact, bool narrow_halves,
                       MutexIds alias_mutexes = {2, 3}) {
  const auto kernel = [&] {
    const int compact = narrow_halves ? 1 : 0;
    const auto type = [](Shape shape, Element dtype, MemorySpace space, int mode) {
      return TileType{.shape = shape, .dtype = dtype, .target_memory = space, .compact = mode};
    };
    const Tile x = make_tile_group("x", {{64, 128}, kHalf, mat}, {{0}, {0}}).next();
    const Tile y = make_tile_group("y", {{128, 128}, kHalf, mat}, {{x.limit}, {1}}).next();
    TileGroup halves = make_tile_group("half", type({64, 64}, kHalf, left, compact), {{0}, {2, 3}});
    TileGroup wide =
        make_tile_group("wide", type({64, 128}, kHalf, left, compact), {{0}, {alias_mutexes}});
    const Tile y0 = make_tile_group("y0", {{128, 128}, kHalf, right}, {{0}, {4}}).next();
    Tile sums =
        make_tile_group("sums", type({64, 128}, kFloat, acc, sums_compact), {{0}, {5}}).next();
    if (narrow_halves) {
      set_validshape(halves, {40, 64});
      set_validshape(wide, {40, 128});
    }
    load(x, in.a.tensor(), {0, 0});
    load(y, in.b.tensor(), {0, 0});
    move(y0, y);
    move(halves.next(), x, {.offset = Offset{0, 0}});
    move(halves.next(), x, {.offset = Offset{0, 64}});
    matmul(sums, wide.next(), y0);
    set_validshape(sums, {40, 128});
    store(c.tensor(), sums, {0, 0});
  };
  return on_cube(kernel, chip_950(), true);
}

TEST(Compact, AWideAliasNarrowedAfterTheProductNeedsCompactOff) {
  Inputs in(64, 128, 128);
  const Matrix right_values = product(in.a, in.b);
  Matrix c(40, 128);
  EXPECT_TRUE(clean(wide_alias(in, c, 0, false)));
  EXPECT_EQ(count_equal(c, right_values), 5120);

  EXPECT_TRUE(reports(wide_alias(in, c, 1, false), FaultKind::pitch,
                      {"pitch 48", "pitch 64", "compact = 0"}));
  EXPECT_EQ(count_equal(c, right_values), 640);
  EXPECT_EQ(c(0, 16), right_values(48, 0));

  EXPECT_TRUE(
      reports(wide_alias(in, c, 1, true), FaultKind::unwritten, {"L0A 0x1800..0x2000", "wide[0]"}));
  EXPECT_EQ(count_equal(c, right_values), 0);

  EXPECT_TRUE(
      reports(wide_alias(in, c, 0, false, {6}), FaultKind::race, {"these tiles share none"}));
}

TEST(Compact, OneStripHasNoPitchToGetWrong) {
  Inputs in(20, 16, 32);
  Matrix c(20, 16);
  EXPECT_TRUE(clean(on_cube([&] {
    CubeTiles tiles(64, 64, 32, 1, 0);
    tiles.narrow(20, 16, 32);
    tiles.feed(in.a.tensor(), in.b.tensor());
    matmul(tiles.sums, tiles.a0, tiles.b0);
    tiles.drain(c.tensor());
  })));
  EXPECT_EQ(c.values(), product(in.a, in.b).values());
}

}  // namespace
}  // namespace tilewright::tile
