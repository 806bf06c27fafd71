#include "io/case_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/elements.h"
#include "core/text.h"
#include "io/cells.h"
#include "io/display.h"

namespace tilewright {
namespace {

// clang-format off
enum Index : std::uint8_t {
  kId, kOp, kShape, kDim, kBatch, kBatchA, kBatchB, kM, kN, kK, kDType, kOutDType, kTransA, kTransB,
  kBias, kHf32, kBFormat, kAlpha, kBeta, kLda, kLdb, kLdc, kColumnCount
};
// clang-format on

constexpr std::array<CaseColumn, kColumnCount> kColumns = {{
    {"case_id", "A name for the case"},
    {"op", "matmul or arg_max_grad (matmul)"},
    {"shape", "For arg_max_grad: the tensor's axes, such as 2x128x129"},
    {"dim", "For arg_max_grad: the axis; a negative one counts from the last"},
    {"batch", "A count, or axes such as 2x3x1 (1)"},
    {"batch_a", "The batch of A alone; it broadcasts against B's"},
    {"batch_b", "The batch of B alone"},
    {"m", "Rows of A and of the output"},
    {"n", "Columns of B and of the output"},
    {"k", "Columns of A and rows of B"},
    {"dtype", "fp16, bf16, fp32, int8, fp8_e4m3, fp8_e5m2 or complex64 (bf16)"},
    {"out_dtype", "The output's type (the input's; int32 for int8, fp16 for FP8)"},
    {"trans_a", "A is stored transposed; C conjugates it too", true},
    {"trans_b", "B is stored transposed; C conjugates it too", true},
    {"bias", "Add a row of N values to each row of the output", true},
    {"hf32", "Permit the Ascend cube's reduced-precision FP32", true},
    {"b_format", "ND or NZ (ND)"},
    {"alpha", "Scales the product, such as 0.5 or 1.5-2i (1)"},
    {"beta", "Scales the old output (0)"},
    {"lda", "The leading dimension of A (tight)"},
    {"ldb", "The leading dimension of B (tight)"},
    {"ldc", "The leading dimension of the output (tight)"},
}};

// What the vendor's operators and people's own lists call a column that the file otherwise lacks.
// Ignoring these would plan another product than the one meant.
constexpr auto kOtherNames = std::to_array<std::pair<Index, std::string_view>>({
    {kId, "case_name"},        {kId, "用例"},        {kId, "用例名"},
    {kDim, "dimension"},       {kDim, "axis"},       {kBatch, "batch_size"},
    {kBatch, "batch_count"},   {kBatch, "批次"},     {kBatch, "b"},
    {kDType, "data_type"},     {kDType, "数据类型"}, {kTransA, "transpose_a"},
    {kTransA, "transpose_x1"}, {kTransA, "adj_x1"},  {kTransB, "transpose_b"},
    {kTransB, "transpose_x2"}, {kTransB, "adj_x2"},  {kBias, "has_bias"},
    {kHf32, "enable_hf32"},
});

void check_operator(const Row& row, Column column) {
  const std::string_view op = row[column];
  for (const std::string_view name :
       {"", "matmul", "batch_mat_mul_v3", "mat_mul_v3", "batch_matmul", "bmm", "gemm"}) {
    if (same_column_name(op, name)) return;
  }
  row.reject(column, "must be matmul or, for plan, explain, check and run, arg_max_grad");
}

void validate_cell(const Row& row, Column blamed, const Problem& problem) {
  try {
    validate(problem);
  } catch (const Error& error) {
    row.reject(blamed, error.what());
  }
}

MatrixFormat read_format(const Row& row, Column column) {
  const std::string_view text = row[column];
  if (text.empty() || equal_ignoring_case(text, "ND")) return MatrixFormat::nd;
  if (equal_ignoring_case(text, "NZ") || equal_ignoring_case(text, "FRACTAL_NZ")) {
    return MatrixFormat::nz;
  }
  row.reject(column, "must be ND or NZ");
}

// Rounded to what a device is given, so that the reference uses the same number.
std::complex<double> read_scalar(const Row& row, Column column, DType input, double absent) {
  const std::complex<double> value = scalar_cell(row, column).value_or(absent);
  if (value.imag() != 0 && input != DType::complex64) {
    row.reject(column, fmt::format("must be real, since the type is {}", name_of(input)));
  }
  if (is_integer(input)) {
    if (value.real() != std::floor(value.real()) || value.real() < -0x1p31 ||
        value.real() >= 0x1p31) {
      row.reject(column, "must be a whole number within int32, since the type is int8");
    }
    return value;
  }
  if (std::max(std::abs(value.real()), std::abs(value.imag())) >
      std::numeric_limits<float>::max()) {
    row.reject(column, "is past the range of fp32");
  }
  return std::complex<float>(value);
}

void append_axes(Record& record, const BatchAxes& axes) {
  if (axes == BatchAxes(axes.count())) return record.integer(axes.count());
  record.text(to_string(axes));
}

void append_scalar(Record& record, std::complex<double> value, DType input) {
  if (is_integer(input)) return record.integer(std::llround(value.real()));
  const std::complex<float> single(value);
  if (single.imag() == 0) return record.number(fmt::to_string(single.real()));
  record.text(fmt::format("{}{:+}i", single.real(), single.imag()));
}

std::string_view letter_of(Transpose transpose) {
  if (transpose == Transpose::conjugate) return "C";
  return transpose == Transpose::yes ? "T" : "N";
}

}  // namespace

std::span<const CaseColumn> case_columns() { return kColumns; }

std::unique_ptr<Table> open_case_file(const InputFile& file) {
  return open_table_with_any(file, std::array<Header, 2>{{{"m", "n", "k"}, {"op", "shape"}}});
}

CaseReader::CaseReader(Table& table) {
  for (const CaseColumn& column : kColumns) columns_.push_back(table.column(column.name));
  for (const auto& [index, name] : kOtherNames) {
    if (columns_[index] || (index == kBatch && (columns_[kBatchA] || columns_[kBatchB]))) continue;
    if (name == "b" && table.column("a")) continue;  // Then the two describe the operands.
    columns_[index] = table.column(name);
  }
}

Column CaseReader::column(std::string_view name) const {
  return columns_.at(std::ranges::find(kColumns, name, &CaseColumn::name) - kColumns.begin());
}

std::string CaseReader::id(const Row& row) const {
  const std::string_view given = row[columns_[kId]];
  return given.empty() ? std::to_string(row.number()) : std::string(given);
}

bool CaseReader::has_shape(const Row& row) const {
  return !(row[columns_[kM]].empty() && row[columns_[kN]].empty() && row[columns_[kK]].empty());
}

// The problem is validated after each step, so that the cell just read is the one at fault.
Case CaseReader::read(const Row& row) const {
  check_operator(row, columns_[kOp]);
  if (!has_shape(row) && !row[columns_[kShape]].empty()) {
    row.reject(columns_[kShape], "is for the op arg_max_grad; a matmul takes m, n and k");
  }
  if (!has_shape(row) && !row.table().source().empty()) {
    row.reject("the row has no m, n or k; if it is a heading or a remark, start it with #");
  }
  const auto side = [&](Index index) {
    const auto size = size_cell(row, columns_[index]);
    if (!size) row.reject(columns_[index], fmt::format("{} is required", kColumns[index].name));
    return *size;
  };
  Case c{.id = id(row), .problem = {.m = side(kM), .n = side(kN), .k = side(kK)}};
  Problem& problem = c.problem;
  validate_cell(row, {}, problem);
  read_batch(row, problem);
  read_types(row, problem);
  problem.trans_a = transpose_cell(row, columns_[kTransA]).value_or(Transpose::no);
  problem.trans_b = transpose_cell(row, columns_[kTransB]).value_or(Transpose::no);
  problem.hf32 = flag_cell(row, columns_[kHf32]).value_or(false);
  problem.b_format = read_format(row, columns_[kBFormat]);
  c.alpha = read_scalar(row, columns_[kAlpha], problem.a_type, 1);
  c.beta = read_scalar(row, columns_[kBeta], problem.a_type, 0);
  read_leading_dimensions(row, c);
  return c;
}

void CaseReader::read_batch(const Row& row, Problem& problem) const {
  const auto both = axes_cell(row, columns_[kBatch]);
  for (const auto& [index, axes] :
       {std::pair{kBatchA, &problem.batch_a}, std::pair{kBatchB, &problem.batch_b}}) {
    const auto own = axes_cell(row, columns_[index]);
    *axes = own.value_or(both.value_or(1));
    validate_cell(row, columns_[own ? index : kBatch], problem);
  }
}

void CaseReader::read_types(const Row& row, Problem& problem) const {
  if (const auto input = dtype_cell(row, columns_[kDType])) {
    set_types(problem, *input);
    validate_cell(row, columns_[kDType], problem);
  }
  if (const auto output = dtype_cell(row, columns_[kOutDType])) {
    problem.out_type = *output;
    validate_cell(row, columns_[kOutDType], problem);
  }
  if (flag_cell(row, columns_[kBias]).value_or(false)) problem.bias_type = problem.out_type;
}

void CaseReader::read_leading_dimensions(const Row& row, Case& c) const {
  c.lda = size_cell(row, columns_[kLda]);
  c.ldb = size_cell(row, columns_[kLdb]);
  c.ldc = size_cell(row, columns_[kLdc]);
  if (!c.lda && !c.ldb && !c.ldc) return;
  const CaseStorage storage = storage_of(c, order_of(c));
  for (const auto& [index, operand] :
       {std::pair{kLda, storage.a}, std::pair{kLdb, storage.b}, std::pair{kLdc, storage.c}}) {
    if (operand.lines_fit()) continue;
    row.reject(columns_[index],
               fmt::format("must be at least {}, the length of a stored row; the leading "
                           "dimensions do not fit column-major storage either",
                           operand.line_length()));
  }
}

void CaseReader::reject(const Row& row, const Error& error) const {
  const bool is_about_type =
      error.code() == ErrorCode::not_supported && !row[columns_[kDType]].empty();
  row.reject(is_about_type ? columns_[kDType] : Column{}, error.what());
}

std::vector<std::string> CaseReader::notes(const Table& table) const {
  std::vector<std::string> renamed;
  for (std::size_t i = 0; i < kColumnCount; ++i) {
    if (!columns_[i]) continue;
    const std::string& own = table.names()[columns_[i].index];
    if (same_column_name(own, kColumns[i].name)) continue;
    renamed.push_back(fmt::format("{} as {}", quoted_excerpt(own), kColumns[i].name));
  }
  std::vector<std::string> notes;
  if (!renamed.empty()) {
    notes.push_back(fmt::format("{}: reading {}", table.source(), fmt::join(renamed, ", ")));
  }
  if (std::string text = doubt(table); !text.empty()) notes.push_back(std::move(text));
  return notes;
}

std::string CaseReader::doubt(const Table& table) const {
  std::vector<std::string_view> missing;
  if (columns_[kM] && !columns_[kBatch] && !columns_[kBatchA] && !columns_[kBatchB])
    missing.emplace_back("batch");
  if (!columns_[kDType]) missing.emplace_back("dtype");
  std::vector<std::string> ignored;
  for (std::size_t i = 0; i < table.names().size(); ++i) {
    if (!table.names()[i].empty() && std::ranges::count(columns_, i, &Column::index) == 0) {
      ignored.push_back(quoted_excerpt(table.names()[i]));
    }
  }
  if (missing.empty() || ignored.empty()) return {};
  return fmt::format("{} has no {} column, so the default applies; ignoring {}", table.source(),
                     fmt::join(missing, " or "), fmt::join(ignored, ", "));
}

void append_case_headings(std::vector<Heading>& headings) {
  for (std::size_t i = kBatchA; i < kColumnCount; ++i) headings.push_back({kColumns[i].name});
}

void append_case(Record& record, const Case& c) {
  const Problem& problem = c.problem;
  append_axes(record, problem.batch_a);
  append_axes(record, problem.batch_b);
  for (const std::int64_t side : {problem.m, problem.n, problem.k}) record.integer(side);
  record.text(name_of(problem.a_type));
  record.text(name_of(problem.out_type));
  record.text(letter_of(problem.trans_a));
  record.text(letter_of(problem.trans_b));
  record.flag(problem.bias_type.has_value());
  record.flag(problem.hf32);
  record.text(problem.b_format == MatrixFormat::nz ? "NZ" : "ND");
  append_scalar(record, c.alpha, problem.a_type);
  append_scalar(record, c.beta, problem.a_type);
  for (const auto& leading : {c.lda, c.ldb, c.ldc}) {
    leading ? record.integer(*leading) : record.empty();
  }
}

void append_brief_case_headings(std::vector<Heading>& headings) {
  headings.insert(headings.end(), {{"case"},
                                   {"batch", Align::right},
                                   {"m", Align::right},
                                   {"n", Align::right},
                                   {"k", Align::right},
                                   {"dtype"}});
}

void append_brief_case(Record& record, const Case& c) {
  const Problem& problem = c.problem;
  record.text(c.id);
  record.text(batch_text(problem));
  for (const std::int64_t side : {problem.m, problem.n, problem.k}) record.integer(side);
  record.text(type_text(problem));
}

std::string batch_text(const Problem& problem) {
  const std::string a = to_string(problem.batch_a);
  return problem.batch_a == problem.batch_b ? a : a + "," + to_string(problem.batch_b);
}

std::string type_text(const Problem& problem) {
  std::string text(name_of(problem.a_type));
  if (problem.out_type == default_output_type(problem.a_type)) return text;
  return fmt::format("{}>{}", text, name_of(problem.out_type));
}

}  // namespace tilewright
