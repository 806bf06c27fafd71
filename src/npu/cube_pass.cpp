#include "npu/cube_pass.h"

#include <vector>

#include "chip/costs.h"
#include "core/split_terms.h"
#include "npu/feeds.h"
#include "npu/steps.h"
#include "npu/write_out.h"
#include "plan/unit_flag.h"

namespace tilewright::npu {
namespace {

using tile::MemorySpace;
using tile::Phase;

// A product of fewer fractals may still be under way when the next one starts.
constexpr std::int64_t kSelfOrderedFractals = 10;

constexpr auto kTerms = split_terms();

const Tile& narrowed(Tile& tile, Shape valid) {
  if (tile.valid != valid) set_validshape(tile, valid);
  return tile;
}

class CubeKernel {
 public:
  CubeKernel(const Problem& problem, const CubePass& pass, const CubeOperands& operands)
      : problem_(problem),
        pass_(with_padded_items(problem, pass)),
        operands_(operands),
        map_(problem, pass),
        layout_(layout_of(problem, tile::this_chip(), pass)),
        terms_(std::span(kTerms).last(operands.a.size() == 1 ? 1 : kSplitTerms)),
        keeps_sums_(is_chunked(problem, pass_) || pass.groups_items || terms_.size() > 1),
        unit_flag_(uses_unit_flag(pass)),
        step_{std::min(pass_.tile.m, kLongestStep), std::min(pass_.tile.n, kLongestStep),
              std::min(pass_.tile.k, kLongestStep)},
        sum_type_(is_integer(problem.a_type) ? Element::int32 : Element::fp32),
        a_(Side::a, problem, pass, layout_, 0),
        b_(Side::b, problem, pass, layout_, a_.next_free_event()) {}

  void run() {
    const std::int64_t core = tile::core_index();
    for_each_step(map_.steps(core), blocks_in_a_load(pass_), [&](Range steps) {
      tasks_.clear();
      for (std::int64_t step = steps.begin; step < steps.begin + steps.size; ++step) {
        const Block block = map_.at(core, step);
        if (block.m.size == 0 || block.n.size == 0) continue;
        tasks_.push_back(task_of(block));
      }
      if (!tasks_.empty()) multiply_tasks();
    });
    a_.drain();
    b_.drain();
    bias_.drain();
    l0a_.drain();
    l0c_.drain();
  }

 private:
  Task task_of(const Block& block) const {
    Extents pitch = item_pitch(problem_, block.m.size, block.n.size);
    if (pass_.groups_items) {
      pitch.m = padded_panel(problem_.a_type, pitch.m, 1, problem_.trans_a == Transpose::no).side;
    }
    const bool merged = pass_.merge > 1;
    return {{block.items, block.m, pitch.m, merged},
            {block.items, block.n, pitch.n, merged},
            block.k,
            block.partial};
  }

  // If K takes several chunks, or one copy writes a group, all the tasks' sums stay in L0C until
  // the end. Otherwise each tile of sums has a slot to itself, and leaves while the next one fills.
  void multiply_tasks() {
    list_sums();
    if (keeps_sums_) place_sums(sums_);
    for (const SplitTerm& term : terms_) multiply_term(term);
    if (keeps_sums_) store_sums(sums_);
  }

  void multiply_term(const SplitTerm& term) {
    const Range k = tasks_.front().k;
    for_each_step(k.size, pass_.l1_k, [&](Range chunk) {
      const bool first = chunk.begin == 0;
      const bool last = chunk.begin + chunk.size == k.size;
      a_.load(tasks_, operands_.a[term.a_piece], chunk);
      b_.load(tasks_, operands_.b[term.b_piece], chunk);
      for (Sums& sums : sums_) {
        if (!keeps_sums_) place_sums({&sums, 1});
        multiply_chunk(sums, chunk, first && &term == &terms_.front(),
                       last && &term == &terms_.back());
        if (!keeps_sums_) store_sums({&sums, 1});
      }
      a_.release(last);
      b_.release(last);
    });
  }

