#include "aclblas/conformance/fill.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <random>
#include <string>

#include "core/parse_number.h"
#include "core/text.h"

namespace tilewright::conformance {
namespace {

using Kind = Fill::Kind;

constexpr float kGaussCutoff = 4;  // In standard deviations.
constexpr float kMaxInteger = 1 << 24;

// A leading N is a minus sign, in the exponent too, and a leading P a plus sign.
std::optional<float> parse_fill_value(std::string_view word) {
  if (equal_ignoring_case(word, "NAN")) return NAN;
  if (!word.empty() && ascii_lower(word[0]) == 'p') word.remove_prefix(1);
  std::string text(word);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (ascii_lower(text[i]) == 'n' && (i == 0 || ascii_lower(text[i - 1]) == 'e')) text[i] = '-';
  }
  return parse_number<float>(text);
}

// Removes the next word from `text`, and returns it.
std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find('_'));
  text.remove_prefix(std::min(text.size(), word.size() + 1));
  return word;
}

bool take_if(std::string_view& text, std::string_view word) {
  std::string_view rest = text;
  if (!equal_ignoring_case(take_word(rest), word)) return false;
  text = rest;
  return true;
}

bool is_drawable(const Fill& fill) {
  const bool bounded =
      fill.first >= 0 && fill.second >= 0 && std::isfinite(fill.first + fill.second);
  switch (fill.kind) {
    case Kind::uniform:
    case Kind::gauss: return bounded;
    case Kind::integers: return bounded && std::max(fill.first, fill.second) <= kMaxInteger;
    default: return true;
  }
}

}  // namespace

std::optional<Fill> parse_fill(std::string_view text) {
  Fill fill;
  if (take_if(text, "VALUE")) {
    fill = constant(0);
  } else if (take_if(text, "INDEX")) {
    fill.kind = Kind::index;
  } else if (!take_if(text, "RANDOM")) {
    return std::nullopt;
  }
  if (take_if(text, "ALTER")) {
    fill.kind = Kind::alternating;
  } else if (take_if(text, "EXTREME")) {
    fill.kind = Kind::extreme;
  } else if (take_if(text, "GAUSS")) {
    fill.kind = Kind::gauss;
  } else if (take_if(text, "INT")) {
    fill.kind = Kind::integers;
  } else {
    take_if(text, "NORM");  // It means "no pattern", and not a normal distribution.
  }
  for (float* value : {&fill.first, &fill.second}) {
    if (text.empty()) break;
    const std::optional<float> number = parse_fill_value(take_word(text));
    if (!number) return std::nullopt;
    *value = fill.second = *number;
  }
  if (!text.empty() || !is_drawable(fill)) return std::nullopt;
  return fill;
}

double Fill::bound(std::int64_t count) const {
  switch (kind) {
    case Kind::uniform:
    case Kind::integers: return std::max(first, second);
    case Kind::gauss: return double{kGaussCutoff} * first;
    case Kind::constant: return std::abs(first);
    case Kind::index: return std::abs(first) + static_cast<double>(count);
    case Kind::alternating: return static_cast<double>(count);
    case Kind::extreme: break;
  }
  return INFINITY;
}

void Fill::generate(std::uint32_t seed, std::span<float> values) const {
  const auto by_position = [&](auto value_at) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = value_at(i);
  };
  const auto draw = [&](auto distribution) {
    std::mt19937 engine(seed == 0 ? 42 : seed);
    for (float& value : values) value = static_cast<float>(distribution(engine));
  };
  switch (kind) {
    case Kind::uniform: return draw(std::uniform_real_distribution<float>(-first, second));
    case Kind::integers:
      return draw(
          std::uniform_int_distribution(-static_cast<int>(first), static_cast<int>(second)));
    case Kind::gauss:
      return draw([&, normal = std::normal_distribution<float>()](std::mt19937& engine) mutable {
        return first * std::clamp(normal(engine), -kGaussCutoff, kGaussCutoff);
      });
    case Kind::constant: return by_position([&](std::size_t) { return first; });
    case Kind::index:
      return by_position([&](std::size_t i) {
        return first + static_cast<float>(i) * (first < 0 ? -1.0F : 1.0F);
      });
    case Kind::alternating:
      return by_position(
          [](std::size_t i) { return static_cast<float>(i + 1) * (i % 2 == 0 ? 1.0F : -1.0F); });
    case Kind::extreme:
      static constexpr std::array kCycle = {1.0F,    0.0F,     -1.0F,       FLT_MAX,
                                            FLT_MIN, -FLT_MAX, FLT_TRUE_MIN};
      return by_position([](std::size_t i) { return kCycle[i % kCycle.size()]; });
  }
}

}  // namespace tilewright::conformance
