#include "plan/traffic.h"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.h"
#include "plan/model/copies.h"

namespace tilewright {
namespace {

double bytes_of(std::int64_t elements, DType type) { return real(elements) * size_of(type); }

// One input, as the walk meets it.
struct Input {
  double matrices, matrix_bytes;
  double run;          // Consecutive items that use one matrix.
  double wave_share;   // Of a matrix that one wave reads, if the wave lies within an item.
  double sweeps;       // Times that an item's blocks go through its matrix, in different waves.
  double sweep_bytes;  // What passes through L2 from one sweep to the next.
  bool turns_back;     // Whether each sweep starts where the last one ended.
  bool kept;
};

struct Walk {
  double l2, items, wave_items;
  double item_bytes;  // What passes through L2 for one item.

  double missed(double distance, bool turns_back) const {
    if (distance <= l2) return 0;
    return turns_back ? 1 - l2 / distance : 1;
  }

  Reads reads(const Input& input) const {
    const double once = input.matrices * input.matrix_bytes;
    const double first = wave_items < 1
                             ? input.wave_share
                             : std::min(input.matrices, std::max(wave_items / input.run, 1.0));
    if (input.kept) return {once, once};
    const double again = (input.sweeps - 1) * missed(input.sweep_bytes, input.turns_back);
    const double period = input.run > 1 ? 1 : input.matrices;
    const double reuses = (items - input.matrices) / std::max(wave_items / period, 1.0);
    return {
        once + input.matrix_bytes * (items * again + reuses * missed(period * item_bytes, false)),
        first * input.matrix_bytes};
  }
};

}  // namespace

TensorBytes::TensorBytes(const Problem& problem)
    : a(bytes_of(problem.batch_a.count() * problem.m * problem.k, problem.a_type)),
      b(bytes_of(problem.batch_b.count() * problem.n * problem.k, problem.b_type)),
      output(bytes_of(problem.batch().count() * problem.m * problem.n, problem.out_type)) {}

double TensorBytes::compulsory(const Chip& chip) const {
  return a + b + std::max(output - real(chip.bytes.l2), 0.0);
}

// Other data competes for L2, so the operands' hits fade as they outgrow their share of it.
double TensorBytes::cold_share(const Chip& chip) const {
  constexpr double kFading = 0.5;
  const double warm = chip.conditions.warm_l2 * real(chip.bytes.l2);
  return warm > 0 ? std::clamp((total() / warm - 1) / kFading, 0.0, 1.0) : 1;
}

double TensorBytes::evicted_share(const Chip& chip) const {
  return chip.conditions.dirty_l2 * std::min(real(chip.bytes.l2) / total(), 1.0);
}

// A wave covers some rows and columns of blocks. The next wave of the band reads the same rows of
// A, and the next band all of B.
Traffic traffic_of(const Problem& problem, const Chip& chip, const CubePass& pass,
                   const BlockMap& map, Inputs kept) {
  const double rows = real(map.count.m), cols = real(map.count.n);
  const double wave = real(std::min(map.cores, map.blocks)) / real(map.count.k);
  const double band = std::min(rows, std::max({real(map.window), wave / cols, 1.0}));
  const double wave_cols = std::clamp(wave / band, 1.0, cols);

  const Part whole_b = part_of_b(problem, problem.n, problem.k);
  const double a = bytes_of(map.shape.m * map.shape.k, problem.a_type);
  const double b = real(whole_b.rows) * real(whole_b.cols * whole_b.element_bytes);
  const double a_in_l2 = pass.bypass_l2.a ? 0 : a, b_in_l2 = pass.bypass_l2.b ? 0 : b;
  const double c_in_l2 =
      pass.output_in_l2 ? bytes_of(map.shape.m * map.shape.n, problem.out_type) : 0;
  const double band_share = band / rows, col_share = wave_cols / cols;

  const BatchAxes batch = problem.batch();
  const Walk walk = {l2_kept_bytes(chip), real(map.items),
                     std::min(wave * real(map.block_items) / (rows * cols), real(map.items)),
                     a_in_l2 + b_in_l2 + c_in_l2};
  return {
      walk.reads({.matrices = pass.fold_batch ? 1 : real(problem.batch_a.count()),
                  .matrix_bytes = a,
                  .run = real(sharing_run(problem.batch_a, batch)),
                  .wave_share = std::min(band, wave) / rows,
                  .sweeps = std::ceil(1 / col_share),
                  .sweep_bytes = band_share * (a_in_l2 + col_share * c_in_l2) + col_share * b_in_l2,
                  .turns_back = false,
                  .kept = kept.a}),
      walk.reads({.matrices = real(problem.batch_b.count()),
                  .matrix_bytes = b,
                  .run = real(sharing_run(problem.batch_b, batch)),
                  .wave_share = col_share,
                  .sweeps = std::max(std::floor(1 / band_share), 1.0),
                  .sweep_bytes = band_share * (a_in_l2 + c_in_l2) + b_in_l2,
                  .turns_back = map.window > 0,
                  .kept = kept.b})};
}

}  // namespace tilewright
