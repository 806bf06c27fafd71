// A position along each of kRows rows. Twelve pointers would not fit x86's registers, and would
// each need advancing, so rows are one or two bases plus offsets that they share.
#pragma once

#include "cpu/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

template <int kRows>
class RowCursor {
 public:
  TILEWRIGHT_INLINE explicit RowCursor(Index stride) {
    TILEWRIGHT_UNROLL for (int i = 0; i <= kPerBase; ++i) offsets_[i] = i * stride;
  }

  TILEWRIGHT_INLINE void start(const char* first) {
    TILEWRIGHT_UNROLL for (int i = 0; i < kBases; ++i) bases_[i] = first + i * offsets_[kPerBase];
  }

  TILEWRIGHT_INLINE void advance(Index bytes) {
    TILEWRIGHT_UNROLL for (int i = 0; i < kBases; ++i) pin(bases_[i] += bytes);
    TILEWRIGHT_UNROLL for (int i = 1; i < kPerBase; ++i) pin(offsets_[i]);
  }

  TILEWRIGHT_INLINE const char* operator[](int row) const {
    return bases_[row / kPerBase] + (row % kPerBase == 0 ? 0 : offsets_[row % kPerBase]);
  }

 private:
  static constexpr int kBases = kRows <= 6 ? 1 : kRows <= 10 ? 2 : 3;
  static constexpr int kPerBase = (kRows + kBases - 1) / kBases;

  const char* bases_[kBases];
  Index offsets_[kPerBase + 1];
};

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
