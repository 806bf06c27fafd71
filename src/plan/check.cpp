// The checker. It first bounds every parameter, after which the block map and the buffer layout can
// be formed; all else is a comparison with those.
#include "plan/check.h"

#include <algorithm>

#include "chip/costs.h"
#include "core/fail.h"
#include "plan/block_map.h"
#include "plan/buffers.h"
#include "plan/saturating.h"
#include "tile/generation.h"

namespace tilewright {
namespace {

using Kind = Violation::Kind;

// The columns that users edit, which differ for a folded product.
struct Columns {
  std::string_view block_m, block_n, l1_k, tile_m, tile_n, tile_k, window;
};
constexpr Columns kClassicColumns = {"single_core_m", "single_core_n", "k_l1",     "base_m",
                                     "base_n",        "base_k",        "swizzle_w"};
constexpr Columns kFoldedColumns = {"folded_base_m",   "folded_base_n", "folded_k_l1",
                                    "folded_base_m",   "folded_base_n", "folded_base_k",
                                    "folded_swizzle_w"};

std::string_view cores_column(const VectorPass& pass) {
  return pass.reduces ? "reduce_core_num" : "used_core_num";
}

class Checker {
 public:
  explicit Checker(const Plan& plan)
      : plan_(plan),
        problem_(plan.problem),
        columns_(plan.strategy == Strategy::to_matmul ? kFoldedColumns : kClassicColumns) {}

  std::vector<Violation> run() && {
    if (problem_.empty()) return {};
    within("workspace_bytes", plan_.workspace_bytes, 0, kSaturated);
    check_sequence();
    for (const Launch& launch : plan_.launches) {
      if (in_range(launch)) std::visit([&](const auto& pass) { check_pass(pass); }, launch);
    }
    return std::move(found_);
  }

  bool in_range(const Launch& launch) {
    const std::size_t before = reports_;
    std::visit([&](const auto& pass) { check_ranges(pass); }, launch);
    return reports_ == before;
  }

 private:
  void report(Kind kind, std::string_view subject, std::int64_t value, std::int64_t limit) {
    ++reports_;
    const Violation violation = {kind, subject, value, limit};
    if (!std::ranges::contains(found_, violation)) found_.push_back(violation);
  }

  void within(std::string_view column, std::int64_t value, std::int64_t least = 1,
              std::int64_t most = kMaxSide) {
    if (value < least) report(Kind::too_small, column, value, least);
    if (value > most) report(Kind::too_large, column, value, most);
  }

  void check_ranges(const CubePass& pass) {
    within("used_core_num", pass.cores);
    within("fold_batch", pass.fold_batch ? 1 : 0, 0, can_fold(problem_) ? 1 : 0);
    // Partial sums and groups take blocks that are plain in every other way.
    const bool slices_tail = pass.tail.kind == Tail::Kind::slice;
    const auto most_unless = [](bool restricted) { return restricted ? 1 : kMaxSide; };
    within("merge_b0", pass.merge, 1, most_unless(leaves_partial_sums(pass) || pass.groups_items));
    const std::int64_t merge = pass.merge > kMaxSide ? 1 : std::max<std::int64_t>(pass.merge, 1);
    within(columns_.block_m, pass.block.m, merge);
    within(columns_.block_n, pass.block.n, merge);
    within("single_core_k", pass.block.k);
    const std::int64_t most_blocks = takes_whole_items(pass) ? 1 : kMaxSide;
    within("m_cnt", pass.m_blocks.value_or(1), 1, most_blocks);
    within("n_cnt", pass.n_blocks.value_or(1), 1, most_blocks);
    within("grid_k", pass.k_slices, 1, most_unless(slices_tail));
    if (pass.share) {
      within("split_b", pass.share->ways);
      within("b_core", pass.share->per_core);
    }
    within(columns_.window, pass.window, 0);
    within("tail_m_cnt", pass.tail.m);
    within("tail_n_cnt", pass.tail.n);
    within("tail_k_cnt", pass.tail.k);
    const bool cuts_tail = slices_tail || pass.tail.kind == Tail::Kind::split;
    within("tail_strategy", cuts_tail ? 1 : 0, 0, pass.partial_sums ? 0 : 1);
    within("l1_copies", pass.l1_copies, 1, most_l1_copies(problem_, plan_.chip));
    within(columns_.l1_k, pass.l1_k);
    within("b_l1", pass.l1_items, merge, most_unless(slices_tail));
    const bool can_group =
        !leaves_partial_sums(pass) && !pass.fold_batch && pass.resident != Resident::both;
    within("groups_items", pass.groups_items ? 1 : 0, 0, can_group ? 1 : 0);
    within(columns_.tile_m, pass.tile.m);
    within(columns_.tile_n, pass.tile.n);
    within(columns_.tile_k, pass.tile.k);
  }

