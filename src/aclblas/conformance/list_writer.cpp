#include "aclblas/conformance/list_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "core/fail.h"

namespace tilewright::conformance {

Cells::Cells(int m, int n, int k, int batch_count) : m_(m), n_(n), k_(k) {
  set("m", m).set("n", n).set("k", k).set("batchCount", batch_count);
  transposes("NN").fills("RANDOM_NORM_1", "RANDOM_NORM_1", "RANDOM_NORM_1").expect("SUCCESS");
}

Cells& Cells::set(const std::string& column, std::string_view text) {
  cells_[column] = text;
  return *this;
}

Cells& Cells::set(const std::string& column, std::int64_t number) {
  return set(column, std::to_string(number));
}

Cells& Cells::transposes(std::string_view pair) {
  return set("transA", pair.substr(0, 1)).set("transB", pair.substr(1));
}

Cells& Cells::scalars(std::string_view alpha, std::string_view beta) {
  return set("alpha", alpha).set("beta", beta);
}

Cells& Cells::fills(std::string_view a, std::string_view b, std::string_view c) {
  return set("a_fill", a).set("b_fill", b).set("c_fill", c);
}

Cells::Stored Cells::stored(char operand) const {
  if (operand == 'A') return (*this)["transA"] == "N" ? Stored{m_, k_} : Stored{k_, m_};
  if (operand == 'B') return (*this)["transB"] == "N" ? Stored{k_, n_} : Stored{n_, k_};
  return {m_, n_};
}

Cells& Cells::padded(int a, int b, int c) {
  const auto least = [&](char operand) { return std::max(stored(operand).rows, 1); };
  return set("lda", least('A') + a).set("ldb", least('B') + b).set("ldc", least('C') + c);
}

Cells& Cells::spaced(int gap, int direction) {
  for (const auto& [operand, ld] : {std::pair{'A', "lda"}, {'B', "ldb"}, {'C', "ldc"}}) {
    set(std::string("stride") + operand,
        direction * (std::stoll((*this)[ld]) * stored(operand).columns + gap));
  }
  return *this;
}

std::string Cells::operator[](const std::string& column) const {
  const auto cell = cells_.find(column);
  return cell == cells_.end() ? "" : cell->second;
}

ListWriter::ListWriter(const std::vector<std::string>& more_columns)
    : columns_{
          "case_name",   "description", "transA",      "transB",        "m",          "n",
          "k",           "alpha",       "beta",        "lda",           "ldb",        "ldc",
          "batchCount",  "a_fill",      "b_fill",      "c_fill",        "alpha_null", "beta_null",
          "aarray_null", "barray_null", "carray_null", "expect_result", "random_seed"} {
  columns_.append_range(more_columns);
  for (const std::string& column : columns_) text_ += column + ',';
  text_.back() = '\n';
}

void ListWriter::add(const std::string& category, std::string_view description,
                     const Cells& cells) {
  add_named(fmt::format("{}_{:03}", category, ++counts_[category]), description, cells);
}

void ListWriter::add_named(std::string_view name, std::string_view description, Cells cells) {
  cells.set("case_name", name)
      .set("description", description)
      .set("random_seed", 20'260'000 + ++rows_);
  for (const std::string& column : columns_) text_ += cells[column] + ',';
  text_.back() = '\n';
}

void ListWriter::save(const std::string& path) const {
  if (!(std::ofstream(path) << text_ << std::flush)) fail(ErrorCode::io, "cannot write {}", path);
}

int ListWriter::side(int max_log2) {
  const int power = 1 << between(1, max_log2);
  return between(0, 2) == 0 ? power + between(-1, 1) : between(power / 2, power);
}

}  // namespace tilewright::conformance
