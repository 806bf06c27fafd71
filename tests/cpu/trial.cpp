#include "cpu/trial.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <random>

#include "core/arithmetic.h"
#include "core/elements.h"

namespace tilewright {
namespace {

constexpr int kPaddingByte = 0xFF;  // NaN in every floating type.

Problem problem_of(const Case& test) {
  const Problem problem{test.batch_a, test.batch_b, test.m,        test.n,        test.k,
                        test.type,    test.b_type,  test.out_type, test.bias_type};
  validate(problem);
  return problem;
}

double magnitude(Number x) { return std::abs(x.real()) + std::abs(x.imag()); }

}  // namespace

Tensor::Tensor(DType type, const BatchAxes& own, const BatchAxes& output, Index rows, Index cols,
               const Layout& layout, bool flush_left)
    : type_(type), batch_(output), rows_(rows), cols_(cols) {
  Index row_stride = cols + layout.padding;
  Index col_stride = 1;
  switch (layout.order) {
    case Storage::rows: break;
    case Storage::cols: row_stride = 1, col_stride = rows + layout.padding; break;
    case Storage::spread: row_stride *= 2, col_stride = 2; break;
    case Storage::reversed:
      row_stride = -row_stride, col_stride = layout.padding % 2 ? 1 : -1;
      break;
    case Storage::repeated_row: row_stride = 0; break;
  }
  matrices_ = {.conjugate = layout.conjugate, .row_stride = row_stride, .col_stride = col_stride};
  const Index down = std::max<Index>(rows - 1, 0) * row_stride;
  const Index across = std::max<Index>(cols - 1, 0) * col_stride;
  Index elements = std::abs(down) + std::abs(across) + 1;
  Index pitch = layout.order == Storage::rows ? std::max<Index>(rows * row_stride, 1) : elements;
  for (int axis = kMaxBatchRank - 1; axis >= 0; pitch *= own.extents[axis--]) {
    matrices_.batch_strides[axis] = own.extents[axis] == 1 ? 0 : pitch;
    elements += (own.extents[axis] - 1) * pitch;
  }

  const Index page = sysconf(_SC_PAGESIZE);
  size_ = elements * size_of(type);
  const Index usable = round_up(elements * size_of(type), page);
  mapped_ = usable + 2 * page;
  mapping_ =
      static_cast<char*>(mmap(nullptr, mapped_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(mapping_ + page, usable, PROT_READ | PROT_WRITE);
  begin_ = mapping_ + page + (flush_left ? 0 : usable - size_);
  std::memset(begin_, kPaddingByte, size_);
  matrices_.data = begin_ - (std::min<Index>(down, 0) + std::min<Index>(across, 0)) * size_of(type);
  if (!layout.indirect) return;
  for (Index item = output.count() - 1; item >= 0; --item) pointers_.push_back(address(item, 0, 0));
  matrices_.data = pointers_.data();
  matrices_.indirect = true;
}

Tensor::~Tensor() { munmap(mapping_, mapped_); }

char* Tensor::address(Index item, Index row, Index col) const {
  return matrices_.locate<char>(batch_, item, size_of(type_)) +
         (row * matrices_.row_stride + col * matrices_.col_stride) * size_of(type_);
}

void Tensor::fill(const std::function<Number(Index, Index, Index)>& value) {
  for (Index item = 0; item < batch_.count(); ++item) {
    for (Index i = 0; i < rows_; ++i) {
      for (Index j = 0; j < cols_; ++j)
        store_element(type_, address(item, i, j), value(item, i, j));
    }
  }
}

std::vector<Number> Tensor::values(Index item) const {
  std::vector<Number> all(rows_ * cols_);
  for (Index i = 0; i < rows_ * cols_; ++i) {
    all[i] = load_element(type_, address(item, i / cols_, i % cols_));
    if (matrices_.conjugate) all[i] = std::conj(all[i]);
  }
  return all;
}

void Tensor::restore(const std::string& bytes) { bytes.copy(begin_, size_); }

std::ostream& operator<<(std::ostream& out, const Case& test) {
  out << name_of(test.type) << " x " << name_of(test.b_type) << " -> " << name_of(test.out_type)
      << ", m " << test.m << ", n " << test.n << ", k " << test.k << ", batches "
      << to_string(test.batch_a) << " and " << to_string(test.batch_b) << ", alpha " << test.alpha
      << ", beta " << test.beta << ", bias "
      << (test.bias_type ? name_of(*test.bias_type) : "none");
  for (const Layout& layout : {test.a, test.b, test.c, test.bias}) {
    out << ", {order " << static_cast<int>(layout.order) << ", padding " << layout.padding
        << (layout.conjugate ? ", conjugate" : "") << (layout.indirect ? ", indirect}" : "}");
  }
  return out << ", seed " << test.seed;
}

Trial::Trial(const Case& test)
    : problem(problem_of(test)),
      a(test.type, test.batch_a, problem.batch(), test.m, test.k, test.a, test.seed % 4 == 3),
      b(test.b_type, test.batch_b, problem.batch(), test.k, test.n, test.b, test.seed % 4 == 3),
      c(test.out_type, problem.batch(), problem.batch(), test.m, test.n, test.c,
        test.seed % 4 == 3),
      bias(test.bias_type.value_or(DType::fp32), test.batch_b, problem.batch(), test.m, test.n,
           test.bias, false),
      operands{a.matrices(), b.matrices(), c.matrices(), bias.matrices(), test.alpha, test.beta} {
  std::minstd_rand random(test.seed + 1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  const double scale = is_integer(test.type) ? 128 : 1;
  const auto draw = [&](Index, Index, Index) {
    return Number{uniform(random), uniform(random)} * scale;
  };
  a.fill(draw);
  b.fill(draw);
  if (test.beta != 0.0) c.fill(draw);
  if (test.bias_type) bias.fill(draw);
  old_c = c.bytes();
}

std::string Trial::run() {
  c.restore(old_c);
  cpu_device().matmul(problem, operands, nullptr);
  return c.bytes();
}

std::string Trial::run_item_by_item() {
  c.restore(old_c);
  Problem one = problem;
  one.batch_a = one.batch_b = 1;
  for (Index item = 0; item < problem.batch().count(); ++item) {
    const auto alone = [item](const Tensor& tensor) {
      const Matrices& all = tensor.matrices();
      return Matrices{tensor.address(item, 0, 0), false, all.conjugate, all.row_stride,
                      all.col_stride};
    };
    cpu_device().matmul(
        one, {alone(a), alone(b), alone(c), alone(bias), operands.alpha, operands.beta}, nullptr);
  }
  return c.bytes();
}

testing::AssertionResult Trial::check() {
  const Index items = problem.batch().count();
  const auto [m, n, k] = std::array{problem.m, problem.n, problem.k};
  c.restore(old_c);
  std::vector<std::vector<Number>> old(items);
  for (Index item = 0; item < items && operands.beta != 0.0; ++item) old[item] = c.values(item);
  run();

  const bool exact = is_integer(problem.out_type);
  for (Index item = 0; item < items; ++item) {
    const auto x = a.values(item);
    const auto y = b.values(item);
    const auto got = c.values(item);
    const auto added = problem.bias_type ? bias.values(item) : std::vector<Number>(m * n);
    for (Index at = 0; at < m * n; ++at) {
      double real = 0;
      double imag = 0;
      const Number* row = x.data() + at / n * k;
      const Number* col = y.data();
      for (Index p = 0, q = at % n; p < k; ++p, q += n) {
        real += row[p].real() * col[q].real() - row[p].imag() * col[q].imag();
        imag += row[p].real() * col[q].imag() + row[p].imag() * col[q].real();
      }
      Number want = (k > 0 ? operands.alpha * Number(real, imag) : 0) + added[at];
      if (operands.beta != 0.0) want += operands.beta * old[item][at];
      if (exact) want = static_cast<std::int32_t>(std::llrint(want.real()));
      // k roundings, of sums that wander as far as the root of k, add up to about k of one term.
      const double summing =
          0x1p-21 * (static_cast<double>(k + 4) * (k > 0 ? magnitude(operands.alpha) : 1) +
                     4 * magnitude(operands.beta) + 4);
      const double tolerance =
          exact ? 0 : summing + unit_roundoff(problem.out_type) * (magnitude(want) + summing);
      if (!(magnitude(got[at] - want) <= tolerance)) {
        return testing::AssertionFailure() << "item " << item << ", row " << at / n << ", column "
                                           << at % n << " is " << got[at] << ", not " << want;
      }
      std::memset(c.address(item, at / n, at % n), kPaddingByte, size_of(problem.out_type));
    }
  }
  if (c.bytes().find_first_not_of(static_cast<char>(kPaddingByte)) != std::string::npos) {
    return testing::AssertionFailure() << "padding was written";
  }
  return testing::AssertionSuccess();
}

}  // namespace tilewright
