// What sets the two generations of AI Core apart, other than the sizes and rates of a Chip.
#pragma once

#include <cstdint>

#include "tilewright/chip.h"
#include "tilewright/tile/type.h"

namespace tilewright::tile {

struct Generation {
  bool is_950;  // It has mutexes, registers, SIMT, MX scales, and paths between cube and vector.
  Layout left_layout;
  int event_ids;
  std::int64_t fixpipe_buffer_bytes;
  std::int64_t mx_buffer_bytes;
  std::int64_t reserved_ub_bytes;  // Above Chip::bytes.ub.
  int ub_bank_groups;
  int slow_lanes;  // Elements in a cycle of exp, log, sqrt and div.
  double vector_start_cycles;
};

inline constexpr Generation k950 = {true, Layout::nz, 16, 4096, 4096, 8192, 8, 16, 35};
inline constexpr Generation k910 = {false, Layout::zz, 8, 2048, 0, 8448, 16, 32, 24};

inline const Generation& generation_of(const Chip& chip) { return chip.arch >= 3000 ? k950 : k910; }

inline constexpr std::int64_t kBlockBytes = 32;  // The unit of UB and L1, and a row of a bank.
inline constexpr int kMutexIds = 32;
inline constexpr int kVectorRegisters = 32;
inline constexpr int kMaskRegisters = 8;
inline constexpr int kMemorySpaces = 10;

// Of a tile's start.
constexpr std::int64_t alignment_of(MemorySpace space) {
  if (space == MemorySpace::left || space == MemorySpace::right) return 512;
  return space == MemorySpace::acc ? 64 : kBlockBytes;
}

}  // namespace tilewright::tile
