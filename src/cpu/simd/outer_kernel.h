// The main micro-kernel: at each step along k, a row of B times one broadcast element from each of
// kRows rows of A. A may have any strides, and B any stride between rows, so the same code runs on
// packed blocks and on the user's matrices.
#pragma once

#include <algorithm>

#include "cpu/memory.h"
#include "cpu/simd/arithmetic.h"
#include "cpu/simd/formats.h"
#include "cpu/simd/row_cursor.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

template <typename Math, typename Format, int kRows, int kVectors>
class OuterKernel {
 public:
  static void run(const Tiles& tiles) {
    OuterKernel kernel(tiles);
    Index panel = 0;
    do {
      const Index b_offset = tiles.b.offset + panel * tiles.b_panel_stride;
      const Index across = panel * kVectors * kVectorBytes;
      const Index c_offset = tiles.c.offset + across;
      Index item = 0;
      do {
        kernel.tile(item, tiles.b.items[item] + b_offset, across, c_offset);
      } while (++item != tiles.items);
    } while (++panel != tiles.panels);
  }

 private:
  using Word = typename Math::Word;
  using V = Vec<Word>;
  using Tile = Sums<Math, kRows, kVectors>;

  // Two multipliers with a latency of four keep eight sums in flight.
  static constexpr int kParts =
      std::is_same_v<Word, float> && !Math::kPlanar ? std::clamp(8 / Tile::kCount, 1, 4) : 1;

  TILEWRIGHT_INLINE explicit OuterKernel(const Tiles& tiles)
      : tiles_(tiles),
        a_(tiles.a.row_stride),
        words_(tiles.words),
        first_{tiles.words},
        turn_(quarter_turn<Word>(tiles.conjugate)) {}

  TILEWRIGHT_INLINE void tile(Index item, const char* b, Index across, Index c_offset) {
    a_.start(tiles_.a.origin(item));
    Tile sums;
    sums.clear();
    Index depth = tiles_.depth;
    if (!Math::kPlanar && tiles_.order != Order::chain) [[unlikely]] {
      if (tiles_.order == Order::resumed) {
        sums.start_from(tiles_.start.origin(item) + across, tiles_.start.row_stride, words_);
      } else if constexpr (kParts > 1) {
        depth -= add_parts(b, (depth - 1) / kParts, sums);
      }
    }
    add_steps<1>(b, depth, &sums);
    if constexpr (Math::kPlanar) {
      TILEWRIGHT_UNROLL for (int i = 0; i < Tile::kCount; i += 2) zip(sums.at[i], sums.at[i + 1]);
    }
    if (Math::kSealed && tiles_.sealed) {
      TILEWRIGHT_UNROLL for (int i = 0; i < Tile::kCount; ++i) {
        sums.at[i] = sums.at[i] + broadcast<Word>(a_[i / kVectors]);
      }
    }
    sums.finish(tiles_.scaling, tiles_.c.items[item] + c_offset, tiles_.c.row_stride, words_);
  }

  // Returns the steps that it took.
  TILEWRIGHT_INLINE Index add_parts(const char*& b, Index length, Tile& sums) {
    Tile parts[kParts];
    TILEWRIGHT_UNROLL for (int part = 0; part < kParts; ++part) parts[part].clear();
    add_steps<kParts>(b, length, parts);
    TILEWRIGHT_UNROLL for (int part = 0; part < kParts; ++part) sums.add(parts[part]);
    a_.advance((kParts - 1) * length * tiles_.a.col_stride);
    b += (kParts - 1) * length * tiles_.b.row_stride * Format::kPerWord;
    return kParts * length;
  }

