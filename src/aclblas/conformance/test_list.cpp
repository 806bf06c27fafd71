#include "aclblas/conformance/test_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "core/parse_number.h"
#include "core/text.h"
#include "io/cells.h"

namespace tilewright::conformance {
namespace {

constexpr int kInvalidOperation = 255;

constexpr auto kComputeTypes = std::to_array<std::string_view>(
    {"16F", "16F_PEDANTIC", "32F", "32F_PEDANTIC", "32F_FAST_16F", "32F_FAST_16BF", "32F_FAST_TF32",
     "64F", "64F_PEDANTIC", "32I", "32I_PEDANTIC"});
constexpr auto kAlgos = std::to_array<std::string_view>(
    {"DEFAULT", "ALGO0", "ALGO1", "ALGO2", "ALGO3", "ALGO4", "ALGO5", "ALGO6", "ALGO7"});
constexpr auto kOperations = std::to_array<std::string_view>({"N", "T", "C"});

std::optional<double> parse_part(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return parse_number<double>(text);
}

// Unlike a case file's scalars, these may be infinite or NaN.
std::optional<std::complex<double>> parse_scalar(std::string_view text) {
  const std::size_t split = text.find(';');
  const std::optional<double> real = parse_part(text.substr(0, split));
  const std::optional<double> imaginary =
      split == std::string_view::npos ? 0 : parse_part(text.substr(split + 1));
  if (!real || !imaginary) return std::nullopt;
  return std::complex(*real, *imaginary);
}

// An enumerator's name, with or without each part of its prefix.
template <typename Enum>
std::optional<Enum> parse_name(std::string_view text, std::string_view prefix,
                               std::span<const std::string_view> names, int first_value = 0) {
  for (const std::string_view part : {std::string_view("ACLBLAS_"), prefix}) {
    if (equal_ignoring_case(text.substr(0, part.size()), part)) text.remove_prefix(part.size());
  }
  const auto name =
      std::ranges::find_if(names, [&](auto own) { return equal_ignoring_case(own, text); });
  if (name == names.end()) return std::nullopt;
  return static_cast<Enum>(first_value + (name - names.begin()));
}

std::optional<aclblasOperation_t> parse_operation(std::string_view text) {
  if (equal_ignoring_case(text, "H") || equal_ignoring_case(text, "ACLBLAS_OP_H")) {
    return ACLBLAS_OP_C;
  }
  const std::optional<int> number =
      equal_ignoring_case(text, "INVALID") ? kInvalidOperation : parse_number<int>(text);
  if (number) return static_cast<aclblasOperation_t>(*number);
  return parse_name<aclblasOperation_t>(text, "OP_", kOperations, ACLBLAS_OP_N);
}

// The readers below are like those of io/cells.h: each takes a row and a column, and gives nothing
// for an empty cell.

template <typename T>
std::optional<T> argument_cell(const Row& row, Column column) {
  const std::optional<std::int64_t> value = integer_cell(row, column);
  if (value && !std::in_range<T>(*value)) row.reject(column, "this does not fit the argument");
  return value;
}

template <typename Parse>
auto parsed_by(Parse parse, std::string_view expectation) {
  return [=](const Row& row, Column column) -> decltype(parse("")) {
    if (row[column].empty()) return std::nullopt;
    const auto value = parse(row[column]);
    if (!value) row.reject(column, fmt::format("must be {}", expectation));
    return value;
  };
}

template <typename Enum>
auto one_of(std::span<const std::string_view> names, std::string_view prefix,
            std::string_view expectation) {
  return parsed_by([=](std::string_view text) { return parse_name<Enum>(text, prefix, names); },
                   expectation);
}

// How each column that the table may have changes a case.
class Fields {
 public:
  explicit Fields(Table& table) : table_(table) {
    const auto operation = parsed_by(parse_operation, "N, T, C, INVALID or a number");
    const auto scalar = parsed_by(parse_scalar, "a number such as 1.5, or for complex 1.5;-2");
    add("entry", parsed_by(parse_entry, "an entry such as CgemmBatched"), &TestCase::entry);
    add("transA", operation, &TestCase::transa);
    add("transB", operation, &TestCase::transb);
    add("m", argument_cell<int>, &TestCase::m);
    add("n", argument_cell<int>, &TestCase::n);
    add("k", argument_cell<int>, &TestCase::k);
    add("batchCount", argument_cell<int>, &TestCase::batch_count);
    add("alpha", scalar, &TestCase::alpha);
    add("beta", scalar, &TestCase::beta);
    add("alpha_null", flag_cell, &TestCase::null_alpha);
    add("beta_null", flag_cell, &TestCase::null_beta);
    add("random_seed", argument_cell<std::uint32_t>, &TestCase::seed);
    add("computeType",
        one_of<aclblasComputeType_t>(kComputeTypes, "COMPUTE_", "a name such as COMPUTE_32F"),
        &TestCase::compute_type);
    add("algo", one_of<aclblasGemmAlgo_t>(kAlgos, "GEMM_", "DEFAULT, or ALGO0 to ALGO7"),
        &TestCase::algo);
    add("expect_result",
        one_of<aclblasStatus_t>(kStatusNames, "STATUS_", "a status such as SUCCESS"),
        &TestCase::expected);
    add_operand("a", &TestCase::a);
    add_operand("b", &TestCase::b);
    add_operand("c", &TestCase::c);
  }

