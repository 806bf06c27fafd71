#include "cpu/worker.h"

#include <algorithm>
#include <utility>

#include "core/arithmetic.h"

namespace tilewright::cpu {

Worker::Worker(const Job& job, char* scratch)
    : job_(job),
      product_(job.product),
      plan_(job.plan),
      tiling_(job.plan.tiling),
      scratch_(scratch),
      workspace_(job, scratch) {
  tiles_.start = {};
  tiles_.b_ahead = plan_.b_ahead;
  tiles_.lookahead = &lookahead_;
  tiles_.conjugate = job.scalings.conjugate_a;
  tiles_.verify = job.route.verify;
}

Worker::Block Worker::locate(Index item, Index items, Index row, Index col) {
  const Product& p = product_;
  auto& room = addresses_[latest_ ^= 1];
  return {{items, std::min(plan_.rows, p.m - row), std::min(plan_.cols, p.n - col)},
          p.k > 0 ? p.a.view(p.batch, item, items, room[0].data()).from(row, 0) : View{},
          p.k > 0 ? p.b.view(p.batch, item, items, room[1].data()).from(0, col) : View{},
          p.c.view(p.batch, item, items, room[2].data()).from(row, col),
          p.bias ? p.bias->view(p.batch, item, items, room[3].data()).from(row, col) : View{}};
}

Worker::Block Worker::locate_units(Index first, Index end) {
  const Index blocks = plan_.row_blocks * plan_.col_blocks;
  if (blocks == 1) return locate(first, std::min(plan_.group, end - first), 0, 0);
  const bool items_first = product_.shares_b();
  const Index item = items_first ? first % plan_.items : first / blocks;
  const Index block = items_first ? first / plan_.items : first % blocks;
  return locate(item, 1, block % plan_.row_blocks * plan_.rows,
                block / plan_.row_blocks * plan_.cols);
}

void Worker::multiply_units(Index first, Index end) {
  if (plan_.nest != Nest::blocked) {
    return multiply_whole_items(first * plan_.grain, std::min(end * plan_.grain, plan_.items));
  }
  for (Block next = locate_units(first, end); first < end;) {
    const Block block = next;
    first += block.extent.items;
    const bool last = first == end;
    if (!last) next = locate_units(first, end);
    if (product_.k == 0) {
      scale_block(block);
    } else {
      const View sums = plan_.buffered ? workspace_.view(plan_.sums) : block.c;
      if (plan_.ahead == Ahead::items && !last) fetch_items(next);
      multiply_block(block, last ? nullptr : &next, sums, 0, product_.k);
    }
  }
}

// The loop nest with all but the batch taken out, as small matrices cannot pay for the rest.
void Worker::multiply_whole_items(Index first, Index end) {
  tiles_.depth = product_.k;
  tiles_.order = job_.route.split ? Order::split : Order::chain;
  tiles_.scaling = job_.scalings.first;
  const Product& p = product_;
  auto& room = addresses_[0];
  for (; first < end; first += kMaxGroup) {
    const Index items = std::min(kMaxGroup, end - first);
    View packed_from{};
    View& b = tiling_.pack_b ? packed_from : tiles_.b;
    tiles_.a = p.a.view(p.batch, first, items, room[0].data());
    b = p.b.view(p.batch, first, items, room[1].data());
    tiles_.c = p.c.view(p.batch, first, items, room[2].data());
    if (plan_.nest == Nest::interleaved) {
      job_.kernels.interleaved(tiles_, {items, p.m, p.n}, scratch_);
      continue;
    }
    if (tiling_.pack_b) tiles_.b = workspace_.packed_b();
    for (Index left = items; left > 0; left -= tiles_.items) {
      tiles_.items = std::min(plan_.group, left);
      if (tiling_.pack_b) workspace_.pack_b(b, {tiles_.items, p.k, p.n});
      if (plan_.ahead == Ahead::items) {
        Block next{{std::min(plan_.group, left - tiles_.items), p.m, p.n}, tiles_.a, b, tiles_.c};
        for (View* view : {&next.a, &next.b, &next.c}) view->items += tiles_.items;
        fetch_items(next);
      }
      plan_.sweep.run(tiles_);
      for (View* view : {&tiles_.a, &b, &tiles_.c}) view->items += tiles_.items;
    }
  }
}

void Worker::multiply_block(const Block& block, const Block* next, const View& sums, Index begin,
                            Index end) {
  const Route& route = job_.route;
  const Packing& packing = tiling_.method->b;
  const auto [items, rows, cols] = block.extent;
  tiles_.items = items;
  for (Index top = begin; top < end; top += plan_.depth) {
    const Index bottom = std::min(top + plan_.depth, end);
    const View b = workspace_.stage_b(block.b.from(top, 0), {items, bottom - top, cols});
    const Block* upcoming = plan_.ahead != Ahead::block_of_b ? nullptr
                            : bottom < end                   ? &block
                                                             : next;

    for (Index row = 0; row < rows; row += plan_.strip) {
      // Any sooner, and the present block would push it out of the cache again.
      if (upcoming != nullptr && rows - row <= kLookaheadRows) {
        const Index from = bottom < end ? bottom : 0;
        const Extent extent{1, std::min(plan_.depth, end - from), upcoming->extent.cols};
        lookahead_.clear();
        lookahead_.add(upcoming->b.from(from, 0), extent, packing.element_bytes);
        lookahead_.start(fetch_calls(rows - row, bottom - top));
        upcoming = nullptr;
      }
      const Extent strip{items, std::min(plan_.strip, rows - row), cols};
      const View strip_sums = plan_.buffered && !plan_.keeps_sums ? sums : sums.from(row, 0);
      if (plan_.buffered && top == 0 && job_.scalings.first.by_beta) {
        workspace_.load_c(block.c.from(row, 0), strip_sums, strip);
      }
      const Sweep& sweep = sweep_for(strip.rows, cols);
      for (Index p = top; p < bottom; p += route.segment) {
        const Index depth = std::min(route.segment, bottom - p);
        if (plan_.ahead == Ahead::segment && p + depth < end) fetch_segment(block, p + depth, end);
        tiles_.a = workspace_.stage_a(block.a.from(row, p), {items, strip.rows, depth});
        tiles_.b = b.from(tiling_.pack_b ? packing.steps(p - top) : p - top, 0);
        tiles_.scaling = p == 0 ? job_.scalings.first : job_.scalings.later;
        if (p == begin && p != 0) tiles_.scaling.by_beta = false;
        multiply_segment(sweep, strip_sums, cols, depth);
      }
      if (plan_.buffered && bottom == end && route.parts == 1) {
        workspace_.store_c(strip_sums, block.bias.from(row, 0), block.c.from(row, 0), strip);
      }
    }
  }
}

// Roughly those that the kernels make on so much of a block.
Index Worker::fetch_calls(Index rows, Index depth) const {
  const Index words = tiling_.method->a.steps(depth) * product_.words();
  return plan_.sweep.tiles() * rows / std::min(plan_.strip, plan_.rows) *
         ceil_div(words, kFetchWords);
}

void Worker::fetch_items(const Block& next) {
  const Product& p = product_;
  const Index items = next.extent.items;
  lookahead_.clear();
  if (!p.shares_b()) lookahead_.add(next.b, {items, p.k, p.n}, size_of(p.b.type));
  lookahead_.add(next.a, {items, p.m, p.k}, size_of(p.a.type));
  lookahead_.add(next.c, next.extent, size_of(p.c.type));
  lookahead_.start(items * fetch_calls(p.m, p.k));
}

void Worker::fetch_segment(const Block& block, Index begin, Index end) {
  const Index depth = std::min(job_.route.segment, end - begin);
  lookahead_.clear();
  lookahead_.add(block.b.from(begin, 0), {1, depth, block.extent.cols}, size_of(product_.b.type));
  lookahead_.add(block.a.from(0, begin), {1, block.extent.rows, depth}, size_of(product_.a.type));
  lookahead_.start(fetch_calls(block.extent.rows, job_.route.segment));
}

const Sweep& Worker::sweep_for(Index rows, Index cols) {
  if (plan_.sweep.covers(rows, cols)) return plan_.sweep;
  if (!edge_.covers(rows, cols)) edge_ = sweep_of(plan_, product_, job_.route, rows, cols);
  return edge_;
}

void Worker::multiply_segment(const Sweep& sweep, const View& sums, Index cols, Index depth) {
  if (!tiling_.turns_b) tiles_.b_ahead = tiling_.slice * tiles_.b.row_stride;
  tiles_.order = job_.route.split && depth >= kShortestSplit ? Order::split : Order::chain;
  if (tiling_.slice != 0 && depth > tiling_.slice) {
    const Index sliced = round_down(depth - 1, tiling_.slice);
    multiply_slices(sweep, cols, sliced);
    depth -= sliced;
  }
  tiles_.c = sums;
  tiles_.depth = job_.route.dot ? depth : tiling_.method->b.steps(depth);
  tiles_.sealed = true;
  sweep.run(tiles_);
}

// Leaves the sums of the first `depth` in scratch memory, and `tiles_` ready to resume from them.
void Worker::multiply_slices(const Sweep& sweep, Index cols, Index depth) {
  const Method& method = *tiling_.method;
  const Index words = cols * product_.words();
  const bool streams = tiling_.streams_row && words >= job_.kernels.lanes;
  const Index slice = streams ? depth : tiling_.slice;
  const Scaling scaling = std::exchange(tiles_.scaling, {});
  tiles_.c = tiles_.start = workspace_.view(plan_.suspended);
  tiles_.depth = method.b.steps(slice);
  tiles_.words = words;
  tiles_.sealed = false;
  for (; depth > 0; depth -= slice) {
    streams ? method.stream(tiles_) : sweep.run(tiles_);
    tiles_.order = Order::resumed;
    tiles_.a.offset += tiles_.depth * tiles_.a.col_stride;
    tiles_.b.offset += slice * tiles_.b.row_stride;
  }
  tiles_.scaling = scaling;
}

void Worker::scale_block(const Block& block) {
  const View sums = workspace_.view(plan_.sums);
  const auto [items, rows, cols] = block.extent;
  for (Index row = 0; row < rows; row += plan_.strip) {
    const Extent strip{items, std::min(plan_.strip, rows - row), cols};
    workspace_.load_scaled_c(block.c.from(row, 0), sums, strip);
    workspace_.store_c(sums, block.bias.from(row, 0), block.c.from(row, 0), strip);
  }
}

void Worker::multiply_part(Index item, Index part, char* sums) {
  const View view{&sums, 0, plan_.sums.row_stride, product_.words() * kWordBytes};
  const Index begin = part * job_.route.part;
  multiply_block(locate(item, 1, 0, 0), nullptr, view, begin,
                 std::min(begin + job_.route.part, product_.k));
}

void Worker::combine_parts(Index item, char* sums, Index part_stride) {
  const Block block = locate(item, 1, 0, 0);
  const View total{&sums, 0, plan_.sums.row_stride, product_.words() * kWordBytes};
  View part = total;
  for (Index i = 1; i < job_.route.parts; ++i) {
    part.offset += part_stride;
    job_.kernels.of(product_.c.type).add(part, total, block.extent);
  }
  for (Index row = 0; row < product_.m; row += plan_.strip) {
    workspace_.store_c(total.from(row, 0), block.bias.from(row, 0), block.c.from(row, 0),
                       {1, std::min(plan_.strip, product_.m - row), product_.n});
  }
}

}  // namespace tilewright::cpu
