// What is to be multiplied: C[batch, m, n] = A[batch_a, m, k] B[batch_b, k, n] + bias.
//
// A Problem holds shapes and types and no data, so the planner and the devices share it. It
// allocates nothing. Call `validate` once, where a problem enters; all below relies on it.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#include "tilewright/dtype.h"

namespace tilewright {

inline constexpr int kMaxBatchRank = 4;
inline constexpr std::int64_t kMaxSide = 2'147'483'647;
inline constexpr std::int64_t kMaxBatchCount = 2'147'483'647;
// Leaves room to count an operand's bytes, with padding, in 64 bits.
inline constexpr std::int64_t kMaxElements = std::int64_t{1} << 56;

// Batch axes, outermost first. Missing outer axes are 1, so 3 and 1x3 are the same value.
struct BatchAxes {
  std::array<std::int64_t, kMaxBatchRank> extents = {1, 1, 1, 1};

  BatchAxes() = default;
  BatchAxes(std::int64_t count) : extents{1, 1, 1, count} {}
  explicit BatchAxes(std::span<const std::int64_t> axes);
  BatchAxes(std::initializer_list<std::int64_t> axes)
      : BatchAxes(std::span(axes.begin(), axes.size())) {}

  std::int64_t count() const { return extents[0] * extents[1] * extents[2] * extents[3]; }

  bool operator==(const BatchAxes&) const = default;
};

// Such as "2x3x1", without leading axes of 1.
std::string to_string(const BatchAxes& axes);

enum class Transpose : std::uint8_t { no, yes, conjugate };

// ND is plain row-major storage; NZ is the Ascend cube's fractal layout.
enum class MatrixFormat : std::uint8_t { nd, nz };

struct Problem {
  BatchAxes batch_a;
  BatchAxes batch_b;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;

  DType a_type = DType::bf16;
  DType b_type = DType::bf16;  // Differs from `a_type` only between the two FP8 formats.
  DType out_type = DType::bf16;
  std::optional<DType> bias_type;

  // How the row-major inputs are stored. Only planning reads these: devices go by strides.
  Transpose trans_a = Transpose::no;
  Transpose trans_b = Transpose::no;
  MatrixFormat b_format = MatrixFormat::nd;
  bool hf32 = false;  // Permits the Ascend cube's reduced-precision FP32.

  // The output's batch axes: those of A and B, broadcast.
  BatchAxes batch() const {
    BatchAxes axes;
    for (int i = 0; i < kMaxBatchRank; ++i) {
      axes.extents[i] = batch_a.extents[i] == 1 ? batch_b.extents[i] : batch_a.extents[i];
    }
    return axes;
  }

  bool empty() const { return m == 0 || n == 0 || batch().count() == 0; }

  // Real operations: two for each multiply-add, or eight if it is complex.
  double flops() const;

  bool operator==(const Problem&) const = default;
};

// Gives both inputs one type, and the output its default for that type.
constexpr void set_types(Problem& problem, DType input) {
  problem.a_type = problem.b_type = input;
  problem.out_type = default_output_type(input);
}

// Throws unless sizes are within the limits above, batch axes broadcast and the types combine.
void validate(const Problem& problem);

}  // namespace tilewright
