#include <gmock/gmock.h>

#include <random>
#include <set>

#include "tile/placement.h"
#include "tilewright/error.h"

namespace tilewright::tile {
namespace {

using enum MemorySpace;
using enum Element;

TileType on_950(const TileType& type) { return resolve(type, load_chip("Ascend950PR")); }

std::int64_t offset(Shape shape, Element dtype, MemorySpace space, int compact, Shape valid,
                    Offset at, std::optional<Layout> layout = {}) {
  return byte_offset(on_950({shape, dtype, space, valid, layout, {}, Pad::none, compact}), valid,
                     at);
}

TEST(Offsets, FollowThePitchThatCompactGives) {
  EXPECT_EQ(offset({64, 64}, fp16, left, 0, {8, 24}, {0, 16}), 0x800);
  EXPECT_EQ(offset({64, 64}, fp16, left, 0, {8, 24}, {7, 23}), 0x8EE);
  EXPECT_EQ(offset({64, 64}, fp16, left, 1, {8, 24}, {7, 23}), 0x2EE);
  EXPECT_EQ(offset({64, 64}, fp16, right, 0, {24, 40}, {16, 0}), 0x800);
  EXPECT_EQ(offset({64, 64}, fp16, right, 1, {24, 40}, {16, 0}), 0x600);
  EXPECT_EQ(offset({128, 128}, fp16, left, 1, {72, 128}, {0, 16}), 0xA00);
  EXPECT_EQ(offset({128, 128}, fp32, acc, 1, {72, 128}, {0, 16}), 0x1400);
  EXPECT_EQ(offset({65, 64}, fp16, vec, 2, {64, 64}, {63, 63}, Layout::nz), 0x205E);
  EXPECT_EQ(offset({64, 65}, fp16, vec, 2, {64, 64}, {63, 63}, Layout::zn), 0x205E);
  EXPECT_EQ(offset({64, 128}, fp32, acc, 0, {40, 128}, {39, 127}), 0x79FC);
  EXPECT_EQ(offset({64, 64}, fp16, mat, 1, {8, 24}, {0, 16}), 0x800);
  EXPECT_EQ(offset({64, 64}, fp16, vec, 2, {8, 24}, {1, 0}), 128);
}

// In elements, as the hardware's manual writes it.
std::int64_t by_the_book(Layout layout, Shape shape, std::int64_t c0, std::int64_t r,
                         std::int64_t c) {
  const auto [rows, cols] = shape;
  switch (layout) {
    case Layout::nd: return r * cols + c;
    case Layout::dn: return c * rows + r;
    case Layout::nz: return c / c0 * rows * c0 + r * c0 + c % c0;
    case Layout::zn: return r / c0 * cols * c0 + c * c0 + r % c0;
    case Layout::zz: return r / 16 * 16 * cols + c / c0 * 16 * c0 + r % 16 * c0 + c % c0;
    default: return c / 16 * 16 * rows + r / c0 * 16 * c0 + c % 16 * c0 + r % c0;
  }
}

TEST(Offsets, AgreeWithTheManualAndLieInTheirRuns) {
  const Shape shape = {64, 96};
  for (const Element dtype : {int8, bf16, fp32, int64}) {
    for (const Layout layout :
         {Layout::nd, Layout::dn, Layout::nz, Layout::zn, Layout::zz, Layout::nn}) {
      const TileType type = {shape, dtype, mat, shape, layout};
      const Placement placement = place(type, 0, declared_pitch(type));
      const Runs corner = placement.runs({21, 35});
      for (std::int64_t i = 0; i < shape.rows * shape.cols; ++i) {
        const auto [row, col] = std::div(i, shape.cols);
        const std::int64_t address = placement.address({row, col});
        ASSERT_EQ(address,
                  by_the_book(layout, shape, 32 / size_of(dtype), row, col) * size_of(dtype));
        ASSERT_TRUE(row >= 21 || col >= 35 || first_overlap(corner, {address, 1}));
      }
    }
  }
}

TEST(Runs, FirstOverlapIsTheLowestSharedByte) {
  std::mt19937 random(1);
  const auto draw = [&](int most) { return static_cast<std::int64_t>(1 + random() % most); };
  const auto bytes_of_runs = [](const Runs& runs) {
    std::set<std::int64_t> bytes;
    for (std::int64_t i = 0; i < runs.bytes(); ++i)
      bytes.insert(runs[i / runs.length].begin + i % runs.length);
    return bytes;
  };
  for (int trial = 0; trial < 5000; ++trial) {
    const Runs a = {draw(40), draw(5), draw(6), draw(12)};
    const Runs b = {draw(40), draw(5), draw(6), trial % 2 == 0 ? a.stride : draw(12)};
    std::vector<std::int64_t> shared;
    std::ranges::set_intersection(bytes_of_runs(a), bytes_of_runs(b), std::back_inserter(shared));
    ASSERT_EQ(first_overlap(a, b).value_or(Range{-1}).begin, shared.empty() ? -1 : shared[0]);
  }
}

TEST(TileType, TakesItsDefaultsFromTheSpaceAndTheChip) {
  EXPECT_EQ(TileType{}.compact, 1);
  EXPECT_EQ(on_950({{16, 16}}).layout, Layout::nd);
  EXPECT_EQ(on_950({{16, 16}, fp16, left}).layout, Layout::nz);
  EXPECT_EQ(resolve({{16, 16}, fp16, left}, load_chip("Ascend910B2")).layout, Layout::zz);
  EXPECT_EQ(on_950({{16, 16}, fp16, right}).layout, Layout::zn);
  EXPECT_EQ(on_950({{16, 16}, int32, acc}).fractal, 1024);
  EXPECT_EQ(on_950({{2, 16}, e8m0, scale_right}).fractal, 32);
  EXPECT_EQ(on_950({{1, 16}, uint64, mat, {-1, -1}, Layout::nd}).layout, Layout::nd);
}

TEST(TileType, RefusalsNameTheRule) {
  const auto refused = [](const TileType& type, const char* phrase) {
    EXPECT_THAT([&] { on_950(type); }, testing::ThrowsMessage<Error>(testing::HasSubstr(phrase)));
  };
  refused({{0, 16}}, "each side");
  refused({{16, 16}, fp16, vec, {17, -1}}, "valid shape");
  refused({{16, 16}, fp16, right, {-1, -1}, Layout::nz}, "L0B takes the layout ZN");
  refused({{16, 16}, fp16, mat, {-1, -1}, Layout::nd}, "64-bit");
  refused({{16, 16}, fp16, acc}, "fp32 or int32");
  refused({{24, 24}, fp16, left}, "declare [32, 32]");
  refused({{4, 8}, fp32, vec, {-1, -1}, Layout::dn}, "declare [8, 8]");
  refused({{16, 16}, fp32, acc, {-1, -1}, {}, 512}, "1024 bytes");
  refused({.shape = {16, 16}, .pad = static_cast<Pad>(4)}, "pad is 4");
  refused({.shape = {16, 16}, .compact = 3}, "compact is 3");
  refused({.shape = {16, 16}, .target_memory = mat, .compact = 2}, "UB alone");
  EXPECT_THROW(resolve({{16, 2}, e8m0, scale_left}, load_chip("Ascend910B2")), Error);
}

}  // namespace
}  // namespace tilewright::tile
