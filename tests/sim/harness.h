// Host matrices, short ways to declare tiles and launch kernels, and the judge of a fault.
#pragma once

#include <gmock/gmock.h>

#include <random>

#include "core/elements.h"
#include "tilewright/simulator.h"
#include "tilewright/tile.h"

namespace tilewright::tile {

using enum MemorySpace;
using sim::FaultKind;
using Body = std::function<void()>;

inline constexpr Element kHalf = Element::fp16;
inline constexpr Element kFloat = Element::fp32;

const Chip& chip_950();
const Chip& chip_910();

class Matrix {
 public:
  // Of zeros.
  Matrix(std::int64_t rows, std::int64_t cols, DType type = DType::fp32);
  // Of whole numbers from -most to most, so that products are exact in any order.
  static Matrix random(std::int64_t rows, std::int64_t cols, DType type, unsigned seed,
                       int most = 8);

  double operator()(std::int64_t row, std::int64_t col) const;
  void set(std::int64_t row, std::int64_t col, double value);
  Tensor tensor(std::string_view name = "t");
  std::vector<double> values() const;

  Shape shape;

 private:
  DType type_;
  std::vector<char> bytes_;
};

Matrix product(const Matrix& a, const Matrix& b);
std::int64_t count_equal(const Matrix& got, const Matrix& wanted);  // Over the shape of `got`.

void order(Pipe from, Pipe to, Location where = here());

sim::Report on_cube(const Body& body, const Chip& chip = chip_950(), bool keep_going = false);
sim::Report on_vector(const Body& body, const Chip& chip = chip_950(), bool keep_going = false);

// No fault and no warning.
testing::AssertionResult clean(const sim::Report& report);
// A fault of this kind, whose text has all these phrases.
testing::AssertionResult reports(const sim::Report& report, FaultKind kind,
                                 std::initializer_list<std::string_view> phrases = {});

// One product in one step: tiles for it, and the ways in and out.
struct CubeTiles {
  // The compact modes are of L0A and L0C.
  CubeTiles(std::int64_t m, std::int64_t n, std::int64_t k, int left_compact = 1,
            int sums_compact = 1);

  void narrow(std::int64_t m, std::int64_t n, std::int64_t k);
  // Loads and moves both operands, and orders pipe M after that.
  void feed(const Tensor& a, const Tensor& b) const;
  // Stores the sums after pipe M.
  void drain(const Tensor& c) const;

  Tile a1, b1, a0, b0, sums;
};

}  // namespace tilewright::tile
