// Chip files. A key that is not known is refused, since a misspelt one would silently leave the
// base's figure in place.
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>
#include <type_traits>

#include "chip/builtin.h"
#include "chip/figures.h"
#include "core/fail.h"

namespace tilewright {
namespace {

// toml++ recurses once for each part of a dotted key, so the length must bound the depth.
constexpr std::size_t kMaxTomlBytes = 16 << 10;

std::vector<std::string_view> known_keys() {
  std::vector<std::string_view> keys = {"chip_version", "name", "aliases", "base"};
  const Chip any;
  for_each_figure(any, [&](const char* key, auto, double, double) { keys.emplace_back(key); });
  return keys;
}

std::string_view file_stem(std::string_view path) {
  path.remove_prefix(path.find_last_of('/') + 1);
  return path.substr(0, path.find_last_of('.'));
}

class ChipFile {
 public:
  ChipFile(std::string_view text, std::string_view source) : source_(source) {
    if (text.size() > kMaxTomlBytes) {
      fail(ErrorCode::invalid_argument, "{}: a TOML chip file may have at most {} bytes", source,
           kMaxTomlBytes);
    }
    try {
      root_ = toml::parse(text);
    } catch (const toml::parse_error& error) {
      fail(ErrorCode::invalid_argument, "{}:{}: {}", source, error.source().begin.line,
           error.description());
    }
  }

  BuiltinChip read(const BaseLookup& find_base) const {
    check_version();
    check_keys(root_, "", known_keys());

    BuiltinChip result;
    const std::optional<std::string> base = get<std::string>("base");
    if (base) {
      const Chip* chip = find_base(*base);
      if (chip == nullptr) reject("base", fmt::format("'{}' is not a built-in chip", *base));
      result.chip = *chip;
    }
    result.chip.name = get<std::string>("name").value_or(std::string(file_stem(source_)));
    result.aliases = aliases();
    for_each_figure(result.chip, [&]<typename T>(const char* key, T& figure, double, double) {
      const std::optional<T> value = get<T>(key);
      if (!value && !base && !is_optional_figure(key)) {
        fail(ErrorCode::invalid_argument,
             "{}: {} is missing; give it, or start from a built-in chip with base = \"{}\"",
             source_, key, kDefaultChip);
      }
      figure = value.value_or(figure);
    });
    validate_chip(result.chip, source_);
    return result;
  }

 private:
  [[noreturn]] void reject(std::string_view key, std::string_view why) const {
    fail(ErrorCode::invalid_argument, "{}:{}: {} {}", source_,
         root_.at_path(key).node()->source().begin.line, key, why);
  }

  template <typename T>
  std::optional<T> get(std::string_view key) const {
    const toml::node* node = root_.at_path(key).node();
    if (node == nullptr) return std::nullopt;
    std::optional<T> value = node->value<T>();
    if (value && !node->is_boolean()) return value;
    if (std::is_same_v<T, std::string>) reject(key, "must be text in quotes");
    reject(key, std::is_integral_v<T> ? "must be a whole number" : "must be a number");
  }

  std::vector<std::string> aliases() const {
    std::vector<std::string> names;
    if (!root_.contains("aliases")) return names;
    const toml::array* list = root_.get_as<toml::array>("aliases");
    if (list == nullptr) reject("aliases", "must be a list of names");
    for (const toml::node& alias : *list) {
      if (!alias.is_string()) reject("aliases", "must be a list of names");
      names.push_back(alias.as_string()->get());
    }
    return names;
  }

  // Before the keys are checked, since a newer file is expected to have unknown ones.
  void check_version() const {
    const std::int64_t version = get<std::int64_t>("chip_version").value_or(1);
    if (version < 1 || version > kChipVersion) {
      reject("chip_version", fmt::format("is {}, but this release reads versions from 1 to {}",
                                         version, kChipVersion));
    }
  }

  void check_keys(const toml::table& table, const std::string& prefix,
                  const std::vector<std::string_view>& known) const {
    for (const auto& [name, node] : table) {
      const std::string key = prefix + std::string(name.str());
      const bool is_quoted_path = name.str().contains('.');
      if (!is_quoted_path && std::ranges::contains(known, key)) continue;
      const std::string section = key + '.';
      const auto in_section = [&](std::string_view path) { return path.starts_with(section); };
      if (node.is_table() && std::ranges::any_of(known, in_section)) {
        check_keys(*node.as_table(), section, known);
        continue;
      }
      fail(ErrorCode::invalid_argument, "{}:{}: unknown key '{}'; expected one of {}", source_,
           name.source().begin.line, key, keys_under(prefix, known));
    }
  }

  static std::string keys_under(std::string_view prefix,
                                const std::vector<std::string_view>& known) {
    std::string list;
    std::string previous;
    for (std::string_view key : known) {
      if (!key.starts_with(prefix)) continue;
      key.remove_prefix(prefix.size());
      const std::size_t dot = key.find('.');
      const std::string item = dot == std::string_view::npos
                                   ? std::string(key)
                                   : fmt::format("[{}]", key.substr(0, dot));
      if (item != previous) list += (list.empty() ? "" : ", ") + item;
      previous = item;
    }
    return list;
  }

  std::string_view source_;
  toml::table root_;
};

}  // namespace

BuiltinChip read_chip_toml(std::string_view text, std::string_view source,
                           const BaseLookup& find_base) {
  return ChipFile(text, source).read(find_base);
}

Chip chip_from_toml(std::string_view text, std::string_view source) {
  return read_chip_toml(text, source, find_builtin_chip).chip;
}

std::string to_toml(const Chip& chip) {
  std::ostringstream name;
  name << toml::value(chip.name);
  std::string text = fmt::format("chip_version = {}\nname = {}\n\n", kChipVersion, name.str());
  std::string_view section;
  for_each_figure(chip, [&](std::string_view key, auto figure, double, double) {
    if (const std::size_t dot = key.find('.'); dot != std::string_view::npos) {
      if (key.substr(0, dot) != section) text += fmt::format("\n[{}]\n", key.substr(0, dot));
      section = key.substr(0, dot);
      key.remove_prefix(dot + 1);
    }
    text += fmt::format("{} = {}\n", key, figure);
  });
  return text;
}

}  // namespace tilewright
