// Covers a block of C with register tiles, avoiding the thin ones that cannot hide latency.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "cpu/blocking.h"

namespace tilewright::cpu {

class Sweep {
 public:
  // For blocks of `cols` columns of `words` words, whose B has columns `b_col_stride` apart.
  Sweep(const Blocking& blocking, Index cols, int words, Index b_col_stride)
      : family_(*blocking.family) {
    const Index unit = family_.unit_words;
    const Index width = blocking.width;
    const Index b_word_stride = b_col_stride >> (words - 1);
    const bool flat = blocking.panel_stride == 0;
    const Index row_words = cols * words;
    const Index panel_words = width * unit;
    b_panel_stride_ = flat ? panel_words * b_word_stride : blocking.panel_stride;

    Index panels = row_words < panel_words ? 0 : row_words / panel_words;
    Index rest = row_words - panels * panel_words;
    // A lone last vector joins the panel before it, or takes a vector from it.
    Index shortened = 0;
    if (flat && unit > 2 && panels > 0 && rest > 0 && rest <= unit) {
      const bool joins = width < family_.max_width &&
                         family_.max_rows[width + 1] >= std::min<Index>(blocking.strip, 4);
      if (joins || width > 2) {
        --panels;
        shortened = joins ? 0 : panel_words - unit;
        rest += panel_words - shortened;
      }
    }
    const Index done = panels * panel_words;
    const Index b_done = panels * b_panel_stride_;
    add({blocking.planar != nullptr ? blocking.planar : &family_, panels, panel_words, 0, 0});
    add({&family_, 1, shortened, done * kWordBytes, b_done});
    add({&family_, 1, rest, (done + shortened) * kWordBytes, b_done + shortened * b_word_stride});
  }

  // `tiles` describes the whole block on entry and again on return.
  void run(Tiles& tiles, Index rows) const {
    run(tiles, rows, [&](Kernel kernel, Index /*height*/) { kernel(tiles); });
  }

  template <typename Call>
  void run(Tiles& tiles, Index rows, const Call& call) const {
    const Index a = tiles.a.offset;
    const Index b = tiles.b.offset;
    const Index c = tiles.c.offset;
    const Index start = tiles.start.offset;
    tiles.b_panel_stride = b_panel_stride_;
    for (int i = 0; i < count_; ++i) {
      const Band& band = bands_[i];
      tiles.panels = band.panels;
      tiles.words = band.words;
      tiles.b.offset = b + band.b_offset;
      const Index tallest = band.family->max_rows[band.width];
      for (Index row = 0, height = 0; row < rows; row += height) {
        // The last two tiles share their rows evenly.
        const Index left = rows - row;
        height = left <= tallest ? left : std::min(tallest, (left + 1) / 2);
        tiles.a.offset = a + row * tiles.a.row_stride;
        tiles.c.offset = c + row * tiles.c.row_stride + band.c_offset;
        tiles.start.offset = start + row * tiles.start.row_stride + band.c_offset;
        call(band.family->kernel(height, band.width), height);
      }
    }
    tiles.a.offset = a;
    tiles.b.offset = b;
    tiles.c.offset = c;
    tiles.start.offset = start;
  }

 private:
  // Panels of equal width, side by side.
  struct Band {
    const Family* family;
    Index panels;
    Index words;
    Index c_offset;
    Index b_offset;
    Index width;
  };

  void add(Band band) {
    if (band.panels == 0 || band.words == 0) return;
    band.width =
        ((band.words - 1) >> std::countr_zero(static_cast<unsigned>(family_.unit_words))) + 1;
    bands_[count_++] = band;
  }

  const Family& family_;
  Index b_panel_stride_;
  std::array<Band, 3> bands_;
  int count_ = 0;
};

}  // namespace tilewright::cpu
