#include "sim/values.h"

#include <algorithm>
#include <cstring>

#include "tile/generation.h"

namespace tilewright::sim {
namespace {

// Both sides' rows are contiguous within a block of columns.
void copy_rows(std::byte* to_base, const Placement& to, const std::byte* from_base,
               const Placement& from, Shape extent) {
  const std::int64_t width = std::min({to.cols.block(), from.cols.block(), extent.cols});
  const std::int64_t height = std::min({to.rows.block(), from.rows.block(), kFractalRows});
  const std::int64_t to_step = to.rows.step;
  const std::int64_t from_step = from.rows.step;
  for (std::int64_t top = 0; top < extent.rows; top += height) {
    const std::int64_t rows = std::min(height, extent.rows - top);
    for (std::int64_t left = 0; left < extent.cols; left += width) {
      std::byte* target = to_base + to.address({top, left});
      const std::byte* source = from_base + from.address({top, left});
      const auto copy_block = [=](auto bytes) {
        for (std::int64_t row = 0; row < rows; ++row) {
          std::memcpy(target + row * to_step, source + row * from_step, bytes);
        }
      };
      // A fractal's rows are so short that copying them must not be a call.
      const std::int64_t bytes = std::min(width, extent.cols - left) * to.element_bytes;
      if (bytes == kBlockBytes) {
        copy_block(std::integral_constant<std::size_t, kBlockBytes>());
      } else if (bytes == 2 * kBlockBytes) {
        copy_block(std::integral_constant<std::size_t, 2 * kBlockBytes>());
      } else {
        copy_block(bytes);
      }
    }
  }
}

// Within a block of both sides, addresses are linear.
template <std::size_t kBytes>
void copy_singly(std::byte* to_base, const Placement to, const std::byte* from_base,
                 const Placement from, Shape extent) {
  const std::int64_t height = std::min({to.rows.block(), from.rows.block(), kFractalRows});
  const std::int64_t width = std::min({to.cols.block(), from.cols.block(), extent.cols});
  for (std::int64_t top = 0; top < extent.rows; top += height) {
    const std::int64_t rows = std::min(height, extent.rows - top);
    for (std::int64_t left = 0; left < extent.cols; left += width) {
      std::byte* target = to_base + to.address({top, left});
      const std::byte* source = from_base + from.address({top, left});
      for (std::int64_t col = 0; col < std::min(width, extent.cols - left); ++col) {
#pragma GCC unroll 8
        for (std::int64_t row = 0; row < rows; ++row) {
          std::memcpy(target + col * to.cols.step + row * to.rows.step,
                      source + col * from.cols.step + row * from.rows.step, kBytes);
        }
      }
    }
  }
}

}  // namespace

void copy_elements(std::byte* to_base, const Placement& to, const std::byte* from_base,
                   const Placement& from, Shape extent) {
  const std::int64_t bytes = to.element_bytes;
  if (to.cols.step == bytes && from.cols.step == bytes) {
    return copy_rows(to_base, to, from_base, from, extent);
  }
  if (to.rows.step == bytes && from.rows.step == bytes) {
    return copy_rows(to_base, to.transposed(), from_base, from.transposed(), transposed(extent));
  }
  switch (bytes) {
    case 1: return copy_singly<1>(to_base, to, from_base, from, extent);
    case 2: return copy_singly<2>(to_base, to, from_base, from, extent);
    case 4: return copy_singly<4>(to_base, to, from_base, from, extent);
    default: return copy_singly<8>(to_base, to, from_base, from, extent);
  }
}

Values::Values(Element element, Shape extent, bool by_columns)
    : dtype(element),
      shape(extent),
      storage(std::make_unique_for_overwrite<std::byte[]>(bytes() + kLineBytes)) {
  const std::int64_t size = size_of(dtype);
  placement = by_columns ? Placement{0, {size}, {size * shape.rows}, size}
                         : Placement{0, {size * shape.cols}, {size}, size};
}

void Values::lower_mark(std::int64_t i, Mark mark) {
  if (mark == kDefined) return;
  if (marks.empty()) marks.assign(count(), kDefined);
  marks[i] = std::min(marks[i], mark);
}

void Values::lower_marks(const Values& input) {
  for (std::int64_t i = 0; i < std::ssize(input.marks); ++i) lower_mark(i, input.marks[i]);
}

void Values::lower_marks_of_rows(const Values& input) {
  for (std::int64_t row = 0; !input.marks.empty() && row < shape.rows; ++row) {
    const Mark least =
        std::ranges::min(std::span(input.marks).subspan(row * input.shape.cols, input.shape.cols));
    for (std::int64_t col = 0; col < shape.cols; ++col) lower_mark(row * shape.cols + col, least);
  }
}

void Values::lower_marks_of_cols(const Values& input) {
  for (std::int64_t col = 0; !input.marks.empty() && col < shape.cols; ++col) {
    Mark least = kDefined;
    for (std::int64_t row = 0; row < input.shape.rows; ++row) {
      least = std::min(least, input.marks[row * input.shape.cols + col]);
    }
    for (std::int64_t row = 0; row < shape.rows; ++row) lower_mark(row * shape.cols + col, least);
  }
}

void Values::paste(const Values& block, Offset at) {
  copy_elements(data(), placement.from(at), block.data(), block.placement, block.shape);
  for (std::int64_t i = 0; i < std::ssize(block.marks); ++i) {
    const std::int64_t row = at.row + i / block.shape.cols;
    lower_mark(row * shape.cols + at.col + i % block.shape.cols, block.marks[i]);
  }
}

Values Values::block(Offset at, Shape extent) const {
  Values part(dtype, extent);
  copy_elements(part.data(), part.placement, data(), placement.from(at), extent);
  for (std::int64_t i = 0; !marks.empty() && i < part.count(); ++i) {
    part.lower_mark(i, marks[(at.row + i / extent.cols) * shape.cols + at.col + i % extent.cols]);
  }
  return part;
}

Values broadcast(const Values& line, Shape shape, bool is_column) {
  Values spread(line.dtype, shape);
  Placement repeated = line.placement;
  (is_column ? repeated.cols : repeated.rows).step = 0;
  copy_elements(spread.data(), spread.placement, line.data(), repeated, shape);
  is_column ? spread.lower_marks_of_rows(line) : spread.lower_marks_of_cols(line);
  return spread;
}

}  // namespace tilewright::sim
