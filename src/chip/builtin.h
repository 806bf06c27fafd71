// The chips that are built into the library, and the reader that they share with users' files.
#pragma once

#include <functional>
#include <string_view>

#include "tilewright/chip.h"

namespace tilewright {

// By name or alias, in any letter case. Null if there is none.
const Chip* find_builtin_chip(std::string_view name);

// Gives the chip that a file names as its `base`, or null.
using BaseLookup = std::function<const Chip*(std::string_view)>;

BuiltinChip read_chip_toml(std::string_view text, std::string_view source,
                           const BaseLookup& find_base);

}  // namespace tilewright
