// The main micro-kernel: at each step along k, a row of B times one broadcast element from each of
// kRows rows of A. A may have any strides, and B any stride between rows, so the same code runs on
// packed blocks and on the user's matrices.
#pragma once

#include <algorithm>

#include "cpu/lookahead.h"
#include "cpu/memory.h"
#include "cpu/simd/formats.h"
#include "cpu/simd/outer_product.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

// With kLarge it takes only whole panels of a packed B, and fetches what later tiles will need.
template <typename Math, typename Format, int kRows, int kVectors, bool kLarge = false>
class OuterKernel {
 public:
  static void run(const Tiles& tiles) {
    if constexpr (kServesTiny) {
      if (tiles.is_lone_tile(kRows) && tiles.order == Order::chain && !tiles.lookahead->active()) {
        return run_lone_tiles(tiles);
      }
    }
    OuterKernel kernel(tiles);
    Index item = 0;
    do {
      kernel.multiply(item);
    } while (++item != tiles.items);
  }

 private:
  using Word = typename Math::Word;
  using V = Vec<Word>;
  using Tile = Sums<Math, kRows, kVectors>;

  static constexpr Index kPanelBytes = kVectors * kVectorBytes;
  static constexpr Index kFetchSteps = kFetchWords / Math::kWords;
  static constexpr int kParts =
      std::is_same_v<Word, float> && !kLarge ? split_parts(kRows, kVectors) : 1;

  static constexpr bool kServesTiny =
      kVectors <= 2 && std::is_base_of_v<Real, Math> && std::is_same_v<Format, Native> && !kLarge;

  // Tiny matrices cannot pay for loops over tiles, nor for the registers that those take.
  [[gnu::noinline]] static void run_lone_tiles(const Tiles& described) {
    const Tiles tiles = described;
    OuterKernel kernel(tiles);
    Index item = 0;
    do {
      kernel.a_.start(tiles.a.origin(item));
      const char* b = tiles.b.origin(item);
      Tile sums;
      sums.clear();
      kernel.add_steps<1>(b, tiles.depth, &sums);
      sums.finish(tiles.scaling, tiles.c.origin(item), tiles.c.row_stride, tiles.words);
    } while (++item != tiles.items);
  }

  TILEWRIGHT_INLINE explicit OuterKernel(const Tiles& tiles)
      : tiles_(tiles),
        a_(tiles.a.row_stride),
        a_tile_stride_(kRows * tiles.a.row_stride),
        c_tile_stride_(kRows * tiles.c.row_stride),
        words_(kLarge ? kVectors * kLanes : tiles.words),
        first_{tiles.words},
        turn_(tiles.conjugate) {}

  TILEWRIGHT_INLINE void multiply(Index item) {
    const char* a = tiles_.a.origin(item);
    const char* b = tiles_.b.origin(item);
    char* c = tiles_.c.origin(item);
    for (Index rows = tiles_.rows;; a += a_tile_stride_, c += c_tile_stride_) {
      const char* from = b;
      char* to = c;
      for (Index panels = tiles_.panels;; from += tiles_.b_panel_stride, to += kPanelBytes) {
        tile(a, from, to, item, rows, panels);
        if (kVectors == 1 || --panels == 0) break;
      }
      rows -= kRows;
      if (rows == 0) return;
    }
  }

