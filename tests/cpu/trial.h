// One product on the CPU device, with seeded data, guarded memory and a reference in double.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/operands.h"
#include "core/thread_pool.h"
#include "cpu/cpu_device.h"

namespace tilewright {

using Index = std::int64_t;
using Number = std::complex<double>;

enum class Storage : std::uint8_t { rows, cols, spread, reversed, repeated_row };

struct Layout {
  Storage order = Storage::rows;
  Index padding = 0;
  bool conjugate = false;
  bool indirect = false;
};

// A batch of matrices whose last byte (or first, if `flush_left`) is next to a protected page.
class Tensor {
 public:
  Tensor(DType type, const BatchAxes& own, const BatchAxes& output, Index rows, Index cols,
         const Layout& layout, bool flush_left);
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;
  ~Tensor();

  const Matrices& matrices() const { return matrices_; }
  char* address(Index item, Index row, Index col) const;
  void fill(const std::function<Number(Index item, Index row, Index col)>& value);
  // Row by row, conjugated if the layout says so.
  std::vector<Number> values(Index item) const;
  std::string bytes() const { return {begin_, size_}; }
  void restore(const std::string& bytes);

 private:
  DType type_;
  BatchAxes batch_;
  Index rows_;
  Index cols_;
  Matrices matrices_;
  std::vector<char*> pointers_;
  char* mapping_;
  std::size_t mapped_;
  char* begin_;
  std::size_t size_;
};

struct Case {
  DType type = DType::fp32;
  Index m = 1;
  Index n = 1;
  Index k = 1;
  BatchAxes batch_a = 1;
  BatchAxes batch_b = batch_a;
  Layout a;
  Layout b;
  Layout c;
  Number alpha = 1;
  Number beta = 0;
  DType b_type = type;
  DType out_type = default_output_type(type);
  std::optional<DType> bias_type;
  Layout bias = {Storage::repeated_row};
  unsigned seed = 0;
};

std::ostream& operator<<(std::ostream& out, const Case& test);

// If beta is 0, C starts as NaN. So does all padding.
struct Trial {
  explicit Trial(const Case& test);

  // Each starts from the same C, and returns all of its memory afterwards.
  std::string run();
  std::string run_item_by_item();

  // Runs, and compares every element with the reference and all padding with what it held.
  testing::AssertionResult check();

  Problem problem;
  Tensor a;
  Tensor b;
  Tensor c;
  Tensor bias;
  Operands operands;
  std::string old_c;
};

// Runs each test on every instruction set that this machine has.
class OnEachInstructionSet : public testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override { use_instruction_set(GetParam()); }

  void TearDown() override {
    use_instruction_set("");
    set_thread_count(0);
  }
};

inline std::string name_of_set(const testing::TestParamInfo<std::string_view>& set) {
  return std::string(set.param);
}

}  // namespace tilewright
