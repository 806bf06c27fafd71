// One operand of kLanes batch items, with a vector for each word, in the order that they are
// stored: how it gets there from the users' matrices, and back.
#pragma once

#include <bit>

#include "cpu/simd/arithmetic.h"
#include "cpu/simd/transpose.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

using Items = char* const*;

// Consecutive sets of kLanes items, each `pitch` bytes further into the room.
struct Groups {
  Index count;
  Index pitch;
};

// Up to kBlocks 128-bit blocks of each of kLanes items, which one load or store an item moves.
template <int kBlocks>
class Chunk {
 public:
  static constexpr int kWords = 4 * kBlocks;

  template <typename Reader>
  TILEWRIGHT_INLINE static void gather(Reader read, Items items, Index offset, char* to) {
    V lines[kBlocks][4];
    TILEWRIGHT_UNROLL for (int i = 0; i < 4; ++i) {
      V row[kSpan];
      TILEWRIGHT_UNROLL for (int j = 0; j < kSpan; ++j) {
        row[j] = join<4 * kSpan, 4>(Tag<float>(), read, items + i + j * kItemsInVector * 4, offset);
      }
      TILEWRIGHT_UNROLL for (int done = 1; done < kSpan; done *= 2) unzip_blocks(row);
      TILEWRIGHT_UNROLL for (int block = 0; block < kBlocks; ++block) lines[block][i] = row[block];
    }
    TILEWRIGHT_UNROLL for (int block = 0; block < kBlocks; ++block) {
      Columns<float>::transpose_blocks(lines[block]);
      TILEWRIGHT_UNROLL for (int i = 0; i < 4; ++i) {
        store(lines[block][i], to + (4 * block + i) * kVectorBytes);
      }
    }
  }

  // Scales sums on their way out.
  template <typename Math, typename Reader>
  TILEWRIGHT_INLINE static void scatter(Reader read, Index words, const char* from, Items items,
                                        Index offset, const Scaling& scaling) {
    V lines[kBlocks][4];
    TILEWRIGHT_UNROLL for (int block = 0; block < kBlocks; ++block) {
      TILEWRIGHT_UNROLL for (int i = 0; i < 4; ++i) {
        lines[block][i] = held(load(Tag<float>(), from + (4 * block + i) * kVectorBytes));
      }
      Columns<float>::transpose_blocks(lines[block]);
    }
    Sums<Math, 4 * kSpan, 1> sums;
    TILEWRIGHT_UNROLL for (int i = 0; i < 4; ++i) {
      V* row = sums.at + i * kSpan;
      TILEWRIGHT_UNROLL for (int j = 0; j < kSpan; ++j) row[j] = lines[std::min(j, kBlocks - 1)][i];
      TILEWRIGHT_UNROLL for (int done = 4; done < kLanes; done *= 2) unzip_blocks(row);
    }
    const auto first_item = [](int at) { return at / kSpan + at % kSpan * kItemsInVector * 4; };
    sums.rescale(scaling, [&](V* old, int at) TILEWRIGHT_LAMBDA {
      *old = join<4 * kSpan, 4>(Tag<float>(), read, items + first_item(at), offset);
    });
    hn::Vec<Piece> pieces[kLanes];
    TILEWRIGHT_UNROLL for (int at = 0; at < 4 * kSpan; ++at) {
      part<4>(sums.at[at], pieces + first_item(at));
    }
    if constexpr (std::is_same_v<Reader, Whole>) {
      TILEWRIGHT_UNROLL for (int i = 0; i < kLanes; ++i) store(pieces[i], items[i] + offset);
    } else {
      store_first<kLanes, Math::kWords>(pieces, ListedRows{items}, offset, words);
    }
  }

 private:
  using V = Vec<float>;
  static constexpr int kSpan = std::bit_ceil(unsigned{kBlocks});
  using Piece = hn::FixedTag<float, std::size_t{4} * kSpan>;
  static constexpr int kItemsInVector = kLanes / 4 / kSpan;

  // Even blocks go before odd ones, which rotates the bits of a block's place in the row by one.
  TILEWRIGHT_INLINE static void unzip_blocks(V* row) {
    V next[kSpan] = {row[0]};
    TILEWRIGHT_UNROLL for (int j = 0; j < kSpan / 2; ++j) {
      next[j] = alternate_blocks<0>(row[2 * j], row[2 * j + 1]);
      next[j + kSpan / 2] = alternate_blocks<1>(row[2 * j], row[2 * j + 1]);
    }
    TILEWRIGHT_UNROLL for (int j = 0; j < kSpan; ++j) row[j] = next[j];
  }
};

