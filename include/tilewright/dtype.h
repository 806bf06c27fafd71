// Element types. `fp8_e4m3` is the variant without infinities (E4M3FN), and `complex64` is two
// FP32 values, real part first, aligned as one of them is.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tilewright {

enum class DType : std::uint8_t { fp16, bf16, fp32, int8, int32, fp8_e4m3, fp8_e5m2, complex64 };

inline constexpr std::array kDTypes = {DType::fp16,     DType::bf16,     DType::fp32,
                                       DType::int8,     DType::int32,    DType::fp8_e4m3,
                                       DType::fp8_e5m2, DType::complex64};

constexpr int size_of(DType type) {
  switch (type) {
    case DType::int8:
    case DType::fp8_e4m3:
    case DType::fp8_e5m2: return 1;
    case DType::fp16:
    case DType::bf16: return 2;
    case DType::fp32:
    case DType::int32: return 4;
    case DType::complex64: return 8;
  }
  return 0;
}

constexpr bool is_fp8(DType type) { return type == DType::fp8_e4m3 || type == DType::fp8_e5m2; }
constexpr bool is_integer(DType type) { return type == DType::int8 || type == DType::int32; }

// The type of a product of two `input` matrices, unless the caller asks for another.
constexpr DType default_output_type(DType input) {
  if (input == DType::int8) return DType::int32;
  return is_fp8(input) ? DType::fp16 : input;
}

std::string_view name_of(DType type);

// Accepts the names above and their usual other spellings, in any letter case.
std::optional<DType> parse_dtype(std::string_view text);

}  // namespace tilewright
