// The thresholds of routes and blocking. Those that are tuned were measured on Zen 3 with AVX2.
#pragma once

#include <cstdlib>

#include "cpu/kernels.h"

#define KNOB(name, value)                                                        \
  ([] {                                                                          \
    static const long v = std::getenv(name) ? std::atol(std::getenv(name)) : -1; \
    return v;                                                                    \
  }() < 0                                                                        \
       ? Index(value)                                                            \
       : Index([] {                                                              \
           static const long v = std::atol(std::getenv(name));                   \
           return v;                                                             \
         }()))

namespace tilewright::cpu {

// These decide the order of sums.

// Long enough to hide the cost of adding a tile to C, and short enough for A's rows to stay in L1.
#define kOuterSegmentSteps KNOB("SEG", 256)
inline constexpr Index kDotSegmentWords = 2048;
inline constexpr Index kShortestSplit = 32;
inline constexpr Index kVerifiedOutputs = 256;
// An output too small to share among threads has its k cut into parts instead.
inline constexpr Index kLongestPartedSide = 64;
inline constexpr Index kShortestPart = 1024;
inline constexpr Index kMaxParts = 32;
inline constexpr double kPartCycles = 30'000;

// These decide only speed.

inline constexpr Index kMaxGroup = 64;
// Handing work to a waiting thread and hearing back takes a few thousand cycles.
inline constexpr double kThreadCycles = 20'000;

}  // namespace tilewright::cpu