class InterleavedOperand {
 public:
  InterleavedOperand(const View& view, Index rows, Index cols, int words, char* room)
      : offset_(view.offset), runs_(runs_of(view, rows, cols, words)), data_(room) {
    const Index line = (runs_.by_rows ? cols : rows) * words * kVectorBytes;
    row_stride = runs_.by_rows ? line : words * kVectorBytes;
    col_stride = runs_.by_rows ? words * kVectorBytes : line;
  }

  char* data() const { return data_; }
  char* end() const { return data_ + runs_.count * runs_.words * kVectorBytes; }

  [[gnu::noinline]] void gather(Items items, Groups groups) const {
    for_each_chunk<!kMasks>(
        items, groups,
        [](auto chunk, auto read, Index /*words*/, char* vectors, Items list, Index offset)
            TILEWRIGHT_LAMBDA { chunk.gather(read, list, offset, vectors); });
  }

  template <typename Math>
  [[gnu::noinline]] void scatter(Items items, Groups groups, const Scaling& scaling) const {
    const auto scaled_by = [](const Scaling& factors) {
      return [&factors](auto chunk, auto... place)
                 TILEWRIGHT_LAMBDA { chunk.template scatter<Math>(place..., factors); };
    };
    if (kMasks || scaling.by_alpha || scaling.by_beta) {
      return for_each_chunk<false>(items, groups, scaled_by(scaling));
    }
    for_each_chunk<true>(items, groups, scaled_by({}));
  }

  Index row_stride;
  Index col_stride;

 private:
  // Without masks, a vector's partial stores would cost more than its whole ones save.
  static constexpr int kMostBlocks = kMasks ? kLanes / 4 : 1;

  // Sixteen addresses would only be copied to the stack, if the optimiser saw that they repeat.
  TILEWRIGHT_INLINE static Items opaque(Items items) {
    if constexpr (kLanes == kMaxLanes) asm volatile("" : "+r"(items));
    return items;
  }

  // With kOverlaps, a run ends in a whole chunk that repeats some of its neighbour's words.
  template <bool kOverlaps, int kBlocks = kMostBlocks, typename Move>
  TILEWRIGHT_INLINE void for_each_chunk(Items items, Groups groups, const Move& move) const {
    using Full = Chunk<kMostBlocks>;
    const Runs runs = runs_;
    const Index rest = runs.words & (Full::kWords - 1);
    if constexpr (kBlocks > 1) {
      if (rest <= 4 * (kBlocks - 1))
        return for_each_chunk<kOverlaps, kBlocks - 1>(items, groups, move);
    }
    if (kOverlaps && runs.words >= Full::kWords) {
      const Index last = runs.words - Full::kWords;
      return for_each_run(items, groups,
                          [&](char* vectors, Items list, Index offset) TILEWRIGHT_LAMBDA {
                            for (Index word = 0;; word = std::min(word + Full::kWords, last)) {
                              move(Full(), Whole(), Full::kWords, vectors + word * kVectorBytes,
                                   list, offset + word * kWordBytes);
                              if (word == last) return;
                            }
                          });
    }
    for_each_run(items, groups, [&](char* vectors, Items list, Index offset) TILEWRIGHT_LAMBDA {
      for (Index words = runs.words; !kOverlaps && words >= Full::kWords; words -= Full::kWords) {
        move(Full(), Whole(), Full::kWords, vectors, opaque(list), offset);
        offset += Full::kWords * kWordBytes;
        vectors += Full::kWords * kVectorBytes;
      }
      if (rest != 0) move(Chunk<kBlocks>(), First{rest}, rest, vectors, opaque(list), offset);
    });
  }

  template <typename Move>
  TILEWRIGHT_INLINE void for_each_run(Items items, Groups groups, const Move& move) const {
    const Runs runs = runs_;
    const Index first = offset_;
    for (char* room = data_; groups.count > 0;
         --groups.count, room += groups.pitch, items += kLanes) {
      // No store can change a copy, so it may live in registers.
      char* copy[kLanes];
      TILEWRIGHT_UNROLL for (int i = 0; i < kLanes; ++i) copy[i] = items[i];
      char* vectors = room;
      for (Index left = runs.count, offset = first; left > 0; --left, offset += runs.stride) {
        move(vectors, kLanes < kMaxLanes ? copy : items, offset);
        vectors += runs.words * kVectorBytes;
      }
    }
  }

  Index offset_;
  Runs runs_;
  char* data_;
};

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
