#include "io/profiled_shapes.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "core/fail.h"
#include "core/parse_number.h"
#include "core/text.h"
#include "io/display.h"

namespace tilewright {
namespace {

// A side of a matrix, which is one of `least` to `most`.
struct Side {
  std::int64_t least = 0, most = 0;
};

std::optional<Side> agree(Side a, Side b) {
  const Side both = {std::max(a.least, b.least), std::min(a.most, b.most)};
  return both.least <= both.most ? std::optional(both) : std::nullopt;
}

struct StoredMatrix {
  BatchAxes batch;
  Side rows, cols;
  bool is_nz = false;

  Side first(bool transposed) const { return transposed ? cols : rows; }
  Side second(bool transposed) const { return transposed ? rows : cols; }
};

// Removes a list's first item and returns it. The exporter puts quotes inside the cell.
std::string_view take_item(std::string_view& list, char separator) {
  std::string_view item = list.substr(0, list.find(separator));
  list.remove_prefix(std::min(list.size(), item.size() + 1));
  item.remove_prefix(std::min(item.size(), item.find_first_not_of("\" ")));
  return item.substr(0, item.find_last_not_of("\" ") + 1);
}

std::string_view item_of(std::string_view list, int index) {
  for (; index > 0; --index) take_item(list, ';');
  const std::string_view item = take_item(list, ';');
  return equal_ignoring_case(item, "N/A") ? std::string_view() : item;
}

std::vector<std::int64_t> axes_of(std::string_view shape) {
  if (shape.empty()) fail(ErrorCode::invalid_argument, "the profiler recorded no shapes");
  std::vector<std::int64_t> axes;
  while (!shape.empty()) {
    const auto axis = parse_number<std::int64_t>(take_item(shape, ','));
    if (!axis || *axis < 0 || *axis > kMaxSide) {
      fail(ErrorCode::invalid_argument, "a shape is not a list of sizes");
    }
    if (*axis == 0) fail(ErrorCode::invalid_argument, "a tensor is empty");
    axes.push_back(*axis);
  }
  return axes;
}

// NZ is [batch..., fractals across, fractals down, 16, a fractal's width]. Some versions name the
// format but list the plain shape.
StoredMatrix matrix_of(const TensorCells& cells, int index) {
  const std::vector<std::int64_t> axes = axes_of(item_of(cells.shapes, index));
  if (axes.size() < 2) fail(ErrorCode::not_supported, "an operand has only one axis");
  const auto back = axes.rbegin();
  StoredMatrix matrix{.rows = {back[1], back[1]}, .cols = {back[0], back[0]}};
  matrix.is_nz = item_of(cells.formats, index).contains("NZ");
  const bool in_fractals = matrix.is_nz && axes.size() >= 4 && back[1] == 16 && back[0] <= 64;
  if (in_fractals) {
    matrix.rows = {(back[2] - 1) * back[1] + 1, back[2] * back[1]};
    matrix.cols = {(back[3] - 1) * back[0] + 1, back[3] * back[0]};
  }
  std::span batch = std::span(axes).first(axes.size() - (in_fractals ? 4 : 2));
  while (!batch.empty() && batch.front() == 1) batch = batch.subspan(1);
  if (batch.size() > kMaxBatchRank) {
    fail(ErrorCode::not_supported, "a batch has more than {} axes", kMaxBatchRank);
  }
  matrix.batch = BatchAxes(batch);
  return matrix;
}

DType type_of(const TensorCells& cells, int index) {
  const std::string_view name = item_of(cells.types, index);
  if (name.empty()) fail(ErrorCode::invalid_argument, "the profiler recorded no types");
  const auto type = parse_dtype(name);
  if (!type) fail(ErrorCode::not_supported, "the planner lacks the type {}", quoted_excerpt(name));
  return *type;
}

// Returns how many pairs of transposes fit, and gives the problem the first.
int fit_sides(const StoredMatrix& a, const StoredMatrix& b, const StoredMatrix& out,
              Problem& problem) {
  int fits = 0;
  for (const bool trans_a : {false, true}) {
    for (const bool trans_b : {false, true}) {
      const auto m = agree(a.first(trans_a), out.rows);
      const auto n = agree(b.second(trans_b), out.cols);
      const auto k = agree(a.second(trans_a), b.first(trans_b));
      if (!m || !n || !k || ++fits > 1) continue;
      problem.m = m->most;
      problem.n = n->most;
      problem.k = k->most;
      problem.trans_a = trans_a ? Transpose::yes : Transpose::no;
      problem.trans_b = trans_b ? Transpose::yes : Transpose::no;
    }
  }
  return fits;
}

}  // namespace

InferredProblem infer_problem(const TensorCells& inputs, const TensorCells& outputs) {
  const StoredMatrix a = matrix_of(inputs, 0), b = matrix_of(inputs, 1);
  const StoredMatrix out = matrix_of(outputs, 0);
  Problem problem{.batch_a = a.batch,
                  .batch_b = b.batch,
                  .a_type = type_of(inputs, 0),
                  .b_type = type_of(inputs, 1),
                  .out_type = type_of(outputs, 0),
                  .b_format = b.is_nz ? MatrixFormat::nz : MatrixFormat::nd};
  if (!item_of(inputs.shapes, 2).empty()) problem.bias_type = type_of(inputs, 2);

  const int fits = fit_sides(a, b, out, problem);
  if (fits == 0 || problem.batch() != out.batch) {
    fail(ErrorCode::invalid_argument, "the inputs' shapes do not multiply to the output's");
  }
  try {
    validate(problem);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::not_supported) throw;
    fail(error.code(), "the shapes do not broadcast, or are past the limits");
  }
  return {problem, fits == 1};
}

}  // namespace tilewright
