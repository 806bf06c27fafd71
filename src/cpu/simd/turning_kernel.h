// The micro-kernel for a B whose columns are contiguous, and that too few rows need for packing to
// pay. It is transposed in registers, a 128-bit block of each column at a time, by units that the
// multiplications leave idle. The sums are those of OuterKernel, to the bit.
#pragma once

#include <algorithm>

#include "cpu/simd/outer_product.h"
#include "cpu/simd/transpose.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

// The depth must be at least a block.
template <typename Math, int kRows, int kVectors>
class TurningKernel {
 public:
  static void run(const Tiles& described) {
    const Tiles tiles = described;
    TurningKernel kernel(tiles);
    Index item = 0;
    do {
      kernel.multiply(tiles.a.origin(item), tiles.b.origin(item), tiles.c.origin(item));
    } while (++item != tiles.items);
  }

 private:
  using V = Vec<float>;
  using Tile = Sums<Math, kRows, kVectors>;
  using Block = Columns<std::conditional_t<Math::kWords == 1, float, double>>;

  TILEWRIGHT_INLINE explicit TurningKernel(const Tiles& tiles)
      : tiles_(tiles), a_(tiles.a.row_stride), turn_(tiles.conjugate) {
    const Index stride = tiles.b.col_stride;
    // Lanes past the end of a lone vector repeat its first column.
    TILEWRIGHT_UNROLL for (int i = 1; i < Block::kRows; ++i) {
      columns_[i] = kVectors > 1 || i * Math::kWords < tiles.words ? i * stride : 0;
    }
    TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) {
      starts_[v] = (Tile::first_word(v, tiles.words) >> (Math::kWords - 1)) * stride;
    }
  }

  // A panel stays in the cache while the rows pass over it.
  TILEWRIGHT_INLINE void multiply(const char* a, const char* b, char* c) {
    for (Index panels = tiles_.panels;; b += tiles_.b_panel_stride, c += kVectors * kVectorBytes) {
      const char* from = a;
      char* to = c;
      for (Index rows = tiles_.rows;;
           from += kRows * tiles_.a.row_stride, to += kRows * tiles_.c.row_stride) {
        tile(from, b, to);
        rows -= kRows;
        if (rows == 0) break;
      }
      if (--panels == 0) return;
    }
  }

  TILEWRIGHT_INLINE void tile(const char* a, const char* b, char* c) {
    a_.start(a);
    TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) b_[v] = b + starts_[v];
    Tile sums;
    sums.clear();
    Index depth = tiles_.depth;
    // The odd steps come first, as there a whole block can be read.
    if (const Index odd = depth & (Block::kCount - 1); odd != 0) {
      add_steps(odd, sums);
      depth -= odd;
    }
    do {
      if (tiles_.b_ahead != 0) fetch_ahead(depth / Block::kCount);
      add_steps(Block::kCount, sums);
    } while ((depth -= Block::kCount) != 0);
    sums.finish(tiles_.scaling, c, tiles_.c.row_stride, tiles_.words);
  }

  // The processor cannot follow so many short columns. Four blocks make a cache line, so each block
  // fetches for a quarter of them.
  TILEWRIGHT_INLINE void fetch_ahead(Index block) const {
    const Index ahead = tiles_.b_ahead + (block & 3) * tiles_.b.col_stride;
    TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) {
      TILEWRIGHT_UNROLL for (int i = 0; i < Block::kRows; i += 4)
          prefetch(b_[v] + columns_[i], ahead);
    }
  }

  // At most a block of them.
  TILEWRIGHT_INLINE void add_steps(Index count, Tile& sums) {
    Block blocks[kVectors];
    TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) {
      if constexpr (kVectors == 1) {
        blocks[v].load_first_rows(columns_, b_[v], tiles_.words);
      } else {
        blocks[v].load_rows(Whole(), columns_, b_[v]);
      }
      pin(b_[v] += count * Math::kWords * kWordBytes);
    }
    TILEWRIGHT_UNROLL for (int step = 0; step < Block::kCount; ++step) {
      if (step > 0 && step == count) break;
      V row[kVectors];
      TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) row[v] =
          as<float>(blocks[v].lines[step]);
      add_outer_product(a_, 0, row, turn_, sums);
      a_.advance(tiles_.a.col_stride);
    }
  }

  const Tiles& tiles_;
  RowCursor<kRows> a_;
  const char* b_[kVectors];
  Index columns_[Block::kRows] = {};
  Index starts_[kVectors];
  Turn turn_;
};

template <typename Math>
struct TurningTiles {
  static constexpr int kUnitWords = kLanes;
  static constexpr int kMinWidth = 1;
  static constexpr int kMaxWidth = kLanes < kMaxLanes ? 2 * Math::kWords : 1 + Math::kWords;

  static constexpr int max_rows(int vectors) {
    const int sums = kRegisters - vectors * 4 / Math::kWords - 1 - Math::kTemporaries;
    const int most = kPortable ? 3 : kRegisters < 32 ? 8 : kMaxTileRows;
    return std::clamp(std::min(sums, kRegisters < 32 ? 12 : 20) / vectors, 1, most);
  }

  template <int kRows, int kVectors>
  static constexpr Kernel kKernel = TurningKernel<Math, kRows, kVectors>::run;
};

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
