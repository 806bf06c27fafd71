// Faults that people have met on real cards, each beside its mended kernel.
#include "sim/harness.h"

namespace tilewright::tile {
namespace {

Body declaring(const std::vector<std::pair<const char*, TileType>>& tiles,
               std::int64_t address = 0) {
  return [=] {
    std::int64_t next = address;
    for (const auto& [name, type] : tiles) next = make_tile(name, type, next).limit;
  };
}

TEST(FieldFault, AFourthTileOverflowsUb) {
  const TileType big = {{128, 128}};
  const Body four = declaring({{"a", big}, {"b", big}, {"c", big}, {"d", big}});
  EXPECT_TRUE(reports(on_vector(four), FaultKind::overflow,
                      {"tile 'd'", "0x30000..0x40000", "253952", "'a' fp32 [128, 128]", "341"}));
  EXPECT_TRUE(reports(on_vector(four, chip_910()), FaultKind::overflow, {"188160", "62"}));
  EXPECT_TRUE(clean(on_vector(declaring({{"a", big}, {"b", big}, {"c", big}}))));
}

TEST(FieldFault, DoubleBufferingOverflowsUb) {
  const auto slots = [](int depth, std::int64_t values) {
    return on_vector(
        [=] { make_tile_group("x", {{1, values}}, {.addresses = {0}, .depth = depth}); });
  };
  EXPECT_TRUE(
      reports(slots(2, 48'000), FaultKind::overflow, {"192000 B 'x[0]'", "192000 B 'x[1]'"}));
  EXPECT_TRUE(clean(slots(1, 48'000)));
  EXPECT_TRUE(clean(slots(2, 24'000)));
}

TEST(FieldFault, ScratchOverflowsUb) {
  const auto power = [](std::int64_t side) {
    const TileType one = {{side, side}, kHalf};
    return on_vector(
        declaring({{"x", one}, {"y", one}, {"z", one}, {"scratch", {{2 * side, side}, kHalf}}}),
        chip_910());
  };
  EXPECT_TRUE(reports(power(160), FaultKind::overflow, {"102400 B 'scratch'", "byte 256000"}));
  EXPECT_TRUE(clean(power(128)));
}

TEST(FieldFault, ATileLiesInTheReservedTopOfUb) {
  const auto at = [](std::int64_t kib) {
    return on_vector(declaring({{"x", {{1, 1024}}}}, kib << 10), chip_910());
  };
  EXPECT_TRUE(
      reports(at(186), FaultKind::overflow, {"0x2df00..0x30000", "reserved by the compiler"}));
  EXPECT_TRUE(clean(at(176)));
}

TEST(FieldFault, AnOperandOverflowsL0) {
  EXPECT_TRUE(reports(on_cube(declaring({{"b", {{128, 512}, kHalf, right}}})), FaultKind::overflow,
                      {"65536 bytes of L0B"}));
  EXPECT_TRUE(reports(on_cube(declaring({{"a", {{512, 128}, kHalf, left}}})), FaultKind::overflow,
                      {"65536 bytes of L0A"}));
  EXPECT_TRUE(
      clean(on_cube([] { make_tile_group("b", {{128, 128}, kHalf, right}, {{0}, {0, 1}}); })));
}

TEST(FieldFault, TwoPanelsOverflowL0BTogether) {
  Matrix b = Matrix::random(128, 256, DType::fp16, 1);
  const auto panels = [&](std::int64_t second_address) {
    return on_cube([&] {
      const Tile source = make_tile("source", {{128, 256}, kHalf, mat}, 0);
      load(source, b.tensor(), {0, 0});
      order(Pipe::mte2, Pipe::mte1);
      move(make_tile("panel", {{128, 256}, kHalf, right}, 0), source);
      barrier(Pipe::mte1);
      move(make_tile("other", {{128, 128}, kHalf, right}, second_address), source,
           {.offset = Offset{}});
    });
  };
  EXPECT_TRUE(reports(panels(65536), FaultKind::overflow, {"'panel'", "'other'", "byte 98304"}));
  EXPECT_TRUE(clean(panels(0)));
}

TEST(FieldFault, SumsAreStoredAtTheDeclaredPitch) {
  Matrix a = Matrix::random(16, 32, DType::fp16, 1, 300);
  Matrix b = Matrix::random(32, 256, DType::fp16, 2, 300);
  Matrix c(16, 256);
  const auto run = [&](int compact) {
    const auto kernel = [&] {
      CubeTiles tiles(64, 256, 32, 1, compact);
      tiles.narrow(16, 256, 32);
      tiles.feed(a.tensor(), b.tensor());
      matmul(tiles.sums, tiles.a0, tiles.b0);
      tiles.drain(c.tensor());
    };
    return on_cube(kernel, chip_950(), true);
  };
  EXPECT_TRUE(reports(run(0), FaultKind::pitch,
                      {"read at pitch 64", "written at pitch 16", "store on FIX", "matmul on M"}));
  EXPECT_EQ(count_equal(c, product(a, b)), 16 * 16);
  EXPECT_TRUE(clean(run(1)));
  EXPECT_EQ(count_equal(c, product(a, b)), 16 * 256);
}

// Multiplies `m` rows into a tile of 128, and lets `send` pass the sums to a vector core.
sim::Report to_vector_core(std::int64_t m, const std::function<void(Tile sums)>& send) {
  Matrix a = Matrix::random(m, 32, DType::fp16, 1);
  Matrix b = Matrix::random(32, 128, DType::fp16, 2);
  const auto cube = [&] {
    CubeTiles tiles(128, 128, 32);
    tiles.narrow(m, 128, 32);
    tiles.feed(a.tensor(), b.tensor());
    matmul(tiles.sums, tiles.a0, tiles.b0);
    order(Pipe::m, Pipe::fix);
    send(tiles.sums);
  };
  return sim::simulate(chip_950(), {1, cube, [] {}});
}

TEST(FieldFault, SumsAreWidenedBeforeTheyAreRead) {
  const auto read = [](std::int64_t rows) {
    return to_vector_core(16, [=](Tile sums) {
      set_validshape(sums, {rows, 128});
      move(make_tile("out", {{64, 128}}, 0), sums);
    });
  };
  EXPECT_TRUE(reports(read(64), FaultKind::pitch, {"read at pitch 64", "written at pitch 16"}));
  EXPECT_TRUE(clean(read(16)));
}

TEST(FieldFault, AStripOfSumsIsReadAtItsOwnPitch) {
  const auto read = [](bool as_view) {
    return to_vector_core(128, [=](const Tile& sums) {
      move(make_tile("out", {{16, 128}}, 0),
           as_view ? view(sums, {16, 0}, {16, 128})
                   : make_tile("strip", {{16, 128}, kFloat, acc}, 1024));
    });
  };
  EXPECT_TRUE(
      reports(read(false), FaultKind::pitch, {"read at pitch 16", "written at pitch 128", "view"}));
  EXPECT_TRUE(clean(read(true)));
}

TEST(FieldFault, ATailOfKMakesL1TilesOverlap) {
  Matrix a = Matrix::random(64, 200, DType::fp16, 1);
  Matrix b = Matrix::random(200, 128, DType::fp16, 2);
  Matrix c(64, 128);
  const auto run = [&](std::int64_t room_for_a, bool zero_padding) {
    const auto kernel = [&] {
      CubeTiles tiles(64, 128, 208);
      tiles.b1 = make_tile("b1", tiles.b1.type, room_for_a);
      tiles.narrow(64, 128, 200);
      load(tiles.a1, a.tensor(), {0, 0});
      barrier(Pipe::mte2);
      load(tiles.b1, b.tensor(), {0, 0});
      if (zero_padding) fillpad(tiles.b1, tiles.b1);
      order(Pipe::mte2, Pipe::mte1);
      move(tiles.a0, tiles.a1);
      move(tiles.b0, tiles.b1);
      order(Pipe::mte1, Pipe::m);
      matmul(tiles.sums, tiles.a0, tiles.b0);
      tiles.drain(c.tensor());
    };
    return on_cube(kernel, chip_910());
  };
  const sim::Report cramped = run(64 * 200 * 2, false);
  EXPECT_TRUE(reports(cramped, FaultKind::overwritten,
                      {"tile 'a1'", "through tile 'b1'", "share 1024 bytes"}));
  EXPECT_TRUE(reports(cramped, FaultKind::unwritten, {"warning", "k = 200 as 208"}));
  EXPECT_TRUE(clean(run(26'624, true)));
  EXPECT_EQ(c.values(), product(a, b).values());
}

TEST(FieldFault, ALoopRunsOnceTooOften) {
  const auto loop = [](std::int64_t end) {
    return on_vector([=] {
      Tile x = make_tile("x", {{1, 384}}, 0);
      for (std::int64_t at = 0; at < end; at += 384)
        set_validshape(x, {1, std::min<std::int64_t>(384, 8192 - at)});
    });
  };
  EXPECT_TRUE(reports(loop(8192 + 384), FaultKind::tile_type, {"[1, -256]", "set_validshape"}));
  EXPECT_TRUE(clean(loop(8192)));
}

TEST(FieldFault, ATailBlockReadsPastItsTensor) {
  std::vector<float> allocation(16 * 8);
  const auto read = [&](std::int64_t rows) {
    return on_vector([&] {
      load(make_tile("x", {{16, 8}, kFloat, vec, {rows, 8}}, 0),
           make_tensor("in", allocation.data(), kFloat, {8, 8}), {0, 0});
    });
  };
  EXPECT_TRUE(reports(read(16), FaultKind::window,
                      {"tensor 'in' of shape [8, 8]", "takes 16 from 0", "95"}));
  EXPECT_TRUE(clean(read(8)));
}

TEST(FieldFault, AFillpadFillsNothing) {
  Matrix x = Matrix::random(48, 64, DType::fp32, 1);
  Matrix y(64, 64);
  const auto fill = [&](std::int64_t rows) {
    return on_vector([&] {
      const Tile whole = make_tile("x", {.shape = {64, 64}, .pad = Pad::max}, 0);
      Tile source = whole;
      Tile target = whole;
      set_validshape(source, {48, 64});
      set_validshape(target, {rows, 64});
      load(source, x.tensor(), {0, 0});
      order(Pipe::mte2, Pipe::v);
      fillpad(target, source);
      order(Pipe::v, Pipe::mte3);
      store(y.tensor(), whole, {0, 0});
    });
  };
  EXPECT_TRUE(reports(fill(48), FaultKind::operands, {"warning", "fills nothing"}));
  EXPECT_TRUE(reports(fill(48), FaultKind::unwritten, {"1024 of 4096 values", "(48, 0)"}));
  EXPECT_TRUE(clean(fill(64)));
  EXPECT_EQ(count_equal(x, y), 48 * 64);
  EXPECT_EQ(y(63, 63), INFINITY);
}

TEST(FieldFault, TheOnlyWaitIsInALoopThatMayNotRun) {
  Matrix in = Matrix::random(3, 8, DType::fp32, 1);
  const auto run = [&](int n, bool wait_outside) {
    return on_vector([&] {
      TileGroup x = make_tile_group("x", {{1, 8}}, {.addresses = {0}, .depth = 3});
      for (int i = 0; i < 3; ++i) load(x[i], in.tensor(), {i, 0});
      if (wait_outside) order(Pipe::mte2, Pipe::v);
      for (int i = 1; i < n; ++i) {
        if (!wait_outside) order(Pipe::mte2, Pipe::v);
        add(x[0], x[0], x[1]);
      }
      div(x[0], x[0], x[2]);
    });
  };
  EXPECT_TRUE(
      reports(run(1, false), FaultKind::race, {"read after write", "div on V", "load on MTE2"}));
  EXPECT_TRUE(clean(run(2, false)));
  EXPECT_TRUE(clean(run(1, true)));
  EXPECT_TRUE(clean(run(2, true)));
}

TEST(FieldFault, AnL1SlotIsReloadedWhileItIsRead) {
  Matrix a = Matrix::random(16, 64, DType::fp16, 1);
  const auto run = [&](bool release) {
    return on_cube([&] {
      TileGroup slots =
          make_tile_group("a1", {{16, 16}, kHalf, mat}, {.addresses = {0}, .depth = 2});
      TileGroup parts =
          make_tile_group("a0", {{16, 16}, kHalf, left}, {.addresses = {0}, .depth = 4});
      for (int step = 0; step < 4; ++step) {
        if (release && step >= 2) sync_dst(Pipe::mte1, Pipe::mte2, step % 2);
        load_tile(slots.next(), a.tensor(), {0, step});
        order(Pipe::mte2, Pipe::mte1);
        move(parts.next(), slots.current());
        if (release && step < 2) sync_src(Pipe::mte1, Pipe::mte2, step);
      }
    });
  };
  EXPECT_TRUE(
      reports(run(false), FaultKind::race,
              {"write after read", "load on MTE2", "move on MTE1", "'a1[0]'", "L1 0x0..0x200"}));
  EXPECT_TRUE(clean(run(true)));
}

TEST(FieldFault, PreloadedSlotsAreMarkedBothFreeAndFull) {
  Matrix in = Matrix::random(5, 8, DType::fp32, 1);
  const auto run = [&](int steps, bool both) {
    const auto kernel = [&] {
      TileGroup x = make_tile_group("x", {{1, 8}}, {.addresses = {0}, .depth = 2});
      load(x[0], in.tensor(), {0, 0});
      sync_src(Pipe::mte2, Pipe::v, 0);
      sync_src(Pipe::v, Pipe::mte2, 1);
      if (both) sync_src(Pipe::mte2, Pipe::v, 1);
      if (both) sync_src(Pipe::v, Pipe::mte2, 0);
      for (int i = 0; i < steps; ++i) {
        sync_dst(Pipe::v, Pipe::mte2, (i + 1) % 2);
        load(x[(i + 1) % 2], in.tensor(), {i + 1, 0});
        sync_src(Pipe::mte2, Pipe::v, (i + 1) % 2);
        sync_dst(Pipe::mte2, Pipe::v, i % 2);
        add(x[i % 2], x[i % 2], 1);
        sync_src(Pipe::v, Pipe::mte2, i % 2);
      }
      for (const int slot : {0, 1}) {
        if (both || slot == steps % 2) sync_dst(Pipe::mte2, Pipe::v, slot);
        if (both || slot != steps % 2) sync_dst(Pipe::v, Pipe::mte2, slot);
      }
    };
    return on_vector(kernel, chip_950(), true);
  };
  for (const int steps : {3, 4}) {
    EXPECT_TRUE(reports(run(steps, true), FaultKind::race));
    EXPECT_TRUE(reports(run(steps, true), FaultKind::flag, {"event 1 from MTE2 to V", "hang"}));
    EXPECT_TRUE(clean(run(steps, false)));
  }
}

TEST(FieldFault, TheScalarUnitReadsAMaximumAfterOnlyAVectorBarrier) {
  double most = 0;
  const auto run = [&](bool event) {
    return on_vector([&] {
      const Tile x = make_tile("x", {{1, 1024}}, 0);
      const Tile tmp = make_tile("tmp", {{1, 1024}}, x.limit);
      const Tile top = make_tile("top", {{8, 1}, kFloat, vec, {1, 1}, Layout::dn}, tmp.limit);
      arange(x, -23);
      reduce(Binary::maximum, top, x, tmp, 0);
      event ? order(Pipe::v, Pipe::s) : barrier(Pipe::v);
      most = get_value(top, {0, 0}).real;
    });
  };
  EXPECT_TRUE(
      reports(run(false), FaultKind::race, {"get_value on S", "sync_src(Pipe::v, Pipe::s, id)"}));
  EXPECT_TRUE(clean(run(true)));
  EXPECT_EQ(most, 1000);
}

TEST(FieldFault, AnOperandStartsAtAnUnalignedColumn) {
  Dump result;
  const auto run = [&](Element dtype) {
    return on_vector([&] {
      const Tile x = make_tile("x", {{4, 64}, dtype}, 0);
      const Tile y = make_tile("y", {{4, 32}, dtype}, x.limit);
      arange(x, 0);
      add(y, view(x, {0, 8}, {4, 32}), 0);
      result = dump(y);
    });
  };
  EXPECT_TRUE(reports(run(kHalf), FaultKind::misaligned,
                      {"(0, 8)", "byte offset 16", "multiple of 32", "340"}));
  EXPECT_TRUE(clean(run(kFloat)));
  EXPECT_EQ(result.values[3 * 32 + 1], 3 * 64 + 9);
}

TEST(FieldFault, ARowOfUbIsNoMultipleOf32Bytes) {
  EXPECT_TRUE(reports(on_vector(declaring({{"x", {{4, 15}, kHalf}}})), FaultKind::tile_type,
                      {"30 bytes", "declare [4, 16]"}));
  EXPECT_TRUE(clean(on_vector(declaring({{"x", {{4, 16}, kHalf, vec, {4, 15}}}}))));
}

TEST(FieldFault, TilesAreJoinedOnTopOfTheFirst) {
  const auto join = [](std::int64_t address) {
    return on_vector([=] {
      TileGroup in = make_tile_group("in", {{32, 64}}, {.addresses = {0}, .depth = 2});
      const Tile joined = make_tile("joined", {{32, 128}}, address);
      for (const int i : {0, 1}) {
        expands(in[i], i);
        add(in[i], in[i], in[i]);
      }
      for (const int i : {0, 1}) move(joined, in[i], {.offset = Offset{0, 64 * i}});
    });
  };
  EXPECT_TRUE(reports(join(0), FaultKind::overlap, {"tile 'joined'", "tile 'in[0]'"}));
  EXPECT_TRUE(clean(join(16384)));
}

}  // namespace
}  // namespace tilewright::tile
