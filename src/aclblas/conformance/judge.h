// Runs one test case and applies the rule that fits it.
#pragma once

#include "aclblas/conformance/precision.h"
#include "aclblas/conformance/trial.h"

namespace tilewright::conformance {

Finding judge(const TestCase& test, aclblasHandle_t handle);

// The part after the call, given the trial before and after it.
Finding judge(const Trial& before, const Trial& after, aclblasStatus_t status);

// |alpha| a b k, with a and b the bounds of the inputs' fills.
double product_bound(const TestCase& test);

}  // namespace tilewright::conformance
