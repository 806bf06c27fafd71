#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <optional>

#include "core/fail.h"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

std::optional<int> descriptor_named(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), "/proc/self/fd", ignored)) return std::nullopt;
  const std::string name = path.filename();
  int descriptor = -1;
  std::from_chars(name.data(), name.data() + name.size(), descriptor);
  return descriptor;
}

// Unlike realpath, this follows a link whose target does not exist yet, and stops at a descriptor.
fs::path end_of_links(fs::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  for (int link = 0; link < kMaxLinks && !descriptor_named(path); ++link) {
    const fs::path target = fs::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / target;
  }
  return path;
}

std::optional<struct stat> status_of(const std::string& path, int standard_stream) {
  struct stat status{};
  const int result = path == "-" ? fstat(standard_stream, &status) : stat(path.c_str(), &status);
  return result == 0 ? std::optional(status) : std::nullopt;
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : name_(path == "-" ? "standard output" : path) {
  const fs::path target = end_of_links(path);
  if (const auto open = path == "-" ? STDOUT_FILENO : descriptor_named(target)) {
    descriptor_ = dup(*open);
  } else if (struct stat old{}; stat(path.c_str(), &old) != 0) {
    if (errno == ENOENT) open_beside(target, 0666);
  } else if (!S_ISREG(old.st_mode)) {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (access(path.c_str(), W_OK) == 0) {
    open_beside(target, 0600);
    // Only root may give a file away, and some file systems have no permissions at all.
    std::ignore = fchown(descriptor_, geteuid() == 0 ? old.st_uid : -1, old.st_gid);
    fchmod(descriptor_, old.st_mode & 0777);
  }
  if (descriptor_ < 0) report_failure();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::open_beside(const std::string& target, unsigned mode) {
  target_ = target;
  for (int attempt = 0; descriptor_ < 0; ++attempt) {
    temporary_ =
        fs::path(target).replace_filename(fmt::format(".tilewright-{}-{}", getpid(), attempt));
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor_ < 0 && errno != EEXIST) report_failure();
  }
}

void OutputFile::write(std::string_view bytes) {
  if (text_ != nullptr) {
    text_->append(bytes);
    return;
  }
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) report_failure();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void OutputFile::commit() {
  if (temporary_.empty()) return;
  if (fsync(descriptor_) != 0 || rename(temporary_.c_str(), target_.c_str()) != 0) report_failure();
  temporary_.clear();
}

bool OutputFile::is_terminal() const { return isatty(descriptor_) == 1; }

void OutputFile::report_failure() const {
  fail(ErrorCode::io, "cannot write {}: {}", name_, std::strerror(errno));
}

bool overwrites(const std::string& output, const std::string& input) {
  const auto to = status_of(output, STDOUT_FILENO);
  const auto from = status_of(input, STDIN_FILENO);
  return to && from && S_ISREG(from->st_mode) && to->st_dev == from->st_dev &&
         to->st_ino == from->st_ino;
}

}  // namespace tilewright
