// The thresholds of routes and blocking, as measured on Zen 3 with AVX2. Sizes that depend on the
// caches or on the width of a vector are derived from those where they are used.
#pragma once

#include "cpu/kernels.h"

namespace tilewright::cpu {

// These decide the order of sums.

// Long enough to hide the cost of adding a tile to C, and short enough for L2 to hold a wide B.
inline constexpr Index kOuterSegmentSteps = 512;
// Parts of k that are read side by side must each be long enough for the processor to follow.
inline constexpr Index kSplitSegmentSteps = 8192;
// A tile's rows should stay in L1 while other tiles need them; a lone tile wants long runs.
inline constexpr Index kDotSegmentWords = 2048;
inline constexpr Index kThinDotSegmentWords = 4096;
// So does a small output whose operands are read in place, as they come from beyond L2.
inline constexpr Index kSmallDotSegmentWords = 8192;
// Up to here a sum is always one chain, which lets tiny matrices be interleaved.
inline constexpr Index kLongestTinyDepth = 16;
inline constexpr Index kShortestSplit = 32;
inline constexpr Index kShortestTallSplit = 128;
inline constexpr Index kVerifiedOutputs = 256;
// An output too small to share among threads has its k cut into parts instead.
inline constexpr Index kLongestPartedSide = 64;
inline constexpr Index kShortestPart = 512;
inline constexpr Index kMaxParts = 32;
inline constexpr double kPartCycles = 60'000;
// Sharing a call between two cores with different L3 caches costs about ten thousand cycles.
inline constexpr double kThreadCycles = 14'000;

// These decide only speed.

inline constexpr Index kMaxGroup = 256;
inline constexpr Index kLongestInterleavedSide = 32;
// Up to this many rows, B is read in slices as it streams by, and converted in registers.
inline constexpr Index kStreamingRows = 16;
// A lone row with a shorter k spends too long going in and out of its streaming kernel.
inline constexpr Index kShortestStream = 64;
inline constexpr Index kShortestComplexStream = 20;
// Up to this many, or half as many if it comes from beyond L2, a B of words is not worth packing.
inline constexpr Index kUnpackedRows = 64;
// Up to this depth, finishing tiles costs enough that the main one may not be the quickest.
inline constexpr Index kShallowWords = 64;
// From this depth, complex tiles save more shuffles by planes than it takes to join them again.
inline constexpr Index kShortestPlanarDepth = 12;
// The measured time of the turning and short kernels, over that of TileCost's tiles.
inline constexpr double kTurningOverhead = 1.12;
inline constexpr double kHoldingGain = 0.9;
// AVX-512 moves a whole line of each item at once. Fitted to 100 tiny cases on Zen 5.
inline constexpr double kMaskedInterleavingGain = 0.7;
// A column-major strip must span several cache lines.
inline constexpr Index kStripRows = 60;
inline constexpr Index kColumnMajorStripRows = 96;
inline constexpr Index kStripMultiple = 12;  // Of the main tiles' heights.
// A thread reads all of its block's B, which only enough rows repay.
inline constexpr Index kLeastBlockRows = 8;
inline constexpr Index kBufferedRows = 768;
// Operands beyond this size are taken to come from main memory. Large tiles notice only at twice
// it.
inline constexpr Index kCachedBytes = 8 << 20;
// The processor's own prefetching follows smaller items better.
inline constexpr Index kLeastFetchedBytes = 4 << 10;
inline constexpr Index kLookaheadRows = 192;
inline constexpr Index kColumnLeadBytes = 512;
// A thread that falls behind is helped by whole tasks; shorter ones only move between caches.
inline constexpr double kTaskCycles = 50'000;
inline constexpr Index kMostTasksPerThread = 16;

}  // namespace tilewright::cpu
