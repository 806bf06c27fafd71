// Transposition by 128-bit blocks, which loads and stores can place for free, and then within them.
#pragma once

#include <algorithm>

#include "cpu/simd/formats.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

inline constexpr int kBlockBytes = 16;

// One 128-bit block from each of as many rows as a vector has lanes of T, a word or a pair of them.
// Once loaded, line j holds column j of all those rows.
template <typename T>
struct Columns {
  static constexpr int kWords = sizeof(T) / kWordBytes;
  static constexpr int kCount = 4 / kWords;
  static constexpr int kRows = kLanes / kWords;

  Vec<T> lines[kCount];

  // Row i is at rows[i] + offset; either may be the pointer.
  template <typename Reader, typename Row, typename Offset>
  TILEWRIGHT_INLINE void load_rows(Reader read, const Row* rows, Offset offset) {
    TILEWRIGHT_UNROLL for (int i = 0; i < kCount; ++i) lines[i] = load_line(read, rows + i, offset);
    transpose_blocks(lines);
  }

  // Before or after transpose_blocks, line i has the block of every kCount-th row from i.
  template <typename Reader, typename Row, typename Offset>
  TILEWRIGHT_INLINE static Vec<T> load_line(Reader read, const Row* rows, Offset offset) {
    return as<T>(join(Tag<float>(), read, rows, offset));
  }

  // Stores the first `words` of each row's block, from lines that are like load_line's.
  template <typename Rows>
  TILEWRIGHT_INLINE static void store_lines(const Vec<T>* lines, Rows rows, Index offset,
                                            Index words) {
    hn::Vec<hn::FixedTag<float, 4>> blocks[kRows];
    TILEWRIGHT_UNROLL for (int i = 0; i < kCount; ++i) part(as<float>(lines[i]), blocks + i);
    store_first<kRows, kWords>(blocks, rows, offset, words);
  }

  // Each perfect shuffle rotates the bits of (line, lane) by one.
  TILEWRIGHT_INLINE static void transpose_blocks(Vec<T>* lines) {
    TILEWRIGHT_UNROLL for (int done = 1; done < kCount; done *= 2) {
      Vec<T> next[kCount];
      TILEWRIGHT_UNROLL for (int i = 0; i < kCount / 2; ++i) {
        zip(next[2 * i] = lines[i], next[2 * i + 1] = lines[i + kCount / 2]);
      }
      TILEWRIGHT_UNROLL for (int i = 0; i < kCount; ++i) lines[i] = next[i];
    }
  }

 private:
  template <typename D, typename Reader, typename Row, typename Offset>
  TILEWRIGHT_INLINE static hn::Vec<D> join(D d, Reader read, const Row* rows, Offset offset) {
    if constexpr (hn::MaxLanes(D()) == 4) {
      return read(d, rows[0] + offset);
    } else if constexpr (hn::MaxLanes(D()) == 8 && std::is_same_v<Reader, Whole>) {
      // An insertion would take a multiplier's turn, as a blend need not.
      const auto block = [&](Row row) TILEWRIGHT_LAMBDA {
        return hn::LoadDup128(d, reinterpret_cast<const float*>(row + offset));
      };
      return hn::ConcatUpperLower(d, block(rows[kCount]), block(rows[0]));
    } else {
      const hn::Half<D> half;
      return hn::Combine(d, join(half, read, rows + hn::MaxLanes(half) / kWords, offset),
                         join(half, read, rows, offset));
    }
  }

  template <typename V, typename Block>
  TILEWRIGHT_INLINE static void part(V line, Block* blocks) {
    if constexpr (std::is_same_v<V, Block>) {
      *blocks = line;
    } else {
      const hn::Half<hn::DFromV<V>> half;
      part(hn::LowerHalf(half, line), blocks);
      part(hn::UpperHalf(half, line), blocks + hn::MaxLanes(half) / kWords);
    }
  }
};

// Writes a vector for each of `cols` columns. A last block that is not whole overlaps its
// neighbour.
template <typename T, typename Row, typename Offset>
TILEWRIGHT_INLINE void rows_to_columns(const Row* rows, Offset offset, Index cols, char* to,
                                       Index to_stride) {
  constexpr int kCount = Columns<T>::kCount;
  Columns<T> columns;
  if (cols < kCount) {
    columns.load_rows(First{cols * Columns<T>::kWords}, rows, offset);
    TILEWRIGHT_UNROLL for (int j = 0; j < kCount - 1; ++j) {
      if (j < cols) store(as<float>(columns.lines[j]), to + j * to_stride);
    }
    return;
  }
  const auto move = [&](Offset from, char* target) TILEWRIGHT_LAMBDA {
    pin(from);
    columns.load_rows(Whole(), rows, from);
    TILEWRIGHT_UNROLL for (int j = 0; j < kCount; ++j)
        store(as<float>(columns.lines[j]), target + j * to_stride);
  };
  const Offset last = offset + (cols - kCount) * Index{sizeof(T)};
  char* const last_target = to + (cols - kCount) * to_stride;
  for (; offset < last; offset += kBlockBytes, to += kCount * to_stride) move(offset, to);
  move(last, last_target);
}

// A Mover. The last rows overlap their neighbours. If all are too few for a vector, the first is
// repeated to fill it.
template <typename T>
void transpose_tall(const View& from, const View& to, const Extent& extent) {
  constexpr int kRows = Columns<T>::kRows;
  const auto [items, rows, cols] = extent;
  const Index from_stride = from.row_stride;
  const Index to_stride = to.row_stride;
  const Index last = std::max<Index>(rows - kRows, 0);
  Index offsets[kRows] = {};
  TILEWRIGHT_UNROLL for (int i = 1; i < kRows; ++i) offsets[i] = i < rows ? i * from_stride : 0;
  for (Index item = 0; item < items; ++item) {
    const char* source = from.origin(item);
    char* target = to.origin(item);
    for (Index row = 0;; row = std::min(row + kRows, last)) {
      rows_to_columns<T>(offsets, source + row * from_stride, cols, target + row * sizeof(T),
                         to_stride);
      if (row == last) break;
    }
  }
}

// A Mover for few rows, which become too short for a vector. The last columns overlap their
// neighbours.
template <typename T>
void transpose_wide(const View& from, const View& to, const Extent& extent) {
  using Block = Columns<T>;
  const auto [items, rows, cols] = extent;
  const Index to_stride = to.row_stride;
  const Index last = cols - Block::kRows;
  for (Index row = 0; row < rows; row += Block::kCount) {
    const Index count = std::min<Index>(rows - row, Block::kCount);
    Index offsets[Block::kCount];
    TILEWRIGHT_UNROLL for (int i = 0; i < Block::kCount; ++i) offsets[i] =
        i < count ? i * from.row_stride : 0;
    for (Index item = 0; item < items; ++item) {
      const char* source = from.from(row, 0).origin(item);
      char* target = to.from(0, row).origin(item);
      for (Index col = 0;; col = std::min(col + Block::kRows, last)) {
        Block block;
        TILEWRIGHT_UNROLL for (int i = 0; i < Block::kCount; ++i) {
          block.lines[i] = load(Tag<T>(), source + offsets[i] + col * sizeof(T));
        }
        Block::transpose_blocks(block.lines);
        Block::store_lines(block.lines, StridedRows{target + col * to_stride, to_stride}, 0,
                           count * Block::kWords);
        if (col == last) break;
      }
    }
  }
}

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
