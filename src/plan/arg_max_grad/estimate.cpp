// A core is a pipeline of three stages: load, merge and store. With two buffers each stage waits
// only for its own last chunk. With one, a load also waits for the merge before it, and a merge for
// the store. The cores share L2 and HBM, which may take longer than any of them.
#include <cmath>

#include "chip/costs.h"
#include "core/arithmetic.h"
#include "plan/arg_max_grad/chunks.h"

namespace tilewright {
namespace {

// The issue slots of the kernel's loops in registers, and of its scalar loop.
constexpr double kLineLoadCycles = 1;
constexpr double kSelectCycles = 3.5;
constexpr double kScatterCycles = 8;
constexpr double kDivideCycles = 8;
constexpr double kScalarLineCycles = 27;
// The passes over a chunk that make a gather's tables.
constexpr double kTablePasses = 14;

class MergeCost {
 public:
  explicit MergeCost(const Chunking& chunking) : chunking_(chunking) {}

  double operator()(const FoldedShape& chunk) const {
    const bool registers = chunking_.has_registers();
    switch (chunking_.merging()) {
      case Merging::by_row:
        if (!registers) return real(chunk.outer * chunk.depth) * select(chunk.inner);
        return start_ + real(chunk.outer * ceil_div(chunk.inner, kIndexLanes)) *
                            (kLineLoadCycles + real(chunk.depth) * kSelectCycles);
      case Merging::by_table: return by_table(chunk);
      case Merging::by_gather: return by_gather(chunk);
      case Merging::by_line: break;
    }
    const double copy = pass(1, chunk.elements(), chunking_.size);
    if (!registers) return copy + real(chunk.lines()) * kScalarLineCycles;
    return copy + start_ +
           real(ceil_div(chunk.lines(), kIndexLanes)) *
               (kScatterCycles + (chunk.inner > 1 ? kDivideCycles : 0));
  }

  // What a core does once, before its first merge.
  double preparation() const {
    if (chunking_.merging() != Merging::by_gather) return 0;
    return kTablePasses * pass(1, chunking_.step().elements(), kIndexBytes);
  }

 private:
  double pass(std::int64_t rows, std::int64_t cols, std::int64_t size) const {
    return start_ + vector_cycles(chunking_.plan.chip, rows, cols, size);
  }

  double select(std::int64_t count) const {
    const std::int64_t size = chunking_.size;
    return pass(1, count, kIndexBytes) + (size == 1 ? 4 * pass(1, count, 2) : pass(1, count, size));
  }

  double by_table(const FoldedShape& chunk) const {
    const std::int64_t pitch = round_up(chunk.inner, chunking_.block_elements());
    double cycles = select(chunk.outer * chunk.depth * pitch);
    for (std::int64_t done = 1; done < chunk.depth; done *= 2) {
      const std::int64_t cols = std::min(done, chunk.depth - done) * pitch;
      cycles += pass(chunk.outer, cols, kIndexBytes) + pass(chunk.outer, cols, chunking_.size);
    }
    return cycles;
  }

  // A gather runs at half the rate. For INT8 it takes the place of a cast, after a shorter one.
  double by_gather(const FoldedShape& chunk) const {
    const std::int64_t count = chunk.elements(), size = chunking_.size;
    const double updates =
        size == 1 ? pass(1, chunk.lines(), 2) + pass(1, count, 2) - start_ : pass(2, count, size);
    const double shift = chunk.depth < chunking_.shape.depth ? pass(1, count, kIndexBytes) : 0;
    return pass(2, count, kIndexBytes) + shift + updates + select(count);
  }

  const Chunking& chunking_;
  double start_ = tile::generation_of(chunking_.plan.chip).vector_start_cycles;
};

// In cycles.
struct Stages {
  double load = 0, merge = 0, store = 0;
};

struct CoreCost {
  Stages busy;     // If each pipe never waited.
  Stages serial;   // If no copy overlapped the next.
  Stages longest;  // Of one chunk.
  double chunks = 0;
  double bytes = 0;

