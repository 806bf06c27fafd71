#include "core/elements.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace tilewright {
namespace {

struct NarrowFloat {
  int exponent_bits;
  int fraction_bits;
  bool has_infinity;

  int min_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  unsigned sign_bit() const { return 1U << (exponent_bits + fraction_bits); }
  unsigned nan_code() const { return sign_bit() - 1; }
  unsigned overflow_code() const {
    return has_infinity ? sign_bit() - (1U << fraction_bits) : nan_code();
  }

  double decode(unsigned bits) const {
    const unsigned code = bits & (sign_bit() - 1);
    const double sign = bits == code ? 1 : -1;
    if (code >= overflow_code()) {
      return has_infinity && code == overflow_code()
                 ? sign * std::numeric_limits<double>::infinity()
                 : std::numeric_limits<double>::quiet_NaN();
    }
    const int binade = std::max(static_cast<int>(code >> fraction_bits) - 1, 0);
    return sign *
           std::ldexp(code - (binade << fraction_bits), min_exponent() + binade - fraction_bits);
  }

  unsigned encode(double value) const {
    if (std::isnan(value)) return nan_code();
    const unsigned sign = std::signbit(value) ? sign_bit() : 0;
    if (std::isinf(value)) return sign | overflow_code();
    const int exponent = std::max(std::ilogb(value), min_exponent());
    // A significand that rounds up to the next power of two carries into the exponent field.
    const double code = std::ldexp(exponent - min_exponent(), fraction_bits) +
                        std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent));
    return sign | static_cast<unsigned>(std::min<double>(code, overflow_code()));
  }
};

NarrowFloat narrow_format(DType type) {
  switch (type) {
    case DType::fp16: return {5, 10, true};
    case DType::bf16: return {8, 7, true};
    case DType::fp8_e5m2: return {5, 2, true};
    default: return {4, 3, false};
  }
}

template <typename T>
T read(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <typename T, typename From>
void write(void* address, From from) {
  const auto value = static_cast<T>(from);
  std::memcpy(address, &value, sizeof value);
}

}  // namespace

std::complex<double> load_element(DType type, const void* address) {
  switch (type) {
    case DType::complex64: return read<std::complex<float>>(address);
    case DType::fp32: return read<float>(address);
    case DType::int32: return read<std::int32_t>(address);
    case DType::int8: return read<std::int8_t>(address);
    case DType::fp16:
    case DType::bf16: return narrow_format(type).decode(read<std::uint16_t>(address));
    default: return narrow_format(type).decode(read<std::uint8_t>(address));
  }
}

void store_element(DType type, void* address, std::complex<double> value) {
  const double real = value.real();
  switch (type) {
    case DType::complex64: return write<std::complex<float>>(address, value);
    case DType::fp32: return write<float>(address, real);
    case DType::int32: return write<std::int32_t>(address, std::llrint(real));
    case DType::int8: return write<std::int8_t>(address, std::llrint(real));
    case DType::fp16:
    case DType::bf16: return write<std::uint16_t>(address, narrow_format(type).encode(real));
    default: return write<std::uint8_t>(address, narrow_format(type).encode(real));
  }
}

double unit_roundoff(DType type) {
  if (is_integer(type)) return 0;
  if (type == DType::fp32 || type == DType::complex64) return 0x1p-24;
  return std::ldexp(0.5, -narrow_format(type).fraction_bits);
}

}  // namespace tilewright