  void apply(const Row& row, TestCase& test) const {
    for (const auto& field : fields_) field(row, test);
  }

 private:
  void add_operand(const std::string& letter, OperandSpec TestCase::* operand) {
    const auto fill = parsed_by(parse_fill, "a fill such as RANDOM_NORM_1 or VALUE_NORM_0");
    add(letter + "type", dtype_cell, operand, &OperandSpec::type);
    add(letter + "_fill", fill, operand, &OperandSpec::fill);
    add("ld" + letter, argument_cell<int>, operand, &OperandSpec::ld);
    add("stride" + letter, integer_cell, operand, &OperandSpec::stride);
    add(letter + "array_null", flag_cell, operand, &OperandSpec::null);
  }

  // `path` leads from the case to the member that the column sets.
  template <typename Read, typename... Path>
  void add(std::string_view name, Read read, Path... path) {
    fields_.emplace_back([=, column = table_.column(name)](const Row& row, TestCase& test) {
      // NOLINTNEXTLINE(bugprone-optional-value-conversion): only some members are optional.
      if (const auto value = read(row, column)) (test.*....*path) = *value;
    });
  }

  Table& table_;
  std::vector<std::function<void(const Row&, TestCase&)>> fields_;
};

// Each matrix has its own seed, so the matrices of an operand are all one or do not overlap.
void check_strides(const Row& row, const TestCase& test) {
  for (const Layout& layout : {test.layout_a(), test.layout_b(), test.layout_c()}) {
    if (layout.count > 1 && layout.stride < layout.extent() && layout.stride > -layout.extent()) {
      row.reject(fmt::format("a stride of {} overlaps matrices that span {} elements",
                             layout.stride, layout.extent()));
    }
  }
}

}  // namespace

TestList read_test_list(const InputFile& file, std::optional<Entry> entry) {
  const auto table = open_table(file, {"m", "n", "k"});
  const Fields fields(*table);
  const Column name = table->column("case_name"), description = table->column("description");
  const Column alpha = table->column("alpha"), beta = table->column("beta");
  const Column a_type = table->column("atype");

  TestList list;
  std::vector<Row> rows;
  bool is_complex = false;
  for (Row row; table->next(row);) {
    if (row[{0}].starts_with('#')) continue;
    if (row.size() < table->names().size()) {
      list.skipped_lines.push_back(row.line());
      continue;
    }
    is_complex =
        is_complex || std::ranges::count(row[alpha], ';') + std::ranges::count(row[beta], ';') > 0;
    rows.push_back(row);
  }
  const Entry inferred = a_type       ? Entry::gemm_batched_ex
                         : is_complex ? Entry::cgemm_batched
                                      : Entry::sgemm_batched;

  for (const Row& row : rows) {
    TestCase test{
        .name = row[name].empty() ? fmt::format("line_{}", row.line()) : std::string(row[name]),
        .entry = entry.value_or(inferred),
        .null_handle = row[description].contains("handle_null")};
    fields.apply(row, test);
    check_strides(row, test);
    list.cases.push_back(std::move(test));
  }
  return list;
}

}  // namespace tilewright::conformance
