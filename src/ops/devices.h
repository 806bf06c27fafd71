// The devices, by the names that users give them. Each is opened on first use and lives until the
// process ends. One that is not there is an error: no other ever stands in for it.
#pragma once

#include <string_view>

#include "core/device.h"

namespace tilewright {

// "cpu", "sim" or "cuda", in any letter case.
Device& device_named(std::string_view name);

// The one that TILEWRIGHT_DEVICE names when this first succeeds, or the CPU if it is not set.
Device& default_device();

}  // namespace tilewright
