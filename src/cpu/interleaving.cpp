#include "cpu/interleaving.h"

#include <algorithm>
#include <bit>

#include "core/arithmetic.h"
#include "cpu/tuning.h"

namespace tilewright::cpu {
namespace {

// The multiplications that alpha and beta cost each word of C.
double scaling_steps(const Product& p) {
  const int steps = (p.alpha != 1.0 ? 1 : 0) + (p.beta != 0.0 && p.beta != 1.0 ? 1 : 0);
  return steps * p.words();
}

bool has_unit_stride(const Operand& operand) {
  return operand.row_stride == 1 || operand.col_stride == 1;
}

// Both estimates are cycles for one matrix, fitted to timings of a thousand random cases on Zen 3.
double interleaved_cycles(const Product& p, int lanes) {
  const Index bytes = p.words() * kWordBytes;
  const auto moving = [&](const Operand& operand, Index rows, Index cols, double per_block) {
    const View view{nullptr, 0, operand.row_stride * bytes, operand.col_stride * bytes};
    const Runs runs = runs_of(view, rows, cols, p.words());
    return real(runs.count) * (0.72 + per_block * real(ceil_div(runs.words, 4)));
  };
  const double finishing = 1.63 + (p.beta != 0.0 ? 0.64 : 0) + 0.19 * scaling_steps(p);
  return 1.06 + moving(p.a, p.m, p.k, 1.11) + moving(p.b, p.k, p.n, 1.11) +
         moving(p.c, p.m, p.n, finishing) +
         0.65 * real(p.m * p.n * p.k * p.words() * p.words()) / lanes;
}

double tiled_cycles(const Product& p, const Tiling& tiling, const Kernels& kernels) {
  const int lanes = kernels.lanes;
  const Index words = p.n * p.words();
  // Without mask registers, a lone vector is stored in pieces.
  const int pieces =
      words < lanes && !kernels.masks ? std::popcount(static_cast<unsigned>(words)) : 1;
  const double finishing =
      0.91 * (pieces - 1) + (p.beta != 0.0 ? 0.53 : 0) + 0.38 * scaling_steps(p);
  return (tiling.turns_b ? 1.08 : 0.99) * tiling.cycles - 7 +
         finishing * real(p.m * ceil_div(words, lanes));
}

}  // namespace

Index interleaving_bytes(const Product& product, const Route& route, const Tiling& tiling,
                         const Processor& processor) {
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
  const double discount = processor.kernels.masks ? kMaskedInterleavingGain : 1;
  if (words * vector_bytes > processor.l1_bytes ||
      interleaved_cycles(p, lanes) * padding * discount >
          tiled_cycles(p, tiling, processor.kernels)) {
    return 0;
  }
  return (words + kInterleavedOverrun) * vector_bytes + kInterleavedBytes;
}

}  // namespace tilewright::cpu
