// One instruction at the moment that it runs. Every byte that it reads or writes passes through
// here, and is checked against what happened to it before.
#pragma once

#include "sim/cluster.h"
#include "sim/global_memory.h"

namespace tilewright::sim {

class Core;

enum class Arrangement : std::uint8_t { by_rows, as_stored };

class Step {
 public:
  Step(Core& core, const Issue& issue);

  Values read(const Region& region, Arrangement arrangement = Arrangement::by_rows);
  void write(const Region& region, const Values& values);

  // Of one item.
  Values read(const Window& window);
  void write(const Window& window, Values values, AccessKind kind = AccessKind::write);
  // Enters all of a window's items into the search for races.
  void note(const Window& window, AccessKind kind);

  // Reports the undefined among values that leave the core, or steer it. `verb` is like "stores".
  void require_defined(const Values& values, std::string_view verb, const Region& from);

  // Whether an earlier instruction is certain to have ended.
  bool follows(const Issue& earlier) const;

  Core& core() const { return core_; }
  const Issue& issue() const { return issue_; }

 private:
  // Bytes whose history, and not their stored mark, says what they are to this reader.
  struct Override {
    Range bytes;
    Mark mark;
  };
  struct Findings {
    std::vector<Override> overrides;
    bool defined = true;
    std::unique_ptr<Fault> race;
    std::unique_ptr<Fault> pitch;
  };

  bool ordered_after(const Issue& earlier) const;
  void inspect(const Region& region, Range bytes, const History& history, Findings& findings);
  Fault race(const Region& region, bool writes, Range bytes, const Issue& other,
             std::int32_t other_tile, bool other_writes) const;
  Fault pitch_fault(const Region& region, Range bytes, const History& history) const;
  void read_marks(const Region& region, const Findings& findings, Values& values);
  void write_marks(const Region& region, const Values& values);
  Buffer& buffer(const Region& region) { return cluster_.buffer(region.space, region.member); }

  Core& core_;
  Cluster& cluster_;
  const Issue& issue_;
};

}  // namespace tilewright::sim
