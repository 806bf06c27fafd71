#include "cpu/route.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/arithmetic.h"
#include "cpu/tuning.h"

namespace tilewright::cpu {
namespace {

// The strides of one side's operand: across k, and along it.
struct Side {
  Index size;
  Index across;
  Index along;
  Index c_stride;
};

// Whether there are few dot products, and their operands need no packing.
bool few_dots_in_place(const TypeKernels& type, const Side& m, const Side& n) {
  return type.dot.a.native && m.along == 1 && n.along == 1 &&
         std::max(m.size, n.size) <= kLongestPartedSide;
}

// Rough cycles of one matrix, with `rows` broadcast and vectors along `cols` or along k.
class Estimate {
 public:
  Estimate(const Product& product, const Kernels& kernels)
      : type_(kernels.of(product.a.type)),
        k_(product.k),
        words_(product.words()),
        lanes_log2_(std::countr_zero(static_cast<unsigned>(kernels.lanes))),
        steps_(type_.outer.a.steps(k_)) {}

  double outer(const Side& rows, const Side& cols) const {
    const double row_of_b = vectors(cols.size);
    // A lone vector needs a load for each multiplication, and waits on its few sums.
    const double tile_step = row_of_b > 1 ? std::max(0.5 * real(rows.size) * row_of_b, 1.0)
                                          : std::max(0.62 * real(rows.size), 2.0);
    double cycles = real(steps_ * words_) * tile_step;
    // The turning kernel is at its best with one tile that is tall enough to hide the shuffles.
    const bool turns = type_.outer.turning != nullptr && rows.size > 3 && rows.size <= 8;
    if (cols.across != 1)
      cycles += real(steps_) * row_of_b * (cols.along != 1 ? 8 : turns ? 1.8 : 2.5);
    // Unless it is in cache, a column-major A arrives a few bytes of each line at a time.
    if (rows.along != 1 && rows.size > kMaxTileRows && rows.size * k_ > kCachedElements) {
      cycles += vectors(rows.size) * real(k_) * 4;
    }
    return cycles + real(rows.size) * row_of_b + scatter(rows, cols);
  }

  double dot(const Side& rows, const Side& cols) const {
    const double row = vectors(steps_);
    if (k_ <= kLongestTinyDepth || row < 2 || (cols.along != 1 && type_.dot.packed == nullptr)) {
      return std::numeric_limits<double>::infinity();
    }
    const double per_vector = 0.55 + 0.25 / real(rows.size) + 0.25 / real(cols.size);
    // Lanes are added across, and checked, for four words of a row at a time.
    const double totals = real(ceil_shift(cols.size * words_, 2)) *
                          (rows.size * cols.size <= kVerifiedOutputs ? 14 : 8);
    double cycles = real(rows.size) * (real(cols.size * words_) * row * per_vector + totals);
    // Transposing fewer rows than a vector has lanes wastes the rest of each load.
    const auto transposing = [&](const Side& side) {
      return row * std::max(real(side.size), 3.0) * 4;
    };
    if (rows.along != 1) cycles += transposing(rows);
    if (cols.along != 1) cycles += transposing(cols);
    if (!type_.dot.a.native) cycles += row * real(rows.size);
    if (k_ > kDotSegmentWords && std::min(rows.size, cols.size) > 1 &&
        few_dots_in_place(type_, rows, cols)) {
      cycles += 0.1 * row * real(dot_loads(rows.size, cols.size));  // They wait for L2.
    }
    // Among equals the larger operand should be B, so that a batch that shares it can be folded.
    return cycles * (rows.size > cols.size ? 1.01 : 1) + scatter(rows, cols);
  }

 private:
  static constexpr Index kCachedElements = 1 << 16;

  static Index ceil_shift(Index value, int bits) { return ((value - 1) >> bits) + 1; }
  double vectors(Index elements) const { return real(ceil_shift(elements * words_, lanes_log2_)); }

  // Those of all the tiles, at one step.
  Index dot_loads(Index rows, Index cols) const {
    const Family& family = *type_.dot.in_place;
    const Index width = std::min<Index>(cols, family.max_width);
    return rows * ceil_div(cols, width) + cols * ceil_div(rows, family.max_rows[width]);
  }

