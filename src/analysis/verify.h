// Judges an output against double precision, covering every element at a bounded cost.
//
// A row's elements are taken in groups, and each group's sum under random weights is compared with
// A times the same sums of B's columns. A small case has groups of one, which is the plain check
// of each element; a large one has wider groups, which divide the reference's work by their width.
// Integers must agree exactly, NaN and infinity fail, and so does any change to the padding.
#pragma once

#include <cstdint>
#include <string>

#include "analysis/random_data.h"

namespace tilewright {

inline constexpr std::int64_t kMaxGroupWidth = 128;

struct Verification {
  // The norm of the differences over the norm of the reference, both taken over all groups.
  double rel_error = 0;
  std::string fault;  // The first place that is wrong, or empty.
};

// The least power of two that keeps the reference to a fraction of a second, or else the maximum.
std::int64_t group_width_for(const Problem& problem);

// `output` is host memory, laid out as data.c is.
Verification verify(const Case& c, const CaseData& data, const void* output,
                    std::int64_t group_width);

}  // namespace tilewright
