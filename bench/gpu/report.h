// The rows of the table that `make gpu-check` prints.
#pragma once

#include <fmt/core.h>

#include <string_view>

namespace tilewright::bench {

class Report {
 public:
  void row(std::string_view what, std::string_view figures, bool met) {
    fmt::print("{:<58} {:<52} {}\n", what, figures, met ? "ok" : "MISSED");
    all_met_ &= met;
  }

  bool all_met() const { return all_met_; }

 private:
  bool all_met_ = true;
};

}  // namespace tilewright::bench
