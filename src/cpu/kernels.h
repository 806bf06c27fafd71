// What an instruction set offers the loop nest: tables of kernels that decide nothing themselves.
//
// Kernels compute on words. A word is 32 bits: a float, half of a complex number, or the two or
// four narrow values along k that one lane of a dot-product instruction takes. Other storage types
// are known only to the movers, which turn them into words and back.
//
// Every kernel works on the same block of several batch items, so that tiny matrices share a call.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "tilewright/dtype.h"

namespace tilewright::cpu {

using Index = std::int64_t;

inline constexpr int kWordBytes = 4;
inline constexpr int kMaxLanes = 16;
inline constexpr int kMaxTileRows = 12;
inline constexpr int kMaxTileWidth = 6;
// A row of A is streamed this many words at a time.
inline constexpr int kStreamedWords = 8;
// Kernels turn to their Lookahead after this many words of a row of A.
inline constexpr int kFetchWords = 16;
// Interleaved items are taken together until they fill this much.
inline constexpr Index kInterleavedBytes = 8 << 10;
// Moving an interleaved operand may touch this many vectors past its end.
inline constexpr Index kInterleavedOverrun = 3;

// The same block of each of several matrices. The offset and the strides count bytes.
struct View {
  char* const* items;
  Index offset;
  Index row_stride;
  Index col_stride;

  char* origin(Index item) const { return items[item] + offset; }
  View from(Index row, Index col) const {
    return {items, offset + row * row_stride + col * col_stride, row_stride, col_stride};
  }
  View transposed() const { return {items, offset, col_stride, row_stride}; }
};

struct Extent {
  Index items;
  Index rows;
  Index cols;

  Extent transposed() const { return {items, cols, rows}; }
};

// The contiguous runs of a matrix that has one unit stride: just one, if it is tight.
struct Runs {
  Index count;
  Index words;
  Index stride;
  bool by_rows;
};

inline bool runs_by_rows(const View& view, Index rows, Index cols, Index element_bytes) {
  return view.col_stride == element_bytes &&
         (cols > 1 || view.row_stride != element_bytes || rows == 1);
}

inline Runs runs_of(const View& view, Index rows, Index cols, int words) {
  const bool by_rows = runs_by_rows(view, rows, cols, words * kWordBytes);
  const Runs lines = by_rows ? Runs{rows, cols * words, view.row_stride, true}
                             : Runs{cols, rows * words, view.col_stride, false};
  return lines.stride == lines.words * kWordBytes ? Runs{1, rows * cols * words, 0, by_rows}
                                                  : lines;
}

// Multiplies a pair of words (x, y) into straight * (x, y) + crossed * (y, x), which covers real
// and complex factors, and conjugation. Each half of these bit patterns is a word.
struct Factor {
  std::uint64_t straight;
  std::uint64_t crossed;

  // Skipping a zero imaginary part keeps an infinite partial sum from turning into NaN.
  bool is_complex() const { return (crossed << 1 >> 33) != 0; }
};

// How a tile's sums become its output. Each step is skipped if its flag is clear.
struct Scaling {
  bool by_alpha;
  bool by_beta;
  bool beta_is_one;  // Adding leaves the multipliers free.
  Factor alpha;
  Factor beta;
};

enum class Order : std::uint8_t {
  chain,    // From zero, in the order of k.
  resumed,  // Likewise, from `start`.
  split,    // Parts of k side by side, as the tile is too small to hide latency.
};

// The parts that a tile can be split into. Two multipliers with a latency of four keep eight sums
// in flight, and sixteen registers must hold them and a row of B.
constexpr int split_parts(Index rows, Index vectors) {
  const Index sums = rows * vectors;
  return sums <= 2 ? 4 : sums <= (vectors <= 2 ? 6 : 4) ? 2 : 1;
}

class Lookahead;

// C = alpha (start + A B) + beta C, for `rows` rows of `panels` panels in each of `items` matrices.
struct Tiles {
  View a;
  View b;
  View c;
  View start;
  Index items;
  Index rows;  // A multiple of the tile's.
  Index panels;
  Index b_panel_stride;
  Index depth;    // Steps along k, or elements for a dot kernel.
  Index words;    // In a row of the tile, which need not fill its last vector.
  Index b_ahead;  // Bytes from what is being read of B to what is worth fetching.
  Lookahead* lookahead;
  bool conjugate;  // Take the conjugate of A.
  Order order;
  bool sealed;  // The rows of A end with this call, so any seals follow.
  bool verify;  // Sum a row again in double precision if a dot kernel's lanes cancel.
  Scaling scaling;

