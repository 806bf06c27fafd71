// The classic spellings of a plan's keywords.
#pragma once

#include <string_view>

#include "tilewright/plan.h"

namespace tilewright {

std::string_view classic_branch_name(Strategy strategy);

}  // namespace tilewright
