// A position along each of kRows rows. Twelve pointers would not fit x86's registers, and would
// each need advancing. So there is one, and only odd multiples of the stride take a register, as an
// address can double those for free.
#pragma once

#include "cpu/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

template <int kRows>
class RowCursor {
 public:
  TILEWRIGHT_INLINE explicit RowCursor(Index stride) {
    TILEWRIGHT_UNROLL for (int i = 0; i < kRows / 2; ++i) odd_offsets_[i] = (2 * i + 1) * stride;
  }

  TILEWRIGHT_INLINE void start(const char* first) { first_ = first; }

  TILEWRIGHT_INLINE void advance(Index bytes) {
    first_ += bytes;
    forget_addresses();
  }

  // The optimiser would keep in a register each address, or vector, that is used twice.
  TILEWRIGHT_INLINE void forget_addresses() {
    pin(first_);
    TILEWRIGHT_UNROLL for (int i = 0; i < kRows / 2; ++i) pin(odd_offsets_[i]);
  }

  TILEWRIGHT_INLINE const char* operator[](int row) const {
    if (row == 0) return first_;
    const int scale = row & -row;
    return first_ + odd_offsets_[row / scale / 2] * scale;
  }

 private:
  const char* first_;
  Index odd_offsets_[kRows / 2 + 1];
};

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
