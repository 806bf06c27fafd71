#include "sim/harness.h"

#include <algorithm>

namespace tilewright::tile {

const Chip& chip_950() {
  static const Chip chip = load_chip("Ascend950PR");
  return chip;
}

const Chip& chip_910() {
  static const Chip chip = load_chip("Ascend910B1");
  return chip;
}

Matrix::Matrix(std::int64_t rows, std::int64_t cols, DType type)
    : shape{rows, cols}, type_(type), bytes_(rows * cols * size_of(type)) {}

Matrix Matrix::random(std::int64_t rows, std::int64_t cols, DType type, unsigned seed, int most) {
  Matrix matrix(rows, cols, type);
  std::mt19937 random(seed);
  for (std::int64_t i = 0; i < rows * cols; ++i) {
    matrix.set(0, i, static_cast<int>(random() % (2 * most + 1)) - most);
  }
  return matrix;
}

double Matrix::operator()(std::int64_t row, std::int64_t col) const {
  return load_element(type_, &bytes_[(row * shape.cols + col) * size_of(type_)]).real();
}

void Matrix::set(std::int64_t row, std::int64_t col, double value) {
  store_element(type_, &bytes_[(row * shape.cols + col) * size_of(type_)], value);
}

Tensor Matrix::tensor(std::string_view name) {
  return make_tensor(name, bytes_.data(), element_of(type_), {shape.rows, shape.cols});
}

std::vector<double> Matrix::values() const {
  std::vector<double> all(shape.rows * shape.cols);
  for (std::int64_t i = 0; i < std::ssize(all); ++i) all[i] = (*this)(0, i);
  return all;
}

Matrix product(const Matrix& a, const Matrix& b) {
  const std::vector<double> x = a.values();
  const std::vector<double> y = b.values();
  const auto [k, n] = b.shape;
  Matrix c(a.shape.rows, n);
  for (std::int64_t i = 0; i < a.shape.rows * n; ++i) {
    double sum = 0;
    for (std::int64_t p = 0; p < k; ++p) sum += x[i / n * k + p] * y[p * n + i % n];
    c.set(0, i, sum);
  }
  return c;
}

std::int64_t count_equal(const Matrix& got, const Matrix& wanted) {
  std::int64_t count = 0;
  for (std::int64_t row = 0; row < got.shape.rows; ++row) {
    for (std::int64_t col = 0; col < got.shape.cols; ++col)
      count += got(row, col) == wanted(row, col);
  }
  return count;
}

void order(Pipe from, Pipe to, Location where) {
  sync_src(from, to, 5, where);
  sync_dst(from, to, 5, where);
}

sim::Report on_cube(const Body& body, const Chip& chip, bool keep_going) {
  return sim::simulate(chip, {.cube = body}, {.keep_going = keep_going});
}

sim::Report on_vector(const Body& body, const Chip& chip, bool keep_going) {
  return sim::simulate(chip, {.vector = body}, {.keep_going = keep_going});
}

testing::AssertionResult clean(const sim::Report& report) {
  if (report.faults.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '\n' << to_string(report);
}

testing::AssertionResult reports(const sim::Report& report, FaultKind kind,
                                 std::initializer_list<std::string_view> phrases) {
  for (const sim::Fault& fault : report.faults) {
    // Lines are joined again, so that a phrase may span two.
    std::string text = to_string(fault);
    std::ranges::replace(text, '\n', ' ');
    text.erase(
        std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
        text.end());
    const auto found = [&](std::string_view phrase) { return text.contains(phrase); };
    if (fault.kind == kind && std::ranges::all_of(phrases, found))
      return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "no such " << name_of(kind) << " fault in:\n"
                                     << to_string(report);
}

CubeTiles::CubeTiles(std::int64_t m, std::int64_t n, std::int64_t k, int left_compact,
                     int sums_compact)
    : a1(make_tile("a1", {{m, k}, kHalf, mat}, 0)),
      b1(make_tile("b1", {{k, n}, kHalf, mat}, a1.limit)),
      a0(make_tile("a0", {{m, k}, kHalf, left, {-1, -1}, {}, {}, Pad::none, left_compact}, 0)),
      b0(make_tile("b0", {{k, n}, kHalf, right}, 0)),
      sums(make_tile("sums", {{m, n}, kFloat, acc, {-1, -1}, {}, {}, Pad::none, sums_compact}, 0)) {
}

void CubeTiles::narrow(std::int64_t m, std::int64_t n, std::int64_t k) {
  for (Tile* tile : {&a1, &a0}) set_validshape(*tile, {m, k});
  for (Tile* tile : {&b1, &b0}) set_validshape(*tile, {k, n});
  set_validshape(sums, {m, n});
}

void CubeTiles::feed(const Tensor& a, const Tensor& b) const {
  load(a1, a, {0, 0});
  load(b1, b, {0, 0});
  order(Pipe::mte2, Pipe::mte1);
  move(a0, a1);
  move(b0, b1);
  order(Pipe::mte1, Pipe::m);
}

void CubeTiles::drain(const Tensor& c) const {
  order(Pipe::m, Pipe::fix);
  store(c, sums, {0, 0});
}

namespace {

TEST(Harness, TellsAFaultFromAnotherAndFromNone) {
  const sim::Report hung = on_vector([] { sync_dst(Pipe::mte2, Pipe::v, 0); });
  EXPECT_FALSE(clean(hung));
  EXPECT_TRUE(reports(hung, FaultKind::deadlock, {"event 0"}));
  EXPECT_FALSE(reports(hung, FaultKind::deadlock, {"event 1"}));
  EXPECT_FALSE(reports(hung, FaultKind::race));
}

}  // namespace
}  // namespace tilewright::tile
