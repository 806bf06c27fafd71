#include "io/text_input.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/fail.h"

namespace tilewright {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{1} << 16;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

int close_unless_standard(std::FILE* file) { return file == stdin ? 0 : std::fclose(file); }

}  // namespace

TextInput::TextInput(const InputFile& file)
    : name_(file.path == "-" ? "standard input" : file.path),
      encoding_(file.encoding),
      file_(file.path == "-" ? stdin : std::fopen(file.path.c_str(), "rbe"), close_unless_standard),
      decoder_(nullptr, iconv_close) {
  if (!file_) fail(ErrorCode::io, "cannot read {}: {}", name_, std::strerror(errno));
  struct stat status{};
  if (fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode)) {
    file_bytes_ = status.st_size;
  }
  iconv_t decoder = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<std::intptr_t>(decoder) == -1) {
    fail(ErrorCode::invalid_argument, "--encoding {} is unknown; `iconv -l` lists the names",
         encoding_);
  }
  decoder_.reset(decoder);
  if (refill() && text_.starts_with(kByteOrderMark)) position_ = kByteOrderMark.size();
}

// Stops before the first bytes that are not text, so that they are reported on their own line.
void TextInput::decode() {
  text_.resize(2 * kChunkBytes);
  char* from = undecoded_.data();
  char* to = text_.data();
  std::size_t from_left = undecoded_.size();
  std::size_t to_left = text_.size();
  iconv(decoder_.get(), &from, &from_left, &to, &to_left);
  text_.resize(text_.size() - to_left);
  undecoded_.erase(0, undecoded_.size() - from_left);
}

void TextInput::unify_line_endings() {
  if (!after_return_ && !text_.contains('\r')) return;
  std::size_t kept = 0;
  for (const char c : text_) {
    if (c != '\n' || !after_return_) text_[kept++] = c == '\r' ? '\n' : c;
    after_return_ = c == '\r';
  }
  text_.resize(kept);
}

bool TextInput::refill() {
  position_ = 0;
  text_.clear();
  while (text_.empty()) {
    const std::size_t held = undecoded_.size();
    undecoded_.resize(kChunkBytes);
    const std::size_t got =
        std::fread(undecoded_.data() + held, 1, kChunkBytes - held, file_.get());
    if (std::ferror(file_.get())) {
      fail(ErrorCode::io, "cannot read {}: {}", name_, std::strerror(errno));
    }
    bytes_read_ += static_cast<std::int64_t>(got);
    undecoded_.resize(held + got);
    if (undecoded_.empty()) return false;
    decode();
    if (undecoded_.size() == held + got) {
      fail(ErrorCode::invalid_argument,
           "{}, line {}: byte 0x{:02X} is not {} text; save the file as CSV, or name its encoding "
           "with --encoding, such as --encoding GBK or --encoding UTF-16",
           name_, line_, static_cast<unsigned char>(undecoded_[0]), encoding_);
    }
    unify_line_endings();
  }
  return true;
}

bool TextInput::read_line(std::string& line) {
  line.clear();
  if (peek() == EOF) return false;
  const std::int64_t number = line_;
  while (line_ == number && peek() != EOF) {
    const std::size_t end = std::min(text_.find('\n', position_), text_.size());
    line.append(text_, position_, end - position_);
    position_ = end;
    if (line.size() > kMaxRowBytes) {
      fail(ErrorCode::invalid_argument, "{}, line {}: longer than the limit of {} bytes", name_,
           number, kMaxRowBytes);
    }
    if (end < text_.size()) advance();
  }
  if (line.contains('\0')) {
    fail(ErrorCode::invalid_argument,
         "{}, line {}: a zero byte is not text; save the file as CSV, or name its encoding with "
         "--encoding, such as --encoding UTF-16LE",
         name_, number);
  }
  return true;
}

std::optional<double> TextInput::fraction_read() const {
  if (file_bytes_ == 0) return std::nullopt;
  const auto waiting = static_cast<double>(text_.size() - position_ + undecoded_.size());
  return std::clamp((static_cast<double>(bytes_read_) - waiting) / static_cast<double>(file_bytes_),
                    0.0, 1.0);
}

}  // namespace tilewright
