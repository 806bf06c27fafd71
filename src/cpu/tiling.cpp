#include "cpu/tiling.h"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.h"
#include "cpu/memory.h"
#include "cpu/sweep.h"
#include "cpu/tuning.h"

namespace tilewright::cpu {
namespace {

class Chooser {
 public:
  Chooser(const Product& product, const Route& route, const Processor& processor)
      : p_(product),
        route_(route),
        processor_(processor),
        method_(processor.kernels.of(product.b.type).method(route.dot)),
        row_words_(product.n * product.words()),
        vectors_(ceil_div(row_words_, processor.kernels.lanes)) {}

  Tiling for_dots() const {
    Tiling tiling{.method = &method_,
                  .steps = kOuterSegmentSteps,
                  .pack_a = !a_is_words() || p_.a.col_stride != 1,
                  .pack_b = method_.in_place == nullptr || p_.b.row_stride != 1};
    tiling.family = tiling.pack_b ? method_.packed : method_.in_place;
    // A dot kernel verifies a row of its tile at a time, so its width must not follow m.
    tiling.width = tiling.panel_cols = tiling.family->max_width;
    return tiling;
  }

  Tiling for_outer_products() const {
    const Tiling by_rows = with_rows_of_b();
    if (!can_turn_b()) return by_rows;
    Tiling turning{
        .method = &method_, .family = method_.turning, .steps = steps(), .turns_b = true};
    choose_width(turning, 1, turning.family->max_width);
    turning.cycles *= kTurningOverhead;
    return turning.cycles < by_rows.cycles ? turning : by_rows;
  }

 private:
  // Integer sums have no latency to hide, and count as long ones.
  Index steps() const {
    return is_integer(p_.c.type) ? kOuterSegmentSteps : route_.segment * p_.words();
  }

  Tiling with_rows_of_b() const {
    const bool deep = route_.segment * p_.words() > kShallowWords;
    Tiling tiling{.method = &method_,
                  .steps = steps(),
                  .pack_a = !a_is_words() || a_is_scattered(),
                  .pack_b = method_.in_place == nullptr || packs_b(),
                  .holds_b = holds_b(),
                  .far_b = row_words_ * route_.segment * kWordBytes > processor_.l1_bytes / 2};
    const bool planes = tiling.pack_b && p_.m > kStreamingRows && suits_planes();
    choose_tiles(tiling, planes || (p_.m >= kMaxTileRows && (deep || !method_.a.native)));
    if (p_.b.col_stride != 1) tiling.cycles += transposing_cycles();
    const Index panel_words = tiling.panel_cols * p_.words();
    tiling.flat_b = wants_flat_b(panel_words);
    if (!tiling.pack_b) {
      if (!route_.split && vectors_ > std::max<Index>(tiling.width, 4)) choose_slices(tiling);
    } else if (!tiling.flat_b && !tiling.holds_b && p_.m > kStreamingRows && (deep || planes) &&
               tiling.width == processor_.kernels.main_width) {
      tiling.panels = method_.panels[p_.a.conjugate != p_.b.conjugate ? 1 : 0];
    }
    return tiling;
  }

  // A tall block has its B in L2, which keeps up only if each load serves about six rows.
  void choose_tiles(Tiling& tiling, bool tall) const {
    tiling.family = tiling.pack_b ? method_.packed : method_.in_place;
    const Index widest = tiling.family->max_width;
    if (tall || route_.split) {
      // The bits of a split sum follow its tile, so no estimate may choose that.
      const Index width =
          std::clamp<Index>(tall ? processor_.kernels.main_width : vectors_, 2, widest);
      choose_width(tiling, width, width);
    } else {
      choose_width(tiling, 2, widest);
    }
    if (!tiling.holds_b) return;
    tiling.family = &method_.by_depth[p_.k - 1];
    set_width(tiling, tiling.family->max_width);
    tiling.cycles *= kHoldingGain;
  }

  void set_width(Tiling& tiling, Index width) const {
    tiling.width = width;
    tiling.panel_cols = width * processor_.kernels.lanes / p_.words();
  }

  // Takes the cheapest, and among equals the narrowest.
  void choose_width(Tiling& tiling, Index least, Index most) const {
    most = std::clamp(vectors_, least, most);
    Index best = least;
    for (tiling.width = least; tiling.width <= most; ++tiling.width) {
      const double cycles = Sweep(tiling, p_.m, p_.n, p_.words(), 0, 0).cycles();
      if (tiling.width > least && cycles >= tiling.cycles) continue;
      tiling.cycles = cycles;
      best = tiling.width;
    }
    set_width(tiling, best);
  }

