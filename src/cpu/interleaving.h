// Whether a batch of tiny matrices is quicker with an item in each lane of a vector. That wastes no
// lanes and makes transposes free, but every word has to be shuffled on its way in and out.
#pragma once

#include "cpu/processor.h"
#include "cpu/product.h"
#include "cpu/tiling.h"

namespace tilewright::cpu {

// The room that Kernels::interleaved needs, or 0 if it does not apply or would be slower.
Index interleaving_bytes(const Product& product, const Route& route, const Tiling& tiling,
                         const Processor& processor);

}  // namespace tilewright::cpu
