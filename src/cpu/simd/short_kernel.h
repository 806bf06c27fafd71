// The micro-kernel for a k so short that OuterKernel would spend its time starting and finishing
// tiles. A whole panel of B stays in registers while the rows of A pass by, one at a time. The sums
// are those of OuterKernel, to the bit.
#pragma once

#include <algorithm>

#include "cpu/simd/arithmetic.h"
#include "cpu/simd/row_cursor.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

template <typename Math, int kDepth, int kVectors>
class ShortKernel {
 public:
  static void run(const Tiles& tiles) {
    const Scaling scaling = tiles.scaling;
    // Each branch compiles to a loop of its own, which no longer tests these flags.
    if (kVectors > 1 && !scaling.by_alpha) {
      if (!scaling.by_beta) return multiply(tiles, scaling);
      if (scaling.beta_is_one) return multiply(tiles, scaling);
    }
    multiply(tiles, scaling);
  }

 private:
  using V = Vec<float>;
  using Row = Sums<Math, 1, kVectors>;
  // The rows of B, each complex one followed by itself times i.
  using Panel = V[kDepth][Math::kWords][kVectors];

  TILEWRIGHT_INLINE static void multiply(const Tiles& tiles, const Scaling& scaling) {
    const Index words = tiles.words;
    const Index a_stride = tiles.a.row_stride;
    const Index c_stride = tiles.c.row_stride;
    RowCursor<kDepth> a(tiles.a.col_stride);
    Index item = 0;
    do {
      Index panel = 0;
      do {
        Panel b;
        hold(tiles, tiles.b.origin(item) + panel * tiles.b_panel_stride, words, b);
        a.start(tiles.a.origin(item));
        char* c = tiles.c.origin(item) + panel * kVectors * kVectorBytes;
        Index rows = tiles.rows;
        do {
          product(a, b).finish(scaling, c, 0, words);
          a.advance(a_stride);
          pin(c += c_stride);
        } while (--rows != 0);
      } while (++panel != tiles.panels);
    } while (++item != tiles.items);
  }

  TILEWRIGHT_INLINE static void hold(const Tiles& tiles, const char* row, Index words, Panel& b) {
    const V turn = quarter_turn<float>(tiles.conjugate);
    TILEWRIGHT_UNROLL for (int p = 0; p < kDepth; ++p, row += tiles.b.row_stride) {
      TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) {
        b[p][0][v] = Row::read(row, v, words);
        if constexpr (Math::kWords == 2) b[p][1][v] = swap_pairs(b[p][0][v]) ^ turn;
      }
    }
  }

  TILEWRIGHT_INLINE static Row product(const RowCursor<kDepth>& a, const Panel& b) {
    Row sums;
    sums.clear();
    TILEWRIGHT_UNROLL for (int p = 0; p < kDepth; ++p) {
      TILEWRIGHT_UNROLL for (int word = 0; word < Math::kWords; ++word) {
        const V factor = broadcast<float>(a[p] + word * kWordBytes);
        TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) {
          sums.at[v] = accumulate(factor, b[p][word][v], sums.at[v]);
        }
      }
    }
    return sums;
  }
};

template <typename Math, int kDepth>
struct ShortTiles {
  static constexpr int kUnitWords = kLanes;
  static constexpr int kMinWidth = 1;
  static constexpr int kMaxWidth =
      std::clamp((kRegisters - 1) / (kDepth * Math::kWords + 1), 1, kPortable ? 2 : 4);

  static constexpr int max_rows(int /*vectors*/) { return 1; }

  template <int kRows, int kVectors>
  static constexpr Kernel kKernel = ShortKernel<Math, kDepth, kVectors>::run;
};

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
