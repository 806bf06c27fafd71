#include "cpu/worker.h"

#include <algorithm>
#include <cstring>

#include "core/arithmetic.h"

namespace tilewright::cpu {
namespace {

// Rounds each product, as the contract for k = 0 asks. Pairs may run into the row's padding.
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

Worker::Worker(const Job& job, char* scratch)
    : job_(job),
      product_(job.product),
      blocking_(job.blocking),
      staging_(job.kernels, scratch_.data(), blocking_.gathered, blocking_.converted) {
  if (scratch != nullptr) {
    for (Index i = 0; i < blocking_.group; ++i) scratch_[i] = scratch + i * blocking_.item_bytes;
  }
  tiles_.start = {};
  tiles_.conjugate = job.scalings.conjugate_a;
  tiles_.verify = job.route.verify;
}

void Worker::multiply_units(Index first, Index end) {
  const Blocking& plan = blocking_;
  const Index blocks = plan.row_blocks * plan.col_blocks;
  const bool items_first = product_.shares_b();
  for (Index unit = first; unit < end; ++unit) {
    Index group = unit;
    Index row = 0;
    Index col = 0;
    if (blocks > 1) {
      group = items_first ? unit % plan.groups : unit / blocks;
      const Index block = items_first ? unit / plan.groups : unit % blocks;
      row = block % plan.row_blocks * plan.rows;
      col = block / plan.row_blocks * plan.cols;
    }
    const Block block = locate(group * plan.group, row, col);
    if (product_.k == 0) {
      scale_only(block);
    } else {
      multiply(block, plan.buffered ? in_scratch(plan.sums) : block.c, 0, product_.k);
    }
  }
}

void Worker::multiply_part(Index item, Index part, char* sums) {
  View view = in_scratch(blocking_.sums);
  view.items = &sums;
  view.offset = 0;
  const Index begin = part * job_.route.part;
  multiply(locate(item, 0, 0), view, begin, std::min(begin + job_.route.part, product_.k));
}

void Worker::combine_parts(Index item, char* sums, Index part_stride) {
  const Block block = locate(item, 0, 0);
  View total = in_scratch(blocking_.sums);
  total.items = &sums;
  total.offset = 0;
  View part = total;
  for (Index i = 1; i < job_.route.parts; ++i) {
    part.offset += part_stride;
    job_.kernels.of(product_.c.type).add(part, total, block.extent);
  }
  for (Index row = 0; row < product_.m; row += blocking_.strip) {
    store_c(block, row, total.from(row, 0),
            {1, std::min(blocking_.strip, product_.m - row), product_.n});
  }
}

Worker::Block Worker::locate(Index item, Index row, Index col) {
  const Product& p = product_;
  const Index items = std::min(blocking_.group, p.batch.count() - item);
  const auto view = [&](const Operand& operand, int slot) {
    return operand.view(p.batch, item, items, addresses_[slot].data());
  };
  return {{items, std::min(blocking_.rows, p.m - row), std::min(blocking_.cols, p.n - col)},
          p.k > 0 ? view(p.a, 0).from(row, 0) : View{},
          p.k > 0 ? view(p.b, 1).from(0, col) : View{},
          view(p.c, 2).from(row, col),
          p.bias ? view(*p.bias, 3).from(row, col) : View{}};
}

void Worker::multiply(const Block& block, const View& sums, Index begin, Index end) {
  const Blocking& plan = blocking_;
  const Route& route = job_.route;
  const Packing& b_packing = plan.method->b;
  const auto [items, rows, cols] = block.extent;
  tiles_.items = items;
  for (Index top = begin; top < end; top += plan.depth) {
    const Index bottom = std::min(top + plan.depth, end);
    const View b = stage_b(block.b.from(top, 0), {items, bottom - top, cols});
    const Sweep sweep(plan, cols, product_.words(), b.col_stride);
    for (Index row = 0; row < rows; row += plan.strip) {
      const Extent strip{items, std::min(plan.strip, rows - row), cols};
      const View strip_sums = plan.buffered && !plan.keeps_sums ? sums : sums.from(row, 0);
      if (plan.buffered && top == 0 && job_.scalings.first.by_beta) {
        load_c(block.c.from(row, 0), strip_sums, strip);
      }
      for (Index p = top; p < bottom; p += route.segment) {
        const Index depth = std::min(route.segment, bottom - p);
        tiles_.a = stage_a(block.a.from(row, p), {items, strip.rows, depth});
        tiles_.scaling = p == 0 ? job_.scalings.first : job_.scalings.later;
        if (p == begin && p != 0) tiles_.scaling.by_beta = false;
        multiply_segment(sweep, b.from(plan.pack_b ? b_packing.steps(p - top) : p - top, 0),
                         strip_sums, strip.rows, depth);
      }
      if (plan.buffered && bottom == end && route.parts == 1)
        store_c(block, row, strip_sums, strip);
    }
  }
}

void Worker::multiply_segment(const Sweep& sweep, const View& b, const View& sums, Index rows,
                              Index depth) {
  const Packing& packing = blocking_.method->b;
  const Index slice = blocking_.slice;
  tiles_.b = b;
  tiles_.b_ahead = (slice != 0 ? slice : KNOB("AHEAD", 8)) * b.row_stride;
  tiles_.split = job_.route.split && depth >= kShortestSplit;
  if (slice != 0 && depth > slice) {
    const Scaling scaling = std::exchange(tiles_.scaling, {});
    tiles_.c = in_scratch(blocking_.suspended);
    tiles_.depth = packing.steps(slice);
    tiles_.sealed = false;
    for (; depth > slice; depth -= slice) {
      sweep.run(tiles_, rows);
      tiles_.start = tiles_.c;
      tiles_.a = tiles_.a.from(0, tiles_.depth);
      tiles_.b = tiles_.b.from(slice, 0);
    }
    tiles_.scaling = scaling;
  }
  tiles_.c = sums;
  tiles_.depth = job_.route.dot ? depth : packing.steps(depth);
  tiles_.sealed = true;
  sweep.run(tiles_, rows);
  tiles_.start.items = nullptr;
}

void Worker::scale_only(const Block& block) {
  const View sums = in_scratch(blocking_.sums);
  const Scaling& scaling = job_.scalings.first;
  const auto scale = is_integer(product_.c.type) ? scale_row<std::uint32_t> : scale_row<float>;
  const auto [items, rows, cols] = block.extent;
  for (Index row = 0; row < rows; row += blocking_.strip) {
    const Extent strip{items, std::min(blocking_.strip, rows - row), cols};
    if (scaling.by_beta) load_c(block.c.from(row, 0), sums, strip);
    for (Index item = 0; item < items; ++item) {
      for (Index i = 0; i < strip.rows; ++i) {
        char* words = sums.from(i, 0).origin(item);
        if (scaling.by_beta) {
          scale(words, cols * product_.words(), scaling.beta, product_.words() == 2);
        } else {
          std::memset(words, 0, cols * sums.col_stride);
        }
      }
    }
    store_c(block, row, sums, strip);
  }
}

View Worker::stage_a(const View& a, const Extent& extent) const {
  if (!blocking_.pack_a) return a;
  const TypeKernels& type = job_.kernels.of(product_.a.type);
  const Packing& packing = (job_.route.dot ? type.dot : type.outer).a;
  const View packed = in_scratch(blocking_.a);
  staging_.pack(packing, true, a, packed, extent);
  if (packing.seal != nullptr) packing.seal(packed, packed, extent);
  return packed;
}

View Worker::stage_b(const View& b, const Extent& extent) {
  const Blocking& plan = blocking_;
  if (!plan.pack_b) return b;
  const Packing& packing = plan.method->b;
  const bool dot = job_.route.dot;
  const View packed = dot ? in_scratch(plan.b).transposed() : in_scratch(plan.b);
  const auto [items, depth, cols] = extent;
  if (plan.group == 1 && std::exchange(packed_b_, b.origin(0)) == b.origin(0) &&
      packed_extent_.rows == depth && packed_extent_.cols == cols) {
    return packed;
  }
  packed_extent_ = extent;

  const bool panels = plan.panel_stride != 0;
  const Index panel = panels ? plan.b.row_stride / packed.col_stride : cols;
  // Contiguous rows are taken a few at a time, so that memory is read in long runs.
  const Index run =
      panels && b.col_stride == packing.element_bytes ? KNOB("RUN", 16) : job_.route.segment;
  for (Index p = 0; p < depth; p += run) {
    View to = packed.from(packing.steps(p), 0);
    for (Index col = 0; col < cols; col += panel, to.offset += plan.panel_stride) {
      const Extent piece{items, std::min(run, depth - p), std::min(panel, cols - col)};
      if (dot) {
        staging_.pack(packing, true, b.from(p, col).transposed(), to.transposed(),
                      piece.transposed());
      } else {
        staging_.pack(packing, false, b.from(p, col), to, piece);
      }
    }
  }
  return packed;
}

void Worker::load_c(const View& c, const View& sums, const Extent& extent) const {
  staging_.pack(job_.kernels.of(product_.c.type).load, true, c, sums, extent);
}

void Worker::store_c(const Block& block, Index row, const View& sums, const Extent& extent) const {
  if (product_.bias) {
    const bool one_row = block.bias.row_stride == 0;
    View bias = in_scratch(blocking_.bias);
    staging_.pack(job_.kernels.of(product_.bias->type).load, true, block.bias.from(row, 0), bias,
                  {extent.items, one_row ? 1 : extent.rows, extent.cols});
    if (one_row) bias.row_stride = 0;
    job_.kernels.of(product_.c.type).add(bias, sums, extent);
  }
  staging_.unpack(product_.c.type, sums, block.c.from(row, 0), extent);
}

View Worker::in_scratch(const Region& region) const {
  return {scratch_.data(), region.offset, region.row_stride, product_.words() * kWordBytes};
}

}  // namespace tilewright::cpu
