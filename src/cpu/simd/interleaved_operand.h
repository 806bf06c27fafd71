// One operand of kLanes batch items, with a vector for each word, in the order that they are
// stored: how it gets there from the users' matrices, and back.
#pragma once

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
    const Index words = runs_.words;
    const auto move = [words](Items list, Index offset, char* run) TILEWRIGHT_LAMBDA {
      rows_to_columns<float>(list, offset, words, run, kVectorBytes);
    };
    // Each branch compiles to a loop of its own.
    if (words < Block::kCount) return for_each_run(items, groups, move);
    for_each_run(items, groups, move);
  }

  // Scales sums on their way out. It may read three vectors past the end.
  template <typename Math>
  [[gnu::noinline]] void scatter(Items items, Groups groups, const Scaling& scaling) const {
    if (scaling.by_alpha || scaling.by_beta) return scatter_runs<Math>(items, groups, scaling);
    scatter_runs<Math>(items, groups, {});
  }

  Index row_stride;
  Index col_stride;

 private:
  using Block = Columns<float>;
  template <typename Math>
  using Lines = Sums<Math, Block::kCount, 1>;

  template <typename Move>
  TILEWRIGHT_INLINE void for_each_run(Items items, Groups groups, const Move& move) const {
    const Runs runs = runs_;
    for (char* room = data_; groups.count > 0;
         --groups.count, room += groups.pitch, items += kLanes) {
      char* list[kLanes];
      TILEWRIGHT_UNROLL for (int i = 0; i < kLanes; ++i) list[i] = items[i];
      char* run = room;
      Index offset = offset_;
      for (Index left = runs.count;; offset += runs.stride, run += runs.words * kVectorBytes) {
        move(list, offset, run);
        if (--left == 0) break;
      }
    }
  }

  template <typename Math>
  TILEWRIGHT_INLINE void scatter_runs(Items items, Groups groups, const Scaling& scaling) const {
    const Index words = runs_.words;
    const auto put =
        [](const Lines<Math>& lines, Items list, Index offset, Index count)
            TILEWRIGHT_LAMBDA { Block::store_lines(lines.at, ListedRows{list}, offset, count); };
    if (words < Block::kCount) {
      return for_each_run(
          items, groups, [&](Items list, Index offset, char* run) TILEWRIGHT_LAMBDA {
            put(finish<Math>(run, scaling, First{words}, list, offset), list, offset, words);
          });
    }
    const Index rest = words - Block::kCount;
    for_each_run(items, groups, [&](Items list, Index offset, char* run) TILEWRIGHT_LAMBDA {
      // The last block overlaps its neighbour, and must see the old C before that is stored.
      Index end = offset + rest * kWordBytes;
      pin(end);
      const auto last = finish<Math>(run + rest * kVectorBytes, scaling, Whole(), list, end);
      for (; offset < end; offset += kBlockBytes, run += Block::kCount * kVectorBytes) {
        pin(offset);
        put(finish<Math>(run, scaling, Whole(), list, offset), list, offset, Block::kCount);
      }
      put(last, list, end, Block::kCount);
    });
  }

  // A block of each item's C, from the sums at `from` and the old values at `offset`.
  template <typename Math, typename Reader>
  TILEWRIGHT_INLINE static Lines<Math> finish(const char* from, const Scaling& scaling, Reader read,
                                              Items list, Index offset) {
    Lines<Math> lines;
    TILEWRIGHT_UNROLL for (int i = 0; i < Block::kCount; ++i) {
      lines.at[i] = held(load(Tag<float>(), from + i * kVectorBytes));
    }
    Block::transpose_blocks(lines.at);
    lines.rescale(scaling, [&](Vec<float>* old, int line) TILEWRIGHT_LAMBDA {
      *old = Block::load_line(read, list + line, offset);
    });
    return lines;
  }

  Index offset_;
  Runs runs_;
  char* data_;
};

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
