#include "chip/builtin.h"

#include <algorithm>

#include "core/text.h"

namespace tilewright {
namespace {

struct ChipFile {
  std::string_view name;
  std::string_view text;
};

constexpr auto kFiles = std::to_array<ChipFile>({
#include "chip_files.inc"
});

// Reads a file's base first, whichever of the two comes first in the list.
const Chip* read_once(std::string_view name, std::vector<BuiltinChip>& chips) {
  const auto* file = std::ranges::find(kFiles, name, &ChipFile::name);
  if (file == kFiles.end()) return nullptr;
  BuiltinChip& entry = chips[static_cast<std::size_t>(file - kFiles.begin())];
  if (entry.chip.name.empty()) {
    entry = read_chip_toml(file->text, name,
                           [&](std::string_view base) { return read_once(base, chips); });
  }
  return &entry.chip;
}

std::vector<BuiltinChip> read_all() {
  std::vector<BuiltinChip> chips(kFiles.size());
  for (const ChipFile& file : kFiles) read_once(file.name, chips);
  return chips;
}

}  // namespace

std::span<const BuiltinChip> builtin_chips() {
  static const std::vector<BuiltinChip> chips = read_all();
  return chips;
}

const Chip* find_builtin_chip(std::string_view name) {
  // People, and npu-smi, write 910B2 for Ascend910B2.
  const auto matches = [&](std::string_view known) {
    constexpr std::string_view kBrand = "Ascend";
    return equal_ignoring_case(name, known) ||
           (known.starts_with(kBrand) && equal_ignoring_case(name, known.substr(kBrand.size())));
  };
  for (const BuiltinChip& entry : builtin_chips()) {
    if (matches(entry.chip.name) || std::ranges::any_of(entry.aliases, matches)) return &entry.chip;
  }
  return nullptr;
}

}  // namespace tilewright
