// The main micro-kernel: at each step along k, a row of B times one broadcast element from each of
// kRows rows of A. A may have any strides, and B any stride between rows, so the same code runs on
// packed blocks and on the user's matrices.
#pragma once

#include <algorithm>

#include "cpu/simd/arithmetic.h"
#include "cpu/simd/formats.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

template <typename Math, typename Format, int kRows, int kVectors>
class OuterKernel {
 public:
  static void run(const Tiles& tiles) {
    for (Index item = 0; item < tiles.items; ++item) {
      const char* a = tiles.a.origin(item);
      const char* b = tiles.b.origin(item);
      char* c = tiles.c.origin(item);
      for (Index panel = 0;; b += tiles.b_panel_stride) {
        const Index across = panel * kVectors * kVectorBytes;
        Tile sums;
        if (tiles.start.items == nullptr) [[likely]] {
          sums.clear();
        } else {
          sums.start_from(tiles.start.origin(item) + across, tiles.start.row_stride, tiles.words);
        }
        multiply(tiles, a, b, sums);
        sums.finish(tiles.scaling, c + across, tiles.c.row_stride, tiles.words);
        if (++panel == tiles.panels) break;
      }
    }
  }

 private:
  using Word = typename Math::Word;
  using V = Vec<Word>;
  using Tile = Sums<Math, kRows, kVectors>;

  // Two multipliers with a latency of four keep eight sums in flight.
  static constexpr int kParts =
      std::is_same_v<Word, float> ? std::clamp(8 / Tile::kCount, 1, 4) : 1;
  // Twelve row pointers would not fit x86's registers, but a base and a few shared offsets do.
  static constexpr int kRowsPerBase = kRows > 6 ? 4 : 6;
  static constexpr int kBases = (kRows + kRowsPerBase - 1) / kRowsPerBase;

  TILEWRIGHT_INLINE static void multiply(const Tiles& tiles, const char* a, const char* b,
                                         Tile& sums) {
    Index depth = tiles.depth;
    if constexpr (kParts > 1) {
      if (tiles.split) [[unlikely]] {
        const Index length = depth / kParts;
        accumulate_parts(tiles, a, b, length, sums);
        depth -= length * kParts;
        if (depth == 0) return;
        a += length * kParts * tiles.a.col_stride;
        b += length * kParts * b_step(tiles);
      }
    }
    accumulate<1>(tiles, a, b, depth, &sums);
    if (Math::kSealed && tiles.sealed) add_seals(a + depth * kWordBytes, tiles.a.row_stride, sums);
  }

  TILEWRIGHT_INLINE static void accumulate_parts(const Tiles& tiles, const char* a, const char* b,
                                                 Index length, Tile& sums) {
    Tile parts[kParts];
    TILEWRIGHT_UNROLL for (int part = 0; part < kParts; ++part) parts[part].clear();
    accumulate<kParts>(tiles, a, b, length, parts);
    TILEWRIGHT_UNROLL for (int part = 0; part < kParts; ++part) sums.add(parts[part]);
  }

  TILEWRIGHT_INLINE static Index b_step(const Tiles& tiles) {
    return tiles.b.row_stride * Format::kPerWord;
  }

  // Adds kChains consecutive runs of `length` steps, each to its own tile.
  template <int kChains>
  TILEWRIGHT_INLINE static void accumulate(const Tiles& tiles, const char* a, const char* b,
                                           Index length, Tile* sums) {
    const Index a_stride = tiles.a.row_stride;
    const Index a_step = tiles.a.col_stride;
    const Index b_stride = tiles.b.row_stride;
    const Index b_ahead = tiles.b_ahead;
    const Index words = tiles.words;
    const V turn = quarter_turn<Word>(tiles.conjugate);
    const char* bases[kBases];
    TILEWRIGHT_UNROLL for (int i = 0; i < kBases; ++i) bases[i] = a + i * kRowsPerBase * a_stride;
    Index left = length;
    do {
      TILEWRIGHT_UNROLL for (int i = 0; i < kBases; ++i) pin(bases[i]);
      pin(b);
      TILEWRIGHT_UNROLL for (int chain = 0; chain < kChains; ++chain) {
        const char* b_row = b + chain * length * b_stride * Format::kPerWord;
        V row[kVectors];
        read_row(b_row, b_stride, words, row);
        TILEWRIGHT_UNROLL for (int at = 0; at < kVectors * kLanes * Format::kBytes; at += 64) {
          prefetch(b_row, b_ahead + at);
        }
        const Index a_offset = chain * length * a_step;
        add_products(bases, a_offset, a_stride, row, sums[chain]);
        if constexpr (Math::kWords == 2) {
          TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) row[v] = swap_pairs(row[v]) ^ turn;
          add_products(bases, a_offset + kWordBytes, a_stride, row, sums[chain]);
        }
      }
      TILEWRIGHT_UNROLL for (int i = 0; i < kBases; ++i) bases[i] += a_step;
      b += b_stride * Format::kPerWord;
    } while (--left != 0);
  }

  TILEWRIGHT_INLINE static void read_row(const char* b, Index stride, Index words, V* row) {
    if constexpr (kVectors == 1) {
      row[0] = as<Word>(Format::across(First{words}, b, stride, Format::kPerWord));
    } else {
      TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) {
        const char* from = b + Tile::first_word(v, words) * Format::kBytes;
        row[v] = as<Word>(Format::across(Whole(), from, stride, Format::kPerWord));
      }
    }
  }

  TILEWRIGHT_INLINE static void add_products(const char* const* bases, Index offset, Index stride,
                                             const V* row, Tile& sums) {
    TILEWRIGHT_UNROLL for (int i = 0; i < kRows; ++i) {
      const V factor =
          broadcast<Word>(bases[i / kRowsPerBase] + i % kRowsPerBase * stride + offset);
      TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) {
        V& sum = sums.at[i * kVectors + v];
        sum = Math::add_product(factor, row[v], sum);
      }
    }
  }

  TILEWRIGHT_INLINE static void add_seals(const char* seal, Index stride, Tile& sums) {
    TILEWRIGHT_UNROLL for (int i = 0; i < Tile::kCount; ++i) {
      sums.at[i] = sums.at[i] + broadcast<Word>(seal + i / kVectors * stride);
    }
  }
};

// The tiles of OuterKernel that fit the registers, up to kRowLimit rows.
template <typename Math, typename Format, int kRowLimit = kMaxTileRows>
struct OuterTiles {
  static constexpr int kUnitWords = kLanes;
  static constexpr int kMaxWidth = kPortable ? 2 : kMaxTileWidth;

  static constexpr int max_rows(int vectors) {
    const int spare = 1 + Math::kTemporaries;
    const int sums = std::min(kRegisters - vectors - spare, kRegisters * 3 / 4);
    return std::min({sums / vectors, kRowLimit, kPortable ? 4 : kMaxTileRows});
  }

  template <int kRows, int kVectors>
  static constexpr Kernel kKernel = OuterKernel<Math, Format, kRows, kVectors>::run;
};

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
