// The memories of a cube core and its two vector cores, with what is known about every byte.
#pragma once

#include <cstdlib>
#include <map>
#include <tuple>

#include "sim/faults.h"
#include "sim/range_map.h"
#include "sim/values.h"

namespace tilewright::sim {

// The part of a tile that one instruction reads or writes, where that instruction takes it to be.
struct Region {
  Placement placement;
  Shape extent;
  Shape meant;  // The extent, less any padding that comes along.
  std::int64_t pitch = 0;
  Element dtype = Element::fp32;
  MemorySpace space = MemorySpace::vec;
  std::int32_t tile = -1;
  std::int8_t member = 0;  // Whose memory it is in, within the cluster.
  bool refills = false;    // A load of a whole tile: what its last such load left is then stale.

  [[gnu::always_inline]] Runs runs() const { return placement.runs(extent); }
};

struct Declaration {
  std::string name;
  TileType type;
  Range bytes;
  Issue issue;
  std::uint32_t mutexes = 0;
  unsigned members = 0;  // A bit for each core that has declared it.
};

// Why some values are undefined.
struct Cause {
  enum class Reason : std::uint8_t { unwritten, overwritten, stale };

  Reason reason = Reason::unwritten;
  Issue reader;  // The instruction that picked them up,
  std::int32_t tile = -1;
  MemorySpace space = MemorySpace::vec;
  Range bytes;
  Issue writer;  // and the last to write there, if any.
  std::int32_t writer_tile = -1;
};

// The accesses to some bytes that a later one can conflict with.
struct History {
  struct Reader {
    Issue issue;
    std::int32_t tile;
    bool operator==(const Reader&) const = default;
  };

  Issue writer;
  std::int32_t tile = -1;
  bool defined = false;  // All of them, whatever their marks, which are then never touched.
  bool refill = false;
  bool fractal = false;
  std::int64_t pitch = 0;
  std::int64_t stride = 0;  // The pitch in bytes, or 0 if the write did not depend on it.
  std::array<std::int32_t, 3> displaced = {-1, -1, -1};  // Tiles whose data was here before.
  std::vector<Reader> readers;                           // Since the write; the last of each pipe.

  bool operator==(const History&) const = default;
};

struct Buffer {
  explicit Buffer(std::int64_t size);

  bool is_defined(Range bytes) const;

  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  std::unique_ptr<std::byte, Free> storage;
  std::byte* data;
  Mark* marks;  // One for each byte.
  RangeMap<History> history;
  std::map<std::int32_t, std::uint64_t> last_refill;  // Its sequence, by tile.
};

class Cluster {
 public:
  Cluster(const Chip& chip, const Roster& roster) : chip_(chip), roster_(roster) {}

  Buffer& buffer(MemorySpace space, int member);

  // The same declaration made again, in a loop or on another core, has the same id.
  std::int32_t declare(Declaration declaration);
  const std::vector<Declaration>& declarations() const { return declarations_; }
  // Such as "tile 'a[1]'".
  std::string tile_name(std::int32_t tile) const;
  Site declaration_site(std::int32_t tile) const;
  // A line for each of a core's tiles in a space, drawn against the `usable` bytes.
  std::string draw(MemorySpace space, int core, std::int64_t usable) const;

  Mark mark_for(const Cause& cause);
  // `user` has made a result of values with this mark. The message is left for the caller to
  // finish.
  Fault explain(Mark mark, const Issue& user, std::string action) const;

 private:
  using Key = std::tuple<int, std::int64_t, std::int64_t, MemorySpace, Element, std::int64_t,
                         std::string_view, std::string>;

  const Chip& chip_;
  const Roster& roster_;
  std::array<std::array<std::unique_ptr<Buffer>, kMemorySpaces>, 3> buffers_;
  std::vector<Declaration> declarations_;
  std::map<Key, std::int32_t> ids_;
  std::vector<Cause> causes_;
};

}  // namespace tilewright::sim
