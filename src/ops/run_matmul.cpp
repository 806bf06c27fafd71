#include "ops/run_matmul.h"

namespace tilewright {

void run_matmul(Device& device, const Problem& problem, const Operands& operands, Stream stream) {
  if (problem.empty()) return;
  if (problem.k > 0 && operands.alpha != 0.0) return device.matmul(problem, operands, stream);
  if (operands.beta == 1.0 && !problem.bias_type) return;

  Problem without_product = problem;
  without_product.k = 0;
  device.matmul(without_product, operands, stream);
}

}  // namespace tilewright
