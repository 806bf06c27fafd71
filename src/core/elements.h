// One element of any type, to and from double precision. This is the slow, plain definition of
// the formats: test data and references use it, and the vectorised conversions must agree with it.
#pragma once

#include <complex>

#include "tilewright/dtype.h"

namespace tilewright {

// Exact.
std::complex<double> load_element(DType type, const void* address);

// Rounds to nearest, ties to even. Overflow gives infinity, or NaN in E4M3, which has none.
// Integers wrap, and real types drop the imaginary part.
void store_element(DType type, void* address, std::complex<double> value);

// The largest relative error of storing a value in the type's normal range; 0 for integers.
double unit_roundoff(DType type);

}  // namespace tilewright
