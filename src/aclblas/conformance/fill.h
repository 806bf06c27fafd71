// How a test list says what to put in a matrix: METHOD[_PATTERN][_v1[_v2]].
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace tilewright::conformance {

struct Fill {
  enum class Kind : std::uint8_t {
    uniform,      // On [-first, second).
    gauss,        // Normal, with a standard deviation of `first`.
    constant,     // `first`.
    index,        // Counts away from zero, starting at `first`.
    alternating,  // 1, -2, 3, -4...
    extreme,      // A cycle of FP32's smallest and largest values.
    integers,     // Whole numbers from -first to second, so that sums are exact in any order.
  };

  Kind kind = Kind::uniform;
  float first = 1;
  float second = 1;

  // The largest magnitude among so many values. Not finite for the extreme fill.
  double bound(std::int64_t count) const;
  void generate(std::uint32_t seed, std::span<float> values) const;
};

constexpr Fill constant(float value) { return {Fill::Kind::constant, value, value}; }

std::optional<Fill> parse_fill(std::string_view text);

}  // namespace tilewright::conformance