  // Every segment must hold a block of four words, and A must stay in L1 as the panels pass.
  bool can_turn_b() const {
    return method_.turning != nullptr && p_.k > 0 && p_.b.col_stride != 1 && p_.b.row_stride == 1 &&
           !route_.split && p_.m <= kStreamingRows &&
           route_.shortest_segment(p_.k) * p_.words() >= 4 && !spans_l1(p_.a.col_stride);
  }

  double transposing_cycles() const {
    const int lanes = processor_.kernels.lanes;
    return 8 + real(vectors_) *
                   (4 + real(round_up(route_.segment * p_.words(), 4) * lanes) / (4 * p_.words()));
  }

  // Whether a segment, with steps `stride` apart, spans more addresses than `bytes`.
  bool spans(Index stride, Index bytes) const {
    return std::min(std::abs(stride), bytes) * route_.segment * method_.b.element_bytes > bytes;
  }
  bool spans_l1(Index stride) const { return spans(stride, processor_.l1_bytes); }
  bool spans_l2(Index stride) const { return spans(stride, processor_.l2_bytes / 2); }

  bool a_is_words() const {
    return method_.a.native ||
           (method_.a.verbatim && p_.a.col_stride == 1 && method_.a.whole_steps(p_.k));
  }

  // Transposing A costs as much as a few vectors of n, so a narrow B waits for a longer span.
  bool a_is_scattered() const {
    const bool narrow = row_words_ <= 4 * processor_.kernels.lanes;
    return p_.m > kMaxTileRows && spans_l2(narrow ? p_.a.col_stride / 2 : p_.a.col_stride);
  }

  bool suits_planes() const { return p_.words() == 2 && p_.k >= kShortestPlanarDepth; }

  bool packs_b() const {
    if (p_.b.col_stride != 1 || !method_.b.whole_steps(p_.k)) return true;
    if (!method_.b.native) return p_.m > kStreamingRows;
    if (p_.m <= kUnpackedRows) return p_.m > kUnpackedRows / 2 && spans_l2(p_.b.row_stride);
    return spans_l1(p_.b.row_stride) || suits_planes();
  }

  // A lone vector is quicker in a tall tile, and narrow panels often leave one over.
  bool holds_b() const {
    if (p_.k == 0 || p_.k > std::ssize(method_.by_depth)) return false;
    const int too_few_vectors = p_.m <= 3 || method_.by_depth[p_.k - 1].max_width > 2 ? 1 : 5;
    return vectors_ > too_few_vectors;
  }

  // Only a flat B lets a lone last vector join its neighbours, which matters if they are few.
  bool wants_flat_b(Index panel_words) const {
    if (row_words_ < panel_words) return true;
    const Index rest = row_words_ % panel_words;
    return row_words_ < 4 * panel_words && rest > 0 && rest <= processor_.kernels.lanes;
  }

  // Going down a whole panel of a wide B would touch a new page at every step.
  void choose_slices(Tiling& tiling) const {
    const Index stride = p_.b.row_stride;
    if (p_.m == 1 && method_.stream != nullptr) {
      tiling.streams_row = vectors_ > tiling.family->max_width &&
                           p_.k > (p_.words() == 2 ? kShortestComplexStream : kShortestStream);
      tiling.slice = tiling.streams_row ? kStreamedWords : 0;
    } else if (p_.m <= kStreamingRows ? spans_l1(stride) : spans_l2(stride)) {
      // The processor follows only so many rows through memory, unless they share pages.
      // Narrow types are fetched a slice ahead, and want theirs short.
      const bool share_pages =
          method_.b.native && std::abs(stride) * method_.b.element_bytes < kPageBytes / 2;
      const Index steps = (p_.m <= 2 ? 8 : 16) * (share_pages ? 2 : 1);
      const Index slice = steps << method_.b.step_elements_log2();
      if (route_.segment > 2 * slice) tiling.slice = slice;
    }
  }

  const Product& p_;
  const Route& route_;
  const Processor& processor_;
  const Method& method_;
  Index row_words_;
  Index vectors_;  // In a row.
};

}  // namespace

Tiling choose_tiling(const Product& product, const Route& route, const Processor& processor) {
  const Chooser chooser(product, route, processor);
  return route.dot ? chooser.for_dots() : chooser.for_outer_products();
}

}  // namespace tilewright::cpu
