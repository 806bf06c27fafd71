// The CPU's matrix product, with the contract of Device::matmul.
#pragma once

#include "core/operands.h"
#include "tilewright/problem.h"

namespace tilewright::cpu {

void matmul(const Problem& problem, const Operands& operands);

}  // namespace tilewright::cpu
