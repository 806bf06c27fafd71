#include "plan/tiling.h"

#include <algorithm>
#include <tuple>

#include "core/fail.h"
#include "plan/block_map.h"
#include "plan/buffers.h"
#include "plan/unit_flag.h"

namespace tilewright {
namespace {

using tiling::Tiling;

// By tiling::Type, whose numbers are fixed while those of DType are not.
constexpr std::array kTypes = {DType::fp16,  DType::bf16,     DType::fp32,    DType::int8,
                               DType::int32, DType::fp8_e4m3, DType::fp8_e5m2};

tiling::Type type_of(DType type) {
  return static_cast<tiling::Type>(std::ranges::find(kTypes, type) - kTypes.begin());
}

DType dtype_of(tiling::Type type) {
  const auto index = static_cast<std::size_t>(type);
  if (index >= kTypes.size()) fail(ErrorCode::invalid_argument, "there is no type {}", index);
  return kTypes[index];
}

tiling::Batch batch_of(const BatchAxes& batch) {
  return std::make_from_tuple<tiling::Batch>(batch.extents);
}

unsigned options_of(const Problem& problem) {
  const unsigned bias = problem.bias_type == problem.out_type ? tiling::kBias : tiling::kFp32Bias;
  return (problem.trans_a != Transpose::no ? tiling::kTransA : 0) |
         (problem.trans_b != Transpose::no ? tiling::kTransB : 0) |
         (problem.b_format == MatrixFormat::nz ? tiling::kNzB : 0) |
         (problem.hf32 ? tiling::kHf32 : 0) | (problem.bias_type ? bias : 0);
}

auto axes_of(const Extents& extents) { return std::tuple(extents.m, extents.n, extents.k); }

void set_dealing(Tiling& t, const BlockMap& map) {
  if (map.items != t.items) std::ranges::fill(t.batch_a, 1);
  t.items = map.items;
  t.m = map.shape.m;
  t.cores = map.cores;
  t.tasks = map.tasks;
  t.block_items = map.block_items;
  std::tie(t.block_m, t.block_n, t.block_k) = axes_of(map.side);
  std::tie(t.blocks_m, t.blocks_n, t.blocks_k) = axes_of(map.count);
  t.window = std::min(map.window, map.count.m);
  t.whole_blocks = map.blocks - map.split_blocks;
  std::tie(t.piece_m, t.piece_n, t.piece_k) = axes_of(map.piece);
  std::tie(t.pieces_m, t.pieces_n, t.pieces_k) = axes_of(map.cuts);
  if (map.partials == 0) return;
  t.partials = map.partials;
  t.partial_m = map.largest().m;
  t.partial_n = map.largest().n;
  t.slices = map.slices;
}

void set_buffers(Tiling& t, const Layout& layout) {
  for (const auto& [name, space, bytes, copies] : layout.buffers()) {
    const std::tuple size(bytes, copies);
    switch (space) {
      case Space::l1:
        if (name == "A") std::tie(t.l1_a_bytes, t.l1_a_copies) = size;
        if (name == "B") std::tie(t.l1_b_bytes, t.l1_b_copies) = size;
        if (name == "bias") t.l1_bias_bytes = bytes;
        break;
      case Space::l0a: std::tie(t.l0a_bytes, t.l0a_copies) = size; break;
      case Space::l0b: std::tie(t.l0b_bytes, t.l0b_copies) = size; break;
      case Space::l0c: std::tie(t.l0c_bytes, t.l0c_copies) = size; break;
      case Space::bias_table: t.bias_table_bytes = bytes; break;
      case Space::ub: break;
    }
  }
}

// The numbers are those that src/npu/cube_pass.cpp works with, the padding of merged items
// included.
void set_cube_pass(Tiling& t, const Plan& plan, const CubePass& pass, const BlockMap& map) {
  const Problem& problem = plan.problem;
  const CubePass padded = with_padded_items(problem, pass);
  const auto both = [](Inputs inputs) { return std::tuple(inputs.a, inputs.b); };
  t.uses_cube = 1;
  if (pass.merge > 1) {
    const Extents pitch = item_pitch(problem, map.largest().m, map.largest().n);
    t.merges_items = 1;
    t.item_pitch_m = pitch.m;
    t.item_pitch_n = pitch.n;
  }
  t.groups_items = pass.groups_items ? 1 : 0;
  std::tie(t.group_shares_a, t.group_shares_b) = both(shared_in_groups(problem, pass));
  t.l1_k = padded.l1_k;
  t.blocks_in_a_load = blocks_in_a_load(padded);
  std::tie(t.a_resident, t.b_resident) = both(residence_of(padded));
  std::tie(t.a_loaded_once, t.b_loaded_once) = both(kept_inputs(problem, pass, map));
  std::tie(t.tile_m, t.tile_n, t.tile_k) = axes_of(padded.tile);
  set_buffers(t, layout_of(problem, plan.chip, pass));
  t.unit_flag = uses_unit_flag(pass) ? 1 : 0;
  std::tie(t.a_bypasses_l2, t.b_bypasses_l2) = both(pass.bypass_l2);
  t.output_in_l2 = pass.output_in_l2 ? 1 : 0;
}

Tiling tiling_of(const Plan& plan) {
  const Problem& problem = plan.problem;
  Tiling t = {.items = problem.batch().count(),
              .m = problem.m,
              .n = problem.n,
              .k = problem.k,
              .options = options_of(problem)};
  std::ranges::copy(problem.batch_a.extents, t.batch_a);
  std::ranges::copy(problem.batch_b.extents, t.batch_b);
  if (plan.launches.empty()) return t;

  const BlockMap map(problem, dealing_of(problem, plan.launches.front()));
  set_dealing(t, map);
  const auto* cube = std::get_if<CubePass>(&plan.launches.front());
  if (cube != nullptr) set_cube_pass(t, plan, *cube, map);
  if (const auto* vector = std::get_if<VectorPass>(&plan.launches.back())) {
    std::tie(t.ub_rows, t.ub_cols, t.ub_copies) =
        std::tie(vector->rows, vector->cols, vector->copies);
    if (cube != nullptr && map.partials > 0) {
      t.reduce_cores = vector->cores;
      t.reduces_in_launch = reduces_in_launch(plan.chip, *cube, *vector) ? 1 : 0;
    }
  }
  return t;
}

}  // namespace

tiling::Shape tiling_shape_of(const Problem& problem) {
  return {batch_of(problem.batch_a),
          batch_of(problem.batch_b),
          problem.m,
          problem.n,
          problem.k,
          type_of(problem.a_type),
          options_of(problem),
          type_of(problem.out_type)};
}

Problem problem_of(const tiling::Shape& shape) {
  if (shape.options >= 2 * tiling::kFp32Bias) {
    fail(ErrorCode::invalid_argument, "the options {:#x} have a bit that means nothing",
         shape.options);
  }
  const auto has = [&](unsigned option) { return (shape.options & option) != 0; };
  Problem problem = {.batch_a = BatchAxes(std::span(shape.batch_a.axes)),
                     .batch_b = BatchAxes(std::span(shape.batch_b.axes)),
                     .m = shape.m,
                     .n = shape.n,
                     .k = shape.k,
                     .a_type = dtype_of(shape.input),
                     .b_type = dtype_of(shape.input),
                     .out_type = dtype_of(shape.output),
                     .trans_a = has(tiling::kTransA) ? Transpose::yes : Transpose::no,
                     .trans_b = has(tiling::kTransB) ? Transpose::yes : Transpose::no,
                     .b_format = has(tiling::kNzB) ? MatrixFormat::nz : MatrixFormat::nd,
                     .hf32 = has(tiling::kHf32)};
  if (has(tiling::kBias)) problem.bias_type = problem.out_type;
  if (has(tiling::kFp32Bias)) problem.bias_type = DType::fp32;
  return problem;
}

tiling::Launch tiling_launch_of(const Report& report) {
  const Plan& plan = report.plan;
  // A strategy's name is a string literal, so it ends in a null.
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  return {.strategy = name_of(plan.strategy).data(),
          .block_count =
              plan.launches.empty() ? 0 : dealing_of(plan.problem, plan.launches.front()).cores,
          .workspace_bytes = plan.workspace_bytes,
          .predicted_us = report.estimate.value_or(Estimate{}).time_us,
          .tiling = tiling_of(plan)};
}

CubePass dealing_of(const Problem& problem, const Launch& launch) {
  const auto* vector = std::get_if<VectorPass>(&launch);
  if (vector == nullptr) return std::get<CubePass>(launch);
  return {.cores = vector->cores,
          .block = {vector->rows, vector->cols, std::max<std::int64_t>(problem.k, 1)}};
}

}  // namespace tilewright
