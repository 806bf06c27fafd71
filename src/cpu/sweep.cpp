#include "cpu/sweep.h"

#include <algorithm>

#include "core/arithmetic.h"

namespace tilewright::cpu {

Sweep::Sweep(const Tiling& tiling, Index rows, Index cols, int col_words, Index b_col_stride,
             Index b_panel_stride)
    : rows_(rows), cols_(cols) {
  const Index words = cols * col_words;
  const Index b_word_stride = b_col_stride / col_words;
  const Family& family = *tiling.family;
  const Index unit = family.unit_words;
  const Index width = tiling.width;
  const bool flat = b_panel_stride == 0;
  const Index panel_words = width * unit;
  b_panel_stride_ = flat ? panel_words * b_word_stride : b_panel_stride;

  Index panels = words / panel_words;
  Index rest = words % panel_words;
  // A lone last vector joins the panel before it, or takes a vector from it.
  Index shortened = 0;
  if (flat && unit > 2 && panels > 0 && rest > 0 && rest <= unit) {
    const bool joins =
        width < family.max_width &&
        family.max_rows[width + 1] >= std::min<Index>({rows, family.max_rows[width], 3});
    if (joins || width > 2) {
      --panels;
      shortened = joins ? 0 : panel_words - unit;
      rest += panel_words - shortened;
    }
  }
  const Index done = panels * panel_words;
  const Index b_done = panels * b_panel_stride_;
  const TileCost cost(tiling, col_words);
  add(cost, tiling.panels != nullptr ? *tiling.panels : family, {panels, panel_words, 0, 0});
  add(cost, family, {1, shortened, done * kWordBytes, b_done});
  add(cost, family, {1, rest, (done + shortened) * kWordBytes, b_done + shortened * b_word_stride});
}

void Sweep::add(const TileCost& cost, const Family& family, const Band& band) {
  if (band.panels == 0 || band.words == 0) return;
  const Index width = ceil_div(band.words, family.unit_words);
  const Index quick = family.quick_rows[width];
  struct Cut {
    Index tiles;
    Index height;
    Index taller;  // Tiles with one row more.
    double cycles;
  };
  const auto cut_into = [&](Index tiles) {
    // Small products feel the cost of a division.
    const Index height = tiles == 1 ? rows_ : rows_ / tiles;
    const Index taller = rows_ - tiles * height;
    const auto pass = [&](Index count, Index rows) {
      return count == 0 ? 0 : kPassCycles + real(count * band.panels) * cost(rows, width, quick);
    };
    return Cut{tiles, height, taller, pass(tiles - taller, height) + pass(taller, height + 1)};
  };
  Cut cut = cut_into(rows_ <= quick ? 1 : ceil_div(rows_, family.max_rows[width]));
  if (cut.height + (cut.taller > 0 ? 1 : 0) > quick) {
    for (const Index tiles : {rows_ / quick, ceil_div(rows_, quick)}) {
      if (tiles <= cut.tiles) continue;
      if (const Cut finer = cut_into(tiles); finer.cycles < cut.cycles) cut = finer;
    }
  }
  cycles_ += cut.cycles;
  tiles_ += cut.tiles * band.panels;

  const Index top = cut.taller * (cut.height + 1);
  if (top > 0) passes_[count_++] = {family.kernel(cut.height + 1, width), band, 0, top};
  passes_[count_++] = {family.kernel(cut.height, width), band, top, rows_ - top};
}

}  // namespace tilewright::cpu
