// What the simulator found wrong with a kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright::sim {

enum class FaultKind : std::uint8_t {
  tile_type,  // A declaration or a valid shape that the chip refuses.
  overflow,   // Bytes beyond a buffer, or beyond a tile's reservation.
  misaligned,
  limit,         // A number that does not fit its field of the instruction.
  illegal_path,  // A path, pipe, type or feature that the core lacks.
  operands,      // Shapes, types or addresses that do not go together.
  window,        // Outside its tensor or source tile.
  overlap,       // A destination on top of its own source.
  unwritten,     // A result made from bytes that nothing wrote for it.
  overwritten,   // A result made from bytes that were since written through another tile.
  pitch,         // Read with another spacing than it was written with.
  race,
  deadlock,
  flag,  // Set twice, left set, or counted too high.
  phase,
};

std::string_view name_of(FaultKind kind);

// An instruction or a declaration that has a part in a fault.
struct Site {
  std::string file;
  int line = 0;
  std::string operation;  // Such as "load".
  std::string core;       // Such as "cube core 3".
  std::string pipe;       // Empty for a declaration.
  std::string action;     // Such as "writes tile 'a[1]'".
};

struct Fault {
  FaultKind kind = FaultKind::operands;
  bool warning = false;  // The card may well get it right. A warning never stops a run.
  std::string message;
  std::vector<Site> sites;  // The one at which it was found comes first.
  std::string bytes;        // Such as "L1 0x2000..0x4000 (8192 bytes)".
  std::string map;          // What occupies the buffer, a line for each tile.
  std::optional<int> card_code;
  std::string fix;
  std::int64_t count = 1;  // How often these same lines did it, on all cores.
};

// In a compiler's manner. It quotes the source lines whose files can be read.
std::string to_string(const Fault& fault);

}  // namespace tilewright::sim
