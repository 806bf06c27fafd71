// Times that Huawei measured on cards, and kernels that do the same work. They are from the
// data_copy and matmul_basic_api_high_performance examples of asc-devkit.
#pragma once

#include "sim/tiled_matmul.h"

namespace tilewright::tile {

// Reads an FP16 matrix once on all cores, `block` by `block`, with nothing to wait for.
inline sim::Timing time_copy(const Chip& chip, MemorySpace space, Shape matrix, Shape block,
                             int passes = 1, Cache cache = Cache::normal) {
  const Tensor x = make_placeholder("x", Element::fp16, {matrix.rows, matrix.cols});
  const std::function<void()> body = [&] {
    Tile tile = make_tile("x", {block, Element::fp16, space}, 0);
    const std::int64_t across = ceil_div(matrix.cols, block.cols);
    const std::int64_t blocks = matrix.rows / block.rows * across;
    const std::int64_t first = blocks * core_index() / core_count();
    const std::int64_t end = blocks * (core_index() + 1) / core_count();
    for (int pass = 0; pass < passes; ++pass) {
      for (std::int64_t i = first; i < end; ++i) {
        set_validshape(tile,
                       {block.rows, std::min(block.cols, matrix.cols - i % across * block.cols)});
        load_tile(tile, x, {i / across, i % across}, {.cache = cache});
      }
    }
  };
  const sim::Kernel kernel = space == MemorySpace::mat ? sim::Kernel{chip.cube_cores, body}
                                                       : sim::Kernel{chip.vector_cores, {}, body};
  return sim::simulate(chip, kernel, {.timing_only = true}).timing;
}

struct MeasuredCopy {
  MemorySpace space;
  Shape block;
  std::int64_t cols;  // Of 12288 rows.
  double us_on_950;
  double us_on_910;
};

inline constexpr auto kMeasuredCopies = std::to_array<MeasuredCopy>({
    {MemorySpace::mat, {64, 256}, 12288, 187.19, 214.52},
    {MemorySpace::mat, {64, 64}, 12288, 241.56, 283.51},
    {MemorySpace::mat, {64, 256}, 12287, 202.97, 422.52},
    {MemorySpace::vec, {64, 1024}, 12288, 185.66, 202.66},
    {MemorySpace::vec, {64, 64}, 12288, 205.99, 220.77},
    {MemorySpace::vec, {1, 64}, 12288, 881.13, 548.16},
    {MemorySpace::vec, {64, 1024}, 12287, 189.16, 259.05},
});

inline TiledMatmul placeholder_matmul(std::int64_t side, Shape block, std::int64_t l1_depth) {
  const auto matrix = [&](const char* name) {
    return make_placeholder(name, Element::fp16, {side, side});
  };
  return {.a = matrix("a"),
          .b = matrix("b"),
          .c = matrix("c"),
          .block = block,
          .l1_depth = l1_depth,
          .unit_flag = true};
}

// Of an FP16 product of 8192 on each side.
struct MeasuredProduct {
  Shape block;
  double total_us, m_us, mte1_us, mte2_us, fix_us;

  sim::Timing simulate(const Chip& chip) const {
    return sim::simulate(chip, placeholder_matmul(8192, block, 256).on(chip.cube_cores),
                         {.timing_only = true})
        .timing;
  }
};

inline constexpr MeasuredProduct kProductOn950 = {{256, 256}, 2572.0, 2564.8, 828.0, 1874.3, 222.0};
inline constexpr MeasuredProduct kProductOn910 = {{128, 256}, 4121.2, 3081.7,
                                                  2538.3,     3552.2, 160.4};

}  // namespace tilewright::tile
