// What one instruction costs a core, in cycles, at the rates that a card achieves, and the fractal
// that the cube works in.
//
// An instruction runs at its pipe's rate, but never takes less than the pipe's minimum. Traffic to
// global memory is priced as L2 hits: the cores share HBM, so that is not a cost of one
// instruction.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/arithmetic.h"
#include "tilewright/chip.h"

namespace tilewright {

// A fractal is 16 rows of 32 bytes. In L0C it is 16 x 16 accumulators.
inline constexpr std::int64_t kFractalRows = 16;
inline constexpr std::int64_t kFractalRowBytes = 32;
inline constexpr std::int64_t kAccumulatorBytes = 4;

// L2 is filled and written back in these.
inline constexpr std::int64_t kSectorBytes = 128;

// Elements in one row of a fractal, which is also the cube's step along K.
constexpr std::int64_t fractal_width(DType type) { return kFractalRowBytes / size_of(type); }

constexpr std::int64_t pad_rows(std::int64_t rows) { return round_up(rows, kFractalRows); }

// The bytes whose time a copy of `rows` rows takes. Rows that follow each other count as one.
inline double effective_bytes(const Chip& chip, double rows, double row_bytes, bool contiguous) {
  return rows * (contiguous ? row_bytes : std::max(row_bytes, chip.min_row_bytes));
}

// The same for rows that lie `pitch` bytes apart. The less aligned that is, the more of them start
// off the chip's alignment, and the longer one is, the likelier it straddles a boundary.
inline double strided_bytes(const Chip& chip, std::int64_t rows, std::int64_t row_bytes,
                            std::int64_t pitch) {
  auto length = static_cast<double>(row_bytes);
  if (const std::int64_t step = pitch & -pitch; rows > 1 && step < chip.rows.alignment_bytes) {
    const double share = 1 / static_cast<double>(chip.rows.alignment_bytes);
    length += chip.rows.unaligned_bytes * (1 - static_cast<double>(step) * share) *
              std::min(length * share, 1.0);
  }
  return effective_bytes(chip, static_cast<double>(rows), length, rows == 1);
}

// The least that a load into L1 takes to cut rows into fractals, even rows that follow each other.
// On the 910B, rows further apart than one instruction can step take an instruction each.
inline double fractal_load_cycles(const Chip& chip, double rows, std::int64_t pitch_elements) {
  constexpr std::int64_t kLongestStep = 65535;
  const bool one_by_one = chip.arch == 2201 && pitch_elements > kLongestStep;
  return rows * std::max(chip.rows.fractal_cycles, one_by_one ? chip.min_cycles.copy_interval : 0);
}

// How many times longer a load into L1 takes if `missed` of its bytes come from HBM.
inline double miss_slowdown(const Chip& chip, double missed) {
  return 1 + missed * (1 / chip.achieved.loads_on_miss - 1);
}

// Until a kernel runs on so many cores of each kind. A cube core starts with two vector cores.
inline double launch_us(const Chip& chip, std::int64_t cube_cores, std::int64_t vector_cores = 0) {
  const std::int64_t starts = std::max(cube_cores, ceil_div(vector_cores, 2));
  return chip.launch_us + static_cast<double>(starts) * chip.delays.core_start_us;
}

// What all the cores together get from HBM.
inline double hbm_bytes_per_us(const Chip& chip) {
  return chip.hbm_tb_per_s * chip.achieved.hbm * 1e6;
}

// How much can pass through L2 before what came first is gone.
inline double l2_kept_bytes(const Chip& chip) {
  return static_cast<double>(chip.bytes.l2) * chip.achieved.l2_capacity;
}

enum class Path : std::uint8_t {
  gm_to_l1,
  l1_to_l0a,
  l1_to_l0b,
  l0c_to_gm,
  gm_to_ub,
  ub_to_gm,
  on_chip,
  l1_to_table,
};

struct PathCost {
  double bytes_per_cycle;
  double min_cycles;
};

inline PathCost cost_of(const Chip& chip, Path path) {
  const Chip::BytesPerCycle& rate = chip.bytes_per_cycle;
  const Chip::MinCycles& least = chip.min_cycles;
  switch (path) {
    case Path::gm_to_l1: return {rate.gm_to_l1 * chip.achieved.loads, least.gm_to_l1};
    case Path::l1_to_l0a: return {rate.l1_to_l0a, least.l1_to_l0};
    case Path::l1_to_l0b: return {rate.l1_to_l0b, least.l1_to_l0};
    case Path::l0c_to_gm: return {rate.l0c_to_gm * chip.achieved.stores, least.l0c_to_gm};
    case Path::gm_to_ub: return {rate.gm_to_ub, least.gm_to_ub};
    case Path::ub_to_gm: return {rate.ub_to_gm, least.ub_to_gm};
    case Path::on_chip: return {rate.on_chip, least.l1_to_l0};
    case Path::l1_to_table: break;
  }
  return {rate.l1_to_table, least.l1_to_l0};
}

inline double copy_cycles(const Chip& chip, Path path, double bytes) {
  const PathCost cost = cost_of(chip, path);
  return std::max(bytes / cost.bytes_per_cycle, cost.min_cycles);
}

// From the start of a copy with GM until its pipe can start another, which need not await its end.
inline double copy_interval_cycles(const Chip& chip, Path path, double bytes) {
  return std::max(bytes / cost_of(chip, path).bytes_per_cycle, chip.min_cycles.copy_interval);
}

inline double macs_per_cycle(const Chip& chip, DType type, bool hf32) {
  return static_cast<double>(chip.cube_macs(type, hf32)) * chip.achieved.cube;
}

// The chip must have the type. The cube multiplies whole fractals, padding included.
inline double mmad_cycles(const Chip& chip, DType type, bool hf32, std::int64_t m, std::int64_t n,
                          std::int64_t k) {
  const double macs = static_cast<double>(pad_rows(m)) * static_cast<double>(pad_rows(n)) *
                      static_cast<double>(round_up(k, fractal_width(type)));
  return std::max(macs / macs_per_cycle(chip, type, hf32), chip.min_cycles.mmad);
}

// One elementwise operation, by default on accumulators. Each row starts a new vector.
inline double vector_cycles(const Chip& chip, std::int64_t rows, std::int64_t cols,
                            std::int64_t element_bytes = kAccumulatorBytes) {
  const double row = static_cast<double>(cols * element_bytes) / chip.bytes_per_cycle.vector;
  return static_cast<double>(rows) * std::max(row, 1.0);
}

}  // namespace tilewright
