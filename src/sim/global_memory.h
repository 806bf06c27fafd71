// Global memory is the caller's own, and it changes only between rounds. A core keeps its writes
// and a list of its accesses in an outbox, and those of all cores are then taken in order. So even
// a kernel that races gives the same result every time.
#pragma once

#include <map>

#include "sim/faults.h"
#include "sim/values.h"

namespace tilewright::sim {

// The part of a tensor that one instruction reads or writes: `items` matrices.
struct Window {
  std::string_view name;
  std::uintptr_t origin = 0;
  Placement placement;  // From the origin.
  Shape extent;
  Element dtype = Element::fp32;
  std::int64_t items = 1;
  std::int64_t item_stride = 0;

  std::byte* base() const { return reinterpret_cast<std::byte*>(origin); }
  Window item(std::int64_t i) const {
    Window one = *this;
    one.items = 1;
    one.placement.start += i * item_stride;
    return one;
  }

  // Calls visit(runs) for parts that together are its bytes, counted from the origin.
  template <typename Visit>
  void for_each_part(Visit visit) const {
    const std::int64_t size = placement.element_bytes;
    const bool scattered = placement.cols.step != size && placement.rows.step != size;
    Runs runs = scattered ? Runs{placement.start, size, extent.cols, placement.cols.step}
                          : placement.runs(extent);
    runs = runs.joined();
    const std::int64_t lines = scattered ? extent.rows : 1;
    if (lines == 1 && runs.count == 1) {
      return visit(Runs{runs.start, runs.length, items, item_stride}.joined());
    }
    for (std::int64_t i = 0; i < items; ++i) {
      for (std::int64_t line = 0; line < lines; ++line) {
        runs.start = placement.start + i * item_stride + line * placement.rows.step;
        visit(runs);
      }
    }
  }
};

enum class AccessKind : std::uint8_t { read, write, atomic_add };

struct GlobalAccess {
  Issue issue;
  AccessKind kind = AccessKind::read;
  std::string name;  // The tensor's.
  std::uintptr_t origin = 0;
};

class Outbox {
 public:
  // `in_order` is whether the pipe's instructions wait for each other.
  void note(const Window& window, AccessKind kind, const Issue& issue, const VectorClock& clock,
            bool in_order);
  // Of one item.
  void write(const Window& window, Values values, AccessKind kind);

  bool has_writes() const { return !writes_.empty(); }
  bool holds_write_to(const Window& window) const;
  bool full() const { return bytes_ >= kMaxBytes || writes_.size() >= kMaxWrites; }

 private:
  friend class GlobalMemory;
  static constexpr std::int64_t kMaxBytes = 1 << 20;
  static constexpr std::size_t kMaxWrites = 256;

  struct Noted {
    Runs addresses;
    GlobalAccess access;
    VectorClock clock;
    bool in_order;
  };
  struct Write {
    Range hull;
    Window window;
    Values values;
    AccessKind kind;
  };

  std::vector<Noted> accesses_;
  std::vector<Write> writes_;
  std::int64_t bytes_ = 0;
};

class GlobalMemory {
 public:
  explicit GlobalMemory(const Roster& roster) : roster_(roster) {}

  // Performs the writes, logs the races and empties the outbox.
  void commit(Outbox& outbox, std::vector<Fault>& log);

 private:
  // Windows by the logarithm of their span, and then by address, so that few are near any one. Each
  // has at most one entry for a pipe, so these grow with the data and not with the kernel.
  using Accesses = std::map<int, std::multimap<Runs, GlobalAccess>>;

  bool find_race(const Accesses& earlier, const Outbox::Noted& noted,
                 std::vector<Fault>& log) const;
  void remember(Outbox::Noted& noted);

  const Roster& roster_;
  Accesses reads_;
  Accesses writes_;
};

}  // namespace tilewright::sim
