// One step along k: a row of B times one broadcast element from each of kRows rows of A, added to
// a tile of sums. Kernels differ in how they come by the row, and agree to the bit because of this.
#pragma once

#include "cpu/simd/arithmetic.h"
#include "cpu/simd/row_cursor.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

// A quarter_turn that is read from memory at each use. Given a register for a whole loop, it would
// push a sum out of the largest tiles.
class Turn {
 public:
  TILEWRIGHT_INLINE explicit Turn(bool conjugate) : signs_(&kQuarterTurns[conjugate ? 1 : 0]) {}

  template <typename Word>
  TILEWRIGHT_INLINE Vec<Word> signs() {
    pin(signs_);
    return broadcast_pair<Word>(*signs_);
  }

 private:
  const std::uint64_t* signs_;
};

// The elements of A are `offset` past the cursor. A complex row is used up.
template <typename Math, int kRows, int kVectors, typename V>
TILEWRIGHT_INLINE void add_outer_product(RowCursor<kRows>& a, Index offset, V* row, Turn& turn,
                                         Sums<Math, kRows, kVectors>& sums) {
  TILEWRIGHT_UNROLL for (int word = 0; word < Math::kWords; ++word) {
    if (word == 1) a.forget_addresses();
    if (word == 1 && !Math::kPlanar) {
      const V signs = turn.signs<typename Math::Word>();
      TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) row[v] = swap_pairs(row[v]) ^ signs;
    }
    TILEWRIGHT_UNROLL for (int i = 0; i < kRows; ++i) {
      const char* element = a[i] + offset + word * kWordBytes;
      if constexpr (kVectors == 1 && std::is_base_of_v<Real, Math>) {
        sums.at[i] = accumulate_broadcast(element, row[0], sums.at[i]);
        continue;
      }
      const V factor = broadcast<typename Math::Word>(element);
      TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) {
        V& sum = sums.at[i * kVectors + v];
        if constexpr (Math::kPlanar) {
          sum = word == 1 && v % 2 == Math::kNegatedPlane
                    ? accumulate_negated(factor, row[v ^ word], sum)
                    : accumulate(factor, row[v ^ word], sum);
        } else {
          sum = Math::add_product(factor, row[v], sum);
        }
      }
    }
  }
}

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
