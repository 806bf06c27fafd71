#include "cpu/product.h"

#include <algorithm>

namespace tilewright::cpu {
namespace {

constexpr int kInnermost = kMaxBatchRank - 1;

template <typename Visit>
void for_each_operand(Product& product, const Visit& visit) {
  visit(product.a);
  visit(product.b);
  visit(product.c);
  if (product.bias) visit(*product.bias);
}

// Outer axes move inward, so that the innermost stays the one that items run along.
void drop_axis(Product& product, int axis) {
  const auto drop = [axis](auto& values, Index filler) {
    std::shift_right(values.begin(), values.begin() + axis + 1, 1);
    values[0] = filler;
  };
  drop(product.batch.extents, 1);
  for_each_operand(product, [&](Operand& operand) { drop(operand.batch_strides, 0); });
}

}  // namespace

void Operand::list(const BatchAxes& batch, Index first, Index count, char** addresses) const {
  const int bytes = size_of(type);
  const Index step = batch_strides[kInnermost] * bytes;
  const Index extent = batch.extents[kInnermost];
  Index run = std::min(count, extent - (first < extent ? first : first % extent));
  for (Index done = 0; done < count; done += run, run = std::min(count - done, extent)) {
    char* start = locate<char>(batch, first + done, bytes);
    for (Index i = 0; i < run; ++i) addresses[done + i] = start + i * step;
  }
}

Product::Product(const Problem& problem, const Operands& operands)
    : m(problem.m),
      n(problem.n),
      k(problem.k),
      batch(problem.batch()),
      a(operands.a, problem.a_type, m, k),
      b(operands.b, problem.b_type, k, n),
      c(operands.c, problem.out_type, m, n),
      alpha(operands.alpha),
      beta(operands.beta) {
  if (problem.bias_type) bias.emplace(operands.bias, *problem.bias_type, m, n);
  while (batch.extents[kInnermost] == 1 && batch.count() > 1) drop_axis(*this, kInnermost);
}

void Product::transpose() {
  std::swap(m, n);
  std::swap(a, b);
  for_each_operand(*this, [](Operand& operand) { operand.transpose(); });
}

void Product::fold_batch_into_rows() {
  if (a.indirect || b.indirect || c.indirect || (bias && bias->indirect)) return;
  for (int axis = kInnermost; axis >= 0; --axis) {
    if (batch.extents[axis] == 1 || b.batch_strides[axis] != 0) continue;
    const auto continues = [&](const Operand& operand) {
      return m == 1 || operand.batch_strides[axis] == m * operand.row_stride;
    };
    if (!continues(a) || !continues(c) || (bias && !continues(*bias))) continue;
    for_each_operand(*this, [&](Operand& operand) {
      if (m == 1 && &operand != &b) operand.row_stride = operand.batch_strides[axis];
    });
    m *= batch.extents[axis];
    drop_axis(*this, axis++);
  }
}

bool Product::shares_b() const {
  return !b.indirect && batch.extents[kInnermost] > 1 && b.batch_strides[kInnermost] == 0;
}

}  // namespace tilewright::cpu
