// The one door from every interface to a device's matmul. BLAS's quick returns are taken here, so
// that they are the same on every device.
#pragma once

#include "core/device.h"

namespace tilewright {

// Queues C = alpha A B + beta C + bias on `stream`, for a valid problem.
//   - An empty output touches nothing.
//   - If k or alpha is 0, neither A nor B is read, and a non-finite alpha has no effect.
//   - If, besides, beta is 1 and there is no bias, C keeps its bits.
void run_matmul(Device& device, const Problem& problem, const Operands& operands,
                Stream stream = nullptr);

}  // namespace tilewright
