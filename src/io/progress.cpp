#include "io/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace tilewright {

Progress::Progress() : on_terminal_(isatty(STDERR_FILENO) == 1) {}

void Progress::show(std::int64_t cases_done, std::optional<double> fraction) {
  constexpr int kWidth = 30;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  if (!on_terminal_ || elapsed.count() < 0.2) return;
  std::string bar;
  if (fraction) {
    const std::string filled(static_cast<std::size_t>(*fraction * kWidth), '#');
    bar = fmt::format("[{:.<{}}] {:3.0f}%  ", filled, kWidth, 100 * *fraction);
  }
  std::fputs(fmt::format("\r{}{} done in {:.0f} s\x1B[K", bar, cases_done, elapsed.count()).c_str(),
             stderr);
  visible_ = true;
}

void Progress::hide() {
  if (visible_) std::fputs("\r\x1B[K", stderr);
  visible_ = false;
}

}  // namespace tilewright
