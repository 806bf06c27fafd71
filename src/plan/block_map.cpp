#include "plan/block_map.h"

#include <algorithm>

#include "chip/costs.h"
#include "plan/saturating.h"

namespace tilewright {
namespace {

// The side of `parts` equal pieces of `extent`, in whole fractals and no more than `most`.
std::int64_t even_side(std::int64_t extent, std::int64_t parts, std::int64_t most) {
  return std::min(most, pad_rows(ceil_div(extent, parts)));
}

Range part_of(Range whole, std::int64_t index, std::int64_t side) {
  const std::int64_t offset = std::min(index * side, whole.size);
  return {whole.begin + offset, std::min(side, whole.size - offset)};
}

struct Position {
  std::int64_t row, col;
};

Position walk(std::int64_t index, const Extents& count, std::int64_t window) {
  if (window == 0) return {index / count.n, index % count.n};
  window = std::min(window, count.m);
  const std::int64_t last_band = count.m / window - 1;
  const std::int64_t band = std::min(index / (window * count.n), last_band);
  const std::int64_t height = band == last_band ? count.m - band * window : window;
  index -= band * window * count.n;
  const std::int64_t col = index / height;
  return {band * window + index % height, band % 2 == 0 ? col : count.n - 1 - col};
}

Block numbered_block(const BlockMap& map, std::int64_t index) {
  const std::int64_t slice = index % map.count.k;
  index /= map.count.k;
  const std::int64_t per_item = map.count.m * map.count.n;
  const Position position = walk(index % per_item, map.count, map.window);
  return {part_of({0, map.items}, index / per_item, map.merge),
          part_of({0, map.shape.m}, position.row, map.side.m),
          part_of({0, map.shape.n}, position.col, map.side.n),
          part_of({0, map.shape.k}, slice, map.side.k)};
}

}  // namespace

bool can_fold(const Problem& problem) {
  return problem.batch_b.count() == 1 &&
         (problem.trans_a == Transpose::no || problem.batch_a.count() == 1);
}

BlockMap::BlockMap(const Problem& problem, const CubePass& pass)
    : items(problem.batch().count()),
      shape{problem.m, problem.n, problem.k},
      merge(pass.merge),
      side{pass.block.m / merge, pass.block.n / merge, pass.block.k},
      window(pass.window),
      cores(pass.share ? std::min(pass.cores, pass.share->ways) : pass.cores) {
  if (pass.fold_batch) {
    shape.m *= items;
    items = 1;
  }
  if (takes_whole_items(pass)) {
    count = {1, 1, pass.k_slices};
  } else if (pass.tail.kind == Tail::Kind::retile) {
    side.m = even_side(shape.m, pass.tail.m, side.m);
    side.n = even_side(shape.n, pass.tail.n, side.n);
    count = {std::min(pass.tail.m, ceil_div(shape.m, side.m)),
             std::min(pass.tail.n, ceil_div(shape.n, side.n)), pass.k_slices};
  } else {
    count = {pass.m_blocks.value_or(ceil_div(shape.m, side.m)),
             pass.n_blocks.value_or(ceil_div(shape.n, side.n)), pass.k_slices};
  }
  blocks = saturating_product(ceil_div(items, merge), count.m, count.n, count.k);

  piece = side;
  if (pass.tail.kind == Tail::Kind::split && !takes_whole_items(pass)) {
    split_blocks = blocks % cores;
    piece.m = even_side(side.m, pass.tail.m, side.m);
    piece.n = even_side(side.n, pass.tail.n, side.n);
    cuts = {ceil_div(side.m, piece.m), ceil_div(side.n, piece.n), 1};
  }
  tasks = saturating_sum(blocks - split_blocks, saturating_product(split_blocks, cuts.m, cuts.n));
}

std::int64_t BlockMap::steps(std::int64_t core) const {
  return core < std::min(cores, tasks) ? (tasks - 1 - core) / cores + 1 : 0;
}

Block BlockMap::at(std::int64_t core, std::int64_t step) const {
  const std::int64_t task = step * cores + core;
  const std::int64_t whole_blocks = blocks - split_blocks;
  if (task < whole_blocks) return numbered_block(*this, task);

  const std::int64_t pieces = cuts.m * cuts.n;
  const std::int64_t index = (task - whole_blocks) % pieces;
  Block block = numbered_block(*this, whole_blocks + (task - whole_blocks) / pieces);
  block.m = part_of(block.m, index / cuts.n, piece.m);
  block.n = part_of(block.n, index % cuts.n, piece.n);
  return block;
}

}  // namespace tilewright