  // Adds kChains consecutive runs of `length` steps, each to its own tile, and passes the first.
  template <int kChains>
  TILEWRIGHT_INLINE void add_steps(const char*& b, Index length, Tile* sums) {
    const Index a_step = tiles_.a.col_stride;
    const Index b_step = tiles_.b.row_stride * Format::kPerWord;
    Index left = length;
    do {
      TILEWRIGHT_UNROLL for (int chain = 0; chain < kChains; ++chain) {
        const Index a_offset = chain * length * a_step;
        V row[kVectors];
        read_row(b + chain * length * b_step, row);
        add_products(a_offset, row, sums[chain]);
        if constexpr (Math::kPlanar) {
          add_crossed_products(a_offset + kWordBytes, row, sums[chain]);
        } else if constexpr (Math::kWords == 2) {
          TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) row[v] = swap_pairs(row[v]) ^ turn_;
          add_products(a_offset + kWordBytes, row, sums[chain]);
        }
      }
      a_.advance(a_step);
      pin(b += b_step);
    } while (--left != 0);
  }

  TILEWRIGHT_INLINE void read_row(const char* b, V* row) const {
    const Index stride = tiles_.b.row_stride;
    if constexpr (kVectors == 1) {
      row[0] = as<Word>(Format::across(first_, b, stride, Format::kPerWord));
    } else {
      TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) {
        const char* from = b + Tile::first_word(v, words_) * Format::kBytes;
        row[v] = as<Word>(Format::across(Whole(), from, stride, Format::kPerWord));
      }
      // A narrow B is weights or a cache of keys, which come from main memory, and a planar one
      // comes from L2. Elsewhere the processor's own prefetching measures better.
      if constexpr (!std::is_same_v<Format, Native> || Math::kPlanar) {
        TILEWRIGHT_UNROLL for (int i = 0; i < Format::kPerWord; ++i) {
          TILEWRIGHT_UNROLL for (int at = 0; at < kVectors * kLanes * Format::kBytes;
                                 at += kCacheLine) {
            prefetch(b + i * stride + at,
                     Math::kPlanar ? 8 * kVectors * kVectorBytes : tiles_.b_ahead);
          }
        }
      }
    }
  }

  TILEWRIGHT_INLINE void add_products(Index offset, const V* row, Tile& sums) const {
    TILEWRIGHT_UNROLL for (int i = 0; i < kRows; ++i) {
      const V factor = broadcast<Word>(a_[i] + offset);
      TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) {
        V& sum = sums.at[i * kVectors + v];
        sum = Math::add_product(factor, row[v], sum);
      }
    }
  }

  TILEWRIGHT_INLINE void add_crossed_products(Index offset, const V* row, Tile& sums) const {
    TILEWRIGHT_UNROLL for (int i = 0; i < kRows; ++i) {
      const V factor = broadcast<Word>(a_[i] + offset);
      TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) {
        V& sum = sums.at[i * kVectors + v];
        sum = v % 2 == Math::kNegatedPlane ? accumulate_negated(factor, row[v ^ 1], sum)
                                           : accumulate(factor, row[v ^ 1], sum);
      }
    }
  }

  const Tiles& tiles_;
  RowCursor<kRows> a_;
  Index words_;
  First first_;
  V turn_;
};

// The tiles of OuterKernel that fit the registers, up to kRowLimit rows.
template <typename Math, typename Format, int kRowLimit = kMaxTileRows>
struct OuterTiles {
  static constexpr int kUnitWords = kLanes;
  static constexpr int kMinWidth = 1;
  static constexpr int kMaxWidth = kPortable ? 2 : kRowLimit < kMaxTileRows ? 4 : kMaxTileWidth;

  static constexpr int max_rows(int vectors) {
    const int sums = std::min(kRegisters - vectors - 1 - Math::kTemporaries, kRegisters * 3 / 4);
    // The widest tiles are only for a row or two, which could not otherwise hide latency.
    return std::min({sums / vectors, kRowLimit, kPortable ? 3 : vectors > 4 ? 2 : kMaxTileRows});
  }

  template <int kRows, int kVectors>
  static constexpr Kernel kKernel = OuterKernel<Math, Format, kRows, kVectors>::run;
};

template <bool kConjugate>
struct PlanarTiles : OuterTiles<PlanarComplex<kConjugate>, Native> {
  static constexpr int kMinWidth = kMainWidth;
  static constexpr int kMaxWidth = kMinWidth;
};

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
