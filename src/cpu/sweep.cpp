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
  const auto cycles_of = [&](Index tiles) {
    const Index height = rows_ / tiles;
    const Index taller = rows_ % tiles;
    return real(band.panels) * (real(tiles - taller) * cost(height, width, quick) +
                                real(taller) * cost(height + 1, width, quick)) +
           (taller > 0 ? 2 : 1) * kPassCycles;
  };
  Index tiles = ceil_div(rows_, family.max_rows[width]);
  double cycles = cycles_of(tiles);
  for (const Index more : {rows_ / quick, ceil_div(rows_, quick)}) {
    if (more > tiles && cycles_of(more) < cycles) cycles = cycles_of(tiles = more);
  }
  cycles_ += cycles;
  tiles_ += tiles * band.panels;

  const Index height = rows_ / tiles;
  const Index taller_rows = rows_ % tiles * (height + 1);
  if (taller_rows > 0) {
    passes_[count_++] = {family.kernel(height + 1, width), band, 0, taller_rows};
  }
  passes_[count_++] = {family.kernel(height, width), band, taller_rows, rows_ - taller_rows};
}

}  // namespace tilewright::cpu