  bool is_lone_tile(Index tile_rows) const { return rows == tile_rows && panels == 1; }
};

using Kernel = void (*)(const Tiles& tiles);

// Kernels of one arithmetic for every tile that fits the registers. Widths count units, which are
// vectors, or columns for dot kernels.
struct Family {
  int unit_words;
  int max_width;
  std::array<int, kMaxTileWidth + 1> max_rows;    // By width.
  std::array<int, kMaxTileWidth + 1> quick_rows;  // Likewise, the most that are quick to store.
  std::array<std::array<Kernel, kMaxTileRows>, kMaxTileWidth> kernels;

  Kernel kernel(Index rows, Index width) const { return kernels[width - 1][rows - 1]; }
};

// Copies a block whose rows are contiguous at both ends. Towards words it writes whole vectors,
// so that side must be padded. It never touches a user's matrix outside the block.
using Mover = void (*)(const View& from, const View& to, const Extent& extent);

// How one storage type becomes words.
struct Packing {
  int element_bytes;
  int slot_bytes;  // What an element takes up once packed.
  bool native;     // Its elements are words already.
  bool verbatim;   // Whole steps of a row along k are.
  Mover along;     // For rows that run along k.
  Mover across;    // For rows that run across k; those that share words become one.
  Mover seal;      // If not null, is like `along`, and appends a word that the kernels need.

  // A step along k takes a word, or two if they are complex.
  int step_bytes() const { return slot_bytes > kWordBytes ? slot_bytes : kWordBytes; }
  int step_elements_log2() const { return slot_bytes == 1 ? 2 : slot_bytes == 2 ? 1 : 0; }
  Index steps(Index elements) const { return ((elements - 1) >> step_elements_log2()) + 1; }
  bool whole_steps(Index elements) const {
    return steps(elements) << step_elements_log2() == elements;
  }
};

// One way to multiply one input type. All its families give the same bits.
struct Method {
  Packing a;
  Packing b;
  const Family* packed;    // Takes B as words.
  const Family* in_place;  // Takes B as it is stored; may be null.
  // If not null, for whole panels of a large packed B, with A as it is or conjugated. They have one
  // width and fetch ahead. Of a complex B, pairs of vectors hold real parts and then imaginary
  // ones.
  std::array<const Family*, 2> panels;
  const Family* turning;             // If not null, takes a B whose columns are contiguous.
  std::span<const Family> by_depth;  // For k = 1, 2 and a few more, with B as words.
  Kernel stream;  // If not null, sums all but the last slice of a lone row, with B as it is stored.
};

struct TypeKernels {
  Method outer;  // Vectors run along n, and each sum is a chain in the order of k.
  Method dot;    // Vectors run along k.
  Packing load;  // Into sums' words: for the old C and the bias.
  Mover store;   // From sums' words, rounding once.
  Mover add;     // Adds words to words, in the arithmetic of this type's sums.

  const Method& method(bool dots) const { return dots ? dot : outer; }
};

// Each writes only its block, if that is as tall or as wide as a vector.
struct Transposers {
  Mover tall;  // Takes a shorter block too, and pads the rows that it writes to a vector.
  Mover wide;
};

struct Kernels {
  int lanes;       // Words in a vector.
  bool masks;      // Part of a vector is as quick to load and store as the whole.
  int main_width;  // Vectors in a row of the tile that large products run on.
  std::array<Transposers, 2> transposers;  // Of words, and of pairs.
  // Takes whole matrices of FP32 or complex numbers, with `room` for a vector for each word of A,
  // B and C and the overrun, plus kInterleavedBytes.
  void (*interleaved)(const Tiles& tiles, const Extent& extent, char* room);
  Mover to_planes;  // For Method::panels.
  std::array<TypeKernels, kDTypes.size()> types;

  const TypeKernels& of(DType type) const { return types[static_cast<int>(type)]; }
};

// The dot-product instructions that may be used beyond a target's base.
struct Extensions {
  bool int8;
  bool bf16;
};

// The sources in simd/ are compiled once into each of these that the architecture has.
namespace avx512 {
Kernels kernels(Extensions extensions);
}
namespace avx2 {
Kernels kernels(Extensions extensions);
}
namespace neon {
Kernels kernels(Extensions extensions);
}
namespace portable {
Kernels kernels(Extensions extensions);
}

}  // namespace tilewright::cpu
