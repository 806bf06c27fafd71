// Whole programs: kernels called straight from the host, what is printed, and the exit status.
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "pto/harness.h"
#include "pto/tiled_product.h"

namespace pto {
namespace {

using testing::ExitedWithCode;

class ProgramDeathTest : public testing::Test {
 protected:
  // The simulator has threads, which a fork would not.
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

// Runs `body` as main would, with one variable set. A wrong result gives status 3.
[[noreturn]] void program(const std::function<bool()>& body, const char* name = "TILEWRIGHT_CHIP",
                          const char* value = k950) {
  setenv(name, value, 1);
  std::exit(body() ? 0 : 3);
}

enum class Slip { none, race, hang, leftover, both };

bool doubles_in_place(std::vector<float>& data, Slip slip = Slip::none) {
  const std::vector<float> before = data;
  {
    Vec<float, 1, 64> row(1, 64);
    TASSIGN(row, 0);
    for (int first = 0; first < std::ssize(data); first += 64) {
      if (first > 0 && slip != Slip::race) PtoSetWaitFlag<PIPE_MTE3, PIPE_MTE2>();
      if (slip == Slip::hang || (slip == Slip::both && first == 0))
        wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID1);
      Event<Op::TLOAD, Op::TMULS> loaded = TLOAD(row, matrix(data, 1, 64, first));
      Event<Op::TMULS, Op::TSTORE_VEC> scaled = TMULS(row, row, 2, loaded);
      TSTORE(matrix(data, 1, 64, first), row, scaled);
    }
    for (const event_t id : {EVENT_ID2, EVENT_ID3}) {
      if (slip >= Slip::leftover) set_flag(PIPE_V, PIPE_MTE2, id);
    }
  }
  return std::ranges::equal(data, before, [](float got, float was) { return got == 2 * was; });
}

bool doubles_once(Slip slip = Slip::none) {
  std::vector<float> data = random_values<float>(256, 1);
  return doubles_in_place(data, slip);
}

bool multiplies() {
  std::vector<half> a = random_values<half>(128 * 128, 1);
  std::vector<float> c(128 * 128);
  TiledProduct<128, 128, 128, 64, 32>(c.data(), a.data(), a.data(), get_block_idx(),
                                      get_block_num());
  return doubles(c) == product(a, a, 128, 128, 128);
}

bool launches(Slip slip = Slip::none) {
  std::vector<float> data(256, 1);
  tilewright::isa::launch(
      {.vector = [&] { doubles_in_place(data, slip); }, .buffers = {{"data", data}}});
  return data.back() == 2;
}

TEST_F(ProgramDeathTest, KernelsOfEitherKindFollowEachOtherInSilence) {
  const auto all = [] {
    return doubles_once() && doubles_once() && multiplies() && multiplies() && launches() &&
           doubles_once();
  };
  EXPECT_EXIT(program(all), ExitedWithCode(0), "^$");
  EXPECT_EXIT(program(all, "TILEWRIGHT_CHIP", k910), ExitedWithCode(0), "^$");
}

TEST_F(ProgramDeathTest, DataOutlivesTheTilesOfAHelper) {
  const auto kernel = [] {
    const auto row = [] {
      Vec<float, 1, 8> tile(1, 8);
      TASSIGN(tile, 0);
      return tile;
    };
    TEXPANDS(row(), 4);
    PtoSetWaitFlag<PIPE_V, PIPE_S>();
    return row().GetValue(7) == 4;
  };
  EXPECT_EXIT(program(kernel), ExitedWithCode(0), "^$");
}

#if TILEWRIGHT_SEES_KERNELS_RETURN

// Between its passes no tile or tensor is in scope, just as between two calls.
template <int kCols>
__global__ AICORE void CopyRows(__gm__ float* to, __gm__ float* from, int rows, bool waits) {
  using Row = GlobalTensor<float, TileShape2D<float, 1, kCols>, BaseShape2D<float, 1, kCols>>;
  for (int row = 0; row < rows; ++row) {
    if (row > 0 && waits) PtoSetWaitFlag<PIPE_MTE3, PIPE_MTE2>();
    Tile<TileType::Vec, float, 1, kCols> tile;
    TASSIGN(tile, 0);
    Event<Op::TLOAD, Op::TSTORE_VEC> loaded = TLOAD(tile, Row(from + row * kCols));
    TSTORE(Row(to + row * kCols), tile, loaded);
  }
}

// The inner kernels return, but this one goes on.
extern "C" __global__ AICORE void CopyTwice(__gm__ float* to, __gm__ float* from) {
  CopyRows<8>(to, from, 1, false);
  CopyRows<8>(to + 8, from + 8, 1, false);
}

__global__ AICORE void CopyThroughAStaticTile(__gm__ float* to, __gm__ float* from) {
  using Row = GlobalTensor<float, TileShape2D<float, 1, 16>, BaseShape2D<float, 1, 16>>;
  static Tile<TileType::Vec, float, 1, 16> tile;
  TASSIGN(tile, 0);
  Event<Op::TLOAD, Op::TSTORE_VEC> loaded = TLOAD(tile, Row(from));
  TSTORE(Row(to), tile, loaded);
}

// A program that calls `kernel` to copy 16 numbers, three times from one place.
[[noreturn]] void copies_thrice(void (*kernel)(float*, float*)) {
  program([=] {
    return std::ranges::all_of(std::array{1, 2, 3}, [=](int seed) {
      std::vector<float> from = random_values<float>(16, seed);
      std::vector<float> to(16);
      kernel(to.data(), from.data());
      return to == from;
    });
  });
}

TEST_F(ProgramDeathTest, AKernelEndsOnlyWhenItReturns) {
  const char* const race = "error.race.*nothing makes the TLOAD wait for the TSTORE";
  EXPECT_EXIT(copies_thrice([](float* to, float* from) { CopyRows<8>(to, from, 2, false); }),
              ExitedWithCode(1), race);
  EXPECT_EXIT(copies_thrice(CopyTwice), ExitedWithCode(1), race);
  EXPECT_EXIT(copies_thrice([](float* to, float* from) { CopyRows<8>(to, from, 2, true); }),
              ExitedWithCode(0), "^$");
}

TEST_F(ProgramDeathTest, TwoCallsNeverRace) {
  EXPECT_EXIT(copies_thrice([](float* to, float* from) { CopyRows<16>(to, from, 1, false); }),
              ExitedWithCode(0), "^$");
  EXPECT_EXIT(copies_thrice(CopyThroughAStaticTile), ExitedWithCode(0), "^$");
}

TEST_F(ProgramDeathTest, ACallThatIssuesNothingSaysSo) {
  EXPECT_EXIT(copies_thrice([](float* to, float* from) { CopyRows<8>(to, from, 0, false); }),
              ExitedWithCode(3), "issued no instruction");
}

#endif

TEST_F(ProgramDeathTest, CodeThatIsKeptForTheCardRuns) {
  const auto kernel = [] {
#ifdef __CCE_AICORE__
    wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
#endif
  };
  const auto launched = [](const Body& body) {
    program([&] { return tilewright::isa::launch({.vector = body}).instructions == 0; });
  };
  EXPECT_EXIT(launched(kernel), ExitedWithCode(1), "error.deadlock");
  EXPECT_EXIT(launched([] {}), ExitedWithCode(0), "issued no instruction");
}

TEST_F(ProgramDeathTest, AKernelOnTheWrongKindOfCoreIsToldSo) {
  const auto launched = [](const tilewright::isa::Kernel& kernel) {
    program([&] { return tilewright::isa::launch(kernel).instructions > 0; });
  };
  EXPECT_EXIT(launched({.cube = [] { doubles_once(); }}), ExitedWithCode(1),
              "cube core cannot copy between GM and UB.*as the vector function");
  std::vector<half> a(32 * 32);
  EXPECT_EXIT(launched({.vector = [&] { Operands<half>(a, a, 32, 32, 32); }}), ExitedWithCode(1),
              "vector core cannot copy between GM and L1.*as the cube function");
}

TEST_F(ProgramDeathTest, AFaultIsPrintedWithItsLineAndGivesStatus1) {
  const char* const race =
      "error.race.*programs_test.cpp:[0-9]+: TLOAD on MTE2 of vector core 0 writes tile 'row'";
  EXPECT_EXIT(program([] { return doubles_once(Slip::race); }), ExitedWithCode(1), race);
  EXPECT_EXIT(program([] { return launches(Slip::race); }), ExitedWithCode(1), race);
  EXPECT_EXIT(program([] { return doubles_once(Slip::leftover); }), ExitedWithCode(1),
              "error.flag.*still set");
}

TEST_F(ProgramDeathTest, AHangIsReportedBeforeTheHostSeesAResult) {
  for (const Slip slip : {Slip::hang, Slip::both}) {
    EXPECT_EXIT(program([&] { return doubles_once(slip) || (std::abort(), false); }),
                ExitedWithCode(1), "error.deadlock.*programs_test.cpp");
  }
}

TEST_F(ProgramDeathTest, KeepingGoingGivesTheResultAndThenTheFaults) {
  const auto kernel = [] { return doubles_once(Slip::race) && std::fputs("right\n", stderr) >= 0; };
  EXPECT_EXIT(program(kernel, "TILEWRIGHT_KEEP_GOING", "1"), ExitedWithCode(1),
              "^right\nerror.race");
}

TEST_F(ProgramDeathTest, TheEnvironmentAsksForTimesAndTraces) {
  EXPECT_EXIT(program(multiplies, "TILEWRIGHT_TIMING", "1"), ExitedWithCode(0),
              "us simulated.*cube M");
  EXPECT_EXIT(program([] { return launches(); }, "TILEWRIGHT_TIMING", "only"), ExitedWithCode(3),
              "us simulated");

  const std::string stem = testing::TempDir() + "pto_trace_" + std::to_string(getpid());
  const auto traces = [&] {
    const auto names = [](const std::string& path) {
      std::string text;
      std::getline(std::ifstream(path), text, '\0');
      return std::remove(path.c_str()) == 0 && text.contains("TMULS");
    };
    return doubles_once() && launches() && names(stem + ".json") && names(stem + ".2.json");
  };
  EXPECT_EXIT(program(traces, "TILEWRIGHT_TRACE", (stem + ".json").c_str()), ExitedWithCode(0),
              "us simulated");
}

TEST_F(ProgramDeathTest, WhatCannotBeSimulatedGivesStatus2) {
  EXPECT_EXIT(program(multiplies, "TILEWRIGHT_CHIP", "Ascend1"), ExitedWithCode(2), "Ascend1");
  EXPECT_EXIT(program([] { return launches(); }, "TILEWRIGHT_CHIP", "Ascend1"), ExitedWithCode(2),
              "Ascend1");
  const auto kernel = [] {
    Vec<hifloat8_t, 1, 32> tile(1, 32);
    TASSIGN(tile, 0);
    TMOV(tile, tile);
    return true;
  };
  EXPECT_EXIT(program(kernel), ExitedWithCode(2),
              "programs_test.cpp:[0-9]+: the simulator has no HiFloat8");
}

TEST_F(ProgramDeathTest, DeviceMemoryHasAKnownExtent) {
  const auto kernel = [] {
    auto* data = static_cast<float*>(tilewright::isa::allocate(63 * sizeof(float)));
    Vec<float, 1, 64> row(1, 64);
    TASSIGN(row, 0);
    TLOAD(row, GlobalTensor<float, TileShape2D<float, 1, 64>, BaseShape2D<float, 1, 64>>(data));
    return true;
  };
  EXPECT_EXIT(program(kernel), ExitedWithCode(1), "error.window.*which has 252");
}

}  // namespace
}  // namespace pto
