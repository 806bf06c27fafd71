#include "io/json_table.h"

#include <fmt/core.h>

#include <functional>
#include <istream>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "core/fail.h"

namespace tilewright {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kWhiteSpace = " \t\n";

// Lends the text to the parser without reading ahead of it, up to one row's limit.
class RowBuffer final : public std::streambuf {
 public:
  explicit RowBuffer(TextInput& input) : input_(input) {}

  bool exhausted() const { return bytes_ == kMaxRowBytes; }

 private:
  int_type underflow() override { return exhausted() ? EOF : input_.peek(); }
  int_type uflow() override {
    const int_type byte = underflow();
    if (byte != EOF) {
      input_.advance();
      ++bytes_;
    }
    return byte;
  }

  TextInput& input_;
  std::size_t bytes_ = 0;
};

// Takes the parser's events for one object. Whatever lies under an unknown key is passed over.
class RowFiller final : public Json::json_sax_t {
 public:
  RowFiller(Row& row, std::function<Column(const std::string&)> find)
      : row_(row), find_(std::move(find)) {}

  bool key(std::string& name) override {
    if (depth_ > 1) return true;
    column_ = find_(name);
    if (!row_[column_].empty()) row_.reject(column_, "the object has this key twice");
    return true;
  }

  bool null() override { return true; }
  bool boolean(bool value) override { return fill(value ? "true" : "false"); }
  bool number_integer(std::int64_t value) override { return fill(std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) override { return fill(std::to_string(value)); }
  bool number_float(double value, const std::string& /*spelled*/) override {
    return fill(fmt::format("{}", value));
  }
  bool string(std::string& value) override { return fill(value); }
  bool binary(Json::binary_t& /*value*/) override { return false; }

  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

 private:
  bool fill(std::string_view cell) {
    if (column_) row_.set(column_, cell);
    return true;
  }

  bool enter() {
    if (column_) row_.reject(column_, "must be a number or text, not an array or an object");
    ++depth_;
    return true;
  }

  bool leave() {
    --depth_;
    return true;
  }

  Row& row_;
  std::function<Column(const std::string&)> find_;
  Column column_;
  int depth_ = 0;
};

class JsonTable final : public Table {
 public:
  explicit JsonTable(TextInput input) : input_(std::move(input)) {
    source_ = input_.name();
    in_array_ = take('[');
  }

  // Any object may have any key, so the columns are those that are asked for.
  Column column(std::string_view name) override {
    if (!Table::column(name)) names_.emplace_back(name);
    return Table::column(name);
  }

  std::optional<double> fraction_read() const override { return input_.fraction_read(); }

 private:
  int next_mark() {
    while (kWhiteSpace.find(static_cast<char>(input_.peek())) != std::string_view::npos) {
      input_.advance();
    }
    return input_.peek();
  }

  bool take(char mark) {
    if (next_mark() != mark) return false;
    input_.advance();
    return true;
  }

  Column column_of_key(const std::string& key) {
    constexpr std::size_t kMaxRemembered = 256;
    if (const auto known = keys_.find(key); known != keys_.end()) return known->second;
    const Column found = Table::column(key);
    if (keys_.size() < kMaxRemembered) keys_.emplace(key, found);
    return found;
  }

  bool read(Row& row) override {
    if (in_array_ && take(']')) in_array_ = false;
    const int mark = next_mark();
    if (mark == EOF && !in_array_) return false;
    row.start(*this, input_.line());
    if (mark != '{') row.reject(mark == EOF ? "the array never ends" : "expected a JSON object");

    RowBuffer buffer(input_);
    std::istream stream(&buffer);
    RowFiller filler(row, [this](const std::string& key) { return column_of_key(key); });
    if (!Json::sax_parse(stream, &filler, Json::input_format_t::json, /*strict=*/false)) {
      if (buffer.exhausted()) {
        row.reject(fmt::format("an object is longer than the limit of {} bytes", kMaxRowBytes));
      }
      fail(ErrorCode::invalid_argument, "{}, line {}: this is not valid JSON", source_,
           input_.line());
    }
    take(',');
    return true;
  }

  TextInput input_;
  bool in_array_ = false;
  std::unordered_map<std::string, Column> keys_;
};

}  // namespace

bool starts_like_json(std::string_view text) {
  std::string marks;
  for (const char c : text) {
    if (!kWhiteSpace.contains(c)) marks += c;
    if (marks.size() == 2) break;
  }
  return marks == "[{" || marks == "[]" || marks == "{\"";
}

std::unique_ptr<Table> read_json_table(TextInput input) {
  return std::make_unique<JsonTable>(std::move(input));
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tilewright