  // `rows` and `panels` count those that are left, with this tile's.
  TILEWRIGHT_INLINE void tile(const char* a, const char* b, char* c, Index item, Index rows,
                              Index panels) {
    a_.start(a);
    Tile sums;
    sums.clear();
    Index depth = tiles_.depth;
    if (!kLarge && tiles_.order != Order::chain) [[unlikely]] {
      if (tiles_.order == Order::resumed) {
        sums.start_from(tiles_.start.from(tiles_.rows - rows, 0).origin(item) +
                            (tiles_.panels - panels) * kPanelBytes,
                        tiles_.start.row_stride, words_);
      } else if constexpr (kParts > 1) {
        depth -= add_parts(b, (depth - 1) / kParts, sums);
      }
    }
    if constexpr (kLarge) {
      fetch_c(c);
      // Each of the first panels fetches one row of the next tile's A.
      const Index panel = tiles_.panels - panels;
      a_ahead_ = panel < kRows ? (kRows + panel) * tiles_.a.row_stride : 0;
    }
    if constexpr (!kLarge && std::is_same_v<Format, Native>) {
      // A loop of its own, as any test in the usual one would cost a tenth of its speed.
      while (tiles_.lookahead->active()) [[unlikely]] {
        tiles_.lookahead->fetch();
        if (depth <= kFetchSteps) break;
        add_steps<1>(b, kFetchSteps, &sums);
        depth -= kFetchSteps;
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
    sums.finish(tiles_.scaling, c, tiles_.c.row_stride, words_);
  }

  TILEWRIGHT_INLINE void fetch_c(const char* c) const {
    TILEWRIGHT_UNROLL for (int i = 0; i < kRows; ++i, c += tiles_.c.row_stride) {
      TILEWRIGHT_UNROLL for (int at = 0; at < kPanelBytes; at += kCacheLine) prefetch(c, at);
      prefetch(c, kPanelBytes - 1);
    }
  }

  // Returns the steps that it took.
  TILEWRIGHT_INLINE Index add_parts(const char*& b, Index length, Tile& sums) {
    Tile parts[kParts];
    TILEWRIGHT_UNROLL for (int part = 0; part < kParts; ++part) parts[part].clear();
    add_steps<kParts>(b, length, parts);
    sums = parts[0];
    TILEWRIGHT_UNROLL for (int part = 1; part < kParts; ++part) sums.add(parts[part]);
    a_.advance((kParts - 1) * length * tiles_.a.col_stride);
    b += (kParts - 1) * length * tiles_.b.row_stride * Format::kPerWord;
    return kParts * length;
  }

  // Adds kChains consecutive runs of `length` steps, each to its own tile, and passes the first.
  template <int kChains>
  TILEWRIGHT_INLINE void add_steps(const char*& b, Index length, Tile* sums) {
    const Index a_step = tiles_.a.col_stride;
    const Index b_step = kLarge ? kPanelBytes : tiles_.b.row_stride * Format::kPerWord;
    Index left = length;
    do {
      // A line or two now and then hides behind the arithmetic, as a burst would not.
      if (kLarge && left % kFetchSteps == 0) [[unlikely]] {
        prefetch(a_[0], a_ahead_);
        if (tiles_.lookahead->active()) tiles_.lookahead->fetch();
      }
      TILEWRIGHT_UNROLL for (int chain = 0; chain < kChains; ++chain) {
        V row[kVectors];
        read_row(b + chain * length * b_step, row);
        add_outer_product(a_, chain * length * a_step, row, turn_, sums[chain]);
      }
      a_.advance(a_step);
      pin(b += b_step);
    } while (--left != 0);
  }

  TILEWRIGHT_INLINE void read_row(const char* b, V* row) const {
    const Index stride = tiles_.b.row_stride;
    if constexpr (kVectors == 1) {
      row[0] = held(as<Word>(Format::across(first_, b, stride, Format::kPerWord)));
    } else {
      read_vectors(b, stride, row);
      // A narrow B is weights or a cache of keys, which come from main memory. Elsewhere the
      // processor's own prefetching measures better.
      if constexpr (!std::is_same_v<Format, Native>) {
        TILEWRIGHT_UNROLL for (int i = 0; i < Format::kPerWord; ++i) {
          TILEWRIGHT_UNROLL for (int at = 0; at < kVectors * kLanes * Format::kBytes;
                                 at += kCacheLine) {
            prefetch(b + i * stride + at, tiles_.b_ahead);
          }
        }
      }
    }
  }

  TILEWRIGHT_INLINE void read_vectors(const char* b, Index stride, V* row) const {
    constexpr int kGroup = Format::kPerWord;
    if constexpr (kGroup > 1 && kVectors % kGroup == 0) {
      if (words_ == kVectors * kLanes) [[likely]] {
        TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; v += kGroup) {
          Words group[kGroup];
          Format::across_group(b + v * kLanes * Format::kBytes, stride, group);
          TILEWRIGHT_UNROLL for (int i = 0; i < kGroup; ++i) row[v + i] = as<Word>(group[i]);
        }
        return;
      }
    }
    TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) {
      const char* from = b + Tile::first_word(v, words_) * Format::kBytes;
      row[v] = held(as<Word>(Format::across(Whole(), from, stride, kGroup)));
    }
  }

  const Tiles& tiles_;
  RowCursor<kRows> a_;
  Index a_tile_stride_;
  Index c_tile_stride_;
  Index words_;
  Index a_ahead_ = 0;
  First first_;
  Turn turn_;
};

// The tiles of OuterKernel that fit the registers, up to kRowLimit rows.
template <typename Math, typename Format, int kRowLimit = kMaxTileRows>
struct OuterTiles {
  static constexpr int kUnitWords = kLanes;
  static constexpr int kMinWidth = 1;
  static constexpr int kMaxWidth = kPortable ? 2 : kRowLimit < kMaxTileRows ? 4 : kMaxTileWidth;

  static constexpr int max_rows(int vectors) {
    const int sums = std::min(kRegisters - vectors - 1 - Math::kTemporaries, kRegisters * 4 / 5);
    return std::min({sums / vectors, kRowLimit, kPortable ? 3 : kMaxTileRows});
  }

  template <int kRows, int kVectors>
  static constexpr Kernel kKernel = OuterKernel<Math, Format, kRows, kVectors>::run;
};

// Those for the whole panels of a large packed B.
template <typename Math>
struct PanelTiles : OuterTiles<Math, Native> {
  static constexpr int kMinWidth = kMainWidth;
  static constexpr int kMaxWidth = kMinWidth;

  template <int kRows, int kVectors>
  static constexpr Kernel kKernel = OuterKernel<Math, Native, kRows, kVectors, true>::run;
};

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
