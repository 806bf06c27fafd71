// A file or standard input as UTF-8 text, in constant memory. iconv does the decoding, which also
// checks it. A leading byte-order mark is dropped, and LF, CRLF and CR each end a line.
#pragma once

#include <iconv.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace tilewright {

// The longest line, or row of several lines, that is read.
inline constexpr std::size_t kMaxRowBytes = std::size_t{1} << 20;

struct InputFile {
  std::string path;  // "-" is standard input.
  std::string encoding = "UTF-8";
};

class TextInput {
 public:
  explicit TextInput(const InputFile& file);

  // The next byte, or EOF. Every line ending reads as '\n'.
  int peek() {
    if (position_ == text_.size() && !refill()) return EOF;
    return static_cast<unsigned char>(text_[position_]);
  }
  // Only after `peek` gave a byte.
  void advance() { line_ += text_[position_++] == '\n' ? 1 : 0; }

  // The rest of the line, without its ending. False at the end of the text.
  bool read_line(std::string& line);

  // What comes next, as far as it has been decoded.
  std::string_view ahead() const { return std::string_view(text_).substr(position_); }

  const std::string& name() const { return name_; }
  // The line of the next byte, from 1.
  std::int64_t line() const { return line_; }
  // Unknown for a pipe.
  std::optional<double> fraction_read() const;

 private:
  bool refill();
  void decode();
  void unify_line_endings();

  std::string name_;
  std::string encoding_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::unique_ptr<void, int (*)(iconv_t)> decoder_;
  std::int64_t file_bytes_ = 0;
  std::int64_t bytes_read_ = 0;

  std::string undecoded_;
  std::string text_;
  std::size_t position_ = 0;
  std::int64_t line_ = 1;
  bool after_return_ = false;
};

}  // namespace tilewright
