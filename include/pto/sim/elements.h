// PTO's element types. Like the card's compiler, this puts them in the global namespace.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "tilewright/tile/tile.h"

namespace tilewright::isa {

using tile::Element;
using tile::Scalar;

// Between a number and the bits of an element, rounding to nearest.
std::uint64_t to_bits(Element element, Scalar value);
Scalar from_bits(Element element, std::uint64_t bits);

// A floating-point type that the host lacks. It computes as a float.
template <Element kElement, typename Bits>
class Narrow {
 public:
  static constexpr Element element = kElement;

  Narrow() = default;
  template <std::convertible_to<double> Number>
  constexpr Narrow(Number value) : bits_(bits_of(static_cast<double>(value))) {}
  operator float() const { return static_cast<float>(from_bits(kElement, bits_).real); }

  Narrow& operator+=(float other) { return *this = *this + other; }
  Narrow& operator-=(float other) { return *this = *this - other; }
  Narrow& operator*=(float other) { return *this = *this * other; }
  Narrow& operator/=(float other) { return *this = *this / other; }

 private:
  static constexpr Bits bits_of(double value) {
    // A tile's pad is a constant, and may be BF16: the upper half of a float, rounded to even.
    if (kElement == Element::bf16 && std::is_constant_evaluated()) {
      const auto wide = std::bit_cast<std::uint32_t>(static_cast<float>(value));
      return static_cast<Bits>((wide + 0x7fff + (wide >> 16 & 1)) >> 16);
    }
    return static_cast<Bits>(to_bits(kElement, value));
  }

  Bits bits_;
};

// Ends the program, saying that the simulator has no such thing.
[[noreturn]] void lack(const char* feature, tile::Location where = {});

// A file may name one of these, so that its other kernels can be checked.
template <const char* kName>
struct Lacked {
  Lacked() = default;
  Lacked(std::convertible_to<double> auto /*value*/) { lack(kName); }
  operator float() const { lack(kName); }

  std::uint8_t bits;
};
inline constexpr char kHiFloat8[] = "HiFloat8";
inline constexpr char kE2m1[] = "FP4 E2M1";
inline constexpr char kE1m2[] = "FP4 E1M2";
inline constexpr char kInt4[] = "INT4";

}  // namespace tilewright::isa

#ifdef __FLT16_MAX__
using half = _Float16;
#else
using half = tilewright::isa::Narrow<tilewright::isa::Element::fp16, std::uint16_t>;
#endif
using float16_t = half;
using float32_t = float;
using bfloat16_t = tilewright::isa::Narrow<tilewright::isa::Element::bf16, std::uint16_t>;
using float8_e4m3_t = tilewright::isa::Narrow<tilewright::isa::Element::fp8_e4m3, std::uint8_t>;
using float8_e5m2_t = tilewright::isa::Narrow<tilewright::isa::Element::fp8_e5m2, std::uint8_t>;
using float8_e8m0_t = tilewright::isa::Narrow<tilewright::isa::Element::e8m0, std::uint8_t>;

using hifloat8_t = tilewright::isa::Lacked<tilewright::isa::kHiFloat8>;
using float4_e2m1x2_t = tilewright::isa::Lacked<tilewright::isa::kE2m1>;
using float4_e1m2x2_t = tilewright::isa::Lacked<tilewright::isa::kE1m2>;
namespace pto {
using int4b_t = tilewright::isa::Lacked<tilewright::isa::kInt4>;
}

namespace tilewright::isa {

template <typename T>
inline constexpr const char* kLacked = nullptr;
template <const char* kName>
inline constexpr const char* kLacked<Lacked<kName>> = kName;

template <typename Qualified>
constexpr Element element_for() {
  using T = std::remove_cv_t<Qualified>;
  if constexpr (std::is_same_v<T, float>) {
    return Element::fp32;
  } else if constexpr (std::is_same_v<T, half>) {
    return Element::fp16;
  } else if constexpr (requires { T::element; }) {
    return T::element;
  } else {
    static_assert(std::is_integral_v<T> || requires { T::bits; }, "PTO has no such element type");
    const int log2 = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    return Element(static_cast<int>(std::is_signed_v<T> ? Element::int8 : Element::uint8) + log2);
  }
}

// A scalar operand, of any type.
struct Number : Scalar {
  Number() = default;
  template <std::integral T>
  Number(T value) : Scalar(value) {}
  template <std::convertible_to<double> T>
    requires(!std::integral<T>)
  Number(T value) : Scalar(static_cast<double>(value)) {}
};

}  // namespace tilewright::isa
