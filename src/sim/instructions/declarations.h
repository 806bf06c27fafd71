// What declaring a tile checks, for the instructions that change it afterwards.
#pragma once

#include "sim/instructions/call.h"

namespace tilewright::sim {

// Enters a tile of a resolved type in its cluster's table, without judging its address.
Tile declare(Call& call, std::string name, const TileType& type, std::int64_t address,
             std::int64_t bytes, std::uint32_t mutexes = 0);

// Refuses a declaration that ends beyond the usable bytes of its space.
void require_fit(Call& call, std::int32_t tile);

}  // namespace tilewright::sim
