// Rows of results as an aligned table, CSV or JSON.
//
// A row is first encoded into a string by a Record, which any thread may do, and the strings are
// then written in order. Nothing is kept, so memory does not grow with the rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/output_file.h"

namespace tilewright {

enum class Format : std::uint8_t { table, csv, json };

enum class Align : std::uint8_t { left, right };

struct Heading {
  std::string_view name;
  Align align = Align::left;
  std::size_t width = 0;  // The least, in a table.
};

class Sheet;

// One row, to which each cell is added in turn. The last cell ends it.
class Record {
 public:
  Record(const Sheet& sheet, std::string& out) : sheet_(sheet), out_(out) {}

  void empty();
  void flag(bool value);
  void integer(std::int64_t value);
  // To six significant digits, or in a table to `decimals` places.
  void real(double value, int decimals = 2);
  // A number that is already spelled as JSON spells numbers.
  void number(std::string_view spelled);
  // It stays text in a spreadsheet, and cannot command a terminal.
  void text(std::string_view value);

 private:
  void begin_cell();
  void end_cell();

  const Sheet& sheet_;
  std::string& out_;
  std::size_t cell_ = 0;
};

class Sheet {
 public:
  // Only a table shows the caption, above its first row.
  Sheet(OutputFile& file, Format format, std::vector<Heading> headings, std::string caption = {});

  Format format() const { return format_; }
  bool is_on_terminal() const { return file_.is_terminal(); }

  // Widens a table's columns for these rows. Show it all that is at hand before writing any.
  void make_room(std::string_view records);
  void write(std::string_view records);
  // Both, when these are all the rows.
  void write_all(std::string_view records) {
    make_room(records);
    write(records);
  }
  // Only a table shows the summary. One without rows shows nothing else.
  void finish(std::string_view summary = {});

 private:
  friend class Record;

  void start();
  void write_aligned(std::string_view records);

  OutputFile& file_;
  Format format_;
  std::vector<Heading> headings_;
  std::vector<std::string> keys_;  // What comes before each cell.
  std::string caption_;
  bool started_ = false;
};

}  // namespace tilewright
