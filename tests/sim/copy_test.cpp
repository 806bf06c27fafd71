// Every path and option of the copies and of the cube, and what they refuse.
#include "sim/harness.h"

namespace tilewright::tile {
namespace {

Matrix transposed(const Matrix& x, DType type) {
  Matrix turned(x.shape.cols, x.shape.rows, type);
  for (std::int64_t i = 0; i < x.shape.rows; ++i) {
    for (std::int64_t j = 0; j < x.shape.cols; ++j) turned.set(j, i, x(i, j));
  }
  return turned;
}

TEST(Cube, MultipliesEveryTypeInEveryOrientationOnBothGenerations) {
  for (const Chip* chip : {&chip_950(), &chip_910()}) {
    for (const DType type : kDTypes) {
      for (int turns = 0; chip->supports(type) && turns < 4; ++turns) {
        SCOPED_TRACE(testing::Message() << chip->name << ' ' << name_of(type) << ' ' << turns);
        const std::int64_t k = chip == &chip_950() ? 43 : 32;
        const std::array plain = {Matrix::random(19, k, type, 1, 4),
                                  Matrix::random(k, 37, type, 2, 4)};
        std::array stored = plain;
        Matrix c(19, 37, type == DType::int8 ? DType::int32 : DType::fp32);
        const auto bring = [&](int side) {
          const bool turned = (turns >> side & 1) != 0;
          if (turned) stored[side] = transposed(plain[side], type);
          TileType tile = {{64, 64}, element_of(type), side == 0 ? left : right, plain[side].shape};
          const Tile operand = make_tile("operand", tile, 0);
          tile.target_memory = mat;
          tile.layout = turned ? Layout::zn : Layout::nz;
          const Tile staged = make_tile("staged", tile, side * bytes_of(tile));
          load(staged, stored[side].tensor(), {0, 0}, {.order = turned ? Order{1, 0} : Order{}});
          order(Pipe::mte2, Pipe::mte1);
          move(operand, staged);
          return operand;
        };
        const auto kernel = [&] {
          const Tile sums = make_tile("sums", {{64, 64}, c.tensor().dtype, acc, c.shape}, 0);
          const std::array operands = {bring(0), bring(1)};
          order(Pipe::mte1, Pipe::m);
          matmul(sums, operands[0], operands[1]);
          order(Pipe::m, Pipe::fix);
          store(c.tensor(), sums, {0, 0});
        };
        ASSERT_TRUE(clean(on_cube(kernel, *chip)));
        ASSERT_EQ(c.values(), product(plain[0], plain[1]).values());
      }
    }
  }
}

class Sums : public testing::Test {
 protected:
  // Brings a row to the bias table or the fixpipe buffer.
  static Tile table(const Tensor& row, Element dtype, MemorySpace space) {
    const Tile staged = make_tile("staged", {{1, 80}, row.dtype, mat, {1, 65}}, 0x10000);
    const Tile tile = make_tile("table", {{1, 80}, dtype, space}, 0);
    load(staged, row, {0});
    barrier_all();
    move(tile, staged);
    barrier_all();
    return tile;
  }

  Tile multiply(const MatmulOptions& options = {}) {
    CubeTiles tiles(48, 80, 32);
    tiles.narrow(33, 65, 32);
    tiles.feed(a.tensor(), b.tensor());
    matmul(tiles.sums, tiles.a0, tiles.b0, options);
    order(Pipe::m, Pipe::fix);
    return tiles.sums;
  }

  void expect(const Matrix& got, DType type,
              const std::function<double(double, std::int64_t)>& change) const {
    Matrix wanted(33, 65, type);
    for (std::int64_t i = 0; i < 33 * 65; ++i) wanted.set(0, i, change(exact(0, i), i % 65));
    EXPECT_EQ(got.values(), wanted.values());
  }

