#include "cpu/simd/family.h"
#include "cpu/simd/turning_kernel.h"

namespace tilewright::cpu::TILEWRIGHT_TARGET {

constexpr Family kRealTurning = make_family<TurningTiles<Real>>();
constexpr Family kComplexTurning = make_family<TurningTiles<Complex>>();

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
