// A double-buffered FP16 product of any shape, which the tests and the benchmark share.
#pragma once

#include <algorithm>
#include <functional>

#include "core/arithmetic.h"
#include "tilewright/simulator.h"
#include "tilewright/tile.h"

namespace tilewright::tile {

struct TiledMatmul {
  Tensor a, b, c;
  Shape block = {128, 128};
  std::int64_t l1_depth = 128;
  std::int64_t l0_depth = 64;
  bool mutexes = false;  // In place of events.
  bool unit_flag = false;
  bool opposite_halves = true;  // Of L1, for ping and pong.
  // Sees each event's two pipes and id, once as it is set and once as it is awaited, and says
  // whether to keep it.
  std::function<bool(Pipe, Pipe, int, bool is_set)> keep;

  sim::Kernel on(std::int64_t cores) const {
    return {.blocks = cores, .cube = [this] { run(); }};
  }

 private:
  struct Tiles {
    TileGroup a1, b1, a0, b0, sums;
    int loads = 0;
    int moves = 0;
  };

  void set(Pipe from, Pipe to, int id, Location where = here()) const {
    if (!mutexes && (!keep || keep(from, to, id, true))) sync_src(from, to, id, where);
  }
  void wait(Pipe from, Pipe to, int id, Location where = here()) const {
    if (!mutexes && (!keep || keep(from, to, id, false))) sync_dst(from, to, id, where);
  }

  Tiles declare() const {
    const auto group = [&](const char* name, const TileType& type, std::vector<std::int64_t> at,
                           int id) {
      Slots slots = {.addresses = std::move(at)};
      slots.depth = static_cast<int>(slots.addresses.size());
      for (int i = 0; mutexes && i < slots.depth; ++i) slots.mutex_ids.emplace_back(id + i);
      return make_tile_group(name, type, slots);
    };
    const TileType a1 = {{block.rows, l1_depth}, Element::fp16, MemorySpace::mat};
    const TileType b1 = {{l1_depth, block.cols}, Element::fp16, MemorySpace::mat};
    const TileType a0 = {{block.rows, l0_depth}, Element::fp16, MemorySpace::left};
    const TileType b0 = {{l0_depth, block.cols}, Element::fp16, MemorySpace::right};
    const std::int64_t pong =
        opposite_halves ? this_chip().bytes.l1 / 2 : bytes_of(a1) + bytes_of(b1);
    return {group("a1", a1, {0, pong}, 0), group("b1", b1, {bytes_of(a1), pong + bytes_of(a1)}, 2),
            group("a0", a0, {0, bytes_of(a0)}, 4), group("b0", b0, {0, bytes_of(b0)}, 6),
            group("sums", {block, Element::fp32, MemorySpace::acc}, {0}, 8)};
  }

  void run() const {
    Tiles tiles = declare();
    const auto each_free_slot = [&](auto signal) {
      for (const int slot : {0, 1}) {
        signal(Pipe::mte1, Pipe::mte2, slot);
        signal(Pipe::m, Pipe::mte1, slot);
      }
      if (!unit_flag) signal(Pipe::fix, Pipe::m, 0);
    };
    each_free_slot([&](Pipe from, Pipe to, int id) { set(from, to, id); });
    // Blocks go down bands of four rows, so that the cores share inputs in L2.
    const std::int64_t rows = ceil_div(c.shape[0], block.rows);
    const std::int64_t cols = ceil_div(c.shape[1], block.cols);
    for (std::int64_t i = core_index(); i < rows * cols; i += core_count()) {
      const std::int64_t top = i / (4 * cols) * 4;
      const std::int64_t height = std::min<std::int64_t>(4, rows - top);
      const std::int64_t within = i - top * cols;
      multiply_block(tiles, (top + within % height) * block.rows, within / height * block.cols);
    }
    each_free_slot([&](Pipe from, Pipe to, int id) { wait(from, to, id); });
  }

  void multiply_block(Tiles& tiles, std::int64_t row, std::int64_t col) const {
    const std::int64_t m = std::min(block.rows, c.shape[0] - row);
    const std::int64_t n = std::min(block.cols, c.shape[1] - col);
    const std::int64_t k = a.shape[1];
    Tile& sums = tiles.sums.next();
    set_validshape(sums, {m, n});
    if (!unit_flag) wait(Pipe::fix, Pipe::m, 0);
    for (std::int64_t top = 0; top < k; top += l1_depth) {
      const int slot = tiles.loads++ % 2;
      const std::int64_t depth = std::min(l1_depth, k - top);
      set_validshape(tiles.a1.next(), {m, depth});
      set_validshape(tiles.b1.next(), {depth, n});
      wait(Pipe::mte1, Pipe::mte2, slot);
      load(tiles.a1.current(), a, {row, top});
      load(tiles.b1.current(), b, {top, col});
      set(Pipe::mte2, Pipe::mte1, slot);
      wait(Pipe::mte2, Pipe::mte1, slot);
      for (std::int64_t at = 0; at < depth; at += l0_depth) {
        multiply_step(tiles, at, top + at == 0, top + at + l0_depth >= k);
      }
      set(Pipe::mte1, Pipe::mte2, slot);
    }
    if (unit_flag) return store(c, sums, {row, col}, {.phase = Phase::final});
    set(Pipe::m, Pipe::fix, 0);
    wait(Pipe::m, Pipe::fix, 0);
    store(c, sums, {row, col});
    set(Pipe::fix, Pipe::m, 0);
  }

  void multiply_step(Tiles& tiles, std::int64_t at, bool first, bool last) const {
    const int slot = tiles.moves++ % 2;
    const Tile& sums = tiles.sums.current();
    const auto [m, n] = sums.valid;
    const std::int64_t depth = std::min(l0_depth, tiles.a1.current().valid.cols - at);
    Tile& left = tiles.a0.next();
    Tile& right = tiles.b0.next();
    set_validshape(left, {m, depth});
    set_validshape(right, {depth, n});
    wait(Pipe::m, Pipe::mte1, slot);
    move(left, tiles.a1.current(), {.offset = Offset{0, at}});
    move(right, tiles.b1.current(), {.offset = Offset{at, 0}});
    set(Pipe::mte1, Pipe::m, slot);
    wait(Pipe::mte1, Pipe::m, slot);
    if (ceil_div(m, 16) * ceil_div(n, 16) < 10) barrier(Pipe::m);
    const MatmulOptions options = {.phase = !unit_flag ? Phase::none
                                            : last     ? Phase::final
                                                       : Phase::partial};
    first ? matmul(sums, left, right, options) : matmul_acc(sums, sums, left, right, options);
    set(Pipe::m, Pipe::mte1, slot);
  }
};

}  // namespace tilewright::tile
