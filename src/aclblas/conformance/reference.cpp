#include "aclblas/conformance/reference.h"

#include <algorithm>
#include <functional>

#include "aclblas/conformance/all_cores.h"
#include "core/arithmetic.h"
#include "core/elements.h"

#if __has_include(<cblas-netlib.h>)
#include <cblas-netlib.h>
#else
#include <cblas.h>
#endif

namespace tilewright::conformance {
namespace {

template <typename T>
constexpr bool kIsComplex = !std::is_floating_point_v<T>;

template <typename T>
T narrowed(std::complex<double> value) {
  if constexpr (kIsComplex<T>) {
    return T(value);
  } else {
    return static_cast<T>(value.real());
  }
}

template <typename T, typename Map>
std::vector<T> dense(const MatrixBatch& batch, Map map) {
  const Layout& layout = batch.layout();
  std::vector<T> values(layout.count * layout.columns * layout.rows);
  if (values.empty()) return values;
  on_all_cores(layout.count, 5.0 * static_cast<double>(values.size()), [&](std::int64_t item) {
    T* value = &values[item * layout.columns * layout.rows];
    for (std::int64_t column = 0; column < layout.columns; ++column) {
      for (std::int64_t row = 0; row < layout.rows; ++row) {
        *value++ = narrowed<T>(map(batch.get(item, row, column)));
      }
    }
  });
  return values;
}

template <typename T>
void gemm(const TestCase& test, int n, T alpha, const T* a, int lda, const T* b, int ldb, T beta,
          T* c) {
  const auto call = [&](auto function, auto alpha_argument, auto beta_argument) {
    // CBLAS gives the transposes the values that aclblas does.
    function(CblasColMajor, static_cast<CBLAS_TRANSPOSE>(test.transa),
             static_cast<CBLAS_TRANSPOSE>(test.transb), test.m, n, test.k, alpha_argument, a, lda,
             b, ldb, beta_argument, c, test.m);
  };
  if constexpr (std::is_same_v<T, float>) call(cblas_sgemm, alpha, beta);
  if constexpr (std::is_same_v<T, double>) call(cblas_dgemm, alpha, beta);
  if constexpr (std::is_same_v<T, std::complex<float>>) call(cblas_cgemm, &alpha, &beta);
  if constexpr (std::is_same_v<T, std::complex<double>>) call(cblas_zgemm, &alpha, &beta);
}

// Spelled out, since this must be exact and a build of Netlib may fuse its multiply-adds.
template <typename T>
T scaled(T beta, T c) {
  if (beta == T(0)) return 0;
  if (beta == T(1)) return c;
  if constexpr (kIsComplex<T>) {
    return {beta.real() * c.real() - beta.imag() * c.imag(),
            beta.real() * c.imag() + beta.imag() * c.real()};
  } else {
    return beta * c;
  }
}

template <typename T, typename Map>
Values product(const Trial& trial, std::complex<double> alpha, Map map) {
  const TestCase& test = trial.test;
  const T beta = narrowed<T>(map(test.rounded(test.beta)));
  std::vector<T> c = dense<T>(trial.c, map);
  if (!has_product(test) || c.empty()) {
    for (T& value : c) value = scaled(beta, value);
    return {c.begin(), c.end()};
  }

  // Netlib treats each column of C alone, so sharing them out changes no bit.
  constexpr int kColumnsPerTask = 16;
  const std::vector<T> a = dense<T>(trial.a, map), b = dense<T>(trial.b, map);
  const Layout &in_a = trial.a.layout(), &in_b = trial.b.layout();
  const std::int64_t tasks_per_item = ceil_div(test.n, kColumnsPerTask);
  on_all_cores(test.products() * tasks_per_item, static_cast<double>(c.size()) * test.k,
               [&](std::int64_t task) {
                 const std::int64_t item = task / tasks_per_item;
                 const std::int64_t column = task % tasks_per_item * kColumnsPerTask;
                 const std::int64_t column_in_b =
                     column * (test.transb == ACLBLAS_OP_N ? in_b.rows : 1);
                 gemm<T>(test, std::min<std::int64_t>(kColumnsPerTask, test.n - column),
                         narrowed<T>(alpha), &a[item % in_a.count * in_a.rows * in_a.columns],
                         in_a.rows, &b[item % in_b.count * in_b.rows * in_b.columns + column_in_b],
                         in_b.rows, beta, &c[(item * test.n + column) * test.m]);
               });
  return {c.begin(), c.end()};
}

template <typename Real>
Values product_in(const Trial& trial) {
  const std::complex<double> alpha = trial.test.rounded(trial.test.alpha);
  return trial.c.layout().type == DType::complex64
             ? product<std::complex<Real>>(trial, alpha, std::identity())
             : product<Real>(trial, alpha, std::identity());
}

}  // namespace

Values output_of(const Trial& trial) {
  return dense<std::complex<double>>(trial.c, std::identity());
}

Values netlib_result(const Trial& trial) { return product_in<float>(trial); }

Values double_result(const Trial& trial) { return product_in<double>(trial); }

Values rounded_result(const Trial& trial) {
  const DType type = trial.c.layout().type;
  Values values = double_result(trial);
  for (std::complex<double>& value : values) {
    aclblasComplex stored{};
    store_element(type, &stored, value);
    value = load_element(type, &stored);
  }
  return values;
}

Values magnitude_bound(const Trial& trial) {
  const auto magnitude = [](std::complex<double> value) {
    return std::abs(value.real()) + std::abs(value.imag());
  };
  return product<double>(trial, std::max(magnitude(trial.test.rounded(trial.test.alpha)), 1.0),
                         magnitude);
}

}  // namespace tilewright::conformance
