// Seeded random operands that need no memory. An element is a hash of its logical position, used
// to pick from a palette of its type's values. So any thread can make any part, and the reference
// reads the same numbers without seeing a stride or a buffer that the device could have changed.
//
// Real and imaginary parts are uniform on (-1, 1), and integers on [-128, 127].
#pragma once

#include <array>
#include <complex>
#include <cstdint>

#include "analysis/case.h"

namespace tilewright {

// NaN in every floating-point type. It fills padding, and an output that must not be read.
inline constexpr std::uint8_t kPoison = 0xFF;

// The output function of the SplitMix64 generator, whose upper bits are the best.
constexpr std::uint64_t random_bits(std::uint64_t seed, std::int64_t position) {
  std::uint64_t bits = (seed << 58) + static_cast<std::uint64_t>(position);
  bits *= 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  return (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
}

class RandomMatrices {
 public:
  RandomMatrices(const Storage& storage, std::uint64_t seed);

  const Storage& storage() const { return storage_; }

  // `item` counts this operand's own matrices.
  std::complex<double> at(std::int64_t item, std::int64_t row, std::int64_t col) const {
    return palette_->values[pick(item, row, col)];
  }

  // Fills storage().bytes() of host memory.
  void write(void* to) const;

 private:
  static constexpr int kPaletteBits = 12;
  struct Palette {
    std::array<std::complex<double>, 1 << kPaletteBits> values;
    std::array<std::uint64_t, 1 << kPaletteBits> codes;
  };
  static const Palette& palette_of(DType type);

  std::size_t pick(std::int64_t item, std::int64_t row, std::int64_t col) const {
    const std::int64_t position = (item * storage_.rows + row) * storage_.cols + col;
    return random_bits(seed_, position) >> (64 - kPaletteBits);
  }
  template <std::size_t Bytes>
  void write_elements(char* to, std::int64_t begin, std::int64_t end) const;

  Storage storage_;
  std::uint64_t seed_;
  const Palette* palette_;
};

struct CaseData {
  explicit CaseData(const CaseStorage& storage)
      : a(storage.a, 1), b(storage.b, 2), c(storage.c, 3), bias(storage.bias, 4) {}

  RandomMatrices a, b, c, bias;
};

}  // namespace tilewright
