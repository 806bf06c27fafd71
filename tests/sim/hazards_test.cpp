// What hangs or corrupts on a card, each beside its mended kernel. Pitches are in compact_test.cpp.
#include "sim/harness.h"

namespace tilewright::tile {
namespace {

class Product : public testing::Test {
 protected:
  // The operands are in L0 when `rest` begins.
  sim::Report run(const std::function<void(CubeTiles&)>& rest, std::int64_t m = 64,
                  int sums_compact = 1) {
    return on_cube([&] {
      CubeTiles tiles(64, 64, 32, 1, sums_compact);
      tiles.narrow(m, 64, 32);
      tiles.feed(a.tensor(), b.tensor());
      rest(tiles);
    });
  }

  sim::Report phased(Phase product_phase, Phase store_phase, int times = 1, std::int64_t m = 64,
                     int compact = 1) {
    const auto rest = [&](CubeTiles& tiles) {
      for (int i = 0; i < times; ++i) {
        matmul(tiles.sums, tiles.a0, tiles.b0, {.phase = product_phase});
        store(c.tensor(), tiles.sums, {0, 0}, {.phase = store_phase});
      }
    };
    return run(rest, m, compact);
  }

  Matrix a = Matrix::random(64, 32, DType::fp16, 1);
  Matrix b = Matrix::random(32, 64, DType::fp16, 2);
  Matrix c = Matrix(64, 64);
};

TEST_F(Product, AFinalStoreHangsWithoutAFinalMatmul) {
  EXPECT_TRUE(
      reports(phased(Phase::partial, Phase::final), FaultKind::deadlock,
              {"store on FIX", "unit flag to be set", "was only partial", "must be Phase::final"}));
  EXPECT_TRUE(reports(phased(Phase::none, Phase::final), FaultKind::deadlock));
  EXPECT_TRUE(clean(phased(Phase::final, Phase::final)));
  EXPECT_EQ(c.values(), product(a, b).values());
}

TEST_F(Product, ASecondMatmulHangsAfterOnlyPartialStores) {
  const auto twice = [&](Phase first_store) {
    return run([&](CubeTiles& tiles) {
      matmul(tiles.sums, tiles.a0, tiles.b0, {.phase = Phase::final});
      store(c.tensor(), tiles.sums, {0, 0}, {.phase = first_store});
      matmul(tiles.sums, tiles.a0, tiles.b0, {.phase = Phase::partial});
    });
  };
  EXPECT_TRUE(
      reports(twice(Phase::partial), FaultKind::deadlock, {"matmul on M", "to be cleared"}));
  EXPECT_TRUE(clean(twice(Phase::final)));
  EXPECT_TRUE(reports(phased(Phase::final, Phase::partial), FaultKind::phase, {"still set"}));
  EXPECT_TRUE(clean(phased(Phase::final, Phase::final, 3)));
}

TEST_F(Product, APhasedTailHangsWithCompactOff) {
  EXPECT_TRUE(
      reports(phased(Phase::final, Phase::final, 1, 20, 0), FaultKind::deadlock, {"compact = 1"}));
  EXPECT_TRUE(clean(phased(Phase::final, Phase::final, 2, 20, 1)));
}

TEST_F(Product, APhasedMatmulNeedsAPhasedStore) {
  EXPECT_TRUE(reports(phased(Phase::final, Phase::none), FaultKind::phase, {"unfinished"}));
  EXPECT_TRUE(clean(phased(Phase::final, Phase::final)));
}

TEST_F(Product, AnAccumulatingFirstBlockAddsToStaleSums) {
  const auto first_block = [&](bool accumulates) {
    return run([&](CubeTiles& t) {
      accumulates ? matmul_acc(t.sums, t.sums, t.a0, t.b0) : matmul(t.sums, t.a0, t.b0);
      matmul_acc(t.sums, t.sums, t.a0, t.b0);
      t.drain(c.tensor());
    });
  };
  EXPECT_TRUE(reports(first_block(true), FaultKind::unwritten,
                      {"4096 of 4096", "start the sum with matmul"}));
  EXPECT_TRUE(clean(first_block(false)));
  EXPECT_EQ(c(5, 7), 2 * product(a, b)(5, 7));
}

TEST_F(Product, SmallProductsNeedABarrier) {
  const auto twice = [&](bool ordered) {
    return run(
        [&](CubeTiles& t) {
          matmul(t.sums, t.a0, t.b0);
          if (ordered) barrier(Pipe::m);
          matmul_acc(t.sums, t.sums, t.a0, t.b0);
        },
        32);
  };
  EXPECT_TRUE(reports(twice(false), FaultKind::race, {"warning", "barrier(Pipe::m)"}));
  EXPECT_TRUE(twice(false).ok());
  EXPECT_TRUE(clean(twice(true)));
}

TEST_F(Product, UndefinedRowsAreHarmlessUntilTheyAreStored) {
  const auto store_rows = [&](std::int64_t rows) {
    return on_cube([&] {
      CubeTiles tiles(64, 64, 32, 0, 0);
      set_validshape(tiles.a1, {40, 32});
      tiles.feed(a.tensor(), b.tensor());
      matmul(tiles.sums, tiles.a0, tiles.b0);
      set_validshape(tiles.sums, {rows, 64});
      tiles.drain(c.tensor());
    });
  };
  EXPECT_TRUE(clean(store_rows(40)));
  EXPECT_TRUE(reports(store_rows(41), FaultKind::unwritten,
                      {"64 of 2624", "(40, 0)", "move on MTE1", "'a1'"}));
}

TEST(Hazard, AWaitWithNoSetHangs) {
  const auto kernel = [](bool set) {
    return on_vector([=] {
      sync_dst(Pipe::mte2, Pipe::v, 3);
      if (set) sync_src(Pipe::mte2, Pipe::v, 3);
    });
  };
  EXPECT_TRUE(reports(kernel(false), FaultKind::deadlock,
                      {"on V of vector core 0 waits for event 3 from MTE2"}));
  EXPECT_TRUE(clean(kernel(true)));
}

TEST(Hazard, TwoPipesWaitForEachOther) {
  const Body kernel = [] {
    sync_dst(Pipe::mte2, Pipe::v, 0);
    sync_dst(Pipe::v, Pipe::mte2, 0);
    sync_src(Pipe::mte2, Pipe::v, 0);
    sync_src(Pipe::v, Pipe::mte2, 0);
  };
  EXPECT_TRUE(reports(sim::simulate(chip_950(), {.vector = kernel}, {.timing_only = true}),
                      FaultKind::deadlock,
                      {"from MTE2, which is waiting too", "from V, which is waiting too"}));
}

TEST(Hazard, AMutexLockedTwiceHangs) {
  const auto kernel = [](bool nested) {
    return on_vector([=] {
      mutex_lock(Pipe::v, 7);
      if (!nested) mutex_unlock(Pipe::v, 7);
      mutex_lock(Pipe::v, 7);
      mutex_unlock(Pipe::v, 7);
    });
  };
  EXPECT_TRUE(reports(kernel(true), FaultKind::deadlock, {"waits for mutex 7"}));
  EXPECT_TRUE(clean(kernel(false)));
  EXPECT_TRUE(
      reports(on_vector([] { mutex_lock(Pipe::v, 1); }), FaultKind::flag, {"still locked"}));
  EXPECT_TRUE(
      reports(on_vector([] { mutex_unlock(Pipe::v, 1); }), FaultKind::flag, {"does not hold"}));
}

TEST(Hazard, ASetWithNoWaitIsLeftForTheNextKernel) {
  EXPECT_TRUE(reports(on_vector([] { sync_src(Pipe::v, Pipe::mte3, 2); }), FaultKind::flag,
                      {"sync_dst(Pipe::v, Pipe::mte3, 2)"}));
  EXPECT_TRUE(clean(on_vector([] { order(Pipe::v, Pipe::mte3); })));
  EXPECT_TRUE(reports(on_vector([] { set_cross_core(Pipe::v, Among::all, 4); }), FaultKind::flag,
                      {"flag 4"}));
}

TEST(Hazard, OnePipeIsNotOrderedEvenUnderAMutex) {
  Matrix x(1, 8);
  const auto twice = [&](Pipe pipe, bool ordered, const Chip& chip = chip_950()) {
    const auto kernel = [&] {
      Slots slots = {.addresses = {0}, .depth = 1};
      if (&chip == &chip_950()) slots.mutex_ids = {0};
      const Tile tile = make_tile_group("x", {{1, 8}}, slots).next();
      expands(tile, 1);
      barrier_all();
      for (int i = 0; i < 2; ++i) {
        if (pipe == Pipe::mte2) load(tile, x.tensor(), {0, 0});
        if (pipe == Pipe::mte3) store(x.tensor(), tile, {0, 0});
        if (pipe == Pipe::v) add(tile, tile, 1);
        if (ordered) barrier(pipe);
      }
    };
    return on_vector(kernel, chip);
  };
  for (const Pipe pipe : {Pipe::mte2, Pipe::mte3}) {
    EXPECT_TRUE(
        reports(twice(pipe, false), FaultKind::race, {"write after write", "barrier(Pipe::mte"}));
    EXPECT_TRUE(clean(twice(pipe, true)));
  }
  EXPECT_TRUE(clean(twice(Pipe::v, false)));
  EXPECT_TRUE(reports(twice(Pipe::v, false, chip_910()), FaultKind::race, {"barrier(Pipe::v)"}));
  EXPECT_TRUE(clean(twice(Pipe::v, true, chip_910())));
}

TEST(Hazard, AScalarWriteNeedsAnEventAndAScalarReadNone) {
  const auto kernel = [](bool event) {
    return on_vector([=] {
      const Tile x = make_tile("x", {{1, 8}, kFloat, vec, {1, 1}}, 0);
      set_value(x, {0, 0}, 2);
      if (event) order(Pipe::s, Pipe::v);
      add(x, x, x);
      order(Pipe::v, Pipe::s);
      EXPECT_EQ(get_value(x, {0, 0}).real, 4);
      expands(x, 0);
    });
  };
  EXPECT_TRUE(reports(kernel(false), FaultKind::race, {"set_value on S"}));
  EXPECT_TRUE(clean(kernel(true)));
}

TEST(Hazard, ASumOverATailReadsWhatAnEarlierLoadLeft) {
  Matrix x = Matrix::random(2, 64, DType::fp32, 1);
  double sum = 0;
  const auto tail = [&](bool pad) {
    return on_vector([&] {
      const Tile whole = make_tile("x", {.shape = {1, 64}, .pad = Pad::zero}, 0);
      const Tile tmp = make_tile("tmp", {{1, 64}}, 256);
      const Tile total = make_tile("total", {{8, 1}, kFloat, vec, {1, 1}, Layout::dn}, 512);
      Tile narrow = whole;
      set_validshape(narrow, {1, 3});
      load(whole, x.tensor(), {0, 0});
      barrier(Pipe::mte2);
      load(narrow, x.tensor(), {1, 0});
      order(Pipe::mte2, Pipe::v);
      if (pad) fillpad(whole, narrow);
      reduce(Binary::add, total, whole, tmp, 0);
      order(Pipe::v, Pipe::s);
      sum = get_value(total, {0, 0}).real;
    });
  };
  EXPECT_TRUE(
      reports(tail(false), FaultKind::unwritten, {"narrower load", "UB 0x20..0x100", "fillpad"}));
  EXPECT_TRUE(clean(tail(true)));
  EXPECT_EQ(sum, x(1, 0) + x(1, 1) + x(1, 2));
}

TEST(Hazard, TwoTilesShareAnAddress) {
  Matrix out(1, 8);
  const auto kernel = [&](std::int64_t second) {
    return on_vector([&] {
      const Tile x = make_tile("x", {{1, 8}}, 0);
      expands(x, 1);
      expands(make_tile("y", {{1, 8}}, second), 2);
      order(Pipe::v, Pipe::mte3);
      store(out.tensor(), x, {0, 0});
    });
  };
  EXPECT_TRUE(reports(kernel(0), FaultKind::overwritten, {"tile 'x'", "through tile 'y'"}));
  EXPECT_TRUE(clean(kernel(32)));
}

TEST(Hazard, AnMxScaleTileMustLieAtItsInputsAddressOver16) {
  Matrix a = Matrix::random(32, 64, DType::fp8_e4m3, 1);
  Matrix b = Matrix::random(64, 16, DType::fp8_e5m2, 2, 4);
  Matrix c(32, 16);
  // A's second 32 columns are doubled, and all of B is halved.
  std::vector<std::uint8_t> a_scales(64, 127);
  for (int row = 0; row < 32; ++row) a_scales[2 * row + 1] = 128;
  std::vector<std::uint8_t> b_scales(32, 126);
  const auto kernel = [&](std::int64_t scale_address) {
    return on_cube([&] {
      std::int64_t next = 0;
      const auto bring = [&](const Tensor& from, MemorySpace space, Layout layout,
                             std::int64_t address) {
        const Shape shape = {from.shape[0], from.shape[1]};
        const Tile staged = make_tile("staged", {shape, from.dtype, mat, shape, layout}, next);
        const Tile tile = make_tile(from.name, {shape, from.dtype, space}, address);
        next = staged.limit;
        load(staged, from, {0, 0});
        order(Pipe::mte2, Pipe::mte1);
        move(tile, staged);
        return tile;
      };
      const Tile x = bring(a.tensor("a"), left, Layout::nz, 0x8000);
      const Tile y = bring(b.tensor("b"), right, Layout::zn, 0);
      const Tile xs = bring(make_tensor("xs", a_scales.data(), Element::e8m0, {32, 2}), scale_left,
                            Layout::zz, scale_address);
      const Tile ys = bring(make_tensor("ys", b_scales.data(), Element::e8m0, {2, 16}), scale_right,
                            Layout::nn, 0);
      const Tile sums = make_tile("sums", {{32, 16}, kFloat, acc}, 0);
      order(Pipe::mte1, Pipe::m);
      matmul(sums, x, y, {.a_scale = &xs, .b_scale = &ys});
      order(Pipe::m, Pipe::fix);
      store(c.tensor(), sums, {0, 0});
    });
  };
  EXPECT_TRUE(reports(kernel(0x40), FaultKind::operands, {"at 0x800", "tile 'xs' is at 0x40"}));
  EXPECT_TRUE(clean(kernel(0x800)));
  for (int i = 0; i < 32 * 64; ++i) a.set(0, i, a(0, i) * (i % 64 < 32 ? 0.5 : 1));
  EXPECT_EQ(c.values(), product(a, b).values());
}

TEST(Hazard, ATileIsUnalignedOrPastItsBuffer) {
  const auto at = [](MemorySpace space, std::int64_t address) {
    return on_cube([=] { make_tile("x", {{16, 16}, kHalf, space}, address); });
  };
  EXPECT_TRUE(reports(at(left, 32), FaultKind::misaligned, {"multiple of 512", "put it at 0x200"}));
  EXPECT_TRUE(reports(at(mat, 524'288 - 480), FaultKind::overflow, {"32 past"}));
  EXPECT_TRUE(reports(at(mat, -32), FaultKind::overflow));
  EXPECT_TRUE(clean(at(left, 512)));
  EXPECT_TRUE(clean(at(mat, 524'288 - 512)));
}

TEST(Hazard, AStoreLeavesItsTensor) {
  Matrix out(4, 12);
  const auto at = [&](std::int64_t col) {
    return on_vector([&] {
      const Tile x = make_tile("x", {{4, 8}}, 0);
      expands(x, 1);
      order(Pipe::v, Pipe::mte3);
      store(out.tensor(), x, {0, col});
    });
  };
  EXPECT_TRUE(reports(at(5), FaultKind::window, {"axis 1"}));
  EXPECT_TRUE(reports(at(-1), FaultKind::window));
  EXPECT_EQ(out.values(), Matrix(4, 12).values());
  EXPECT_TRUE(clean(at(4)));
}

TEST(Reports, GoingOnShowsEachFaultOnceWithItsLine) {
  Matrix x(1, 8);
  int line = 0;
  const Body kernel = [&] {
    const Tile huge = make_tile("huge", {{512, 512}}, 0);
    const Tile tile = make_tile("x", {{1, 8}}, 0);
    expands(huge, 1);
    line = __LINE__ + 1;
    for (int i = 0; i < 3; ++i) load(tile, x.tensor(), {1, 0});
    store(x.tensor(), tile, {0, 0});
    sync_src(Pipe::v, Pipe::mte3, 0);
  };
  EXPECT_EQ(on_vector(kernel).faults.size(), 1);
  const sim::Report all = on_vector(kernel, chip_950(), true);
  ASSERT_EQ(all.faults.size(), 3) << to_string(all);
  EXPECT_EQ(all.faults[1].count, 3);
  EXPECT_EQ(all.faults[1].sites.at(0).line, line);
  EXPECT_THAT(all.faults[1].sites[0].file, testing::EndsWith("hazards_test.cpp"));
}

}  // namespace
}  // namespace tilewright::tile
