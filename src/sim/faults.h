// The makings of a fault report: names for cores and bytes, the card's error codes, and the log.
#pragma once

#include <fmt/core.h>

#include <concepts>
#include <string>

#include "sim/issue.h"
#include "tile/generation.h"
#include "tilewright/fault.h"

namespace tilewright::sim {

// How a launch numbers its cores. In a mixed one, each cube core is followed by its vector cores.
struct Roster {
  int cores = 0;
  bool has_cubes = false;
  bool has_vectors = false;

  bool mixed() const { return has_cubes && has_vectors; }
  int cluster_size() const { return mixed() ? 3 : 1; }
  int member(int core) const { return core % cluster_size(); }
  bool is_cube(int core) const { return has_cubes && member(core) == 0; }
  // Among the cores of its kind.
  int index(int core) const {
    if (!mixed()) return core;
    return is_cube(core) ? core / 3 : core / 3 * 2 + member(core) - 1;
  }
  int count(bool cubes) const { return mixed() ? cores / 3 * (cubes ? 1 : 2) : cores; }

  std::string name(int core) const;
  Site site(const Issue& issue, std::string action = {}) const;
};

// The number that a card logs, on each generation.
struct CardCode {
  static constexpr int kUnknown = -1;
  int on_950 = kUnknown;
  int on_910 = kUnknown;

  std::optional<int> on(const Generation& generation) const {
    const int code = generation.is_950 ? on_950 : on_910;
    return code == kUnknown ? std::nullopt : std::optional(code);
  }
};

namespace card {
inline constexpr CardCode kVectorMisaligned = {340, 75};
inline constexpr CardCode kCopyMisaligned = {80, 80};
inline constexpr CardCode kBurstCount = {83, 31};
inline constexpr CardCode kBurstLength = {84, 30};
inline constexpr CardCode kCopyParameter = {78, 116};
inline constexpr CardCode kCopyAddress = {95, 23};
inline constexpr CardCode kFixpipeAddress = {161};
inline constexpr CardCode kScalarAddress = {264};
inline constexpr CardCode kSimtAddress = {334};
inline constexpr CardCode kCubeParameter = {11, 126};
inline constexpr CardCode kCubeMisaligned = {34};
inline constexpr CardCode kFixpipeMisaligned = {170, 100};
inline constexpr CardCode kFixpipeParameter = {169, 101};
inline constexpr CardCode kCounterOverflow = {276, 140};
inline constexpr CardCode kIllegalInstruction = {259, 4};
inline constexpr CardCode kSimtBuffer = {353};

CardCode out_of_range(MemorySpace space);
CardCode misaligned(MemorySpace space);
CardCode conflict(MemorySpace space, Pipe pipe);
}  // namespace card

std::string describe_bytes(std::string_view memory, Range bytes);

// As a kernel spells it, such as "Pipe::mte2".
std::string spell(Pipe pipe);

// `later` is not ordered after `earlier`. The actions say what each does to the memory.
struct Racer {
  Issue issue;
  bool writes;
  std::string object;
};
Fault race_fault(const Roster& roster, std::string_view memory, Range bytes, const Racer& later,
                 const Racer& earlier);

// A fault that the same lines have had before only raises that one's count.
void log_fault(std::vector<Fault>& log, Fault fault);

// Thrown through a kernel to end it. It is no std::exception, so that handlers let it pass.
struct Stopped {};

template <typename T>
concept Named = std::same_as<T, Element> || std::same_as<T, Layout> ||
                std::same_as<T, MemorySpace> || std::same_as<T, Pipe>;
template <typename T>
concept Printable = std::same_as<T, Shape> || std::same_as<T, Offset>;

}  // namespace tilewright::sim

template <typename T>
  requires tilewright::sim::Named<T> || tilewright::sim::Printable<T>
struct fmt::formatter<T> {
  constexpr auto parse(format_parse_context& context) { return context.begin(); }
  auto format(const T& value, format_context& context) const {
    if constexpr (tilewright::sim::Named<T>) {
      return fmt::format_to(context.out(), "{}", name_of(value));
    } else {
      return fmt::format_to(context.out(), "{}", to_string(value));
    }
  }
};
