#include "npu/cube_pass.h"

#include <vector>

#include "chip/costs.h"
#include "core/split_terms.h"
#include "npu/panel.h"
#include "npu/steps.h"
#include "plan/routes.h"

namespace tilewright::npu {
namespace {

using tile::MemorySpace;
using tile::Phase;

// A product of fewer fractals may still be under way when the next one starts.
constexpr std::int64_t kSelfOrderedFractals = 10;

constexpr auto kTerms = split_terms();

// A block in hand, and its panels.
struct Task {
  Stack rows, cols;
  Range k;
  Tile a, b;
};

// One tile of a task's sums. Its ranges count from the block's corner, merged items included.
struct Sums {
  const Task* task;
  Range rows, cols;
  Tile tile;
};

std::vector<Tile> typed(std::vector<Tile> slots, Element dtype, Shape shape) {
  for (Tile& slot : slots) slot = reinterpret(slot, {shape, dtype, slot.type.target_memory});
  return slots;
}

const Tile& narrowed(Tile& tile, Shape valid) {
  if (tile.valid != valid) set_validshape(tile, valid);
  return tile;
}

Range overlap(Range a, Range b) {
  const std::int64_t begin = std::max(a.begin, b.begin);
  return {begin, std::min(a.begin + a.size, b.begin + b.size) - begin};
}

class CubeKernel {
 public:
  CubeKernel(const Problem& problem, const CubePass& pass, const CubeOperands& operands)
      : problem_(problem),
        pass_(with_padded_items(problem, pass)),
        operands_(operands),
        map_(problem, pass),
        layout_(layout_of(problem, tile::this_chip(), pass)),
        resident_(residence_of(pass_)),
        terms_(std::span(kTerms).last(operands.a.size() == 1 ? 1 : kSplitTerms)),
        chunked_(is_chunked(problem, pass_) || terms_.size() > 1),
        // The flag is cleared by reading, and a merged block's sums are not all read.
        unit_flag_(pass.unit_flag && pass.merge == 1),
        step_{std::min(pass_.tile.m, kLongestStep), std::min(pass_.tile.n, kLongestStep),
              std::min(pass_.tile.k, kLongestStep)},
        sum_type_(is_integer(problem.a_type) ? Element::int32 : Element::fp32) {}

  void run() {
    const std::int64_t core = tile::core_index();
    for_each_step(map_.steps(core), blocks_in_a_load(), [&](Range steps) {
      tasks_.clear();
      for (std::int64_t step = steps.begin; step < steps.begin + steps.size; ++step) {
        const Block block = map_.at(core, step);
        if (block.m.size == 0 || block.n.size == 0) continue;
        const Extents pitch = item_pitch(problem_, block.m.size, block.n.size);
        tasks_.push_back(
            {{block.items, block.m, pitch.m}, {block.items, block.n, pitch.n}, block.k});
      }
      if (!tasks_.empty()) multiply_tasks();
    });
    for (Ring* ring : {&l1_a_, &l1_b_, &l1_bias_, &l0a_, &bias_table_, &l0c_}) ring->drain();
  }

 private:
  // Slices of K have a core each, so the blocks of one load share their K.
  std::int64_t blocks_in_a_load() const {
    if (pass_.resident != Resident::both) return pass_.l1_items / pass_.merge;
    return std::max<std::int64_t>(ceil_div(pass_.l1_items, pass_.merge) / 2, 1);
  }

  // If K takes several chunks, all the tasks' sums stay in L0C until the last. Otherwise each tile
  // of sums has a slot to itself, and leaves while the next one fills.
  void multiply_tasks() {
    list_sums();
    if (chunked_) place_sums(sums_);
    for (const SplitTerm& term : terms_) multiply_term(term);
    if (chunked_) store_sums(sums_);
  }

