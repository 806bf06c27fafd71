// A vector pass: each core takes patches through loads, arithmetic and a store, which overlap as
// far as the buffers' copies let them.
#include "core/arithmetic.h"
#include "plan/buffers.h"
#include "plan/model/copies.h"
#include "plan/model/launch_time.h"
#include "plan/traffic.h"
#include "tile/generation.h"

namespace tilewright {
namespace {

// One instruction. Rows of whole blocks adjoin in UB, and then count as one.
double operation_cycles(const Chip& chip, std::int64_t rows, std::int64_t cols) {
  const bool adjoin = cols * kAccumulatorBytes % tile::kBlockBytes == 0;
  return tile::generation_of(chip).vector_start_cycles +
         (adjoin ? vector_cycles(chip, 1, rows * cols) : vector_cycles(chip, rows, cols));
}

// How `items` matrices are cut into patches, and the busiest core's number of them.
struct Patches {
  Patches(std::int64_t items, std::int64_t m, std::int64_t n, const VectorPass& pass)
      : rows(std::min(m, pass.rows)), cols(std::min(n, pass.cols)) {
    const std::int64_t all = items * ceil_div(m, rows) * ceil_div(n, cols);
    steps = real(ceil_div(all, pass.cores));
    count = real(items * m) * real(n) / real(rows * cols);
    later = std::max(steps * count / real(all) - 1, 0.0);
  }

  std::int64_t rows, cols;
  double steps;
  double count;  // In whole patches, as is the next.
  double later;  // What the busiest core takes after its first.
};

struct PatchCost {
  double loads = 0;
  Copy load;           // Each of them.
  double reading = 0;  // The arithmetic that frees a load's slot.
  double arithmetic = 0;
  double operation = 0;  // One over the patch, as are the first, which needs no load, and the last.
  Copy store;
};

PassTime pipelined(const Chip& chip, const Patches& patches, const PatchCost& patch, double slots,
                   double output_slots) {
  const double load = patch.load.cycles + patch.load.latency;
  const double store = patch.store.cycles + patch.store.latency;
  const double each_load = std::max(patch.load.cycles, (load + patch.reading) / slots);
  const double first =
      std::max(patch.arithmetic + (patch.loads > 0 ? std::max(load - patch.operation, 0.0) : 0),
               load + (patch.loads - 1) * each_load + patch.reading + patch.operation);
  const double period = std::max({patch.loads * each_load, patch.arithmetic, patch.store.cycles,
                                  (store + patch.operation) / output_slots});
  const double l2 = MemoryRates(chip).l2 * patches.count;
  const double loads_in_l2 = l2 * patch.loads * patch.load.l2_bytes;

  PassTime time = {std::max({first + patches.later * period + store,
                             loads_in_l2 + patch.reading + patch.operation + store,
                             first + l2 * patch.store.l2_bytes})};
  time.busy[Resource::mte2] = (1 + patches.later) * patch.loads * patch.load.cycles;
  time.busy[Resource::vector] = (1 + patches.later) * patch.arithmetic;
  time.busy[Resource::mte3] = (1 + patches.later) * patch.store.cycles;
  return time;
}

Copy store_of(const Problem& problem, const Chip& chip, const Patches& patches, std::int64_t m) {
  return copy_of(chip, Path::ub_to_gm,
                 {patches.rows, patches.cols, m, problem.n, size_of(problem.out_type)});
}

}  // namespace

// The sums are set, each line is widened and applied, and the result is rounded.
PassTime elementwise_time(const Problem& problem, const Chip& chip, const VectorPass& pass) {
  const Patches patches(problem.batch().count(), problem.m, problem.n, pass);
  const std::int64_t line = std::max(pass.k > 0 ? patches.rows : 1, patches.cols);
  PatchCost patch = {.loads = (pass.k > 0 ? 2.0 : 0) + (problem.bias_type ? 1 : 0),
                     .operation = operation_cycles(chip, patches.rows, patches.cols),
                     .store = store_of(problem, chip, patches, problem.m)};
  if (patch.loads > 0) {
    patch.load = copy_of(chip, Path::gm_to_ub, {1, line, 1, line, size_of(problem.a_type)});
    patch.reading = operation_cycles(chip, 1, line);
  }
  patch.arithmetic = 2 * patch.operation + patch.loads * (patch.reading + patch.operation);
  const double slots = std::min(real(pass.copies), 2.0);
  PassTime time = pipelined(chip, patches, patch, slots, slots);

  const TensorBytes bytes(problem);
  const double hbm = MemoryRates(chip).hbm;
  const double early_share = std::min(l2_kept_bytes(chip) / bytes.total(), 1.0);
  time.busy[Resource::hbm] = hbm * (bytes.total() - early_share * bytes.output);
  time.cycles = with_write_back(std::max(time.cycles, hbm * (bytes.a + bytes.b)), early_share,
                                hbm * bytes.total());
  return time;
}

PassTime reduction_time(const Problem& problem, const Chip& chip, const VectorPass& pass,
                        const BlockMap& map) {
  if (map.partials == 0) return {};
  const Extents side = map.largest();
  const Patches patches(map.partials / map.slices, side.m, side.n, pass);
  const double operation = operation_cycles(chip, patches.rows, patches.cols);
  const PatchCost patch = {
      .loads = real(map.slices),
      .load = copy_of(chip, Path::gm_to_ub,
                      {patches.rows, patches.cols, side.m, side.n, kAccumulatorBytes}),
      .reading = operation,
      .arithmetic = (real(map.slices) + 2) * operation,
      .operation = operation,
      .store = store_of(problem, chip, patches, map.shape.m)};
  PassTime time =
      pipelined(chip, patches, patch, pass.copies > kMostReductionCopies ? 2 : real(pass.copies),
                std::min(real(pass.copies), 2.0));

  // Partial sums that L2 cannot hold go out to HBM and come back, with the output.
  const double excess =
      real(partial_sums_bytes(map)) + patches.count * patch.store.l2_bytes - l2_kept_bytes(chip);
  time.busy[Resource::hbm] = 2 * std::max(excess, 0.0) * MemoryRates(chip).hbm;
  time.cycles = std::max(time.cycles, time.busy[Resource::hbm]);
  return time;
}

}  // namespace tilewright
