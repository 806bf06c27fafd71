// One GPU, one stream and one set of buffers, on which Tilewright and cuBLAS take turns. Ours is
// called as users call it, through aclblas.
#pragma once

#include <cublas_v2.h>

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "cann_ops_blas.h"
#include "shapes.h"

namespace tilewright::bench {

enum class Cache : std::uint8_t { warm, cold };

// Lives as long as the program, whose exit frees what it holds.
class Arena {
 public:
  // A and B start out uniform on [-1, 1).
  Arena();

  void set_inputs(std::span<const float> a, std::span<const float> b);
  // Lays the matrices out one after another, and resets C.
  void set_shape(const Shape& shape);
  std::vector<float> output();

  void run_ours();
  void run_cublas();
  // cuBLAS in double precision, on the same values.
  std::vector<double> reference(std::span<const float> a, std::span<const float> b);

  // The mean time of `calls` calls. With a warm cache they run back to back; with a cold one, each
  // follows a sweep of other memory and is timed alone.
  double time_us(const std::function<void()>& call, int calls, Cache cache);

  cudaStream_t stream() const { return stream_; }
  // A's, B's and C's pointer arrays.
  template <typename T>
  T* const* array(int operand) const {
    return static_cast<T* const*>(arrays_[operand]);
  }

 private:
  Shape shape_;
  std::array<float*, 3> buffers_{};
  std::array<void*, 3> arrays_{};
  float* scratch_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t end_ = nullptr;
  aclblasHandle_t ours_ = nullptr;
  cublasHandle_t cublas_ = nullptr;
};

}  // namespace tilewright::bench