  void list_sums() {
    sums_.clear();
    for (const Task& task : tasks_) {
      if (pass_.groups_items) {
        for (std::int64_t item = 0; item < task.rows.items.size; ++item) {
          sums_.push_back({&task, {0, task.rows.part.size}, {0, task.cols.part.size}, item});
        }
        continue;
      }
      for_each_step(task.rows.extent(), step_.m, [&](Range rows) {
        for_each_step(task.cols.extent(), step_.n,
                      [&](Range cols) { sums_.push_back({&task, rows, cols}); });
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

  void multiply_chunk(const Sums& sums, Range chunk, bool first, bool last) {
    const Task& task = *sums.task;
    const std::int64_t m = sums.rows.size, n = sums.cols.size;
    const bool is_small =
        ceil_div(m, kFractalRows) * ceil_div(n, kFractalRows) < kSelfOrderedFractals;
    const std::int64_t row = a_.start_of_item(task.rows, sums.item) + sums.rows.begin;
    const std::int64_t col = b_.start_of_item(task.cols, sums.item) + sums.cols.begin;
    for_each_step(chunk.size, step_.k, [&](Range k) {
      const Tile& a = narrowed(l0a_.acquire(), {m, k.size});
      const Tile& b = narrowed(l0b_.acquire(), {k.size, n});
      move(a, task.a, {Offset{row, a_.start_of_chunk(chunk) + k.begin}});
      move(b, task.b, {Offset{b_.start_of_chunk(chunk) + k.begin, col}});
      l0a_.publish();

      const bool ends = last && k.begin + k.size == chunk.size;
      tile::MatmulOptions options = {.hf32 = problem_.hf32};
      if (unit_flag_) options.phase = ends ? Phase::final : Phase::partial;
      if (!first || k.begin > 0) {
        matmul_acc(sums.tile, sums.tile, a, b, options);
      } else if (operands_.bias && task.k.begin == 0) {
        options.bias = &bias_.fetch(*operands_.bias, sums_, sums);
        matmul(sums.tile, a, b, options);
        bias_.release();
      } else {
        matmul(sums.tile, a, b, options);
      }
      if (is_small) barrier(Pipe::m);
      l0a_.release();
    });
  }

  void store_sums(std::span<const Sums> all) {
    l0c_.publish();
    write_out(all, pass_, operands_);
    l0c_.release();
  }

  const Problem& problem_;
  const CubePass pass_;
  const CubeOperands& operands_;
  const BlockMap map_;
  const Layout layout_;
  const std::span<const SplitTerm> terms_;
  const bool keeps_sums_;
  const bool unit_flag_;
  const Extents step_;
  const Element sum_type_;
  const std::int64_t padded_k_ = round_up(step_.k, fractal_width(problem_.a_type));

  PanelFeed a_, b_;
  Ring l0a_{typed(declare(layout_, "A", Space::l0a), operands_.a[0].first.dtype,
                  {pad_rows(step_.m), padded_k_}),
            Pipe::mte1, Pipe::m, 0};
  // L0B turns with L0A, whose events order both.
  Ring l0b_{typed(declare(layout_, "B", Space::l0b), operands_.b[0].first.dtype,
                  {padded_k_, pad_rows(step_.n)})};
  BiasFeed bias_{
      layout_, sum_type_, {1, pad_rows(step_.n)}, b_.next_free_event(), l0a_.next_free_event()};
  Ring l0c_ = unit_flag_ ? Ring(declare(layout_, "C", Space::l0c))
                         : Ring(declare(layout_, "C", Space::l0c), Pipe::m, Pipe::fix);

  std::vector<Task> tasks_;
  std::vector<Sums> sums_;
};

}  // namespace

void run_cube_pass(const Problem& problem, const CubePass& pass, const CubeOperands& operands) {
  CubeKernel(problem, pass, operands).run();
}

void launch_cube_pass(Job& job, const Problem& problem, const CubePass& pass,
                      const CubeOperands& operands) {
  job.launch({.blocks = pass.cores, .cube = [&] { run_cube_pass(problem, pass, operands); }});
}

}  // namespace tilewright::npu
