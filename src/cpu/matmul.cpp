#include "cpu/matmul.h"

#include "core/elements.h"
#include "core/fail.h"
#include "cpu/cpu_device.h"

namespace tilewright {

std::vector<std::string_view> instruction_sets() { return {"portable"}; }
std::string_view instruction_set() { return "portable"; }
void use_instruction_set(std::string_view name) {
  if (!name.empty() && name != "portable") fail(ErrorCode::not_supported, "no {} kernels", name);
}

void cpu::matmul(const Problem& problem, const Operands& operands) {
  const BatchAxes batch = problem.batch();
  for (std::int64_t item = 0; item < batch.count(); ++item) {
    const auto at = [&](const Matrices& x, DType type, std::int64_t row, std::int64_t col) {
      return x.locate<char>(batch, item, size_of(type)) +
             (row * x.row_stride + col * x.col_stride) * size_of(type);
    };
    const auto load = [&](const Matrices& x, DType type, std::int64_t row, std::int64_t col) {
      const std::complex<double> value = load_element(type, at(x, type, row, col));
      return x.conjugate ? std::conj(value) : value;
    };
    const auto times = [&](std::complex<double> x, std::complex<double> y) {
      return problem.a_type == DType::complex64 ? x * y : x.real() * y.real();
    };
    for (std::int64_t i = 0; i < problem.m; ++i) {
      for (std::int64_t j = 0; j < problem.n; ++j) {
        std::complex<double> sum = 0;
        for (std::int64_t p = 0; p < problem.k; ++p) {
          sum +=
              times(load(operands.a, problem.a_type, i, p), load(operands.b, problem.b_type, p, j));
        }
        if (problem.k > 0) sum = times(sum, operands.alpha);
        if (operands.beta != 0.0)
          sum += times(operands.beta, load(operands.c, problem.out_type, i, j));
        if (problem.bias_type) sum += load(operands.bias, *problem.bias_type, i, j);
        store_element(problem.out_type, at(operands.c, problem.out_type, i, j), sum);
      }
    }
  }
}

}  // namespace tilewright
