// What must happen around a cuBLAS call so that it can compute any job, and the workspace for that.
//
// cuBLAS takes column-major matrices of a few type combinations, with no bias. An input that it
// cannot take is repacked into the workspace. If it cannot write C, it writes plain sums there,
// which a kernel of ours finishes.
//
// Given pointer arrays, cuBLAS assumes that the matrices are aligned, and a wrong guess kills the
// process's whole context. Only the device can read the arrays, so a kernel writes the ones that
// cuBLAS gets, and moves just the misaligned matrices to the workspace.
//
// Items go through in passes, as do the columns of a folded batch, so that the workspace does not
// grow with the batch.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "cuda/job.h"

namespace tilewright::cuda {

enum Side : std::uint8_t { kSideA, kSideB, kSideC, kSides };

inline constexpr std::int64_t kWorkspaceBudget = std::int64_t{512} << 20;

// One operand as cuBLAS sees it: `rows` x `cols` in column-major storage, before `transposed`.
struct StagedOperand {
  enum class Handling : std::uint8_t { in_place, moved_if_misaligned, repacked };

  Handling handling = Handling::in_place;
  DType type = DType::fp32;
  bool transposed = false;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t leading = 0;
  // In elements, if cuBLAS needs no pointer array. In the workspace, 0 means that one copy serves
  // all.
  std::int64_t batch_stride = 0;
  int alignment = 1;
  std::int64_t workspace_offset = 0;

  constexpr bool repacked() const { return handling == Handling::repacked; }
  constexpr std::int64_t slot_offset(std::int64_t index) const {
    return workspace_offset + index * batch_stride * size_of(type);
  }
};

struct Staging {
  // Our three arrays, one entry for each item of a pass, open the workspace.
  enum class Addressing : std::uint8_t { strided, callers_arrays, our_arrays };

  std::array<StagedOperand, kSides> operands;
  // The job's depth, padded with zeros where cuBLAS needs that.
  std::int64_t depth = 0;
  // cuBLAS conjugates only while it transposes.
  bool conjugate_a = false;
  bool conjugate_b = false;
  Addressing addressing = Addressing::strided;
  int items_per_pass = 0;
  std::int64_t workspace_bytes = 0;
};

Staging plan_staging(const Job& job);

// How many of the job's columns to stage at a time.
int columns_per_pass(const Job& job, const Staging& whole);

constexpr const Matrices& matrices_of(const Job& job, Side side) {
  return side == kSideA ? job.a : side == kSideB ? job.b : job.c;
}

constexpr DType type_of(const Job& job, Side side) {
  return side == kSideA ? job.a_type : side == kSideB ? job.b_type : job.c_type;
}

}  // namespace tilewright::cuda
