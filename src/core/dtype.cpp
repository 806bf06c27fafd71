#include "tilewright/dtype.h"

#include <algorithm>

#include "core/text.h"

namespace tilewright {
namespace {

struct Spelling {
  std::string_view text;
  DType type;
};

// A type's first spelling is its name. The others are those of NumPy, PyTorch and CANN.
constexpr auto kSpellings = std::to_array<Spelling>({
    {"fp16", DType::fp16},
    {"bf16", DType::bf16},
    {"fp32", DType::fp32},
    {"int8", DType::int8},
    {"int32", DType::int32},
    {"fp8_e4m3", DType::fp8_e4m3},
    {"fp8_e5m2", DType::fp8_e5m2},
    {"complex64", DType::complex64},
    {"float16", DType::fp16},
    {"f16", DType::fp16},
    {"half", DType::fp16},
    {"bfloat16", DType::bf16},
    {"float32", DType::fp32},
    {"f32", DType::fp32},
    {"float", DType::fp32},
    {"single", DType::fp32},
    {"i8", DType::int8},
    {"s8", DType::int8},
    {"i32", DType::int32},
    {"s32", DType::int32},
    {"e4m3", DType::fp8_e4m3},
    {"e4m3fn", DType::fp8_e4m3},
    {"fp8_e4m3fn", DType::fp8_e4m3},
    {"float8_e4m3", DType::fp8_e4m3},
    {"float8_e4m3fn", DType::fp8_e4m3},
    {"e5m2", DType::fp8_e5m2},
    {"float8_e5m2", DType::fp8_e5m2},
    {"c64", DType::complex64},
    {"cfloat", DType::complex64},
    {"complex", DType::complex64},
});

constexpr std::array<std::string_view, 5> kPrefixes = {"torch.", "numpy.", "np.", "dt_", "acl_"};

}  // namespace

std::string_view name_of(DType type) {
  return std::ranges::find(kSpellings, type, &Spelling::type)->text;
}

std::optional<DType> parse_dtype(std::string_view text) {
  for (const std::string_view prefix : kPrefixes) {
    if (equal_ignoring_case(text.substr(0, prefix.size()), prefix)) {
      text.remove_prefix(prefix.size());
    }
  }
  for (const Spelling& spelling : kSpellings) {
    if (equal_ignoring_case(text, spelling.text)) return spelling.type;
  }
  return std::nullopt;
}

}  // namespace tilewright
