// A column-major job as the arguments of a pointer-array GEMM, which aclblas and CBLAS share.
#pragma once

#include <vector>

#include "contenders/contender.h"

namespace tilewright::bench {

inline std::vector<void*> matrices_of(const View& view, const View& output) {
  std::vector<void*> matrices(output.count());
  for (std::int64_t i = 0; i < output.count(); ++i) matrices[i] = view.matrix(output, i);
  return matrices;
}

struct GemmArguments {
  explicit GemmArguments(const Job& job)
      : complex(job.c.type == DType::complex64),
        trans_a(code_of(job.trans_a)),
        trans_b(code_of(job.trans_b)),
        m(static_cast<int>(job.c.rows())),
        n(static_cast<int>(job.c.cols())),
        k(static_cast<int>(job.a.cols())),
        lda(leading_dimension(job.a, job.trans_a)),
        ldb(leading_dimension(job.b, job.trans_b)),
        ldc(leading_dimension(job.c, 'N')),
        batch(static_cast<int>(job.c.count())),
        alpha(job.alpha),
        beta(job.beta),
        a(matrices_of(job.a, job.c)),
        b(matrices_of(job.b, job.c)),
        c(matrices_of(job.c, job.c)) {}

  static int code_of(char trans) { return trans == 'N' ? 111 : trans == 'T' ? 112 : 113; }
  static int leading_dimension(const View& view, char trans) {
    return static_cast<int>(view.strides[trans == 'N' ? 3 : 2]);
  }

  bool complex;
  int trans_a, trans_b, m, n, k, lda, ldb, ldc, batch;
  std::complex<float> alpha, beta;  // A real call that takes their address reads the real part.
  std::vector<void*> a, b, c;
};

}  // namespace tilewright::bench
