// Throws the coded error with a formatted message, out of line of the code that checks.
#pragma once

#include <fmt/core.h>

#include <utility>

#include "tilewright/error.h"

namespace tilewright {

template <typename... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorCode code, fmt::format_string<Args...> format,
                                                 Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace tilewright
