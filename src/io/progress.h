// A progress bar on standard error, shown only on a terminal and only once the work has taken long
// enough for someone to wonder.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace tilewright {

class Progress {
 public:
  Progress();
  ~Progress() { hide(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // Without a fraction, as for a pipe, it shows the count alone.
  void show(std::int64_t cases_done, std::optional<double> fraction);
  // Before anything else is written that may reach the same terminal.
  void hide();

 private:
  bool on_terminal_;
  bool visible_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace tilewright
