// The one exception that Tilewright throws. Its code tells an interface which status to return,
// and its message tells a person what to change.
#pragma once

#include <stdexcept>
#include <string>

namespace tilewright {

enum class ErrorCode {
  invalid_argument,
  not_supported,
  out_of_memory,
  device_unavailable,
  device_failure,
  io,
};

class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace tilewright
