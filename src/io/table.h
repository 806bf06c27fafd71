// A table of text, read a row at a time, with columns found by name.
//
//   const auto table = open_table({path}, {"m", "n"});
//   const Column m = table->column("m");
//   for (Row row; table->next(row);) {
//     if (row[m].empty()) row.reject(m, "a size is required");
//   }
//
// Names match whatever their letter case, spaces, hyphens and underscores. Cells come trimmed, and
// a column that the file lacks reads as empty cells. A row knows where it came from, so it can be
// parsed on any thread, for as long as its table lives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/text_input.h"
#include "tilewright/error.h"

namespace tilewright {

struct Column {
  static constexpr std::size_t kAbsent = SIZE_MAX;
  std::size_t index = kAbsent;

  explicit operator bool() const { return index != kAbsent; }
};

// An Error that already says where in a file it lies.
class RowError : public Error {
 public:
  using Error::Error;
};

class Table;

class Row {
 public:
  std::string_view operator[](Column column) const {
    if (column.index >= cells_.size()) return {};
    return {text_.data() + cells_[column.index].first, cells_[column.index].second};
  }

  // The cells that the row has, which may be fewer than the table's columns.
  std::size_t size() const { return cells_.size(); }
  std::size_t bytes() const { return text_.size() + cells_.size() * sizeof cells_[0]; }
  // The row's place among the rows, and its first line in the file, both from 1.
  std::int64_t number() const { return number_; }
  std::int64_t line() const { return line_; }
  const Table& table() const { return *table_; }

  // Throw RowError, naming the file and line and, if given, the column and its value.
  [[noreturn]] void reject(std::string_view reason) const;
  [[noreturn]] void reject(Column column, std::string_view reason) const;

  // For the kinds of table, to fill a row with.
  void start(const Table& table, std::int64_t line);
  void set(Column column, std::string_view cell);

 private:
  friend class Table;

  const Table* table_ = nullptr;
  std::int64_t number_ = 0;
  std::int64_t line_ = 0;
  std::string text_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> cells_;  // Offset and length.
};

class Table {
 public:
  virtual ~Table() = default;

  // Ask for every column before the first row. A name that the header has twice is an error.
  virtual Column column(std::string_view name);
  // Whether the header has it. JSON has no header.
  bool has_column(std::string_view name) const;

  // False after the last row.
  bool next(Row& row);

  // The file's name; empty for command-line flags.
  const std::string& source() const { return source_; }
  // As the file spells them.
  const std::vector<std::string>& names() const { return names_; }
  virtual std::optional<double> fraction_read() const { return std::nullopt; }
  // Where numbers have a decimal comma, files have another separator.
  virtual bool is_comma_separated() const { return false; }

  // Is told of each row that holds numbers but is passed over.
  std::function<void(std::string_view)> on_note = [](std::string_view) {};

 protected:
  virtual bool read(Row& row) = 0;

  std::string source_;
  std::vector<std::string> names_;

 private:
  std::int64_t rows_ = 0;
};

// The columns that a kind of file must have.
using Header = std::vector<std::string_view>;

// Reads CSV, or JSON objects if the text starts like them. The header of a CSV file is the first
// line that has all the `required` columns when split at commas, semicolons or tabs. Rows with no
// letter or digit, repeats of the header, comments and totals are passed over.
std::unique_ptr<Table> open_table(const InputFile& file, const Header& required);
// Likewise, for a file that may be of several kinds.
std::unique_ptr<Table> open_table_with_any(const InputFile& file, std::span<const Header> headers);

// Pairs of a name such as "--m" and a value, which make a table of one row.
using Flags = std::vector<std::pair<std::string, std::string>>;
std::unique_ptr<Table> table_of_flags(const Flags& flags);

bool same_column_name(std::string_view a, std::string_view b);

// Whether a spreadsheet would take the text for a formula. Such a cell is written with an
// apostrophe before it, which reading removes.
constexpr bool starts_like_formula(std::string_view text) {
  return !text.empty() && std::string_view("=+-@\t\r").contains(text[0]);
}

}  // namespace tilewright