  void multiply_term(const SplitTerm& term) {
    const Range k = tasks_.front().k;
    for_each_step(k.size, pass_.l1_k, [&](Range chunk) {
      const bool first = chunk.begin == 0;
      const bool last = chunk.begin + chunk.size == k.size;
      const Range part = {k.begin + chunk.begin, chunk.size};
      if (first || !resident_.a)
        load_panels(Side::a, operands_.a[term.a_piece], resident_.a ? k : part);
      if (first || !resident_.b)
        load_panels(Side::b, operands_.b[term.b_piece], resident_.b ? k : part);
      for (Sums& sums : sums_) {
        if (!chunked_) place_sums({&sums, 1});
        multiply_chunk(sums, chunk, first && &term == &terms_.front(),
                       last && &term == &terms_.back());
        if (!chunked_) store_sums({&sums, 1});
      }
      if (last || !resident_.a) l1_a_.release();
      if (last || !resident_.b) l1_b_.release();
    });
  }

  void list_sums() {
    sums_.clear();
    for (const Task& task : tasks_) {
      for_each_step(task.rows.extent(), step_.m, [&](Range rows) {
        for_each_step(task.cols.extent(), step_.n, [&](Range cols) {
          sums_.push_back({&task, rows, cols});
        });
      });
    }
  }

  void place_sums(std::span<Sums> all) {
    const Tile& slot = l0c_.acquire();
    std::int64_t offset = 0;
    for (Sums& sums : all) {
      const Shape shape = {sums.rows.size, sums.cols.size};
      sums.tile = reinterpret(
          slot, {{pad_rows(shape.rows), pad_rows(shape.cols)}, sum_type_, MemorySpace::acc, shape},
          offset);
      offset += bytes_of(sums.tile.type);
    }
  }

  void load_panels(Side side, const GlobalMatrices& operand, Range k) {
    const bool is_a = side == Side::a;
    Ring& ring = is_a ? l1_a_ : l1_b_;
    const Tile& slot = ring.acquire();
    std::int64_t offset = 0;
    for (Task& task : tasks_) {
      Tile& panel = is_a ? task.a : task.b;
      panel = load_panel(slot, offset, operand, side, is_a ? task.rows : task.cols, k);
      offset += bytes_of(panel.type);
    }
    ring.publish();
  }

  void multiply_chunk(const Sums& sums, Range chunk, bool first, bool last) {
    const Task& task = *sums.task;
    const std::int64_t m = sums.rows.size, n = sums.cols.size;
    const bool is_small =
        ceil_div(m, kFractalRows) * ceil_div(n, kFractalRows) < kSelfOrderedFractals;
    for_each_step(chunk.size, step_.k, [&](Range k) {
      const Tile& a = narrowed(l0a_.acquire(), {m, k.size});
      const Tile& b = narrowed(l0b_.acquire(), {k.size, n});
      move(a, task.a, {Offset{sums.rows.begin, k.begin + (resident_.a ? chunk.begin : 0)}});
      move(b, task.b, {Offset{k.begin + (resident_.b ? chunk.begin : 0), sums.cols.begin}});
      l0a_.publish();

      const bool ends = last && k.begin + k.size == chunk.size;
      tile::MatmulOptions options = {.hf32 = problem_.hf32};
      if (unit_flag_) options.phase = ends ? Phase::final : Phase::partial;
      if (!first || k.begin > 0) {
        matmul_acc(sums.tile, sums.tile, a, b, options);
      } else if (operands_.bias && task.k.begin == 0) {
        options.bias = &fetch_bias(*operands_.bias, sums);
        matmul(sums.tile, a, b, options);
        bias_table_.release();
      } else {
        matmul(sums.tile, a, b, options);
      }
      if (is_small) barrier(Pipe::m);
      l0a_.release();
    });
  }

