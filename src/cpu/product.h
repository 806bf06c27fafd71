// A product as the engine sees it, and the rewritings that leave its value unchanged.
#pragma once

#include <optional>
#include <utility>

#include "core/operands.h"
#include "cpu/kernels.h"
#include "tilewright/problem.h"

namespace tilewright::cpu {

struct Operand : Matrices {
  DType type;

  // Along a side of one element any stride will do, so there it is made 1.
  Operand(const Matrices& matrices, DType element, Index rows, Index cols)
      : Matrices(matrices), type(element) {
    if (rows == 1) row_stride = 1;
    if (cols == 1) col_stride = 1;
  }

  void transpose() { std::swap(row_stride, col_stride); }

  // Items `first` onward. Their addresses are written to `room`, unless the caller listed them.
  View view(const BatchAxes& batch, Index first, Index count, char** room) const {
    const Index bytes = size_of(type);
    char* const* items = indirect ? static_cast<char* const*>(data) + first : room;
    if (!indirect) list(batch, first, count, room);
    return {items, 0, row_stride * bytes, col_stride * bytes};
  }

 private:
  void list(const BatchAxes& batch, Index first, Index count, char** addresses) const;
};

struct Product {
  Index m;
  Index n;
  Index k;
  BatchAxes batch;
  Operand a;
  Operand b;
  Operand c;
  std::optional<Operand> bias;
  std::complex<double> alpha;
  std::complex<double> beta;

  Product(const Problem& problem, const Operands& operands);

  // In a sum.
  int words() const { return c.type == DType::complex64 ? 2 : 1; }

  // Becomes C' = B' A'.
  void transpose();

  // Items that share B, and whose rows continue each other's, become one taller matrix.
  void fold_batch_into_rows();

  // Whether each item but the first of a run of them has its predecessor's B.
  bool shares_b() const;
};

}  // namespace tilewright::cpu
