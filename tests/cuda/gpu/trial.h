// A product whose operands exist on both the host and the GPU, so that it can be run by any route
// and compared with a double-precision reference.
#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <complex>
#include <cstring>
#include <functional>
#include <memory>
#include <vector>

#include "core/elements.h"
#include "cuda/module/gpu.h"
#include "cuda/module/status.h"

namespace tilewright::cuda {

using Value = std::complex<double>;
using Fill = std::function<Value(std::int64_t row, std::int64_t col)>;

struct Storage {
  bool row_major = false;
  bool conjugate = false;
  bool indirect = false;
  int spacing = 1;  // Between neighbouring elements.
  int padding = 0;
  int offset = 0;  // Real elements between the allocation's start and the first matrix.
};

// The last element ends its allocation, so that compute-sanitizer sees any access beyond it.
class Tensor {
 public:
  Tensor(DType type, const BatchAxes& batch, const BatchAxes& output_batch, std::int64_t rows,
         std::int64_t cols, const Storage& storage, const Fill& fill)
      : type_(type), output_batch_(output_batch), view_{.conjugate = storage.conjugate} {
    const std::int64_t leading =
        (storage.row_major ? cols : rows) * storage.spacing + storage.padding;
    view_.row_stride = storage.row_major ? leading : storage.spacing;
    view_.col_stride = storage.row_major ? storage.spacing : leading;
    std::int64_t stride = leading * (storage.row_major ? rows : cols);
    const std::int64_t last = (batch.count() - 1) * stride + (rows - 1) * view_.row_stride +
                              (cols - 1) * view_.col_stride;
    for (int axis = kMaxBatchRank - 1; axis >= 0; --axis) {
      view_.batch_strides[axis] = batch.extents[axis] == 1 ? 0 : stride;
      stride *= batch.extents[axis];
    }

    const int offset = storage.offset * std::min(size_of(type), 4);
    bytes_.assign(offset + std::max<std::int64_t>(last + 1, 1) * size_of(type), '\xff');
    view_.data = bytes_.data() + offset;
    for (std::int64_t item = 0; item < output_batch.count(); ++item) {
      for (std::int64_t i = 0; i < rows * cols; ++i) {
        store_element(type, address(item, i % rows, i / rows), fill(i % rows, i / rows));
      }
    }

    device_ = upload(bytes_.data(), bytes_.size());
    on_gpu = view_;
    on_gpu.data = static_cast<char*>(device_.get()) + offset;
    if (!storage.indirect) return;
    std::vector<const char*> pointers(output_batch.count());
    for (int item = 0; const char*& pointer : pointers) {
      pointer = on_gpu.locate(output_batch, item++, size_of(type));
    }
    pointers_ = upload(pointers.data(), pointers.size() * sizeof(void*));
    on_gpu.data = pointers_.get();
    on_gpu.indirect = true;
  }

  // Where an element lies in `bytes()`.
  std::ptrdiff_t offset(std::int64_t item, std::int64_t row, std::int64_t col) const {
    return address(item, row, col) - bytes_.data();
  }
  Value at(std::int64_t item, std::int64_t row, std::int64_t col) const {
    const Value value = load_element(type_, address(item, row, col));
    return view_.conjugate ? std::conj(value) : value;
  }
  const std::vector<char>& bytes() const { return bytes_; }

  // Returns what the GPU holds, and puts the original back there.
  std::vector<char> take() {
    std::vector<char> result(bytes_.size());
    check(cudaMemcpy(result.data(), device_.get(), result.size(), cudaMemcpyDefault), "reading C");
    check(cudaMemcpy(device_.get(), bytes_.data(), result.size(), cudaMemcpyDefault),
          "resetting C");
    return result;
  }

  Matrices on_gpu;

 private:
  static std::shared_ptr<void> upload(const void* data, std::size_t size) {
    void* address = nullptr;
    check(cudaMalloc(&address, size), "allocating");
    check(cudaMemcpy(address, data, size, cudaMemcpyDefault), "uploading");
    return {address, cudaFree};
  }

  char* address(std::int64_t item, std::int64_t row, std::int64_t col) const {
    return view_.locate<char>(output_batch_, item, size_of(type_)) +
           (row * view_.row_stride + col * view_.col_stride) * size_of(type_);
  }

  DType type_;
  BatchAxes output_batch_;
  Matrices view_;
  std::vector<char> bytes_;
  std::shared_ptr<void> device_;
  std::shared_ptr<void> pointers_;
};

struct Trial {
  Problem problem;
  Fill fill_a;
  Fill fill_b;
  Fill fill_c = [](auto, auto) { return Value(NAN, NAN); };
  Storage a;
  Storage b;
  Storage c;
  Value alpha = 1;
  Value beta = 0;
  // The error allowed in a sum, as a share of its terms' magnitudes, and outright.
  double tolerance = 0x1p-21;
  double floor = 0;
};

// An output as it should be, and how far from that it may be.
struct Expectation {
  std::ptrdiff_t offset;
  Value value;
  double margin;

