// Pipes run concurrently, and program order means nothing between two of them. These order them.
#pragma once

#include <cstdint>
#include <string_view>

#include "tilewright/tile/tile.h"

namespace tilewright::tile {

// A cube core has all but V. A vector core has S, MTE2, V and MTE3.
enum class Pipe : std::uint8_t { s, mte2, mte1, m, fix, v, mte3 };
inline constexpr int kPipeCount = 7;

std::string_view name_of(Pipe pipe);

// Which core of its kind this is, and how many the launch has. In a mixed launch, vector cores 2i
// and 2i + 1 belong to cube core i.
std::int64_t core_index();
std::int64_t core_count();
const Chip& this_chip();

// Events. `sync_src` signals once the earlier work of `from` is done, and `sync_dst` holds `to`
// until then. Each needs exactly one of the other.
void sync_src(Pipe from, Pipe to, int id, Location where = here());
void sync_dst(Pipe from, Pipe to, int id, Location where = here());

// Later instructions of the pipe wait for its earlier ones, which they otherwise may overlap.
void barrier(Pipe pipe, Location where = here());
void barrier_all(Location where = here());

// Holders follow each other in program order. Instructions lock their tiles' mutexes by themselves.
void mutex_lock(Pipe pipe, int id, Location where = here());
void mutex_unlock(Pipe pipe, int id, Location where = here());

// Who takes part in a cross-core flag. A core's counter goes up once all who signal it have done
// so.
enum class Among : std::uint8_t {
  all = 0,      // Every core of the caller's kind signals all of them.
  vectors = 1,  // The two vector cores of one cube core signal both.
  group = 2,    // A cube core signals its two vector cores; or both of those signal it.
  pair = 4,     // A cube core and one vector core. The cube core adds 16 to the id for the second.
};

// Signals once the earlier work of `pipe` is done.
void set_cross_core(Pipe pipe, Among among, int id, Location where = here());
// Holds the pipe until the counter is above 0, and takes 1 from it. Pipe S holds the whole core.
void wait_cross_core(Pipe pipe, int id, Location where = here());

}  // namespace tilewright::tile