  Matrix a = Matrix::random(33, 32, DType::fp16, 1, 30);
  Matrix b = Matrix::random(32, 65, DType::fp16, 2, 30);
  Matrix exact = product(a, b);
};

TEST_F(Sums, TakeABiasAndLeaveThroughReluAndAScale) {
  Matrix row = Matrix::random(1, 65, DType::fp16, 3, 500);
  Matrix c(33, 65, DType::bf16);
  ASSERT_TRUE(clean(on_cube([&] {
    const Tensor flat =
        make_tensor("bias", reinterpret_cast<void*>(row.tensor().origin), kHalf, {65});
    const Tile biases = table(flat, kFloat, bias);
    store(c.tensor(), multiply({.bias = &biases}), {0, 0},
          {.fixpipe = {.relu = true, .scale = 0.25F}});
  })));
  expect(c, DType::bf16,
         [&](double sum, std::int64_t col) { return std::max(sum + row(0, col), 0.0) / 4; });
}

TEST_F(Sums, AreQuantisedByColumnAndSaturate) {
  std::vector<std::int64_t> bits(65);
  for (int col = 0; col < 65; ++col)
    bits[col] = std::bit_cast<std::int32_t>(1.0F / static_cast<float>(1 << col % 8));
  Matrix c(33, 65, DType::int8);
  ASSERT_TRUE(clean(on_cube([&] {
    const Tile scales =
        table(make_tensor("scales", bits.data(), Element::int64, {65}), Element::int64, scaling);
    store(c.tensor(), multiply(), {0, 0}, {.fixpipe = {.scales = &scales}});
  })));
  expect(c, DType::int8, [](double sum, std::int64_t col) {
    return std::clamp(std::ldexp(sum, -static_cast<int>(col % 8)), -128.0, 127.0);
  });
}

TEST_F(Sums, OfManyCoresAddAtomically) {
  Matrix c(33, 65);
  const auto cube = [&] { store(c.tensor(), multiply(), {0, 0}, {.atomic_add = true}); };
  ASSERT_TRUE(clean(sim::simulate(chip_950(), {.blocks = 5, .cube = cube})));
  expect(c, DType::fp32, [](double sum, std::int64_t) { return 5 * sum; });
}

TEST_F(Sums, SplitBetweenTheTwoVectorCores) {
  for (const bool by_rows : {true, false}) {
    Matrix c(33, 65);
    const auto part = [] { return make_tile("part", {{40, 72}}, 0); };
    const auto cube = [&] {
      move(part(), multiply(), {.receiver = by_rows ? Receiver::split_rows : Receiver::split_cols});
      for (const int id : {2, 18}) set_cross_core(Pipe::fix, Among::pair, id);
    };
    const auto vector = [&] {
      const std::int64_t i = core_index();
      Tile mine = part();
      set_validshape(mine, by_rows ? Shape{17 - i, 65} : Shape{33, i == 0 ? 48 : 17});
      wait_cross_core(Pipe::mte3, 2);
      store(c.tensor(), mine, {by_rows ? 17 * i : 0, by_rows ? 0 : 48 * i});
    };
    ASSERT_TRUE(clean(sim::simulate(chip_950(), {1, cube, vector})));
    EXPECT_EQ(c.values(), exact.values());
  }
}

TEST(Copy, AVectorCoreInsertsIntoL1AtTheDeclaredPitch) {
  Dump staged;
  const auto run = [&](std::int64_t rows) {
    const auto target = [] { return make_tile("target", {{64, 32}, kHalf, mat}, 0); };
    const auto vector = [&] {
      Tile plain = make_tile("plain", {{32, 32}, kHalf, vec, {rows, 32}}, 0);
      Tile strips = make_tile("strips", {{32, 32}, kHalf, vec, {rows, 32}, Layout::nz}, 4096);
      arange(plain, 1024 * core_index());
      move(strips, plain);
      order(Pipe::v, Pipe::mte3);
      move(target(), strips, {.offset = Offset{32 * core_index(), 0}});
      set_cross_core(Pipe::mte3, Among::group, 0);
    };
    const auto cube = [&] {
      wait_cross_core(Pipe::s, 0);
      staged = dump(target());
    };
    return sim::simulate(chip_950(), {1, cube, vector});
  };
  ASSERT_TRUE(clean(run(32)));
  for (int i = 0; i < 2048; ++i) ASSERT_EQ(staged.values[i], i);
  EXPECT_TRUE(reports(run(16), FaultKind::pitch, {"read at pitch 32", "written at pitch 16"}));
}

TEST(Copy, ABatchIsStackedInOneInstructionAndNzTensorsKeepTheirStrips) {
  Matrix items = Matrix::random(3 * 5, 20, DType::fp16, 1, 99);
  Tensor batch = items.tensor();
  batch = make_tensor("batch", reinterpret_cast<void*>(batch.origin), kHalf, {3, 5, 20});
  Matrix strips = Matrix::random(2 * 32, 16, DType::fp16, 2, 99);
  const Tensor nz =
      as_nz(make_tensor("nz", reinterpret_cast<void*>(strips.tensor().origin), kHalf, {30, 32}));
  Dump stacked;
  Dump window;
  ASSERT_TRUE(clean(on_cube([&] {
    const Tile all = make_tile("all", {{16, 32}, kHalf, mat}, 0);
    const Tile part = make_tile("part", {{16, 32}, kHalf, mat}, 1024);
    load(view(all, {}, {5, 20}), batch, {0, 0, 0}, {.batch = {3, 0, 5 * 32}});
    load(part, nz, {7, 0});
    stacked = dump(all);
    window = dump(part);
  })));
  for (int i = 0; i < 16 * 32; ++i) {
    const auto [row, col] = std::div(i, 32);
    ASSERT_EQ(stacked.values[i],
              row == 15 ? std::nullopt : std::optional(col < 20 ? items(row, col) : 0));
    ASSERT_EQ(window.values[i], strips(col / 16 * 32 + 7 + row, col % 16));
  }
  EXPECT_EQ(to_string(Dump{{2, 2}, {1.5, {}, -20, 0}}), "1.5   .\n-20   0\n");
}

TEST(Copy, ACoreReadsBackWhatItStored) {
  Matrix x(1, 8);
  ASSERT_TRUE(clean(on_vector([&] {
    const Tile tile = make_tile("x", {{1, 8}}, 0);
    for (int i = 0; i < 3; ++i) {
      load(tile, x.tensor(), {0, 0});
      order(Pipe::mte2, Pipe::v);
      add(tile, tile, 2);
      order(Pipe::v, Pipe::mte3);
      store(x.tensor(), tile, {0, 0});
      barrier_all();
    }
    set_value(x.tensor(), {0, 1}, get_value(x.tensor(), {0, 0}).real + 1);
  })));
  EXPECT_THAT(x.values(), testing::ElementsAre(6, 7, 6, 6, 6, 6, 6, 6));
}

TEST(Refusal, NamesIllegalPathsAndLimits) {
  const Tensor wide = make_placeholder("wide", kHalf, {8192, 70'000});
  const auto check = [](bool cube, const Body& body, FaultKind kind, std::string_view phrase,
                        const Chip& chip = chip_950()) {
    const sim::Kernel kernel = {1, cube ? body : Body(), cube ? Body() : body};
    EXPECT_TRUE(reports(sim::simulate(chip, kernel, {.timing_only = true}), kind, {phrase}));
  };
  const auto in = [](MemorySpace space, Shape shape = {32, 32}) {
    return make_tile(name_of(space), {shape, space == acc ? kFloat : kHalf, space}, 0);
  };
  using enum FaultKind;
  check(true, [&] { load(in(left), wide, {0, 0}); }, illegal_path, "must be in L1");
  check(true, [&] { store(wide, in(mat), {0, 0}); }, illegal_path, "must be in L0C");
  check(true, [&] { move(in(right), in(left)); }, illegal_path, "no path from L0A to L0B");
  check(true, [&] { move(in(vec), in(acc)); }, illegal_path, "needs a 950", chip_910());
  check(true, [&] { expands(in(vec), 0); }, illegal_path, "needs pipe V");
  check(
      true, [&] { load(in(mat), wide, {0, 0}, {.order = {1, 0}}); }, illegal_path, "ZN",
      chip_910());
  check(true, [&] { load(in(mat), wide, {0, 0}); }, limit, "at most 65535");
  check(false, [&] { load(in(vec, {4096, 16}), wide, {0, 0}); }, limit, "at most 4095 rows");
  check(false, [&] { load(in(vec), wide, {0}); }, operands, "offset for each axis");
  check(false, [&] { load(Tile{}, wide, {0, 0}); }, operands, "not a tile");
  check(
      true, [&] { move(in(left, {16, 16}), in(mat), {.offset = Offset{8, 0}}); }, misaligned,
      "[16, 16]");
  check(
      true, [&] { move(in(left, {16, 16}), in(mat), {.offset = Offset{32, 0}}); }, window,
      "(32, 0)");
  check(true, [&] { move(in(left, {16, 16}), in(mat)); }, operands, "give an offset");
  check(true, [&] { matmul(in(acc), in(left), in(right, {16, 32})); }, operands, "k is 32");
  check(true, [&] { matmul(in(acc, {16, 16}), in(left), in(right)); }, overflow, "does not fit");
  check(false, [] { sync_src(Pipe::v, Pipe::mte3, 8); }, limit, "0 to 7", chip_910());
  check(false, [] { sync_src(Pipe::v, Pipe::v, 0); }, illegal_path, "barrier(Pipe::v)");
  check(false, [] { mutex_lock(Pipe::v, 0); }, illegal_path, "no mutexes", chip_910());
  check(false, [] { make_tile_group("g", {{1, 8}}, {{0}, {{2, 2}}}); }, limit, "each once");
  check(false, [] { make_tile_group("g", {{1, 8}}, {{0}, {2, 3}, 3}); }, tile_type, "depth 3");
  check(
      false, [] { make_tile_group("g", {{1, 8}}, {{0, 32}, {1, 2, 3}}); }, tile_type,
      "2 addresses");
  EXPECT_THROW(on_vector([&] { load(in(vec), wide, {0, 0}); }), Error);
}

TEST(Group, TheCursorStartsOnTheLastSlot) {
  EXPECT_TRUE(clean(on_vector([] {
    TileGroup group = make_tile_group("g", {{1, 8}}, {{64}, {4, 5, 6}});
    EXPECT_EQ(group.current().address, 128);
    EXPECT_EQ(group.next().address, 64);
    EXPECT_EQ(group.previous().address, 128);
    EXPECT_EQ(group[1].mutexes, 1U << 5);
    EXPECT_EQ(make_tile_group("h", {{1, 8}}, {{0}, {{2, 3}}}).next().mutexes, 12);
    EXPECT_THROW(group[3], Error);
  })));
}

}  // namespace
}  // namespace tilewright::tile
