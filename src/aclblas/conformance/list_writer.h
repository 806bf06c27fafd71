// Builds a test list row by row, from a seeded generator whose draws are the same everywhere.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright::conformance {

// A row's cells by column. Those left out take their defaults.
class Cells {
 public:
  Cells(int m, int n, int k, int batch_count);

  Cells& set(const std::string& column, std::string_view text);
  Cells& set(const std::string& column, std::int64_t number);
  Cells& transposes(std::string_view pair);
  Cells& scalars(std::string_view alpha, std::string_view beta);
  Cells& fills(std::string_view a, std::string_view b, std::string_view c);
  // Rows beyond the smallest legal leading dimensions. Call it after `transposes`.
  Cells& padded(int a, int b, int c);
  // Elements between one matrix and the next, or with `direction` -1 the one before.
  Cells& spaced(int gap, int direction = 1);
  Cells& expect(std::string_view status) { return set("expect_result", status); }

  std::string operator[](const std::string& column) const;

 private:
  struct Stored {
    int rows;
    int columns;
  };
  Stored stored(char operand) const;

  int m_, n_, k_;
  std::map<std::string, std::string> cells_;
};

class ListWriter {
 public:
  // The columns are the vendor's, and then these.
  explicit ListWriter(const std::vector<std::string>& more_columns = {});

  // Names the case after its category and its number in that.
  void add(const std::string& category, std::string_view description, const Cells& cells);
  void add_named(std::string_view name, std::string_view description, Cells cells);
  void save(const std::string& path) const;

  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
  template <typename Range>
  auto one_of(const Range& choices) {
    return choices[between(0, static_cast<int>(std::size(choices)) - 1)];
  }
  // Each doubling of size is as likely as the next, and its ends are favoured.
  int side(int max_log2);

 private:
  std::vector<std::string> columns_;
  std::map<std::string, int> counts_;
  int rows_ = 0;
  std::string text_;
  std::mt19937 random_{2026};
};

}  // namespace tilewright::conformance
