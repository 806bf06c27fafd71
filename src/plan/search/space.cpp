#include "plan/search/space.h"

#include <array>
#include <bit>
#include <cmath>

#include "core/arithmetic.h"
#include "plan/buffers.h"
#include "plan/traffic.h"

namespace tilewright::search {
namespace {

// Each stands for the least side that takes no more blocks than it does.
constexpr auto kLongestSides =
    std::to_array<std::int64_t>({1024, 768, 512, 384, 320, 256, 240, 224, 208, 192, 176,
                                 160,  144, 128, 112, 96,  80,  64,  48,  32,  16});
// After this many waves the ends of the pipeline matter little, so only large blocks are tried.
constexpr std::int64_t kManyWaves = 12;
// Nor does it pay to cut a block much finer than L0C needs, except to occupy more cores.
constexpr std::int64_t kMostExtraWaves = 4;  // Times the fewest.
// Of large blocks, one whose sides differ by no more than this is as good as any.
constexpr std::int64_t kMostAspect = 8;

// Whether it is the longest side up to some power of two, and not among the very shortest.
bool is_octave(const std::vector<Cut>& cuts, std::size_t index) {
  const auto octave = [&](std::size_t i) {
    return std::bit_ceil(static_cast<std::uint64_t>(cuts[i].side));
  };
  return index == 0 || (octave(index) < octave(index - 1) && cuts[index].side > 2 * kFractalRows);
}

}  // namespace

Space::Space(const Problem& given_problem, const Chip& given_chip)
    : problem(given_problem),
      chip(given_chip),
      cores(chip.cube_cores),
      folds(can_fold(problem)),
      items(folds ? 1 : problem.batch().count()),
      m(folds ? problem.m * problem.batch().count() : problem.m),
      rates_(chip),
      launch_(launch_us(chip, 0) * chip.clock_mhz),
      core_start_(launch_us(chip, 1) * chip.clock_mhz - launch_),
      cube_(real(round_up(problem.k, fractal_width(problem.a_type))) /
            macs_per_cycle(chip, problem.a_type, problem.hf32)) {
  const TensorBytes bytes(problem);
  const double cold = bytes.cold_share(chip);
  read_a_ = cold * bytes.a * rates_.hbm;
  read_b_ = cold * bytes.b * rates_.hbm;
  write_ = bytes.output * rates_.hbm;
  early_share_ = std::min(l2_kept_bytes(chip) / bytes.output, 1.0);
  slowdown_ = miss_slowdown(chip, cold);
  const double computing = real(items * m) * real(problem.n) * cube_ / real(cores);
  floor_ = launch_ + with_writes(std::max(read_a_ + read_b_, computing), read_a_ + read_b_);

  rows_ = cuts(m, true);
  cols_ = cuts(problem.n, false);
  list_grids();
}

Cut Space::cut(std::int64_t extent, std::int64_t side, bool is_a) const {
  const std::int64_t size = std::min(side, extent), count = ceil_div(extent, side);
  const double bytes =
      real(side) * real(round_up(problem.k * size_of(problem.a_type), kFractalRowBytes));
  const Path to_l0 = is_a ? Path::l1_to_l0a : Path::l1_to_l0b;
  return {.side = side,
          .count = count,
          .size = size,
          .fill = real(pad_rows(extent)) / real(count * side),
          .load = copy_of(chip, Path::gm_to_l1,
                          is_a ? part_of_a(problem, extent, size, problem.k)
                               : part_of_b(problem, size, problem.k)),
          .move = bytes / cost_of(chip, to_l0).bytes_per_cycle,
          .step_share = std::min(real(is_a ? chip.bytes.l0a : chip.bytes.l0b) / (2 * bytes), 1.0)};
}

std::vector<Cut> Space::cuts(std::int64_t extent, bool is_a) const {
  const std::int64_t unit = std::max(is_a ? 1 : start_unit(problem).n, kFractalRows);
  const std::int64_t longest = longest_side(problem, chip, !is_a);

  std::vector<Cut> all;
  all.reserve(kLongestSides.size());
  for (const std::int64_t most : kLongestSides) {
    if (!all.empty() && most >= all.back().side) continue;
    const std::int64_t count = ceil_div(extent, most);
    const std::int64_t side = round_up(ceil_div(extent, count), count == 1 ? kFractalRows : unit);
    if ((side <= longest || most == kFractalRows) && (all.empty() || side < all.back().side)) {
      all.push_back(cut(extent, side, is_a));
    }
  }
  return all;
}

void Space::list_grids() {
  const std::int64_t accumulators = chip.bytes.l0c / kAccumulatorBytes;
  const auto area = [&](std::size_t row, std::size_t col) {
    return rows_[row].side * cols_[col].side;
  };
  const auto blocks_of = [&](std::size_t row, std::size_t col) {
    return items * rows_[row].count * cols_[col].count;
  };
  // Whether the next larger block along each axis would need more of L0C than `room`.
  const auto fills = [&](std::size_t row, std::size_t col, std::int64_t room) {
    return area(row, col) <= room && (row == 0 || area(row - 1, col) > room) &&
           (col == 0 || area(row, col - 1) > room);
  };
  const auto is_as_good = [](const std::vector<Cut>& cuts, std::size_t next) {
    return next < cuts.size() && cuts[next].load.hbm_weight <= cuts[next - 1].load.hbm_weight;
  };

  const std::int64_t full_waves =
      ceil_div(items * pad_rows(m) * pad_rows(problem.n) / accumulators + 1, cores);
  const std::int64_t most_waves =
      std::min(kManyWaves, kMostExtraWaves * std::max(full_waves, ceil_div(items, cores)));

  grids_.reserve(rows_.size() + 4 * cols_.size());
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    for (std::size_t col = 0; col < cols_.size(); ++col) {
      if (area(row, col) > accumulators) continue;
      const Cut &rows = rows_[row], &cols = cols_[col];
      const std::int64_t blocks = blocks_of(row, col);
      const bool is_oblong = (rows.side > kMostAspect * cols.side && col > 0) ||
                             (cols.side > kMostAspect * rows.side && row > 0);
      // If one block spans an axis, a few lengths of the other stand in for the large blocks.
      const bool is_strip =
          (rows.count == 1 && is_octave(cols_, col)) || (cols.count == 1 && is_octave(rows_, row));
      const bool is_large =
          is_strip || ((!is_oblong || grids_.empty()) &&
                       (fills(row, col, accumulators) || fills(row, col, accumulators / 2)));
      if (blocks > most_waves * cores && !is_large) {
        if (4 * area(row, col) < accumulators && rows.count > 1) break;
        continue;
      }
      const std::int64_t waves = ceil_div(blocks, cores), room = waves * cores;
      const bool is_tight = !(is_as_good(rows_, row + 1) && blocks_of(row + 1, col) <= room) &&
                            !(is_as_good(cols_, col + 1) && blocks_of(row, col + 1) <= room);
      if (!is_large && !is_tight && waves > 1) continue;
      const Copy store = copy_of(chip, Path::l0c_to_gm,
                                 {rows.size, cols.size, m, problem.n, size_of(problem.out_type)});
      Work work = work_of(rows, cols, store);
      work.first_reading = first_reading(rows, cols, blocks);
      grids_.push_back({&rows, &cols, blocks, waves, is_large, is_tight, work});
    }
  }
}

