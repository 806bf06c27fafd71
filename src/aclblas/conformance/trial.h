// A test case's data, and its journey to the device and back through the public C interface alone.
//
// Every byte around and between an operand's elements holds a sentinel. In the inputs it is a NaN,
// which spoils any result that uses it. In C it is a finite value, which any arithmetic changes.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

#include "aclblas/conformance/test_case.h"

namespace tilewright::conformance {

// One operand's matrices in host memory.
class MatrixBatch {
 public:
  MatrixBatch(const Layout& layout, const OperandSpec& spec, std::uint32_t seed, char sentinel);

  const Layout& layout() const { return layout_; }
  std::vector<char>& bytes() { return bytes_; }
  const std::vector<char>& bytes() const { return bytes_; }

  std::int64_t offset(std::int64_t item, std::int64_t row = 0, std::int64_t column = 0) const {
    return first_ + (item * layout_.stride + column * layout_.ld + row) * size_of(layout_.type);
  }
  std::complex<double> get(std::int64_t item, std::int64_t row, std::int64_t column) const;
  void set(std::int64_t item, std::int64_t row, std::int64_t column, std::complex<double> value);

  bool sentinels_intact() const;

 private:
  void fill_matrix(std::int64_t item, const Fill& fill, std::uint32_t seed);

  Layout layout_;
  char sentinel_;
  std::int64_t first_ = 0;
  std::vector<char> bytes_;
};

// Throws the runtime's message unless a call succeeded.
void check(int status);

struct FreeDeviceMemory {
  void operator()(void* address) const { aclrtFree(address); }
};
using DeviceMemory = std::unique_ptr<char, FreeDeviceMemory>;

DeviceMemory upload(const void* host, std::size_t bytes);

// A MatrixBatch in device memory.
class DeviceBatch {
 public:
  DeviceBatch(const TestCase& test, const MatrixBatch& host);

  // What the entry takes: the first matrix, or the array of pointers.
  void* argument() const { return argument_; }
  void download(MatrixBatch& host) const;

 private:
  DeviceMemory matrices_;
  DeviceMemory pointers_;
  void* argument_ = nullptr;
};

struct Trial {
  // Throws at once if the data would not fit in memory.
  explicit Trial(TestCase test_case);

  // Uploads A, B and C, makes the call, and downloads all three.
  aclblasStatus_t run(aclblasHandle_t handle);

  TestCase test;
  MatrixBatch a;
  MatrixBatch b;
  MatrixBatch c;
};

}  // namespace tilewright::conformance
