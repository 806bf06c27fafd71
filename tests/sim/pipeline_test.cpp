// Whole pipelined kernels: right on any shape, the same on any threads, and caught without any one
// of their synchronisations.
#include <set>

#include "core/thread_pool.h"
#include "sim/harness.h"
#include "sim/tiled_matmul.h"

namespace tilewright::tile {
namespace {

struct Case {
  Case(std::int64_t m, std::int64_t n, std::int64_t k, unsigned seed)
      : a(Matrix::random(m, k, DType::fp16, seed)),
        b(Matrix::random(k, n, DType::fp16, seed + 1)),
        c(m, n),
        kernel{a.tensor("a"), b.tensor("b"), c.tensor("c"), {32, 48}, 64, 32} {}

  Matrix a, b, c;
  TiledMatmul kernel;
};

TEST(Pipeline, MultipliesRaggedShapesWithEveryKindOfSynchronisation) {
  std::mt19937 random(1);
  const auto side = [&](int most) { return static_cast<std::int64_t>(1 + random() % most); };
  for (unsigned trial = 0; trial < 24; ++trial) {
    const bool on_910 = trial % 3 == 2;
    const std::array sides = {side(100), side(120), on_910 ? 16 * side(12) : side(200)};
    Case one(sides[0], sides[1], sides[2], trial);
    one.kernel.mutexes = trial % 3 == 1;
    one.kernel.unit_flag = trial % 2 == 1;
    SCOPED_TRACE(trial);
    ASSERT_TRUE(clean(sim::simulate(on_910 ? chip_910() : chip_950(), one.kernel.on(side(5)))));
    ASSERT_EQ(one.c.values(), product(one.a, one.b).values());
  }
}

using EventName = std::tuple<Pipe, Pipe, int>;

std::set<EventName> events_of(TiledMatmul kernel) {
  std::set<EventName> events;
  kernel.keep = [&](Pipe from, Pipe to, int id, bool) {
    return events.insert({from, to, id}), true;
  };
  EXPECT_TRUE(clean(sim::simulate(chip_950(), kernel.on(1))));
  return events;
}

TEST(Mutation, EveryEventRemovedWholeLeavesARace) {
  std::mt19937 random(2);
  for (unsigned trial = 0; trial < 4; ++trial) {
    const auto extra = static_cast<std::int64_t>(random() % 30);
    Case one(64 + extra, 96, 256 + extra, trial);
    one.kernel.unit_flag = trial % 2 == 1;
    const std::set<EventName> events = events_of(one.kernel);
    ASSERT_EQ(events.size(), one.kernel.unit_flag ? 8 : 10);
    for (const EventName& removed : events) {
      one.kernel.keep = [&](Pipe from, Pipe to, int id, bool) {
        return EventName{from, to, id} != removed;
      };
      EXPECT_TRUE(reports(sim::simulate(chip_950(), one.kernel.on(2)), FaultKind::race))
          << name_of(std::get<0>(removed)) << " to " << name_of(std::get<1>(removed));
    }
  }
}

TEST(Mutation, EverySingleSetOrWaitRemovedIsCaught) {
  Case one(64, 48, 160, 3);
  int calls = 0;
  int removed = -1;
  one.kernel.keep = [&](Pipe, Pipe, int, bool) { return calls++ != removed; };
  ASSERT_TRUE(clean(sim::simulate(chip_950(), one.kernel.on(1))));
  const int total = calls;
  ASSERT_GT(total, 70);
  for (removed = 0; removed < total; ++removed) {
    calls = 0;
    EXPECT_FALSE(sim::simulate(chip_950(), one.kernel.on(1)).ok()) << "call " << removed;
  }
}

// With its partner gone too, nothing is left unbalanced: only the vector clocks can tell.
TEST(Mutation, EverySingleHandOverRemovedLeavesARace) {
  Case one(64, 48, 160, 4);
  int sets = 0;
  int removed = -1;
  one.kernel.keep = [&](Pipe from, Pipe to, int, bool is_set) {
    if (from > to) return true;
    sets += is_set ? 1 : 0;
    return sets - 1 != removed;
  };
  ASSERT_TRUE(clean(sim::simulate(chip_950(), one.kernel.on(1))));
  const int total = sets;
  ASSERT_EQ(total, 18);
  for (removed = 0; removed < total; ++removed) {
    sets = 0;
    EXPECT_TRUE(reports(sim::simulate(chip_950(), one.kernel.on(1)), FaultKind::race)) << removed;
  }
}

TEST(Mutation, MutexesLeftUntakenLeaveARace) {
  Case one(64, 48, 160, 5);
  one.kernel.mutexes = true;
  sim::Kernel kernel = one.kernel.on(1);
  kernel.auto_mutex = false;
  EXPECT_TRUE(reports(sim::simulate(chip_950(), kernel), FaultKind::race));
}

TEST(Determinism, ThreadsChangeNeitherSumsNorFaultsNorTimes) {
  const auto run = [](int threads) {
    set_thread_count(threads);
    Matrix total(1, 8);
    Matrix raced(1, 8);
    const sim::Report report =
        sim::simulate(chip_950(),
                      {.blocks = 16,
                       .vector =
                           [&] {
                             const Tile x = make_tile("x", {{1, 8}}, 0);
                             arange(x, std::pow(3.1, core_index() * 7 % 16), 0.37);
                             order(Pipe::v, Pipe::mte3);
                             for (int i = 0; i < 600; ++i)
                               store(total.tensor(), x, {0, 0}, {.atomic_add = true});
                             store(raced.tensor(), x, {0, 0});
                           }},
                      {.keep_going = true});
    set_thread_count(0);
    EXPECT_EQ(report.faults.size(), 1);
    return std::tuple(total.values(), raced.values(), to_string(report), report.timing.total_us);
  };
  const auto alone = run(1);
  for (const int threads : {2, 5, 16}) EXPECT_EQ(run(threads), alone);
}

// The cube sends each product to its two vector cores, which add 1 and store it.
sim::Report run_mixed(Matrix& a, Matrix& b, Matrix& c, bool wait_for_vectors) {
  constexpr int kRounds = 20;
  const auto half = [] { return make_tile("half", {{16, 32}}, 0); };
  const auto cube = [&] {
    const CubeTiles tiles(32, 32, 32);
    tiles.feed(a.tensor(), b.tensor());
    matmul(tiles.sums, tiles.a0, tiles.b0);
    order(Pipe::m, Pipe::fix);
    for (int round = 0; round < kRounds; ++round) {
      if (round > 0 && wait_for_vectors) wait_cross_core(Pipe::fix, 1);
      barrier(Pipe::fix);
      move(half(), tiles.sums, {.receiver = Receiver::split_rows});
      set_cross_core(Pipe::fix, Among::group, 0);
    }
  };
  const auto vector = [&] {
    for (int round = 0; round < kRounds; ++round) {
      wait_cross_core(Pipe::v, 0);
      add(half(), half(), 1);
      order(Pipe::v, Pipe::mte3);
      store(c.tensor(), half(), {core_index() * 16, 0}, {.atomic_add = true});
      if (round + 1 < kRounds && wait_for_vectors) set_cross_core(Pipe::mte3, Among::group, 1);
    }
  };
  return sim::simulate(chip_950(), {3, cube, vector}, {.keep_going = true});
}

TEST(Mixed, CubeAndVectorCoresPassBlocksBackAndForth) {
  Matrix a = Matrix::random(32, 32, DType::fp16, 1);
  Matrix b = Matrix::random(32, 32, DType::fp16, 2);
  Matrix c(96, 32);
  ASSERT_TRUE(clean(run_mixed(a, b, c, true)));
  const Matrix once = product(a, b);
  for (int row = 0; row < 96; ++row) {
    for (int col = 0; col < 32; ++col) ASSERT_EQ(c(row, col), 20 * (once(row % 32, col) + 1));
  }
  const sim::Report hasty = run_mixed(a, b, c, false);
  EXPECT_TRUE(reports(hasty, FaultKind::race, {"cube core 0", "vector core 0", "set_cross_core"}));
  EXPECT_TRUE(reports(hasty, FaultKind::flag, {"can count past 15", "276"}));
}

TEST(Mixed, ABarrierOrdersGlobalMemoryBetweenAllCores) {
  Matrix shared(6, 8);
  Matrix out(6, 8);
  const auto rotate = [&](std::int64_t signalling) {
    return sim::simulate(chip_950(),
                         {.blocks = 6, .vector = [&] {
                            const Tile x = make_tile("x", {{1, 8}}, 0);
                            expands(x, core_index());
                            order(Pipe::v, Pipe::mte3);
                            store(shared.tensor("shared"), x, {core_index(), 0});
                            if (core_index() < signalling)
                              set_cross_core(Pipe::mte3, Among::all, 11);
                            signalling > 0 ? wait_cross_core(Pipe::s, 11) : barrier_all();
                            load(x, shared.tensor("shared"), {(core_index() + 1) % 6, 0});
                            order(Pipe::mte2, Pipe::mte3);
                            store(out.tensor(), x, {core_index(), 0});
                          }});
  };
  ASSERT_TRUE(clean(rotate(6)));
  for (int core = 0; core < 6; ++core) EXPECT_EQ(out(core, 7), (core + 1) % 6);
  EXPECT_TRUE(reports(rotate(0), FaultKind::race, {"tensor 'shared' 0x20..0x40", "vector core 1"}));
  EXPECT_TRUE(
      reports(rotate(5), FaultKind::deadlock,
              {"vector core 0 and 5 more waits for cross-core flag 11", "vector core 5 did not"}));
}

TEST(Launch, RethrowsWhatAKernelThrowsAndStopsTheOtherCores) {
  const auto kernel = [] {
    if (core_index() == 2) throw std::length_error("mine");
    wait_cross_core(Pipe::s, 0);
  };
  EXPECT_THROW(sim::simulate(chip_950(), {.blocks = 4, .vector = kernel}), std::length_error);
  EXPECT_THROW(sim::simulate(chip_950(), {.blocks = 33, .cube = kernel}), Error);
  EXPECT_THROW(sim::simulate(chip_950(), {}), Error);
  EXPECT_THROW(barrier_all(), Error);
}

}  // namespace
}  // namespace tilewright::tile
