#include "cuda/staging.h"

#include <algorithm>
#include <limits>

#include "core/arithmetic.h"

namespace tilewright::cuda {
namespace {

using Handling = StagedOperand::Handling;
using Addressing = Staging::Addressing;

constexpr int kWidestAccess = 16;
constexpr int kRegionAlignment = 256;
// cuBLAS reads INT8 in groups of four along the depth.
constexpr int kInt8Group = 4;

// What cuBLAS asks of an operand, besides column-major storage.
struct Needs {
  DType type;
  bool may_be_plain = true;
  bool may_be_transposed = true;
  int leading_multiple = 1;
  bool must_repack = false;
};

std::optional<std::int64_t> leading_dimension(const Matrices& matrices, std::int64_t rows,
                                              std::int64_t cols) {
  if (rows > 1 && matrices.row_stride != 1) return std::nullopt;
  const std::int64_t leading = cols > 1 ? matrices.col_stride : rows;
  if (leading < rows || leading > std::numeric_limits<int>::max()) return std::nullopt;
  return leading;
}

bool is_known_aligned(const Matrices& matrices, DType type, int alignment) {
  if (matrices.indirect) return alignment <= (type == DType::complex64 ? 4 : size_of(type));
  return reinterpret_cast<std::uintptr_t>(matrices.data) % alignment == 0 &&
         std::ranges::all_of(matrices.batch_strides, [&](std::int64_t stride) {
           return stride * size_of(type) % alignment == 0;
         });
}

StagedOperand repacked(const Job& job, Side side, const Needs& needs, std::int64_t rows,
                       std::int64_t cols) {
  const Matrices& matrices = matrices_of(job, side);
  const bool transposed =
      !needs.may_be_plain || (needs.may_be_transposed && matrices.col_stride == 1);
  if (transposed) std::swap(rows, cols);
  const std::int64_t leading = round_up(rows, kWidestAccess / size_of(needs.type));
  const bool shared = side != kSideC && uniform_stride(matrices, job.batch) == 0;
  return {Handling::repacked,         needs.type, transposed, rows, cols, leading,
          shared ? 0 : leading * cols};
}

StagedOperand stage(const Job& job, Side side, const Needs& needs, std::int64_t rows,
                    std::int64_t cols, bool strided) {
  const Matrices& matrices = matrices_of(job, side);
  StagedOperand operand{.type = needs.type, .rows = rows, .cols = cols};
  auto leading = needs.may_be_plain ? leading_dimension(matrices, rows, cols) : std::nullopt;
  if (!leading && needs.may_be_transposed) {
    operand = {.type = needs.type, .transposed = true, .rows = cols, .cols = rows};
    leading = leading_dimension(matrices.transposed(), cols, rows);
  }
  if (!leading || *leading % needs.leading_multiple != 0 || needs.must_repack ||
      needs.type != type_of(job, side)) {
    return repacked(job, side, needs, rows, cols);
  }
  operand.leading = *leading;

  // cuBLAS looks at the addresses that it can see. Behind arrays, its tensor-core kernels assume.
  const bool assumes = !strided && size_of(job.a_type) < size_of(DType::fp32);
  operand.alignment = assumes ? kWidestAccess : size_of(needs.type) * needs.leading_multiple;
  if (is_known_aligned(matrices, needs.type, operand.alignment)) {
    operand.batch_stride = uniform_stride(matrices, job.batch).value_or(0);
    return operand;
  }
  // A moved matrix keeps its leading dimension, so it takes its padding along.
  if (!matrices.indirect || operand.leading > 2 * operand.rows + kWidestAccess) {
    return repacked(job, side, needs, rows, cols);
  }
  operand.handling = Handling::moved_if_misaligned;
  operand.batch_stride = round_up(operand.leading * operand.cols, kWidestAccess);
  return operand;
}

void lay_out_workspace(const Job& job, Staging& staging) {
  const auto slot_bytes = [](const StagedOperand& operand) {
    return operand.handling == Handling::in_place ? 0
                                                  : operand.batch_stride * size_of(operand.type);
  };
  const std::int64_t pointer_bytes =
      staging.addressing == Addressing::our_arrays ? kSides * sizeof(void*) : 0;
  std::int64_t item_bytes = pointer_bytes;
  for (const StagedOperand& operand : staging.operands) item_bytes += slot_bytes(operand);
  staging.items_per_pass = static_cast<int>(
      item_bytes == 0 ? job.items
                      : std::clamp<std::int64_t>(kWorkspaceBudget / item_bytes, 1, job.items));

  std::int64_t end = pointer_bytes * staging.items_per_pass;
  for (StagedOperand& operand : staging.operands) {
    if (operand.handling == Handling::in_place) continue;
    operand.workspace_offset = round_up(end, kRegionAlignment);
    end =
        operand.workspace_offset + std::max(slot_bytes(operand) * staging.items_per_pass,
                                            operand.leading * operand.cols * size_of(operand.type));
  }
  staging.workspace_bytes = end;
}

}  // namespace

Staging plan_staging(const Job& job) {
  const bool integer = is_integer(job.a_type);
  // FP8 tensor cores sum with fewer bits than FP32, and FP16 holds every FP8 value exactly.
  const DType input = is_fp8(job.a_type) ? DType::fp16 : job.a_type;
  Staging staging{.depth = integer ? round_up(job.k, kInt8Group) : job.k,
                  .conjugate_a = job.a.conjugate != job.conjugate_sum,
                  .conjugate_b = job.conjugate_sum};

  const bool padded = staging.depth != job.k;
  const int multiple = integer ? kInt8Group : 1;
  const Needs a{input, !staging.conjugate_a && !integer, true, multiple, padded};
  const Needs b{input, !staging.conjugate_b, !integer, multiple, padded};
  // Some of its 16-bit kernels round a product before they add the old C.
  const bool writes_c = job.bias.data == nullptr &&
                        (job.c_type == sum_type(job) || (job.c_type == input && job.beta.is(0))) &&
                        (!integer || (job.alpha.is(1) && job.beta.is(0)));

  const auto has_stride = [&](Side side) {
    return uniform_stride(matrices_of(job, side), job.batch).value_or(-1) >= 0;
  };
  const bool strided = has_stride(kSideA) && has_stride(kSideB) && has_stride(kSideC);
  staging.operands = {
      stage(job, kSideA, a, job.m, staging.depth, strided),
      stage(job, kSideB, b, staging.depth, job.n, strided),
      stage(job, kSideC, {job.c_type, true, false, 1, !writes_c}, job.m, job.n, strided)};
  if (staging.operands[kSideC].repacked()) {
    staging.operands[kSideC] = repacked(job, kSideC, {sum_type(job), true, false}, job.m, job.n);
  }

  const auto as_given = [&](Side side) {
    return matrices_of(job, side).indirect && staging.operands[side].handling == Handling::in_place;
  };
  if (!strided) {
    staging.addressing = as_given(kSideA) && as_given(kSideB) && as_given(kSideC)
                             ? Addressing::callers_arrays
                             : Addressing::our_arrays;
  }
  lay_out_workspace(job, staging);
  return staging;
}

int columns_per_pass(const Job& job, const Staging& whole) {
  // Keeps every pass as aligned as the first, and as quick.
  constexpr int kGranule = 256;
  const std::int64_t passes = ceil_div(whole.workspace_bytes, kWorkspaceBudget);
  if (job.items > 1 || whole.addressing != Addressing::strided || passes <= 1) return job.n;
  return static_cast<int>(std::clamp<std::int64_t>(round_down(job.n / passes, kGranule),
                                                   std::min(kGranule, job.n), job.n));
}

}  // namespace tilewright::cuda