  void check_ranges(const VectorPass& pass) {
    within(cores_column(pass), pass.cores);
    within("single_core_k", pass.k, 0, 1);
    within("ub_rows", pass.rows);
    within("ub_cols", pass.cols);
    within("ub_copies", pass.copies);
  }

  // One launch must write the output, and a reduction must follow partial sums and nothing else.
  void check_sequence() {
    std::int64_t writers = 0;
    const CubePass* unreduced = nullptr;
    for (const Launch& launch : plan_.launches) {
      const auto* cube = std::get_if<CubePass>(&launch);
      const auto* vector = std::get_if<VectorPass>(&launch);
      if (cube != nullptr && leaves_partial_sums(*cube)) {
        unreduced = cube;
        continue;
      }
      ++writers;
      if (vector != nullptr && vector->reduces) {
        if (unreduced == nullptr) report(Kind::uncovered, "K", 0, problem_.k);
        unreduced = nullptr;
      }
    }
    if (unreduced != nullptr) {
      report(Kind::unreduced, "K", std::max(unreduced->k_slices, unreduced->tail.k), 0);
    } else if (writers == 0) {
      report(Kind::uncovered, "M", 0, problem_.m);
    }
    within("the number of launches that write the output", writers, 0, 1);
  }

  // The pieces must reach the axis's end, and none may start past it.
  void check_axis(std::string_view axis, std::int64_t extent, std::int64_t side,
                  std::int64_t count) {
    const std::int64_t covered = saturating_product(side, count);
    if (covered < extent) {
      report(Kind::uncovered, axis, covered, extent);
    } else if (covered - side >= extent) {
      report(Kind::overrun, axis, count, ceil_div(extent, side));
    }
  }

  void check_share(const BatchShare& share, const BlockMap& map) {
    const std::int64_t most = ceil_div(map.items, map.cores);
    const std::int64_t least = share.spreads_leftover ? map.items / map.cores : most;
    if (share.per_core < least) {
      report(Kind::uncovered, "the batch", share.per_core * map.cores, map.items);
    }
    within("b_core", share.per_core, 1, most);
  }

  void check_coverage(const CubePass& pass, const BlockMap& map) {
    if (pass.share) check_share(*pass.share, map);
    check_axis("M", map.shape.m, map.side.m, map.count.m);
    check_axis("N", map.shape.n, map.side.n, map.count.n);
    check_axis("K", map.shape.k, map.side.k, map.count.k);
    if (pass.resident == Resident::both) {
      within(columns_.l1_k, pass.l1_k, std::min(map.side.k, map.shape.k));
    }
    if (pass.groups_items) {
      within(columns_.tile_m, pass.tile.m, map.largest().m);
      within(columns_.tile_n, pass.tile.n, map.largest().n);
    }
    if (pass.k_slices > 1 && !pass.partial_sums) report(Kind::unreduced, "K", pass.k_slices, 0);
  }