  // A block's row of bias enters L1 with its first tile, and is free again after its last.
  const Tile& fetch_bias(const GlobalMatrices& bias, const Sums& sums) {
    const Stack& cols = sums.task->cols;
    if (sums.rows.begin == 0 && sums.cols.begin == 0) {
      bias_row_ = reinterpret(l1_bias_.acquire(),
                              {{1, pad_rows(cols.extent())}, bias.first.dtype, MemorySpace::mat});
      for (std::int64_t item = 0; item < cols.items.size; ++item) {
        load(view(bias_row_, {0, item * cols.pitch}, {1, cols.part.size}),
             bias.from(cols.items.begin + item), {0, 0, cols.part.begin});
      }
      l1_bias_.publish();
    }
    const Tile& table = bias_table_.acquire();
    move(table, view(bias_row_, {0, sums.cols.begin}, {1, sums.cols.size}));
    bias_table_.publish();
    if (&sums == &sums_.back() || (&sums)[1].task != sums.task) l1_bias_.release();
    return table;
  }

  void store_sums(std::span<const Sums> all) {
    l0c_.publish();
    for (const Sums& sums : all) store_diagonal(sums);
    l0c_.release();
  }

  // Of a merged block, only what each item's rows have in common with its own columns is wanted.
  void store_diagonal(const Sums& sums) {
    const Task& task = *sums.task;
    const Range items = task.rows.items, m = task.rows.part, n = task.cols.part;
    const std::int64_t first_item = task.k.begin / map_.side.k * map_.items + items.begin;
    const tile::StoreOptions options = {
        .cache = pass_.output_in_l2 ? tile::Cache::normal : tile::Cache::bypass,
        .phase = unit_flag_ ? Phase::final : Phase::none};
    for (std::int64_t item = 0; item < items.size; ++item) {
      const Offset corner = {item * task.rows.pitch, item * task.cols.pitch};
      const Range rows = overlap(sums.rows, {corner.row, m.size});
      const Range cols = overlap(sums.cols, {corner.col, n.size});
      if (rows.size <= 0 || cols.size <= 0) continue;
      store(operands_.c.from(first_item + item),
            view(sums.tile, {rows.begin - sums.rows.begin, cols.begin - sums.cols.begin},
                 {rows.size, cols.size}),
            {0, m.begin + rows.begin - corner.row, n.begin + cols.begin - corner.col}, options);
    }
  }

  const Problem& problem_;
  const CubePass pass_;
  const CubeOperands& operands_;
  const BlockMap map_;
  const Layout layout_;
  const Residence resident_;
  const std::span<const SplitTerm> terms_;
  const bool chunked_;
  const bool unit_flag_;
  const Extents step_;
  const Element sum_type_;
  const std::int64_t padded_k_ = round_up(step_.k, fractal_width(problem_.a_type));

  Ring l1_a_{declare(layout_, "A", Space::l1), Pipe::mte2, Pipe::mte1, 0};
  Ring l1_b_{declare(layout_, "B", Space::l1), Pipe::mte2, Pipe::mte1, 2};
  Ring l1_bias_{declare(layout_, "bias", Space::l1), Pipe::mte2, Pipe::mte1, 4};
  Ring l0a_{typed(declare(layout_, "A", Space::l0a), operands_.a[0].first.dtype,
                  {pad_rows(step_.m), padded_k_}),
            Pipe::mte1, Pipe::m, 0};
  // L0B turns with L0A, whose events order both.
  Ring l0b_{typed(declare(layout_, "B", Space::l0b), operands_.b[0].first.dtype,
                  {padded_k_, pad_rows(step_.n)})};
  Ring bias_table_{
      typed(declare(layout_, "bias", Space::bias_table), sum_type_, {1, pad_rows(step_.n)}),
      Pipe::mte1, Pipe::m, 2};
  Ring l0c_ = unit_flag_ ? Ring(declare(layout_, "C", Space::l0c))
                         : Ring(declare(layout_, "C", Space::l0c), Pipe::m, Pipe::fix);

  std::vector<Task> tasks_;
  std::vector<Sums> sums_;
  Tile bias_row_;
};

}  // namespace

void launch_cube_pass(Job& job, const Problem& problem, const CubePass& pass,
                      const CubeOperands& operands) {
  job.launch({.blocks = pass.cores, .cube = [&] { CubeKernel(problem, pass, operands).run(); }});
}

}  // namespace tilewright::npu
