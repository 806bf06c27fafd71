// CANN's platform files. They are right about counts, clocks and sizes, but most of their rates are
// nominal or wrong, so those come from the built-in chip of the same name or architecture.
#include <ini.h>

#include <algorithm>
#include <map>
#include <optional>

#include "chip/builtin.h"
#include "chip/figures.h"
#include "core/fail.h"
#include "core/parse_number.h"

namespace tilewright {
namespace {

struct Architecture {
  std::int64_t number;
  std::string_view family;  // How Short_SoC_version starts. Older files have no NpuArch.
  std::string_view typical_chip;
  std::int64_t reserved_ub_bytes;  // Counted in the file's ub_size, but not a kernel's to use.
  // TB/s for each unit of ddr_rate, or 0 where that says nothing of the part.
  double tb_per_s_per_ddr_rate;
};

// On 3510, ddr_rate is the rated bandwidth spread over 32 cores at 1650 MHz, whatever the part has.
constexpr auto kArchitectures = std::to_array<Architecture>({
    {3510, "Ascend950", "Ascend950PR", 0, 32 * 1650e-6},
    {2201, "Ascend910B", "Ascend910B2", 8 * 1024 + 256, 0},
    {2201, "Ascend910_93", "Ascend910B2", 8 * 1024 + 256, 0},
});

// Gives inih one line at a time, without an indent or a # comment, which it would take as values.
// Only lists of intrinsics, which nothing here reads, are too long for inih's buffer and are cut.
char* next_line(char* buffer, int size, void* stream) {
  auto& rest = *static_cast<std::string_view*>(stream);
  if (rest.empty()) return nullptr;
  std::string_view line = rest.substr(0, rest.find('\n'));
  rest.remove_prefix(std::min(rest.size(), line.size() + 1));
  line = line.substr(0, line.find('#'));
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
  buffer[line.copy(buffer, static_cast<std::size_t>(size) - 2)] = '\0';
  return buffer;
}

class PlatformFile {
 public:
  PlatformFile(std::string_view text, std::string_view source) : source_(source) {
    if (const int line = ini_parse_stream(next_line, &text, remember, &values_); line != 0) {
      fail(ErrorCode::invalid_argument, "{}:{}: expected [section] or key=value", source, line);
    }
  }

  bool has(const std::string& key) const { return values_.contains(key); }

  const std::string& text(const std::string& key) const {
    if (!has(key)) {
      fail(ErrorCode::invalid_argument, "{}: {} is missing; is this a CANN platform file?", source_,
           key);
    }
    return values_.at(key);
  }

  template <typename T = std::int64_t>
  T number(const std::string& key) const {
    const std::string& digits = text(key);
    const std::optional<T> value = parse_number<T>(digits);
    if (!value || *value < 0) {
      fail(ErrorCode::invalid_argument, "{}: {} is '{}', but must be a {}number of 0 or more",
           source_, key, digits, std::is_integral_v<T> ? "whole " : "");
    }
    return *value;
  }

  const Architecture& architecture() const {
    const bool numbered = has("[version] NpuArch");
    const std::string key = numbered ? "[version] NpuArch" : "[version] Short_SoC_version";
    for (const Architecture& known : kArchitectures) {
      if (numbered ? number(key) == known.number : text(key).starts_with(known.family))
        return known;
    }
    fail(ErrorCode::not_supported,
         "{}: {} is {}, but only the 950 series (3510) and the 910B and A3 (2201) are known",
         source_, key, text(key));
  }

 private:
  using Values = std::map<std::string, std::string>;

  // As CANN does, ignores an empty value and keeps the first of two.
  static int remember(void* values, const char* section, const char* key, const char* value) {
    if (*value != '\0') {
      static_cast<Values*>(values)->emplace(fmt::format("[{}] {}", section, key), value);
    }
    return 1;
  }

  std::string_view source_;
  Values values_;
};

// The rates that the file cannot be trusted for.
Chip closest_builtin(const PlatformFile& file, const std::string& name, const Architecture& arch) {
  const Chip* same = find_builtin_chip(name);
  if (same != nullptr && same->arch == arch.number) return *same;
  Chip chip = load_chip(arch.typical_chip);
  if (arch.tb_per_s_per_ddr_rate > 0) {
    chip.hbm_tb_per_s =
        arch.tb_per_s_per_ddr_rate * file.number<double>("[AICoreMemoryRates] ddr_rate");
  }
  return chip;
}

}  // namespace

Chip chip_from_platform_ini(std::string_view text, std::string_view source) {
  const PlatformFile file(text, source);
  const std::string& name = file.text("[version] SoC_version");
  const Architecture& arch = file.architecture();

  Chip chip = closest_builtin(file, name, arch);
  chip.name = name;
  chip.cube_cores = file.number("[SoCInfo] cube_core_cnt");
  chip.vector_cores = file.number("[SoCInfo] vector_core_cnt");
  chip.clock_mhz = file.number<double>("[AICoreSpec] cube_freq");
  chip.bytes.l1 = file.number("[AICoreSpec] l1_size");
  chip.bytes.l0a = file.number("[AICoreSpec] l0_a_size");
  chip.bytes.l0b = file.number("[AICoreSpec] l0_b_size");
  chip.bytes.l0c = file.number("[AICoreSpec] l0_c_size");
  chip.bytes.bias_table = file.number("[AICoreSpec] bt_size");
  chip.bytes.ub = file.number("[AICoreSpec] ub_size") - arch.reserved_ub_bytes;
  chip.bytes.l2 = file.number("[SoCInfo] l2_size");
  if (const std::string key = "[SoCInfo] memory_size"; file.has(key)) {
    chip.bytes.hbm = file.number(key);
  }
  if (const std::string key = "[AICoreMemoryRates] l2_rate"; file.has(key)) {
    chip.bytes_per_cycle.gm_to_l1 = file.number<double>(key);
  }
  validate_chip(chip, source);
  return chip;
}

}  // namespace tilewright
