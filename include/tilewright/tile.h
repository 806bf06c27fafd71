// The tile API: what a kernel calls. docs/tiles.md is its manual.
//
// A kernel is an ordinary function that tilewright/simulator.h runs once on each core. Every call
// here issues one instruction to a pipe of that core and returns, as on the card, without waiting
// for it. Shapes are run-time values and nothing is a template, so other languages bind to the same
// calls. Each call's last parameter is where it was made, which is what fault reports quote.
#pragma once

#include "tilewright/tile/copy.h"
#include "tilewright/tile/cube.h"
#include "tilewright/tile/registers.h"
#include "tilewright/tile/simt.h"
#include "tilewright/tile/sync.h"
#include "tilewright/tile/tensor.h"
#include "tilewright/tile/tile.h"
#include "tilewright/tile/type.h"
#include "tilewright/tile/vector.h"
