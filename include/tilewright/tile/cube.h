// Matrix products, on pipe M: L0A times L0B into L0C.
//
// m and k are the valid shape of `a`, and n is the valid columns of `b`. The cube spaces fractals
// by those three alone, whatever the tiles declare.
#pragma once

#include "tilewright/tile/tile.h"

namespace tilewright::tile {

// The unit flag, which orders pipes M and FIX in place of events or a mutex. Use it on both or on
// neither. The last product into an accumulator and the last read of it are final.
enum class Phase : std::uint8_t { none, partial, final };

struct MatmulOptions {
  const Tile* bias = nullptr;  // A row in the bias table; for `matmul` alone.
  Phase phase = Phase::none;
  bool hf32 = false;  // Round FP32 inputs to 10 bits of fraction, for speed.
  // MX scales of FP8 inputs, one for 32 elements along k. Each lies at its input's address / 16.
  const Tile* a_scale = nullptr;
  const Tile* b_scale = nullptr;
};

// dst = a b + bias
void matmul(const Tile& dst, const Tile& a, const Tile& b, const MatmulOptions& options = {},
            Location where = here());

// dst = acc + a b, where `acc` must be `dst`.
void matmul_acc(const Tile& dst, const Tile& acc, const Tile& a, const Tile& b,
                const MatmulOptions& options = {}, Location where = here());

}  // namespace tilewright::tile
