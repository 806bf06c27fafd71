// alpha and beta, in the forms that kernels take.
#pragma once

#include <bit>
#include <complex>

#include "cpu/product.h"

namespace tilewright::cpu {

// Multiplies by `value`, after taking the conjugate if asked.
inline Factor factor(DType type, std::complex<double> value, bool conjugate = false) {
  const auto pair = [](auto x, auto y) { return std::bit_cast<std::uint64_t>(std::array{x, y}); };
  if (is_integer(type)) {
    const auto word = static_cast<std::int32_t>(value.real());
    return {pair(word, word), 0};
  }
  const auto real = static_cast<float>(value.real());
  const auto imag = static_cast<float>(value.imag());
  return {pair(real, conjugate ? -real : real), pair(conjugate ? imag : -imag, imag)};
}

// Kernels can conjugate only A. For B they use a conj(b) = conj(conj(a) b).
struct Scalings {
  bool conjugate_a;
  Scaling first;  // Of a sum's first segment.
  Scaling later;

  Scalings() = default;
  explicit Scalings(const Product& product) {
    const bool complex = product.words() == 2;
    const bool conjugate_sum = complex && product.b.conjugate;
    const DType type = product.c.type;
    conjugate_a = complex && product.a.conjugate != product.b.conjugate;
    first = {.by_alpha = product.alpha != 1.0 || conjugate_sum,
             .by_beta = product.beta != 0.0,
             .beta_is_one = product.beta == 1.0,
             .alpha = factor(type, product.alpha, conjugate_sum),
             .beta = factor(type, product.beta)};
    later = {first.by_alpha, true, true, first.alpha, factor(type, 1)};
  }
};

}  // namespace tilewright::cpu
