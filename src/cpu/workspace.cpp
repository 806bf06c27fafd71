#include "cpu/workspace.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "core/arithmetic.h"

namespace tilewright::cpu {
namespace {

// Contiguous rows of B are packed this many at a time, so that memory is read in long runs.
constexpr Index kPackedRun = 16;

// The last pair may run into the row's padding.
template <typename Word>
void scale_row(char* row, Index words, const Factor& factor, bool complex) {
  using Pair = std::array<Word, 2>;
  const auto straight = std::bit_cast<Pair>(factor.straight);
  const auto crossed = std::bit_cast<Pair>(factor.crossed);
  auto* pairs = reinterpret_cast<Pair*>(row);
  for (Index i = 0; i < ceil_div(words, 2); ++i) {
    const auto [x, y] = pairs[i];
    pairs[i] = complex ? Pair{straight[0] * x + crossed[0] * y, straight[1] * y + crossed[1] * x}
                       : Pair{straight[0] * x, straight[1] * y};
  }
}

}  // namespace

Workspace::Workspace(const Job& job, char* scratch)
    : job_(job), staging_(job.kernels, items_.data(), job.plan.gathered, job.plan.converted) {
  if (job.plan.item_bytes == 0) return;
  for (Index i = 0; i < job.plan.group; ++i) items_[i] = scratch + i * job.plan.item_bytes;
}

View Workspace::stage_a(const View& a, const Extent& extent) const {
  // The tiling's method is that of B, whose FP8 may be of the other kind.
  const Packing& packing = job_.kernels.of(job_.product.a.type).method(job_.route.dot).a;
  if (!job_.plan.tiling.pack_a) {
    return packing.native ? a : View{a.items, a.offset, a.row_stride, kWordBytes};
  }
  const View packed = view(job_.plan.a);
  const bool at_once = packing.seal != nullptr && a.col_stride == packing.element_bytes;
  if (!at_once) staging_.pack(packing, true, a, packed, extent);
  if (packing.seal != nullptr) packing.seal(at_once ? a : packed, packed, extent);
  return packed;
}

void Workspace::pack_b(const View& b, const Extent& extent) {
  const Blocking& plan = job_.plan;
  const auto [items, depth, cols] = extent;
  if (plan.group == 1 && packed_source_ == b.origin(0) && packed_extent_.rows == depth &&
      packed_extent_.cols == cols) {
    return;
  }
  packed_source_ = b.origin(0);
  packed_extent_ = extent;

  const Packing& packing = plan.tiling.method->b;
  const View packed = packed_b();
  const bool panels = plan.panel_stride != 0;
  const Index panel = panels ? plan.b.row_stride / packed.col_stride : cols;
  const Index run = panels && b.col_stride == packing.element_bytes
                        ? kPackedRun << packing.step_elements_log2()
                        : job_.route.segment;
  for (Index p = 0; p < depth; p += run) {
    View to = packed.from(packing.steps(p), 0);
    for (Index col = 0; col < cols; col += panel, to.offset += plan.panel_stride) {
      const Extent piece{items, std::min(run, depth - p), std::min(panel, cols - col)};
      pack_piece_of_b(b.from(p, col), to, piece, piece.cols == panel);
    }
  }
}

void Workspace::pack_piece_of_b(const View& from, const View& to, const Extent& piece,
                                bool whole_panel) const {
  const Packing& packing = job_.plan.tiling.method->b;
  if (job_.route.dot)
    return staging_.pack(packing, true, from.transposed(), to.transposed(), piece.transposed());
  const bool planar =
      job_.plan.tiling.panels != nullptr && job_.product.words() == 2 && whole_panel;
  if (planar && from.col_stride == packing.element_bytes)
    return job_.kernels.to_planes(from, to, piece);
  staging_.pack(packing, false, from, to, piece);
  if (planar) job_.kernels.to_planes(to, to, piece);
}

void Workspace::load_c(const View& c, const View& sums, const Extent& extent) const {
  staging_.pack(job_.kernels.of(job_.product.c.type).load, true, c, sums, extent);
}

void Workspace::load_scaled_c(const View& c, const View& sums, const Extent& extent) const {
  const Scaling& scaling = job_.scalings.first;
  const int words = job_.product.words();
  const auto scale = is_integer(job_.product.c.type) ? scale_row<std::uint32_t> : scale_row<float>;
  if (scaling.by_beta) load_c(c, sums, extent);
  for (Index item = 0; item < extent.items; ++item) {
    for (Index i = 0; i < extent.rows; ++i) {
      char* row = sums.from(i, 0).origin(item);
      if (scaling.by_beta) {
        scale(row, extent.cols * words, scaling.beta, words == 2);
      } else {
        std::memset(row, 0, extent.cols * sums.col_stride);
      }
    }
  }
}

void Workspace::store_c(const View& sums, const View& bias, const View& c,
                        const Extent& extent) const {
  const Product& product = job_.product;
  if (product.bias) {
    const bool one_row = bias.row_stride == 0;
    View words = view(job_.plan.bias);
    staging_.pack(job_.kernels.of(product.bias->type).load, true, bias, words,
                  {extent.items, one_row ? 1 : extent.rows, extent.cols});
    if (one_row) words.row_stride = 0;
    job_.kernels.of(product.c.type).add(words, sums, extent);
  }
  staging_.unpack(product.c.type, sums, c, extent);
}

}  // namespace tilewright::cpu