  bool is_met_by(Value actual) const {
    const auto close = [&](double got, double wanted) {
      return got == wanted || (std::isfinite(wanted) && std::abs(got - wanted) <= margin) ||
             (std::isnan(got) && std::isnan(wanted));
    };
    return close(actual.real(), value.real()) && close(actual.imag(), value.imag());
  }
};

// As BLAS multiplies, without the standard library's recovery of infinities.
inline Value times(Value x, Value y, bool complex) {
  if (!complex) return x.real() * y.real();
  return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
}

inline std::vector<Expectation> expectations(const Trial& trial, const Tensor& a, const Tensor& b,
                                             const Tensor& c, const Tensor& bias) {
  const Problem& p = trial.problem;
  const bool complex = p.a_type == DType::complex64;
  const auto size = [](Value x) { return std::abs(x.real()) + std::abs(x.imag()); };
  std::vector<Expectation> expected;
  std::vector<Value> rows(p.m * p.k);
  std::vector<Value> column(p.k);
  for (std::int64_t item = 0; item < p.batch().count(); ++item) {
    for (std::int64_t i = 0; i < p.m * p.k; ++i) rows[i] = a.at(item, i / p.k, i % p.k);
    for (std::int64_t col = 0; col < p.n; ++col) {
      for (std::int64_t depth = 0; depth < p.k; ++depth) column[depth] = b.at(item, depth, col);
      for (std::int64_t row = 0; row < p.m; ++row) {
        Value sum = 0;
        double magnitude = 0;
        for (std::int64_t depth = 0; depth < p.k; ++depth) {
          sum += times(rows[row * p.k + depth], column[depth], complex);
          magnitude += size(rows[row * p.k + depth]) * size(column[depth]);
        }
        if (trial.alpha != 1.0) sum = times(trial.alpha, sum, complex);
        const Value old = trial.beta == 0.0 ? 0 : trial.beta * c.at(item, row, col);
        const Value shift = p.bias_type ? bias.at(0, 0, col) : 0;
        magnitude = magnitude * size(trial.alpha) + size(old) + size(shift);
        sum += old + shift;
        const double rounding = size_of(p.out_type) == 2 ? unit_roundoff(p.out_type) : 0;
        expected.push_back({c.offset(item, row, col), sum,
                            trial.tolerance * magnitude + rounding * size(sum) + trial.floor});
      }
    }
  }
  return expected;
}

// Runs the trial by each route that `wanted` accepts, twice. Returns how many it ran.
inline int expect_right(Gpu& gpu, const Trial& trial,
                        const std::function<bool(const Route&)>& wanted) {
  const Problem& p = trial.problem;
  const Tensor a(p.a_type, p.batch_a, p.batch(), p.m, p.k, trial.a, trial.fill_a);
  const Tensor b(p.b_type, p.batch_b, p.batch(), p.k, p.n, trial.b, trial.fill_b);
  Tensor c(p.out_type, p.batch(), p.batch(), p.m, p.n, trial.c, trial.fill_c);
  Tensor bias(p.bias_type.value_or(p.out_type), 1, 1, 1, p.n, {}, trial.fill_b);
  bias.on_gpu.row_stride = 0;
  const Job job = make_job(p, {a.on_gpu, b.on_gpu, c.on_gpu, bias.on_gpu, trial.alpha, trial.beta});
  const std::vector<Expectation> expected = expectations(trial, a, b, c, bias);

  int ran = 0;
  for (const Route& route : candidate_routes(job, gpu.traits())) {
    if (!wanted(route)) continue;
    ++ran;
    SCOPED_TRACE(testing::Message()
                 << to_string(route) << ": " << name_of(p.a_type) << " " << to_string(p.batch())
                 << " of " << p.m << "x" << p.n << "x" << p.k);
    gpu.run(job, route, nullptr);
    std::vector<char> result = c.take();
    gpu.run(job, route, nullptr);
    EXPECT_TRUE(c.take() == result) << "a second run gave other bits";

    for (const Expectation& element : expected) {
      const Value actual = load_element(p.out_type, &result[element.offset]);
      if (!element.is_met_by(actual)) {
        ADD_FAILURE() << "byte " << element.offset << " holds " << actual << ", not "
                      << element.value << ": off by " << actual - element.value;
        return ran;
      }
      std::memcpy(&result[element.offset], &c.bytes()[element.offset], size_of(p.out_type));
    }
    EXPECT_TRUE(result == c.bytes()) << "padding was written";
  }
  return ran;
}

}  // namespace tilewright::cuda
