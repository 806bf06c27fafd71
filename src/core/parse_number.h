// Text as a number, whatever the locale.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace tilewright {

// Nothing unless all of the text is one number that the type holds. It may have a plus sign.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace tilewright
