#include "npu/feeds.h"

#include "chip/costs.h"

namespace tilewright::npu {

PanelFeed::PanelFeed(Side side, const Problem& problem, const CubePass& pass, const Layout& layout,
                     int first_event)
    : side_(side),
      resident_(of_this_side(residence_of(with_padded_items(problem, pass)))),
      kept_(of_this_side(kept_inputs(problem, pass, BlockMap(problem, pass)))),
      shared_(of_this_side(shared_in_groups(problem, pass))),
      cache_(of_this_side(pass.bypass_l2) ? tile::Cache::bypass : tile::Cache::normal),
      ring_(declare(layout, side == Side::a ? "A" : "B", Space::l1,
                    pass.resident == Resident::both ? 2 : pass.l1_copies),
            Pipe::mte2, Pipe::mte1, first_event) {}

// Slices of K have a core each, so the blocks of one load share their K.
void PanelFeed::load(std::span<Task> tasks, const GlobalMatrices& operand, Range chunk) {
  if (resident_ && chunk.begin > 0) return;
  Tile Task::* const panel = side_ == Side::a ? &Task::a : &Task::b;
  if (held_) {
    tasks.front().*panel = *held_;
    return;
  }
  const Range whole = tasks.front().k;
  const Range k = resident_ ? whole : Range{whole.begin + chunk.begin, chunk.size};
  const Tile& slot = ring_.acquire();
  std::int64_t offset = 0;
  for (Task& task : tasks) {
    Stack stack = side_ == Side::a ? task.rows : task.cols;
    if (shared_) stack.items.size = 1;
    task.*panel = load_panel(slot, offset, operand, side_, stack, k, cache_);
    offset += bytes_of((task.*panel).type);
  }
  if (kept_) held_ = tasks.back().*panel;
  ring_.publish();
}

void PanelFeed::release(bool is_last_chunk) {
  if (!held_ && (is_last_chunk || !resident_)) ring_.release();
}

void PanelFeed::drain() {
  if (held_) ring_.release();
  ring_.drain();
}

BiasFeed::BiasFeed(const Layout& layout, Element sum_type, Shape row, int first_l1_event,
                   int first_table_event)
    : l1_(declare(layout, "bias", Space::l1), Pipe::mte2, Pipe::mte1, first_l1_event),
      table_(typed(declare(layout, "bias", Space::bias_table), sum_type, row), Pipe::mte1, Pipe::m,
             first_table_event) {}

const Tile& BiasFeed::fetch(const GlobalMatrices& bias, std::span<const Sums> all,
                            const Sums& sums) {
  const auto index = static_cast<std::size_t>(&sums - all.data());
  const Stack& cols = sums.task->cols;
  const std::int64_t pitch = cols.merged ? cols.pitch : pad_rows(cols.part.size);
  if (index == 0 || all[index - 1].task != sums.task) {
    row_ =
        reinterpret(l1_.acquire(), {{1, pad_rows((cols.items.size - 1) * pitch + cols.part.size)},
                                    bias.first.dtype,
                                    tile::MemorySpace::mat});
    for_each_even_run(bias, cols.items, [&](const tile::Tensor& rows, Range run) {
      load(view(row_, {0, run.begin * pitch}, {1, cols.part.size}), rows, {0, 0, cols.part.begin},
           {.batch = {run.size, 0, pitch * size_of(rows.dtype)}});
    });
    l1_.publish();
  }
  const Tile& table = table_.acquire();
  move(table, view(row_, {0, sums.item * pitch + sums.cols.begin}, {1, sums.cols.size}));
  table_.publish();
  if (index + 1 == all.size() || all[index + 1].task != sums.task) l1_.release();
  return table;
}

void BiasFeed::drain() {
  l1_.drain();
  table_.drain();
}

}  // namespace tilewright::npu