Work Space::work_of(const Cut& rows, const Cut& cols, const Copy& store) const {
  const double fill = rows.fill * cols.fill;
  return {.load = rows.load.cycles + cols.load.cycles,
          .compute = std::max(real(rows.side * cols.side) * cube_, rows.move + cols.move),
          .store = store.cycles,
          .handover =
              (rows.move + cols.move) / real(ceil_div(problem.k, fractal_width(problem.a_type))) +
              store.latency,
          .l2_loads = rates_.l2 * (rows.fill * rows.load.l2_bytes + cols.fill * cols.load.l2_bytes),
          .l2_store = rates_.l2 * fill * store.l2_bytes,
          .reading = read_a_ * rows.load.hbm_weight + read_b_ * cols.load.hbm_weight,
          .fill = fill,
          .step_share = std::min(rows.step_share, cols.step_share)};
}

// A wave reads the least if its rows of A weigh as much as its columns of B.
double Space::first_reading(const Cut& rows, const Cut& cols, std::int64_t blocks) const {
  const double all_rows = real(rows.count * (folds ? 1 : problem.batch_a.count()));
  const double all_cols = real(cols.count * problem.batch_b.count());
  const double a = read_a_ / all_rows, b = read_b_ / all_cols;
  const double wave = real(std::min(blocks, cores));
  if (a <= 0) return 0;
  const double down = std::min(std::max(std::sqrt(wave * b / a), wave / all_cols), all_rows);
  return std::max(down * a + wave / down * b, (read_a_ + read_b_) * wave / real(blocks)) / wave;
}

