#include "plan/buffers.h"

#include <algorithm>
#include <numeric>

#include "chip/costs.h"
#include "plan/block_map.h"
#include "plan/saturating.h"

namespace tilewright {
namespace {

constexpr std::int64_t kPingPong = 2;
constexpr std::int64_t kBiasTableRowBytes = 64;

std::int64_t padded_row(std::int64_t elements, std::int64_t element_bytes) {
  return round_up(elements * element_bytes, kFractalRowBytes);
}

std::int64_t sum_in(std::span<const Buffer> buffers, Space space) {
  std::int64_t bytes = 0;
  for (const Buffer& buffer : buffers) {
    if (buffer.space != space) continue;
    bytes = saturating_sum(bytes, saturating_product(buffer.bytes, buffer.copies));
  }
  return bytes;
}

void add_l1_operand(Layout& layout, std::string_view name, const Problem& problem,
                    const CubePass& pass, std::int64_t side, bool k_is_contiguous, bool resident) {
  const auto bytes = [&](std::int64_t rows, std::int64_t k) {
    const PanelSize padded = padded_panel(problem.a_type, rows, k, k_is_contiguous);
    return saturating_product(padded.side, padded.k, size_of(problem.a_type));
  };
  if (pass.resident == Resident::both) {
    layout.add(name, Space::l1, bytes(side, pass.l1_k), ceil_div(pass.l1_items, pass.merge));
    return;
  }
  // One load brings whole blocks, and then the items that are too few to make another.
  const std::int64_t k = resident ? pass.block.k : pass.l1_k;
  const std::int64_t load =
      saturating_sum(saturating_product(pass.l1_items / pass.merge, bytes(side, k)),
                     bytes(pass.l1_items % pass.merge * (side / pass.merge), k));
  const bool loaded_once = resident && BlockMap(problem, pass).steps(0) == 1;
  layout.add(name, Space::l1, load, loaded_once ? 1 : kPingPong);
}

std::int64_t accumulator_bytes(const Problem& problem, const CubePass& pass) {
  const auto bytes = [](const Extents& extents) {
    return saturating_product(pad_rows(extents.m), pad_rows(extents.n), kAccumulatorBytes);
  };
  if (!is_chunked(problem, pass)) return bytes(pass.tile);
  return std::max(bytes(pass.tile),
                  saturating_product(bytes(pass.block), pass.l1_items / pass.merge));
}

Layout layout_as_given(const Problem& problem, const Chip& chip, const CubePass& pass) {
  Layout layout;
  const Residence resident = residence_of(pass);
  add_l1_operand(layout, "A", problem, pass, pass.block.m, problem.trans_a == Transpose::no,
                 resident.a);
  add_l1_operand(layout, "B", problem, pass, pass.block.n, problem.trans_b != Transpose::no,
                 resident.b);

  const std::int64_t k_bytes = padded_row(pass.tile.k, size_of(problem.a_type));
  layout.add("A", Space::l0a, saturating_product(pad_rows(pass.tile.m), k_bytes), kPingPong);
  layout.add("B", Space::l0b, saturating_product(pad_rows(pass.tile.n), k_bytes), kPingPong);
  layout.add("C", Space::l0c, accumulator_bytes(problem, pass),
             accumulator_copies(problem, chip, pass));

  if (problem.bias_type) {
    layout.add("bias", Space::l1, pad_rows(pass.block.n) * size_of(*problem.bias_type), 1);
    layout.add("bias", Space::bias_table,
               round_up(pass.tile.n * kAccumulatorBytes, kBiasTableRowBytes), 1);
  }
  return layout;
}

}  // namespace

std::int64_t Layout::used(Space space) const { return sum_in(buffers(), space); }

std::int64_t bytes_used(const std::vector<Buffer>& buffers, Space space) {
  return sum_in(buffers, space);
}

Residence residence_of(const CubePass& pass) {
  if (pass.resident == Resident::smaller) {
    return {pass.block.m <= pass.block.n, pass.block.m > pass.block.n};
  }
  return {pass.resident == Resident::both, pass.resident == Resident::both};
}

bool is_chunked(const Problem& problem, const CubePass& pass) {
  return pass.resident != Resident::both && pass.l1_k < std::min(pass.block.k, problem.k);
}

std::int64_t accumulator_copies(const Problem& problem, const Chip& chip, const CubePass& pass) {
  return accumulator_bytes(problem, pass) <= chip.bytes.l0c / kPingPong ? kPingPong : 1;
}

std::int64_t k_granule(DType type) { return std::max(kFractalRows, fractal_width(type)); }

// An operand keeps its stored orientation in L1, so its contiguous axis is padded to a fractal's
// width and the other to 16 rows. The cube needs both paddings of its own as well.
PanelSize padded_panel(DType type, std::int64_t side, std::int64_t k, bool k_is_contiguous) {
  const std::int64_t granule = k_granule(type);
  return {round_up(side, k_is_contiguous ? kFractalRows : granule),
          round_up(k, k_is_contiguous ? fractal_width(type) : granule)};
}

Extents item_pitch(const Problem& problem, std::int64_t m, std::int64_t n) {
  const DType type = problem.a_type;
  return {problem.trans_a == Transpose::no ? m : round_up(m, fractal_width(type)),
          padded_panel(type, n, 1, problem.trans_b != Transpose::no).side};
}

CubePass with_padded_items(const Problem& problem, CubePass pass) {
  if (pass.merge == 1) return pass;
  const auto l1_lines = [&] {
    return padded_panel(problem.a_type, pass.block.m, 1, problem.trans_a == Transpose::no).side +
           padded_panel(problem.a_type, pass.block.n, 1, problem.trans_b != Transpose::no).side;
  };
  const std::int64_t unpadded_lines = l1_lines();
  const Extents pitch = item_pitch(problem, pass.block.m / pass.merge, pass.block.n / pass.merge);
  for (const auto axis : {&Extents::m, &Extents::n}) {
    const std::int64_t padded = std::max(pass.block.*axis, pass.merge * pitch.*axis);
    if (pass.tile.*axis >= pass.block.*axis) pass.tile.*axis = std::max(pass.tile.*axis, padded);
    pass.block.*axis = padded;
  }
  if (is_chunked(problem, pass) && l1_lines() > unpadded_lines) {
    const std::int64_t granule = k_granule(problem.a_type);
    const std::int64_t chunk = round_down(pass.l1_k * unpadded_lines / l1_lines(), granule);
    pass.l1_k = std::min(pass.l1_k, std::max(chunk, granule));
  }
  return pass;
}

Layout layout_of(const Problem& problem, const Chip& chip, const CubePass& pass) {
  return layout_as_given(problem, chip, with_padded_items(problem, pass));
}

// All inputs arrive through one buffer. A conversion cannot work in place, so a row or a column is
// widened into a line of its own, and the sums are rounded into C.
Layout layout_of(const Problem& problem, const VectorPass& pass) {
  const auto tile = [&](std::int64_t element_bytes) {
    return saturating_product(pass.rows, padded_row(pass.cols, element_bytes));
  };
  const bool has_lines = (pass.k > 0 && !pass.reduces) || problem.bias_type;
  const std::int64_t line = padded_row(std::max(pass.rows, pass.cols), kAccumulatorBytes);
  Layout layout;
  if (pass.reduces || has_lines) {
    layout.add("input", Space::ub, pass.reduces ? tile(kAccumulatorBytes) : line, pass.copies);
  }
  if (has_lines) layout.add("line", Space::ub, line, 1);
  layout.add("sums", Space::ub, tile(kAccumulatorBytes), 1);
  layout.add("C", Space::ub, tile(size_of(problem.out_type)), pass.copies);
  return layout;
}

// Over whole granules L1's use is linear in the chunk, so two samples of the layout give it.
std::int64_t longest_l1_chunk(const Problem& problem, const Chip& chip, CubePass pass) {
  const auto used = [&](std::int64_t chunk) {
    pass.l1_k = chunk;
    return layout_as_given(problem, chip, pass).used(Space::l1);
  };
  const std::int64_t wanted = pass.l1_k;
  if (std::min(layout_of(problem, chip, pass).used(Space::l1), used(wanted)) <= chip.bytes.l1) {
    return wanted;
  }
  const std::int64_t granule = k_granule(problem.a_type);
  const std::int64_t first = used(granule);
  if (first > chip.bytes.l1) return std::min(wanted, granule);
  return granule * (1 + (chip.bytes.l1 - first) / (used(2 * granule) - first));
}

VectorPass fit_vector_pass(const Problem& problem, const Chip& chip, VectorPass pass) {
  // Narrower rows than this would waste most of a copy.
  constexpr std::int64_t kColumnStep = 128;
  // A tile of one row needs at most this much for each column.
  const std::int64_t column_bytes = 2 * (pass.copies + 1) * kAccumulatorBytes;

  pass.cores = chip.vector_cores;
  const std::int64_t all_rows = problem.batch().count() * problem.m;
  const std::int64_t column_parts = ceil_div(pass.cores, all_rows);
  pass.cols = std::min({problem.n, round_up(ceil_div(problem.n, column_parts), kColumnStep),
                        round_down(chip.bytes.ub / column_bytes, kFractalRowBytes)});

  std::int64_t fits = 1;
  for (std::int64_t most = std::min(problem.m, ceil_div(all_rows, pass.cores)); fits < most;) {
    pass.rows = std::midpoint(most, fits);
    if (layout_of(problem, pass).used(Space::ub) <= chip.bytes.ub) {
      fits = pass.rows;
    } else {
      most = pass.rows - 1;
    }
  }
  pass.rows = fits;
  return pass;
}

}  // namespace tilewright
