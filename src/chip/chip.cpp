#include "tilewright/chip.h"

#include <algorithm>

#include "chip/figures.h"
#include "core/fail.h"

namespace tilewright {

std::string_view name_of(Space space) {
  constexpr std::array<std::string_view, kSpaces.size()> kNames = {"L1",  "L0A",        "L0B",
                                                                   "L0C", "bias table", "UB"};
  return kNames[static_cast<std::size_t>(space)];
}

std::int64_t Chip::capacity(Space space) const {
  switch (space) {
    case Space::l1: return bytes.l1;
    case Space::l0a: return bytes.l0a;
    case Space::l0b: return bytes.l0b;
    case Space::l0c: return bytes.l0c;
    case Space::bias_table: return bytes.bias_table;
    case Space::ub: return bytes.ub;
  }
  return 0;
}

std::int64_t Chip::cube_macs(DType input, bool hf32) const {
  switch (input) {
    case DType::fp16: return macs_per_cycle.fp16;
    case DType::bf16: return macs_per_cycle.bf16;
    case DType::fp32:
      return hf32 && macs_per_cycle.hf32 > 0 ? macs_per_cycle.hf32 : macs_per_cycle.fp32;
    case DType::int8: return macs_per_cycle.int8;
    case DType::fp8_e4m3:
    case DType::fp8_e5m2: return macs_per_cycle.fp8;
    case DType::int32:
    case DType::complex64: return 0;
  }
  return 0;
}

double Chip::peak_tflops(DType input, bool hf32) const {
  return 2e-6 * static_cast<double>(cube_cores * cube_macs(input, hf32)) * clock_mhz;
}

void validate_chip(const Chip& chip, std::string_view source) {
  constexpr std::size_t kMaxNameBytes = 128;
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  if (chip.name.empty() || chip.name.size() > kMaxNameBytes ||
      std::ranges::any_of(chip.name, is_control)) {
    fail(ErrorCode::invalid_argument, "{}: the name must be one line of 1 to {} bytes", source,
         kMaxNameBytes);
  }
  for_each_figure(chip, [&](const char* key, auto figure, double least, double most) {
    const auto value = static_cast<double>(figure);
    if (value >= least && value <= most) return;
    fail(ErrorCode::invalid_argument, "{}: {} is {}, but must be from {} to {}", source, key,
         figure, least, most);
  });
}

void validate(const Chip& chip) { validate_chip(chip, "chip"); }

}  // namespace tilewright
