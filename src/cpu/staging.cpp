#include "cpu/staging.h"

#include <cstring>

#include "core/arithmetic.h"
#include "cpu/memory.h"

namespace tilewright::cpu {
namespace {

template <int kBytes>
void copy_elements(const View from, const View to, const Extent extent) {
  for (Index item = 0; item < extent.items; ++item) {
    for (Index row = 0; row < extent.rows; ++row) {
      const char* source = from.origin(item) + row * from.row_stride;
      char* target = to.origin(item) + row * to.row_stride;
#pragma GCC unroll 4
      for (Index col = 0; col < extent.cols; ++col) {
        std::memcpy(target + col * to.col_stride, source + col * from.col_stride, kBytes);
      }
    }
  }
}

void copy_elements(int bytes, const View& from, const View& to, const Extent& extent) {
  switch (bytes) {
    case 1: return copy_elements<1>(from, to, extent);
    case 2: return copy_elements<2>(from, to, extent);
    case 4: return copy_elements<4>(from, to, extent);
    default: return copy_elements<8>(from, to, extent);
  }
}

}  // namespace

View Staging::room(Index offset, Index cols, Index element_bytes) const {
  return {scratch_, offset, round_up(cols, kMaxLanes) * element_bytes, element_bytes};
}

const Transposers& Staging::transposer(int bytes) const {
  return kernels_.transposers[bytes > kWordBytes ? 1 : 0];
}

void Staging::pack(const Packing& packing, bool along_k, const View& from, const View& to,
                   const Extent& extent) const {
  const Mover straight = along_k ? packing.along : packing.across;
  const int bytes = packing.element_bytes;
  if (from.col_stride == bytes) return straight(from, to, extent);
  if (from.row_stride != bytes || (along_k && extent.rows == 1)) {
    if (packing.native) return copy_elements(bytes, from, to, extent);
    const View gathered = room(gathered_, extent.cols, bytes);
    copy_elements(bytes, from, gathered, extent);
    return straight(gathered, to, extent);
  }
  View words = from.transposed();
  Extent steps = extent.transposed();
  if (packing.verbatim && !along_k && packing.whole_steps(steps.cols)) {
    steps.cols = packing.steps(steps.cols);
  } else if (!packing.native) {
    Index& depth = along_k ? steps.rows : steps.cols;
    depth = packing.steps(depth);
    words = room(converted_, steps.cols, kWordBytes);
    (along_k ? packing.across : packing.along)(from.transposed(), words, extent.transposed());
  }
  transposer(bytes).tall(words, to, steps);
}

void Staging::unpack(DType type, const View& from, const View& to, const Extent& extent) const {
  const Mover store = kernels_.of(type).store;
  const int bytes = size_of(type);
  if (to.col_stride == bytes) return store(from, to, extent);
  const Index lanes = bytes > kWordBytes ? kernels_.lanes / 2 : kernels_.lanes;
  if (to.row_stride == bytes && bytes >= kWordBytes) {
    if (extent.rows >= lanes) return transposer(bytes).tall(from, to.transposed(), extent);
    if (extent.cols >= lanes) return transposer(bytes).wide(from, to.transposed(), extent);
  }
  if (to.row_stride == bytes && extent.rows >= 8) {
    const View words = room(converted_, extent.rows, from.col_stride);
    transposer(bytes).tall(from, words, extent);
    return store(words, to.transposed(), extent.transposed());
  }
  View elements = from;
  if (bytes < kWordBytes) {
    elements = room(gathered_, extent.cols, bytes);
    store(from, elements, extent);
  }
  copy_elements(bytes, elements, to, extent);
}

}  // namespace tilewright::cpu
