#include "cpu/interleaving.h"

#include <algorithm>
#include <bit>

#include "core/arithmetic.h"
#include "cpu/tuning.h"

namespace tilewright::cpu {
namespace {

double real(Index count) { return static_cast<double>(count); }

bool has_unit_stride(const Operand& operand) {
  return operand.row_stride == 1 || operand.col_stride == 1;
}

// Both estimates are cycles for one matrix, fitted to timings of sizes 1 to 12.
double interleaved_cycles(const Product& p, int lanes) {
  const Index bytes = p.words() * kWordBytes;
  const auto moved = [&](const Operand& operand, Index rows, Index cols) {
    const View view{nullptr, 0, operand.row_stride * bytes, operand.col_stride * bytes};
    const Runs runs = runs_of(view, rows, cols, p.words());
    return real(runs.count * (round_up(runs.words, 4) + 1));
  };
  const double per_output = 0.35 + (p.alpha != 1.0 ? 0.1 : 0) + (p.beta != 0.0 ? 0.35 : 0);
  return 4 + 0.25 * (moved(p.a, p.m, p.k) + moved(p.b, p.k, p.n)) +
         per_output * moved(p.c, p.m, p.n) +
         0.8 * real(p.m * p.n * p.k * p.words() * p.words()) / lanes;
}

double tiled_cycles(const Product& p, const Family& family) {
  const Index vectors = ceil_div(p.n * p.words(), family.unit_words);
  const Index tiles = ceil_div(p.m * vectors, family.max_rows[1]);
  const Index transposes = p.b.col_stride == 1 ? 0 : 1 + vectors * ceil_div(p.k * p.words(), 4);
  // Without mask registers, a lone vector is stored in pieces.
  const int stores = vectors == 1 && family.unit_words < kMaxLanes
                         ? std::popcount(static_cast<unsigned>(p.n * p.words()))
                         : 1;
  return real(transposes * (family.unit_words + 2)) + real(tiles) * (9 + 1.5 * real(p.k)) +
         real(p.m * vectors) * (1.25 * stores + 0.5 * real(p.k * p.words()));
}

}  // namespace

Index interleaving_bytes(const Product& product, const Route& route, const Processor& processor) {
  const Product& p = product;
  const int lanes = processor.kernels.lanes;
  const Index items = p.batch.count();
  const Method& method = processor.kernels.of(p.a.type).outer;
  if (items < lanes || std::max({p.m, p.n, p.k}) > kLongestInterleavedSide || p.k == 0 ||
      route.dot || route.split || !method.a.native || p.bias || p.c.col_stride != 1 ||
      !has_unit_stride(p.a) || !has_unit_stride(p.b)) {
    return 0;
  }
  const Index vector_bytes = lanes * kWordBytes;
  const Index words = ((p.m + p.n) * p.k + p.m * p.n) * p.words();
  const double padding = real(round_up(items, lanes)) / real(items);
  if (words * vector_bytes > processor.l1_bytes ||
      interleaved_cycles(p, lanes) * padding > tiled_cycles(p, *method.packed)) {
    return 0;
  }
  return (words + p.m * p.n * p.words() + 3) * vector_bytes + kInterleavedBytes;
}

}  // namespace tilewright::cpu