  double cycles(std::int64_t buffer_depth) const {
    const Stages& all = buffer_depth == 1 ? serial : busy;
    const Stages rest = {all.load - longest.load, all.merge - longest.merge,
                         all.store - longest.store};
    const double copies = std::max({rest.load, rest.store, 0.0});
    return longest.load + longest.merge + longest.store +
           (buffer_depth == 1 ? copies + rest.merge : std::max(copies, rest.merge));
  }
};

// A core that waits for memory runs out of chunks to merge, and one that merges stops asking for
// more. Other cores fill some of the gap, and least when the two times are alike.
double soft_max(double core_us, double memory_us) {
  constexpr double kSharpness = 6;
  return std::pow(std::pow(core_us, kSharpness) + std::pow(memory_us, kSharpness), 1 / kSharpness);
}

// A box's chunks are taken to be of one size, their mean.
void add_box(CoreCost& cost, const Chunking& chunking, const FoldedShape& box) {
  const Chip& chip = chunking.plan.chip;
  const FoldedShape step = chunking.step();
  const FoldedShape cuts = {ceil_div(box.outer, step.outer), ceil_div(box.depth, step.depth),
                            ceil_div(box.inner, step.inner)};
  const FoldedShape chunk = {ceil_div(box.outer, cuts.outer), ceil_div(box.depth, cuts.depth),
                             ceil_div(box.inner, cuts.inner)};
  const double chunks = real(cuts.elements());
  const double evenness = real(box.elements()) / real(chunk.elements());
  const double line_loads = chunking.merging() == Merging::by_table ? chunks : real(cuts.lines());
  const double bytes = real(box.elements() * chunking.size) / chunks;
  const double index_bytes = real(chunk.lines() * kIndexBytes);
  const double update_bytes = real(chunk.lines() * chunking.size);
  const double lines = copy_interval_cycles(chip, Path::gm_to_ub, index_bytes) +
                       copy_interval_cycles(chip, Path::gm_to_ub, update_bytes);
  const Stages one = {copy_cycles(chip, Path::gm_to_ub, bytes), MergeCost(chunking)(chunk),
                      copy_cycles(chip, Path::ub_to_gm, bytes)};

  cost.busy.load += chunks * copy_interval_cycles(chip, Path::gm_to_ub, bytes) + line_loads * lines;
  cost.busy.store += chunks * copy_interval_cycles(chip, Path::ub_to_gm, bytes);
  cost.serial.load += chunks * one.load + line_loads * lines;
  cost.serial.store += chunks * one.store;
  cost.busy.merge = cost.serial.merge += evenness * one.merge;
  cost.longest = {std::max(cost.longest.load, one.load + lines),
                  std::max(cost.longest.merge, one.merge), std::max(cost.longest.store, one.store)};
  cost.chunks += chunks;
  cost.bytes += 2 * chunks * bytes + line_loads * (index_bytes + update_bytes);
}

}  // namespace

std::optional<Estimate> estimate(const ArgMaxGradPlan& plan) {
  if (!check_parameters(plan).empty()) return std::nullopt;
  const Chunking chunking(plan);
  const Chip& chip = plan.chip;
  if (chunking.shape.elements() == 0) return Estimate();

  // A merge on the scalar pipe holds back the next load, which that pipe must issue.
  const bool scalar = chunking.merging() == Merging::by_line && !chunking.has_registers();
  const std::int64_t depth = scalar ? 1 : plan.buffer_depth;
  CoreCost slowest;
  double l2_bytes = 0;
  const double preparation = MergeCost(chunking).preparation();
  for (std::int64_t core = 0; core < plan.cores; ++core) {
    CoreCost cost;
    cost.busy.merge = cost.serial.merge = preparation;
    for (const Box& box : chunking.boxes_of(core)) add_box(cost, chunking, box.size);
    l2_bytes += cost.bytes;
    if (cost.cycles(depth) > slowest.cycles(depth)) slowest = cost;
  }

  // L2 ends up holding some of y, which need not reach HBM before the kernel is done. Likewise it
  // may still hold the indices and updates that are read again.
  const double bytes = real(compulsory_bytes(chunking.shape, plan.problem.dtype));
  const double held = std::min(l2_kept_bytes(chip) / bytes, 1.0);
  const double least_bytes = bytes - held * real(chunking.shape.elements() * chunking.size);
  const double hbm_bytes = least_bytes + (1 - held) * (l2_bytes - bytes);
  const double memory_us =
      std::max(hbm_bytes / hbm_bytes_per_us(chip), l2_bytes / chip.l2_tb_per_s / 1e6);

  Estimate result = {.roofline_us = least_bytes / chip.hbm_tb_per_s / 1e6};
  const auto busy = [&](Resource resource) -> double& {
    return result.busy_us[static_cast<std::size_t>(resource)];
  };
  busy(Resource::mte2) = slowest.busy.load / chip.clock_mhz;
  busy(Resource::vector) = slowest.busy.merge / chip.clock_mhz;
  busy(Resource::mte3) = slowest.busy.store / chip.clock_mhz;
  busy(Resource::hbm) = memory_us;
  busy(Resource::launch) = launch_us(chip, 0, plan.cores);
  result.bound = *std::ranges::max_element(kResources, {}, busy);
  const double last_chunk_us = (slowest.longest.merge + slowest.longest.store) / chip.clock_mhz;
  const double core_us = slowest.cycles(depth) / chip.clock_mhz;
  const bool stalls = slowest.chunks > real(depth);
  result.time_us = busy(Resource::launch) + (stalls ? soft_max(core_us, memory_us + last_chunk_us)
                                                    : std::max(core_us, memory_us + last_chunk_us));
  return result;
}

}  // namespace tilewright
