// Moves blocks with any strides to and from words. Movers take only contiguous rows, so a block
// that is contiguous the other way is transposed as words, and any other goes element by element.
#pragma once

#include "cpu/kernels.h"

namespace tilewright::cpu {

class Staging {
 public:
  // `gathered` and `converted` are offsets, in each item's scratch, of room for a padded block.
  Staging(const Kernels& kernels, char* const* scratch, Index gathered, Index converted)
      : kernels_(kernels), scratch_(scratch), gathered_(gathered), converted_(converted) {}

  // `along_k` says whether the block's rows run along k.
  void pack(const Packing& packing, bool along_k, const View& from, const View& to,
            const Extent& extent) const;

  void unpack(DType type, const View& from, const View& to, const Extent& extent) const;

 private:
  View room(Index offset, Index cols, Index element_bytes) const;
  const Transposers& transposer(int bytes) const;

  const Kernels& kernels_;
  char* const* scratch_;
  Index gathered_;
  Index converted_;
};

}  // namespace tilewright::cpu
