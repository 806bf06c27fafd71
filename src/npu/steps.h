// Cutting a length into steps, of which the last may be short.
#pragma once

#include <algorithm>
#include <cstdint>

#include "plan/block_map.h"

namespace tilewright::npu {

// The most that one instruction takes along an axis, in whole fractals of any type.
inline constexpr std::int64_t kLongestStep = 4064;

template <typename Visit>
void for_each_step(std::int64_t length, std::int64_t step, Visit visit) {
  for (std::int64_t begin = 0; begin < length; begin += step) {
    visit(Range{begin, std::min(step, length - begin)});
  }
}

}  // namespace tilewright::npu
