// What one instruction costs a core, in cycles, and the fractal that the cube works in.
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

// Elements in one row of a fractal, which is also the cube's step along K.
constexpr std::int64_t fractal_width(DType type) { return kFractalRowBytes / size_of(type); }

constexpr std::int64_t pad_rows(std::int64_t rows) { return round_up(rows, kFractalRows); }

// The bytes whose time a copy of `rows` rows takes. Rows that follow each other count as one.
inline double effective_bytes(const Chip& chip, double rows, double row_bytes, bool contiguous) {
  return rows * (contiguous ? row_bytes : std::max(row_bytes, chip.min_row_bytes));
}

enum class Path : std::uint8_t { gm_to_l1, l1_to_l0a, l1_to_l0b, l0c_to_gm, gm_to_ub, ub_to_gm };

inline double copy_cycles(const Chip& chip, Path path, double bytes) {
  const Chip::BytesPerCycle& rate = chip.bytes_per_cycle;
  const Chip::MinCycles& least = chip.min_cycles;
  switch (path) {
    case Path::gm_to_l1: return std::max(bytes / rate.gm_to_l1, least.gm_to_l1);
    case Path::l1_to_l0a: return std::max(bytes / rate.l1_to_l0a, least.l1_to_l0);
    case Path::l1_to_l0b: return std::max(bytes / rate.l1_to_l0b, least.l1_to_l0);
    case Path::l0c_to_gm: return std::max(bytes / rate.l0c_to_gm, least.l0c_to_gm);
    case Path::gm_to_ub: return std::max(bytes / rate.gm_to_ub, least.gm_to_ub);
    case Path::ub_to_gm: return std::max(bytes / rate.ub_to_gm, least.ub_to_gm);
  }
  return 0;
}

// The chip must have the type. The cube multiplies whole fractals, padding included.
inline double mmad_cycles(const Chip& chip, DType type, bool hf32, std::int64_t m, std::int64_t n,
                          std::int64_t k) {
  const double macs = static_cast<double>(pad_rows(m)) * static_cast<double>(pad_rows(n)) *
                      static_cast<double>(round_up(k, fractal_width(type)));
  return std::max(macs / static_cast<double>(chip.cube_macs(type, hf32)), chip.min_cycles.mmad);
}

// One elementwise operation on rows of accumulators. Each row starts a new vector.
inline double vector_cycles(const Chip& chip, std::int64_t rows, std::int64_t cols) {
  const double row = static_cast<double>(cols * kAccumulatorBytes) / chip.bytes_per_cycle.vector;
  return static_cast<double>(rows) * std::max(row, 1.0);
}

}  // namespace tilewright
