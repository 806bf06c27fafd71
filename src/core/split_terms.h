// An FP32 value is exactly the sum of three BF16 pieces, largest first. Of the nine products of two
// values' pieces, the three smallest together stay below FP32's own rounding error, so six are
// summed. The GPU's tensor cores and the Ascend cube both multiply this way.
#pragma once

#include <array>

namespace tilewright {

inline constexpr int kSplitPieces = 3;
inline constexpr int kSplitTerms = 6;

struct SplitTerm {
  int a_piece;
  int b_piece;
};

// In the order of summation, smallest first. A function, since GPU code cannot read a host's array.
constexpr std::array<SplitTerm, kSplitTerms> split_terms() {
  return {{{2, 0}, {0, 2}, {1, 1}, {1, 0}, {0, 1}, {0, 0}}};
}

}  // namespace tilewright
