// A Tile is a type bound to an address. It is a plain descriptor: copying it copies no data, and an
// instruction uses it as it is at the call. There is no allocator, and tiles may overlap.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tilewright/tile/type.h"

namespace tilewright::tile {

// A line of a kernel. The file's name must last as long as the simulator.
struct Location {
  const char* file = "";
  int line = 0;
};

constexpr Location here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  return {file, line};
}

// Made by the functions below, and good for one launch.
struct Tile {
  TileType type;  // Resolved.
  Shape valid;
  std::int64_t address = 0;
  std::int64_t limit = 0;  // Where the reserved bytes end.
  std::int64_t pitch = 0;  // Of a view, its parent's. Otherwise 0: each instruction works it out.
  std::uint32_t mutexes = 0;  // Bit i stands for mutex i.
  std::int32_t id = -1;       // Its declaration, which views share. Negative if it was refused.
};

// `name` is for reports. It reserves `bytes`, or by default bytes_of(type).
Tile make_tile(std::string_view name, const TileType& type, std::int64_t address,
               std::optional<std::int64_t> bytes = {}, Location where = here());

// A window of a tile, with the pitch that the tile has now. All of it is valid.
Tile view(const Tile& tile, Offset at, Shape shape, Location where = here());

// Some of a tile's reserved bytes, as a tile of another type. Like a view it has the tile's
// mutexes, and writing through it does not count as overwriting the tile.
Tile reinterpret(const Tile& tile, const TileType& type, std::int64_t byte_offset = 0,
                 Location where = here());

// The mutexes of one slot.
struct MutexIds {
  MutexIds(int id) : ids{id} {}
  MutexIds(std::initializer_list<int> several) : ids(several) {}
  std::vector<int> ids;
};

struct Slots {
  std::vector<std::int64_t> addresses;   // One for each slot, or the first of slots that adjoin.
  std::vector<MutexIds> mutex_ids = {};  // {2, 3} is two slots, and {{2, 3}} one with two mutexes.
  std::optional<int> depth = {};         // Required if there are no mutexes.
};

// Tiles of one type that a pipeline takes in turn. The cursor starts on the last slot.
class TileGroup {
 public:
  explicit TileGroup(std::vector<Tile> slots);

  Tile& next() { return slots_[cursor_ = cursor_ + 1 == slots_.size() ? 0 : cursor_ + 1]; }
  Tile& current() { return slots_[cursor_]; }
  Tile& previous() { return slots_[(cursor_ == 0 ? slots_.size() : cursor_) - 1]; }
  Tile& operator[](std::int64_t slot);  // Throws if there is no such slot.
  std::int64_t size() const { return std::ssize(slots_); }

 private:
  std::vector<Tile> slots_;
  std::size_t cursor_;
};

TileGroup make_tile_group(std::string_view name, const TileType& type, const Slots& slots,
                          Location where = here());

// Changes the descriptor for later instructions, and moves no data.
void set_validshape(Tile& tile, Shape valid, Location where = here());
void set_validshape(TileGroup& group, Shape valid, Location where = here());

// A value of any element type, held exactly.
struct Scalar {
  Scalar() = default;
  Scalar(double value);
  template <std::integral Integer>
  Scalar(Integer value)
      : real(static_cast<double>(value)), integer(static_cast<std::int64_t>(value)) {}

  double real = 0;
  std::int64_t integer = 0;
};

// One element of a UB tile, through pipe S. A timing-only run reads 0.
Scalar get_value(const Tile& tile, Offset at, Location where = here());
void set_value(const Tile& tile, Offset at, Scalar value, Location where = here());

// A tile's declared shape as logical values, row by row. One that is undefined is empty.
struct Dump {
  Shape shape;
  std::vector<std::optional<double>> values;
};

// What the instructions that have run so far left in the tile. It orders nothing and takes no time.
Dump dump(const Tile& tile);
std::string to_string(const Dump& dump);

}  // namespace tilewright::tile
