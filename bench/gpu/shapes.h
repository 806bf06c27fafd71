// Calls of {S,C}gemmBatched to time.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

namespace tilewright::bench {

struct Shape {
  bool complex = true;
  int m = 0;
  int n = 0;
  int k = 0;
  int batch = 1;
  char trans_a = 'N';
  char trans_b = 'N';
  int padding = 0;  // Added to each leading dimension.
  std::complex<float> alpha = 1;
  std::complex<float> beta = 0;

  int lda() const { return (trans_a == 'N' ? m : k) + padding; }
  int ldb() const { return (trans_b == 'N' ? k : n) + padding; }
  int ldc() const { return m + padding; }

  // FP32 values in one matrix, padding included.
  std::int64_t a_reals() const { return reals(lda(), trans_a == 'N' ? k : m); }
  std::int64_t b_reals() const { return reals(ldb(), trans_b == 'N' ? n : k); }
  std::int64_t c_reals() const { return reals(ldc(), n); }
  std::int64_t reals(std::int64_t rows, int cols) const { return rows * cols * (complex ? 2 : 1); }

  double flops() const { return (complex ? 8.0 : 2.0) * m * n * k * batch; }
};

// The most that one operand of a whole batch may hold.
inline constexpr std::int64_t kMaxReals = std::int64_t{1} << 25;

std::string to_string(const Shape& shape);

// Tiny, small, medium, narrow, deep and shallow products in turn, real and complex, with any
// transposes, scalars and padding.
std::vector<Shape> seeded_shapes(unsigned seed, int count);

}  // namespace tilewright::bench