Work Space::work_of_items(std::int64_t group, Inputs shared) const {
  const Problem& p = problem;
  Cut rows = cut(p.m, pad_rows(p.m), true), cols = cut(p.n, pad_rows(p.n), false);
  if (group > 1 && !shared.a)
    rows.load = copy_of(chip, Path::gm_to_l1, part_of_a(p, p.m, p.m, p.k, group));
  if (group > 1 && !shared.b)
    cols.load = copy_of(chip, Path::gm_to_l1, part_of_b(p, p.n, p.k, group));
  Work work = work_of(
      rows, cols, copy_of(chip, Path::l0c_to_gm, {p.m, p.n, p.m, p.n, size_of(p.out_type), group}));
  work.compute *= real(group);
  work.step_share /= real(group);
  return work;
}

Work Space::without_loading(const Grid& grid, bool a) const {
  const Cut& streamed = a ? *grid.cols : *grid.rows;
  Work work = grid.work;
  work.load = streamed.load.cycles;
  work.prologue = grid.work.load - work.load;
  work.l2_loads = rates_.l2 * streamed.fill * streamed.load.l2_bytes;
  return work;
}

// A further core shortens the others' share of the work, until HBM is what all of them wait for.
// The edge of that is kept clear of, and so is a saving too small to be sure of.
std::int64_t Space::cores_worth_starting(const Work& work, std::int64_t blocks) const {
  constexpr double kMargin = 2, kLeastSaving = 0.02;
  if (core_start_ * real(cores) <= kLeastSaving * floor_) return cores;
  const double all = real(blocks) * std::max({work.load * slowdown_, work.compute, work.store});
  const double enough =
      std::min(std::sqrt(all / core_start_), kMargin * all / std::max(work.reading, 1.0));
  return enough >= real(cores) ? cores : 1 + static_cast<std::int64_t>(enough);
}

double Space::with_writes(double cycles, double reading) const {
  return with_write_back(cycles, early_share_, reading + write_);
}

double Space::floor(const Work& work, std::int64_t blocks, Team team, Ending ending) const {
  const double whole = std::max(real(team.waves) * work.fill, 1.0);
  const double all = whole + ending.share * work.fill;
  const double l2 = real(blocks) * work.l2_loads + real(blocks - team.cores) * work.l2_store;
  const double loading = std::max({work.prologue + all * work.load, l2, work.reading});
  const double overlap = work.step_share * work.compute;
  const double first_wave =
      std::max({std::max(chip.min_cycles.gm_to_l1, work.prologue) + work.compute, work.load,
                real(team.cores) * work.first_reading});
  const double computing =
      first_wave + (all - 1) * work.compute + std::max(ending.store - overlap, 0.0);
  const double storing = std::max(work.load, real(team.cores) * work.first_reading) +
                         std::max(whole * work.store, real(blocks) * work.l2_store);
  const double handover = ending.share > 0 ? 0 : work.handover;
  const double cycles = std::max(std::max(loading + ending.store, storing) + handover, computing);
  return launch_ + core_start_ * real(team.cores) + with_writes(cycles, work.reading);
}

}  // namespace tilewright::search