  // L1 is read in whole fractals, so every step through it but the last must be whole too.
  void check_alignment(const CubePass& pass, const BlockMap& map) {
    const auto check_step = [&](std::string_view column, std::int64_t step, std::int64_t extent,
                                std::int64_t multiple) {
      if (step < extent && step % multiple != 0) report(Kind::misaligned, column, step, multiple);
    };
    const PanelSize a = padded_panel(problem_.a_type, 1, 1, problem_.trans_a == Transpose::no);
    const PanelSize b = padded_panel(problem_.a_type, 1, 1, problem_.trans_b != Transpose::no);
    const std::int64_t k_unit = std::max(a.k, b.k);
    Extents item = {std::min(map.side.m, map.shape.m), std::min(map.side.n, map.shape.n)};
    if (map.merge > 1) item = item_pitch(problem_, item.m, item.n);
    const std::int64_t k = std::min(map.side.k, map.shape.k);
    check_step(columns_.tile_m, pass.tile.m, map.merge * item.m, a.side);
    check_step(columns_.tile_n, pass.tile.n, map.merge * item.n, b.side);
    check_step(columns_.tile_k, pass.tile.k, std::min(pass.l1_k, k), k_unit);
    const Inputs resident = residence_of(pass);
    if (resident.a != resident.b) check_step(columns_.l1_k, pass.l1_k, k, k_unit);

    const Extents start = start_unit(problem_);
    check_step(columns_.block_n, map.side.n, map.shape.n, start.n);
    check_step("single_core_k", map.side.k, map.shape.k, start.k);
    check_step(columns_.l1_k, pass.l1_k, k, start.k);
  }

  // The slices of a block wait for each other, so all tasks must be on a core at once.
  void check_partial_sums(const BlockMap& map) {
    if (map.partials > map.cores) report(Kind::tasks, "used_core_num", map.partials, map.cores);
    const std::int64_t needed = partial_sums_bytes(map);
    if (needed > plan_.workspace_bytes) {
      report(Kind::overflow, "workspace", needed, plan_.workspace_bytes);
    }
  }

  void check_capacity(const Layout& layout) {
    for (const Space space : kSpaces) {
      const std::int64_t used = layout.used(space);
      const std::int64_t capacity = plan_.chip.capacity(space);
      if (used > capacity) report(Kind::overflow, name_of(space), used, capacity);
    }
  }

  void check_pass(const CubePass& pass) {
    const BlockMap map(problem_, pass);
    within("used_core_num", pass.cores, 1, plan_.chip.cube_cores);
    if (leaves_partial_sums(pass)) check_partial_sums(map);
    check_capacity(layout_of(problem_, plan_.chip, pass));
    check_coverage(pass, map);
    check_alignment(with_padded_items(problem_, pass), map);
  }

  void check_pass(const VectorPass& pass) {
    within(cores_column(pass), pass.cores, 1, plan_.chip.vector_cores);
    check_capacity(layout_of(problem_, pass));
    if (pass.reduces) return;
    check_axis("K", problem_.k, 1, pass.k);
    // No copy into UB can gather a row of B from its strips.
    if (problem_.b_format == MatrixFormat::nz)
      within("K, with B as NZ on the vector cores,", pass.k, 0, 0);
  }

  const Plan& plan_;
  const Problem& problem_;
  const Columns& columns_;
  std::vector<Violation> found_;
  std::size_t reports_ = 0;  // Repeats included.
};

}  // namespace

void require_plannable(const Problem& problem, const Chip& chip) {
  validate(problem);
  validate(chip);
  if (problem.a_type == DType::complex64) {
    fail(ErrorCode::not_supported,
         "a complex64 product has a route, not a strategy with candidates");
  }
  if (!chip.supports(problem.a_type)) {
    fail(ErrorCode::not_supported, "{} cannot multiply {}: its cube lacks that type", chip.name,
         name_of(problem.a_type));
  }
}

// Each copy of A and of B has an event between MTE1 and MTE2, and so has the bias.
std::int64_t most_l1_copies(const Problem& problem, const Chip& chip) {
  return (tile::generation_of(chip).event_ids - (problem.bias_type ? 1 : 0)) / 2;
}

bool computes_the_product(const std::vector<Violation>& violations) {
  return std::ranges::all_of(violations, [](const Violation& violation) {
    return violation.kind == Kind::overflow || violation.kind == Kind::tasks ||
           violation.kind == Kind::misaligned;
  });
}

std::vector<Violation> check(const Plan& plan) { return Checker(plan).run(); }

std::vector<Buffer> buffer_layout(const Plan& plan, const Launch& launch) {
  if (plan.problem.empty() || !Checker(plan).in_range(launch)) return {};
  const auto* cube = std::get_if<CubePass>(&launch);
  const Layout layout = cube != nullptr ? layout_of(plan.problem, plan.chip, *cube)
                                        : layout_of(plan.problem, std::get<VectorPass>(launch));
  return {layout.buffers().begin(), layout.buffers().end()};
}

}  // namespace tilewright
