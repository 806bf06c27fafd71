#include "plan/traffic.h"

#include <algorithm>

#include "chip/costs.h"
#include "plan/buffers.h"

namespace tilewright {
namespace {

double bytes_of(std::int64_t elements, DType type) {
  return static_cast<double>(elements) * size_of(type);
}

// A part of a row-major matrix that is `width` wide.
double load_bytes(const Chip& chip, DType type, std::int64_t rows, std::int64_t cols,
                  std::int64_t width) {
  return effective_bytes(chip, static_cast<double>(rows), bytes_of(cols, type), cols == width);
}

}  // namespace

TensorBytes::TensorBytes(const Problem& problem)
    : a(bytes_of(problem.batch_a.count() * problem.m * problem.k, problem.a_type)),
      b(bytes_of(problem.batch_b.count() * problem.n * problem.k, problem.b_type)),
      output(bytes_of(problem.batch().count() * problem.m * problem.n, problem.out_type)) {}

double a_load_bytes(const Problem& problem, const Chip& chip, const BlockMap& map,
                    std::int64_t side, std::int64_t k) {
  return problem.trans_a == Transpose::no ? load_bytes(chip, problem.a_type, side, k, map.shape.k)
                                          : load_bytes(chip, problem.a_type, k, side, map.shape.m);
}

double b_load_bytes(const Problem& problem, const Chip& chip, const BlockMap& map,
                    std::int64_t side, std::int64_t k) {
  if (problem.b_format == MatrixFormat::nz) return bytes_of(side * k, problem.b_type);
  return problem.trans_b == Transpose::no ? load_bytes(chip, problem.b_type, k, side, map.shape.n)
                                          : load_bytes(chip, problem.b_type, side, k, map.shape.k);
}

// The walk keeps a band of A in L2 while all of B passes it. What does not fit is read again, since
// a cyclic sweep that is larger than L2 gets almost no hits; but the cores of a wave share a read.
double hbm_bytes(const Problem& problem, const Chip& chip, const CubePass& pass,
                 const BlockMap& map) {
  const TensorBytes once(problem);
  const auto l2 = static_cast<double>(chip.bytes.l2);
  const DType type = problem.a_type;
  const std::int64_t m = std::min(map.side.m, map.shape.m), n = std::min(map.side.n, map.shape.n);

  const std::int64_t band_rows = std::clamp<std::int64_t>(
      std::max(map.window, map.cores / map.count.n), 1, std::min(map.count.m, map.cores));
  const std::int64_t wave_cols = map.cores / band_rows;
  const double item_a = bytes_of(map.shape.m * map.shape.k, type);
  const double item_b = bytes_of(map.shape.n * map.shape.k, type);
  const double band =
      std::min(item_a, static_cast<double>(band_rows) * bytes_of(m * map.shape.k, type));
  const auto traffic = [&](double whole, double item, bool item_stays, std::int64_t sweeps) {
    if (whole <= l2 && item_stays) return whole;
    return static_cast<double>(map.items) * item * (item_stays ? 1 : static_cast<double>(sweeps));
  };
  const double a = traffic(once.a, item_a, band <= l2, ceil_div(map.count.n, wave_cols));
  const double b = traffic(once.b, item_b, band + item_b <= l2, ceil_div(map.count.m, band_rows));

  const Residence resident = residence_of(pass);
  const std::int64_t block_k = std::min(map.side.k, map.shape.k);
  const std::int64_t a_k = resident.a ? block_k : std::min(block_k, pass.l1_k);
  const std::int64_t b_k = resident.b ? block_k : std::min(block_k, pass.l1_k);
  return a * a_load_bytes(problem, chip, map, m, a_k) / bytes_of(m * a_k, type) +
         b * b_load_bytes(problem, chip, map, n, b_k) / bytes_of(n * b_k, type) +
         (pass.partial_sums ? 0 : once.output);
}

}  // namespace tilewright
