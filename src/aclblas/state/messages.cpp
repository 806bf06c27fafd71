#include "aclblas/state/messages.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "aclblas/state/shared.h"
#include "core/fail.h"

namespace tilewright::acl {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

struct Log {
  bool to_stdout = false;
  bool to_stderr = false;
  File file;
  aclblasLogCallback callback = nullptr;

  bool has_receiver() const { return to_stdout || to_stderr || file || callback != nullptr; }
};

thread_local std::array<char, 1024> failure;

void write_line(std::FILE* file, const char* line) {
  std::fprintf(file, "%s\n", line);
  std::fflush(file);
}

}  // namespace

std::atomic<bool> log_is_on = false;

void report_failure(const char* entry, const char* reason) noexcept {
  std::snprintf(failure.data(), failure.size(), "%s: %s", entry, reason);
  if (log_is_on) write_log(failure.data());
}

const char* recent_failure() noexcept { return failure[0] == '\0' ? nullptr : failure.data(); }

void configure_log(bool on, bool to_stdout, bool to_stderr, const char* path) {
  File file;
  if (on && path != nullptr && *path != '\0') {
    file.reset(std::fopen(path, "ae"));
    if (!file) fail(ErrorCode::io, "cannot open logFile '{}': {}", path, std::strerror(errno));
  }
  Shared<Log>::with([&](Log& log) {
    log = {on && to_stdout, on && to_stderr, std::move(file), log.callback};
    log_is_on = log.has_receiver();
  });
}

void set_log_callback(aclblasLogCallback callback) {
  Shared<Log>::with([&](Log& log) {
    log.callback = callback;
    log_is_on = log.has_receiver();
  });
}

aclblasLogCallback log_callback() {
  return Shared<Log>::with([](Log& log) { return log.callback; });
}

void write_log(const char* line) {
  const aclblasLogCallback callback = Shared<Log>::with([&](Log& log) {
    if (log.to_stdout) write_line(stdout, line);
    if (log.to_stderr) write_line(stderr, line);
    if (log.file) write_line(log.file.get(), line);
    return log.callback;
  });
  // Outside the lock, since it may call the library.
  if (callback != nullptr) callback(line);
}

}  // namespace tilewright::acl
