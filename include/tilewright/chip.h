// An Ascend chip as data: its cores, what its memories hold, and how fast its pipes run.
//
// The built-in chips are the files in chips/. docs/chips.md describes their format, whose keys are
// the members below. Every function here that returns a Chip has validated it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tilewright/dtype.h"

namespace tilewright {

inline constexpr std::int64_t kChipVersion = 1;
inline constexpr std::string_view kDefaultChip = "Ascend950PR";

// The memories inside one core. The unified buffer is a vector core's, the others a cube core's.
enum class Space : std::uint8_t { l1, l0a, l0b, l0c, bias_table, ub };

inline constexpr std::array kSpaces = {Space::l1,  Space::l0a,        Space::l0b,
                                       Space::l0c, Space::bias_table, Space::ub};

// As the hardware's manuals write it: "L1", "L0A", "L0B", "L0C", "bias table", "UB".
std::string_view name_of(Space space);

struct Chip {
  std::string name;
  std::int64_t arch = 0;  // CANN's NpuArch: 3510 for the 950 series, 2201 for the 910B and A3.
  std::int64_t cube_cores = 0;
  std::int64_t vector_cores = 0;
  double clock_mhz = 0;

  struct Bytes {
    std::int64_t l1 = 0, l0a = 0, l0b = 0, l0c = 0, bias_table = 0, ub = 0;  // Of one core.
    std::int64_t l2 = 0, hbm = 0;                                            // Of the chip.
    bool operator==(const Bytes&) const = default;
  } bytes;

  // Multiply-adds of one cube core in a cycle, or 0 for a type that it lacks.
  struct MacsPerCycle {
    std::int64_t fp16 = 0, bf16 = 0, fp32 = 0, hf32 = 0, int8 = 0, fp8 = 0;
    bool operator==(const MacsPerCycle&) const = default;
  } macs_per_cycle;

  // Of one core. The paths from and to global memory (GM) are rated for L2 hits.
  struct BytesPerCycle {
    double gm_to_l1 = 0, l1_to_l0a = 0, l1_to_l0b = 0, l0c_to_gm = 0;
    double gm_to_ub = 0, ub_to_gm = 0, vector = 0;
    double on_chip = 0;      // Between L0C, L1 and UB.
    double l1_to_table = 0;  // To the bias table, the fixpipe buffer and the MX scales.
    bool operator==(const BytesPerCycle&) const = default;
  } bytes_per_cycle;

  // The least that one instruction takes, however little it does.
  struct MinCycles {
    double gm_to_l1 = 0, l1_to_l0 = 0, mmad = 0, l0c_to_gm = 0, gm_to_ub = 0, ub_to_gm = 0;
    double copy_interval = 0;  // From one's start to the next's, for copies with GM, which overlap.
    bool operator==(const MinCycles&) const = default;
  } min_cycles;

  double hbm_tb_per_s = 0;   // Shared by all cores.
  double l2_tb_per_s = 0;    // Likewise.
  double min_row_bytes = 0;  // A shorter row of a strided copy takes as long as one of this length.
  double launch_us = 0;

  std::int64_t capacity(Space space) const;
  // One cube core's rate for an input type, or 0. `hf32` matters to FP32 alone.
  std::int64_t cube_macs(DType input, bool hf32 = false) const;
  bool supports(DType input) const { return cube_macs(input) > 0; }
  // Of all cube cores together, counting two operations for a multiply-add.
  double peak_tflops(DType input, bool hf32 = false) const;

  bool operator==(const Chip&) const = default;
};

// Throws unless every figure is within the range that docs/chips.md gives it.
void validate(const Chip& chip);

struct BuiltinChip {
  Chip chip;
  std::vector<std::string> aliases;  // Other names, the full SoC names among them.
};

// In order of name.
std::span<const BuiltinChip> builtin_chips();

// A built-in name or alias in any letter case, or the path of a .toml or a CANN platform .ini file.
Chip load_chip(std::string_view name_or_path);

// The chip that TILEWRIGHT_CHIP names, or else kDefaultChip.
Chip default_chip();

// `source` names the text in error messages.
Chip chip_from_toml(std::string_view text, std::string_view source);
Chip chip_from_platform_ini(std::string_view text, std::string_view source);

}  // namespace tilewright
