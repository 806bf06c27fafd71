// What a trial should give, from Netlib's reference BLAS. Every result is dense: the elements of
// all the m x n outputs in column-major order, one output after another.
#pragma once

#include <complex>
#include <vector>

#include "aclblas/conformance/trial.h"

namespace tilewright::conformance {

using Values = std::vector<std::complex<double>>;

// C as it is now.
Values output_of(const Trial& trial);

// These take a trial that has not run.

// In FP32 throughout, for FP32 or complex operands.
Values netlib_result(const Trial& trial);
// In double precision, from operands of any type.
Values double_result(const Trial& trial);
// The same, rounded to C's type.
Values rounded_result(const Trial& trial);
// The same with every term's magnitude, and alpha's raised to 1 if it is less. No intermediate
// value, in any order of summation, is larger.
Values magnitude_bound(const Trial& trial);

inline bool has_product(const TestCase& test) {
  return test.k > 0 && test.rounded(test.alpha) != 0.0;
}

}  // namespace tilewright::conformance
