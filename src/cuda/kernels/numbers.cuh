// The three kinds of sum (real, complex and wrapping integer) behind one set of operations, and
// their conversions to and from stored elements.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <type_traits>

#include "cuda/job.h"

namespace tilewright::cuda {

struct Complex {
  float real;
  float imag;
};

template <typename T>
inline constexpr bool kIsComplex = std::is_same_v<T, Complex>;
template <typename T>
inline constexpr int kReals = kIsComplex<T> ? 2 : 1;
template <typename T>
inline constexpr DType kTypeOf = kIsComplex<T> ? DType::complex64 : DType::fp32;

__device__ inline Complex operator+(Complex x, Complex y) {
  return {x.real + y.real, x.imag + y.imag};
}

__device__ inline Complex operator*(Complex x, Complex y) {
  return {x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real};
}

__device__ inline void multiply_add(float& sum, float x, float y) { sum = fmaf(x, y, sum); }

__device__ inline void multiply_add(Complex& sum, Complex x, Complex y) {
  sum.real = fmaf(-x.imag, y.imag, fmaf(x.real, y.real, sum.real));
  sum.imag = fmaf(x.imag, y.real, fmaf(x.real, y.imag, sum.imag));
}

template <typename T>
__device__ T conjugate_if(bool conjugate, T value) {
  if constexpr (kIsComplex<T>) value.imag = conjugate ? -value.imag : value.imag;
  return value;
}

template <typename T>
__device__ T value_of(Scalar scalar) {
  if constexpr (kIsComplex<T>) {
    return {scalar.real, scalar.imag};
  } else {
    return std::is_integral_v<T> ? static_cast<T>(scalar.integer) : static_cast<T>(scalar.real);
  }
}

// Neighbours in memory that move in one access.
template <typename T, int kCount>
struct alignas(sizeof(T) * kCount < 16 ? sizeof(T) * kCount : 16) Vector {
  T at[kCount];
};

__device__ inline bool is_aligned(const void* address, int bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

template <typename T>
__device__ T& as(const void* address) {
  return *static_cast<T*>(const_cast<void*>(address));
}

template <typename T>
__device__ T load(DType type, const char* address) {
  if constexpr (kIsComplex<T>) {
    return as<Complex>(address);
  } else if constexpr (std::is_integral_v<T>) {
    return type == DType::int8 ? as<std::int8_t>(address) : as<T>(address);
  } else {
    switch (type) {
      case DType::fp16: return __half2float(as<__half>(address));
      case DType::bf16: return __bfloat162float(as<__nv_bfloat16>(address));
      case DType::fp8_e4m3: return static_cast<float>(as<__nv_fp8_e4m3>(address));
      case DType::fp8_e5m2: return static_cast<float>(as<__nv_fp8_e5m2>(address));
      default: return as<float>(address);
    }
  }
}

template <typename T>
__device__ void store(DType type, char* address, T value) {
  if constexpr (std::is_same_v<T, float>) {
    if (type == DType::fp16) return void(as<__half>(address) = __float2half_rn(value));
    if (type == DType::bf16) return void(as<__nv_bfloat16>(address) = __float2bfloat16_rn(value));
  } else if constexpr (std::is_integral_v<T>) {
    if (type == DType::int8) return void(as<std::uint8_t>(address) = value);
  }
  as<T>(address) = value;
}

// Calls `body` with a value of the type in which elements of `type` are summed.
template <typename Body>
void with_sum_type(DType type, Body body) {
  if (type == DType::complex64) return body(Complex{});
  if (is_integer(type)) return body(std::uint32_t{});
  body(float{});
}

// Calls `body` with an FP32 or a complex value, and with `index` as a constant below `kCount`.
template <int kCount, typename Body>
void with_variant(DType type, int index, Body body) {
  if constexpr (kCount > 0) {
    constexpr std::integral_constant<int, kCount - 1> last;
    if (index != last) return with_variant<kCount - 1>(type, index, body);
    type == DType::complex64 ? body(Complex{}, last) : body(float{}, last);
  }
}

}  // namespace tilewright::cuda
