#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "chip/builtin.h"
#include "core/fail.h"
#include "core/text.h"

namespace tilewright {
namespace {

// The largest real platform file has 20 KiB.
constexpr std::size_t kMaxFileBytes = 1 << 20;

bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() &&
         equal_ignoring_case(path.substr(path.size() - extension.size()), extension);
}

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

std::string read_file(const std::string& path) {
  std::string text(kMaxFileBytes + 1, '\0');
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) {
    fail(ErrorCode::io, "cannot read {}: {}", path, std::generic_category().message(errno));
  }
  if (text.size() > kMaxFileBytes) {
    fail(ErrorCode::invalid_argument, "{}: a chip file may have at most {} bytes", path,
         kMaxFileBytes);
  }
  if (text.contains('\0')) {
    fail(ErrorCode::invalid_argument, "{} is not UTF-8 text; save it with that encoding", path);
  }
  return text;
}

std::string builtin_names() {
  std::string names;
  for (const BuiltinChip& entry : builtin_chips()) {
    names += (names.empty() ? "" : ", ") + entry.chip.name;
  }
  return names;
}

}  // namespace

Chip load_chip(std::string_view name_or_path) {
  if (const Chip* chip = find_builtin_chip(name_or_path)) return *chip;
  const std::string path(name_or_path);
  if (has_extension(path, ".toml")) return chip_from_toml(read_file(path), path);
  if (has_extension(path, ".ini")) return chip_from_platform_ini(read_file(path), path);
  fail(ErrorCode::invalid_argument,
       "unknown chip '{}': give a .toml file, a CANN platform .ini file, or one of {}", path,
       builtin_names());
}

Chip default_chip() {
  const char* name = std::getenv("TILEWRIGHT_CHIP");
  if (name == nullptr || *name == '\0') return load_chip(kDefaultChip);
  try {
    return load_chip(name);
  } catch (const Error& error) {
    fail(error.code(), "TILEWRIGHT_CHIP: {}", error.what());
  }
}

}  // namespace tilewright
