// How far a right result on the random data may be from the exact one.
//
// Worst-case bounds grow so fast with K that they would pass a dropped term. These use what is
// known of the data: a sum of K products wanders to about sqrt(K) times one of them.
#pragma once

#include "analysis/case.h"

namespace tilewright {

// For one element, in absolute terms: the error of summing and scaling in FP32.
// Rounding to the output's type comes on top.
double summation_tolerance(const Case& c);

// The error of rounding a value below the type's normal range, in absolute terms.
double underflow_tolerance(DType output);

// Whether alpha and beta could take a right result past the largest value of the output's type.
bool may_overflow(const Case& c);

}  // namespace tilewright
