// Transposition by 128-bit blocks, which loads and stores can place for free, and then within them.
#pragma once

#include <algorithm>

#include "cpu/simd/formats.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

inline constexpr int kBlockBytes = 16;

// A vector made of kPiece words from every kStep-th row. Row i is at rows[i] + offset; either may
// be the pointer.
template <int kPiece, int kStep, typename D, typename Reader, typename Row, typename Offset>
TILEWRIGHT_INLINE hn::Vec<D> join(D d, Reader read, const Row* rows, Offset offset) {
  constexpr int kPieces = hn::MaxLanes(D()) / kPiece;
  if constexpr (kPieces == 1) {
    return read(d, rows[0] + offset);
  } else if constexpr (kPiece == 4 && std::is_same_v<Reader, Whole>) {
    auto line = broadcast_block(rows[0] + offset);
    TILEWRIGHT_UNROLL for (int block = 1; block < kPieces; ++block) {
      line = insert_block(line, block, rows[block * kStep] + offset);
    }
    return line;
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, join<kPiece, kStep>(half, read, rows + kPieces / 2 * kStep, offset),
                       join<kPiece, kStep>(half, read, rows, offset));
  }
}

// The reverse: cuts a vector into every kStep-th of `pieces`.
template <int kStep, typename V, typename Piece>
TILEWRIGHT_INLINE void part(V line, Piece* pieces) {
  if constexpr (std::is_same_v<V, Piece>) {
    *pieces = line;
  } else {
    const hn::Half<hn::DFromV<V>> half;
    part<kStep>(hn::LowerHalf(half, line), pieces);
    part<kStep>(hn::UpperHalf(half, line), pieces + sizeof(V) / sizeof(Piece) / 2 * kStep);
  }
}

// One 128-bit block from each of as many rows as a vector has lanes of T, a word or a pair of them.
// Once loaded, line j holds column j of all those rows.
template <typename T>
struct Columns {
  static constexpr int kWords = sizeof(T) / kWordBytes;
  static constexpr int kCount = 4 / kWords;
  static constexpr int kRows = kLanes / kWords;

  Vec<T> lines[kCount];

  template <typename Reader, typename Row, typename Offset>
  TILEWRIGHT_INLINE void load_rows(Reader read, const Row* rows, Offset offset) {
    TILEWRIGHT_UNROLL for (int i = 0; i < kCount; ++i) lines[i] = load_line(read, rows + i, offset);
    transpose_blocks(lines);
  }

  // The same, but spends nothing on most rows beyond those that fill `words` of each line.
  template <typename Row, typename Offset>
  TILEWRIGHT_INLINE void load_first_rows(const Row* rows, Offset offset, Index words) {
    if constexpr (kMasks) {
      TILEWRIGHT_UNROLL for (int i = 0; i < kCount; ++i) {
        lines[i] = as<T>(broadcast_block(rows[i] + offset));
      }
      TILEWRIGHT_UNROLL for (int block = 1; block < kRows / kCount; ++block) {
        if (words <= 4 * block) break;
        TILEWRIGHT_UNROLL for (int i = 0; i < kCount; ++i) {
          const char* from = rows[block * kCount + i] + offset;
          lines[i] = as<T>(insert_block(as<float>(lines[i]), block, from));
        }
      }
      transpose_blocks(lines);
    } else {
      load_rows(Whole(), rows, offset);
    }
  }

  // Before or after transpose_blocks, line i has the block of every kCount-th row from i.
  template <typename Reader, typename Row, typename Offset>
  TILEWRIGHT_INLINE static Vec<T> load_line(Reader read, const Row* rows, Offset offset) {
    return as<T>(join<4, kCount>(Tag<float>(), read, rows, offset));
  }

  // Stores the first `words` of each row's block, from lines that are like load_line's.
  template <typename Rows>
  TILEWRIGHT_INLINE static void store_lines(const Vec<T>* lines, Rows rows, Index offset,
                                            Index words) {
    hn::Vec<hn::FixedTag<float, 4>> blocks[kRows];
    TILEWRIGHT_UNROLL for (int i = 0; i < kCount; ++i)
        part<kCount>(as<float>(lines[i]), blocks + i);
    store_first<kRows, kWords>(blocks, rows, offset, words);
  }

  TILEWRIGHT_INLINE static void transpose_blocks(Vec<T>* lines) {
    TILEWRIGHT_UNROLL for (int done = 1; done < kCount; done *= 2) perfect_shuffle<kCount>(lines);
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
