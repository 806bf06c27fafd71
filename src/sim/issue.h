// The identity of an issued instruction, and the vector clocks that order instructions.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <vector>

#include "tile/placement.h"
#include "tilewright/tile/sync.h"

namespace tilewright::sim {

using namespace tile;

constexpr std::size_t index_of(Pipe pipe) { return static_cast<std::size_t>(pipe); }
constexpr std::size_t index_of(MemorySpace space) { return static_cast<std::size_t>(space); }

constexpr unsigned bit_of(Pipe pipe) { return 1U << index_of(pipe); }

template <typename Visit>
void for_each_bit(std::uint32_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

inline constexpr std::array kPipes = {Pipe::s,   Pipe::mte2, Pipe::mte1, Pipe::m,
                                      Pipe::fix, Pipe::v,    Pipe::mte3};

struct Issue {
  const char* operation = "";
  Location where;
  std::uint64_t sequence = 0;  // In its core's program order, from 1. It is 0 for no instruction.
  std::int32_t core = 0;       // Among all the cores of the launch.
  Pipe pipe = Pipe::s;

  bool same_pipe(const Issue& other) const { return core == other.core && pipe == other.pipe; }
  bool operator==(const Issue& other) const {
    return core == other.core && sequence == other.sequence;
  }
};

// For each pipe of each core, the last instruction that is certain to have finished. Most
// synchronisation stays within a core, so the other cores' part is shared and seldom copied.
class VectorClock {
 public:
  // The entries of all cores.
  using Whole = std::shared_ptr<const std::vector<std::uint64_t>>;

  // `core` is the one that this clock belongs to.
  bool covers(int core, const Issue& issue) const {
    if (issue.core == core) return own_[index_of(issue.pipe)] >= issue.sequence;
    return covers(others_, issue);
  }
  static bool covers(const Whole& whole, const Issue& issue) {
    return whole && (*whole)[issue.core * kPipeCount + index_of(issue.pipe)] >= issue.sequence;
  }

  void advance(const Issue& issue) { own_[index_of(issue.pipe)] = issue.sequence; }
  void join(const VectorClock& same_core);
  void join(int core, const Whole& whole);
  Whole whole(int core, int cores) const;

  static Whole joined(const Whole& a, const Whole& b);

 private:
  std::array<std::uint64_t, kPipeCount> own_ = {};
  Whole others_;
};

}  // namespace tilewright::sim
