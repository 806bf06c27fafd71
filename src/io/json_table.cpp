#include "io/json_table.h"

#include <fmt/core.h>

#include <istream>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "core/fail.h"

namespace tilewright {
namespace {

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

  nlohmann::json parse_object(const Row& row) {
    RowBuffer buffer(input_);
    std::istream stream(&buffer);
    nlohmann::json object;
    try {
      stream >> object;
    } catch (const nlohmann::json::exception&) {
      if (buffer.exhausted()) {
        row.reject(fmt::format("an object is longer than the limit of {} bytes", kMaxRowBytes));
      }
      fail(ErrorCode::invalid_argument, "{}, line {}: this is not valid JSON", source_,
           input_.line());
    }
    return object;
  }

  bool read(Row& row) override {
    if (in_array_ && take(']')) in_array_ = false;
    const int mark = next_mark();
    if (mark == EOF && !in_array_) return false;
    row.start(*this, input_.line());
    if (mark != '{') row.reject(mark == EOF ? "the array never ends" : "expected a JSON object");

    const nlohmann::json object = parse_object(row);
    for (const auto& [key, value] : object.get_ref<const nlohmann::json::object_t&>()) {
      const Column column = column_of_key(key);
      if (!column || value.is_null()) continue;
      if (value.is_structured()) row.reject(fmt::format("{} must be a number or text", key));
      if (!row[column].empty()) row.reject(fmt::format("{} is given twice", key));
      row.set(column, value.is_string() ? value.get<std::string>() : value.dump());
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
    if (kWhiteSpace.find(c) == std::string_view::npos) marks += c;
    if (marks.size() == 2) break;
  }
  return marks == "[{" || marks == "[]" || marks == "{\"";
}

std::unique_ptr<Table> read_json_table(TextInput input) {
  return std::make_unique<JsonTable>(std::move(input));
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace tilewright