  // Blocks of C that fill vectors both ways are quickly transposed. Narrow types get no credit for
  // that, as their B is usually shared weights, which a transposed product could not fold.
  double scatter(const Side& rows, const Side& cols) const {
    if (cols.c_stride == 1) return 0;
    const Index lanes = Index{1} << lanes_log2_;
    if (!type_.outer.a.native || rows.c_stride != 1 ||
        std::max(rows.size, cols.size) * words_ < lanes) {
      return 20 + 2.5 * real(rows.size) * real(cols.size);
    }
    return 40 + real(cols.size) * (1 + 0.8 * real(rows.size * words_));
  }

  const TypeKernels& type_;
  Index k_;
  int words_;
  int lanes_log2_;
  Index steps_;
};

// The length of equal pieces of at most about `longest`, on a boundary that suits every format.
Index piece_length(Index total, Index longest) {
  return total <= longest ? total : round_up(ceil_div(total, ceil_div(total, longest)), 64);
}

}  // namespace

Route choose_route(const Product& product, const Kernels& kernels) {
  const Side m{product.m, product.a.row_stride, product.a.col_stride, product.c.row_stride};
  const Side n{product.n, product.b.col_stride, product.b.row_stride, product.c.col_stride};
  if (product.k == 0) {
    return {.transposed = n.c_stride != 1 || (n.size == 1 && m.c_stride == 1),
            .parts = 1,
            .cycles = 0.25 * static_cast<double>(m.size * n.size)};
  }

  const Estimate estimate(product, kernels);
  Route route{.cycles = estimate.outer(m, n)};
  const auto consider = [&](bool transposed, bool dot, double cycles) {
    if (cycles < route.cycles) route = {.transposed = transposed, .dot = dot, .cycles = cycles};
  };
  // Small products feel the cost of estimating, and one that fills vectors as it lies cannot gain.
  const bool settled = n.across == 1 && n.c_stride == 1 &&
                       n.size * product.words() >= kernels.lanes &&
                       std::max(m.size, product.k) <= 64;
  if (!settled) {
    consider(true, false, estimate.outer(n, m));
    consider(false, true, estimate.dot(m, n));
    consider(true, true, estimate.dot(n, m));
  }

  const Index rows = route.transposed ? n.size : m.size;
  const Index row_words = (route.transposed ? m.size : n.size) * product.words();
  const Index vectors = ceil_div(row_words, kernels.lanes);
  // Five or six sums gain less, and a narrow type has no such tile for a B that it reads in place.
  const bool gains = rows * vectors <= 4 ||
                     (product.k >= kShortestTallSplit && kernels.of(product.a.type).outer.a.native);
  route.split = product.k >= kShortestSplit &&
                (route.dot ? rows == 1 && row_words <= 4 : gains && split_parts(rows, vectors) > 1);
  route.verify = m.size * n.size <= kVerifiedOutputs;

  route.part = product.k;
  route.parts = 1;
  if (std::max(m.size, n.size) <= kLongestPartedSide) {
    // Two parts pay as soon as two threads do, but would keep a batch of vectors from folding.
    const double least = std::min(m.size, n.size) > 1 && route.cycles > 2 * kThreadCycles ? 2 : 1;
    const auto wanted =
        static_cast<Index>(std::clamp<double>(route.cycles / kPartCycles, least, kMaxParts));
    const auto parts =
        static_cast<unsigned>(std::clamp<Index>(product.k / kShortestPart, 1, wanted));
    route.part = piece_length(product.k, ceil_div(product.k, std::bit_floor(parts)));
    route.parts = ceil_div(product.k, route.part);
  }
  const TypeKernels& type = kernels.of(product.a.type);
  const Index dot_words = few_dots_in_place(type, m, n) ? kSmallDotSegmentWords
                          : rows <= 2                   ? kThinDotSegmentWords
                                                        : kDotSegmentWords;
  const Packing& packing = type.outer.a;
  const bool in_place = packing.native && (route.transposed ? m : n).across == 1;
  const Index outer_steps = route.split && in_place ? kSplitSegmentSteps : kOuterSegmentSteps;
  const Index steps = route.dot ? dot_words >> (product.words() - 1) : outer_steps;
  route.segment = piece_length(route.part, steps << packing.step_elements_log2());
  return route;
}

}  // namespace tilewright::cpu
