// What a copy between global memory and a core costs its pipe, L2 and HBM.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "chip/costs.h"
#include "tilewright/problem.h"

namespace tilewright {

// The same `rows` x `cols` of `items` consecutive row-major matrices of `height` x `width`.
struct Part {
  std::int64_t rows = 0, cols = 0;
  std::int64_t height = 0, width = 0;
  std::int64_t element_bytes = 0;
  std::int64_t items = 1;
  bool in_fractals = false;  // It is stored as L1 holds it.
};

struct Copy {
  double cycles = 0;        // Until its pipe can start another.
  double latency = 0;       // From then until it has ended.
  double l2_bytes = 0;      // The bytes whose time it takes L2.
  double hbm_weight = 1;    // Likewise HBM, for each byte that L2 lacks.
  double sector_bytes = 0;  // Of the sectors that it touches, which is what a store sends to HBM.
  double own_share = 1;     // Of those, the part that no neighbouring copy brings into L2.
};

inline Copy copy_of(const Chip& chip, Path path, const Part& part) {
  std::int64_t runs = part.rows * part.items;
  std::int64_t length = part.cols * part.element_bytes, pitch = part.width * part.element_bytes;
  if (part.rows == 1 || part.cols == part.width) {
    runs = part.items;
    length *= part.rows;
    pitch *= part.height;
    if (length == pitch) length = pitch *= std::exchange(runs, 1);
  }
  // Runs start at any multiple of what divides both their length and their pitch.
  const std::int64_t bits = length | pitch | kSectorBytes, alignment = bits & -bits;
  const double touched = static_cast<double>(runs) *
                         static_cast<double>(std::min(pitch, length + kSectorBytes - alignment));
  const double bytes = strided_bytes(chip, runs, length, pitch);
  double cycles = copy_interval_cycles(chip, path, bytes);
  if (path == Path::gm_to_l1 && !part.in_fractals) {
    const auto rows = static_cast<double>(part.rows * part.items);
    cycles = std::max(cycles, fractal_load_cycles(chip, rows, part.width));
  }
  return {cycles,
          std::max(copy_cycles(chip, path, bytes) - cycles, 0.0),
          std::max(bytes, touched),
          std::max(bytes / touched, 1.0),
          touched,
          static_cast<double>(runs) * static_cast<double>(length) / touched};
}

// An NZ matrix is a row of strips, each of which holds one fractal's width of every row.
inline Part as_strips(const Part& part) {
  const std::int64_t strip = kFractalRowBytes / part.element_bytes;
  return {ceil_div(part.cols, strip),
          part.rows,
          ceil_div(part.width, strip),
          pad_rows(part.height),
          kFractalRowBytes,
          part.items,
          true};
}

// `m` x `k` of A, whose matrices have `all_m` rows once any batch is folded. A transposed column
// is just a row.
inline Part part_of_a(const Problem& problem, std::int64_t all_m, std::int64_t m, std::int64_t k,
                      std::int64_t items = 1) {
  const std::int64_t size = size_of(problem.a_type);
  return problem.trans_a == Transpose::no || all_m == 1 ? Part{m, k, all_m, problem.k, size, items}
                                                        : Part{k, m, problem.k, all_m, size, items};
}

inline Part part_of_b(const Problem& problem, std::int64_t n, std::int64_t k,
                      std::int64_t items = 1) {
  const std::int64_t size = size_of(problem.b_type);
  const Part plain = {k, n, problem.k, problem.n, size, items};
  const Part transposed = {n, k, problem.n, problem.k, size, items};
  const bool is_plain = problem.trans_b == Transpose::no;
  if (problem.b_format == MatrixFormat::nz) return as_strips(is_plain ? plain : transposed);
  return is_plain || problem.k == 1 ? plain : transposed;
}

}  // namespace tilewright
