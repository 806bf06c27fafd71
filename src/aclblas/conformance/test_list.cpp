#include "aclblas/conformance/test_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <functional>

#include "core/text.h"
#include "io/table.h"

namespace tilewright::conformance {
namespace {

constexpr int kInvalidOperation = 255;

constexpr auto kComputeTypes = std::to_array<std::string_view>(
    {"16F", "16F_PEDANTIC", "32F", "32F_PEDANTIC", "32F_FAST_16F", "32F_FAST_16BF", "32F_FAST_TF32",
     "64F", "64F_PEDANTIC", "32I", "32I_PEDANTIC"});
constexpr auto kAlgos = std::to_array<std::string_view>(
    {"DEFAULT", "ALGO0", "ALGO1", "ALGO2", "ALGO3", "ALGO4", "ALGO5", "ALGO6", "ALGO7"});
constexpr auto kOperations = std::to_array<std::string_view>({"N", "T", "C"});

// Spreadsheets may add a plus sign, or ".0" to a whole number.
template <typename T>
std::optional<T> parse_number(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('+')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (text.ends_with(".0")) text.remove_suffix(2);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<std::complex<double>> parse_scalar(std::string_view text) {
  const std::size_t split = text.find(';');
  const std::optional<double> real = parse_number<double>(text.substr(0, split));
  const std::optional<double> imaginary =
      split == std::string_view::npos ? 0 : parse_number<double>(text.substr(split + 1));
  if (!real || !imaginary) return std::nullopt;
  return std::complex(*real, *imaginary);
}

std::optional<bool> parse_flag(std::string_view text) {
  if (equal_ignoring_case(text, "true")) return true;
  if (equal_ignoring_case(text, "false") || text == "0") return false;
  return std::nullopt;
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
  if (equal_ignoring_case(text, "H") || equal_ignoring_case(text, "ACLBLAS_OP_H"))
    return ACLBLAS_OP_C;
  const std::optional<int> number =
      equal_ignoring_case(text, "INVALID") ? kInvalidOperation : parse_number<int>(text);
  if (number) return static_cast<aclblasOperation_t>(*number);
  return parse_name<aclblasOperation_t>(text, "OP_", kOperations, ACLBLAS_OP_N);
}

// A column, and how one of its cells changes a case. It returns false if the cell makes no sense.
struct Field {
  std::string name;
  std::string_view expectation;
  std::function<bool(std::string_view, TestCase&)> apply;
};

template <typename Parse, typename... Path>
Field field(std::string name, std::string_view expectation, Parse parse, Path... path) {
  return {std::move(name), expectation, [=](std::string_view cell, TestCase& test) {
            const auto value = parse(cell);
            if (value) (test.*....*path) = *value;
            return value.has_value();
          }};
}

std::vector<Field> all_fields() {
  constexpr std::string_view kInteger = "a whole number that fits the argument";
  constexpr std::string_view kOperation = "N, T, C, INVALID or a number";
  constexpr std::string_view kScalar = "a number such as 1.5, or a complex one such as 1.5;-2";
  constexpr std::string_view kFlag = "true or false";
  const auto named = []<typename Enum>(Enum TestCase::*member, const char* column,
                                       std::string_view example, std::string_view prefix,
                                       std::span<const std::string_view> names) {
    return field(
        column, example,
        [=](std::string_view text) { return parse_name<Enum>(text, prefix, names); }, member);
  };
  std::vector<Field> fields = {
      field("entry", "an entry such as CgemmBatched", parse_entry, &TestCase::entry),
      field("transA", kOperation, parse_operation, &TestCase::transa),
      field("transB", kOperation, parse_operation, &TestCase::transb),
      field("m", kInteger, parse_number<int>, &TestCase::m),
      field("n", kInteger, parse_number<int>, &TestCase::n),
      field("k", kInteger, parse_number<int>, &TestCase::k),
      field("batchCount", kInteger, parse_number<int>, &TestCase::batch_count),
      field("alpha", kScalar, parse_scalar, &TestCase::alpha),
      field("beta", kScalar, parse_scalar, &TestCase::beta),
      field("alpha_null", kFlag, parse_flag, &TestCase::null_alpha),
      field("beta_null", kFlag, parse_flag, &TestCase::null_beta),
      field("random_seed", kInteger, parse_number<std::uint32_t>, &TestCase::seed),
      named(&TestCase::compute_type, "computeType", "a name such as COMPUTE_32F", "COMPUTE_",
            kComputeTypes),
      named(&TestCase::algo, "algo", "DEFAULT, or ALGO0 to ALGO7", "GEMM_", kAlgos),
      named(&TestCase::expected, "expect_result", "a status such as SUCCESS", "STATUS_",
            kStatusNames),
  };
  for (const auto& [letter, operand] :
       {std::pair<std::string, OperandSpec TestCase::*>{"a", &TestCase::a},
        {"b", &TestCase::b},
        {"c", &TestCase::c}}) {
    fields.insert(
        fields.end(),
        {field(letter + "type", "a type such as FP16", parse_dtype, operand, &OperandSpec::type),
         field(letter + "_fill", "a fill such as RANDOM_NORM_1 or VALUE_NORM_0", parse_fill,
               operand, &OperandSpec::fill),
         field("ld" + letter, kInteger, parse_number<int>, operand, &OperandSpec::ld),
         field("stride" + letter, kInteger, parse_number<std::int64_t>, operand,
               &OperandSpec::stride),
         field(letter + "array_null", kFlag, parse_flag, operand, &OperandSpec::null)});
  }
  return fields;
}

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
  const std::vector<Field> fields = all_fields();
  std::vector<Column> columns(fields.size());
  std::ranges::transform(fields, columns.begin(),
                         [&](const Field& own) { return table->column(own.name); });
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
        .null_handle = row[description].find("handle_null") != std::string_view::npos};
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (!row[columns[i]].empty() && !fields[i].apply(row[columns[i]], test)) {
        row.reject(columns[i], fmt::format("expected {}", fields[i].expectation));
      }
    }
    check_strides(row, test);
    list.cases.push_back(std::move(test));
  }
  return list;
}

}  // namespace tilewright::conformance
