// The ways in which ArgMaxGrad's updates get into y, which arg_max_grad/schedule.h chooses among.
#pragma once

#include <algorithm>

#include "cpu/arg_max_grad/task.h"
#include "cpu/simd/span_writer.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

// The C library's copy is some 10% slower on blocks that fit L1.
TILEWRIGHT_INLINE void copy_bytes(char* to, const char* from, Index bytes) {
  const Index last = bytes - kVectorBytes;
  if (last < 0) {
    std::memcpy(to, from, bytes);
    return;
  }
  store(load(Bytes(), from), to);
  const auto skew = static_cast<Index>(reinterpret_cast<std::uintptr_t>(to) % kVectorBytes);
#pragma GCC unroll 4
  for (Index i = kVectorBytes - skew; i < last; i += kVectorBytes)
    store(load(Bytes(), from + i), to + i);
  store(load(Bytes(), from + last), to + last);
}

// Calls visit(element, line) for each update whose row is in the block, with both counted from the
// block's first, at which `indices` is.
template <typename Visit>
TILEWRIGHT_INLINE void for_each_update(const std::int32_t* indices, const Box& block, Index inner,
                                       const Visit& visit) {
  const auto [outers, rows, cols] = block.size;
  const Index first_row = block.row;
  if (inner == 1) {
#pragma GCC unroll 4
    for (Index outer = 0; outer < outers; ++outer) {
      const Index row = indices[outer] - first_row;
      if (static_cast<std::uint64_t>(row) >= static_cast<std::uint64_t>(rows)) continue;
      visit(outer * rows + row, outer);
    }
    return;
  }
  for (Index outer = 0, line = 0; outer < outers; ++outer) {
    for (Index col = 0; col < cols; ++col, ++line) {
      const Index row = indices[line] - first_row;
      if (static_cast<std::uint64_t>(row) >= static_cast<std::uint64_t>(rows)) continue;
      visit((outer * rows + row) * inner + col, line);
    }
  }
}

// A vector of keys, each in the low byte of a Key.
template <typename Key>
TILEWRIGHT_INLINE Vec<Key> narrow(const std::uint32_t* indices, Vec<std::uint32_t> first_row,
                                  Vec<std::uint32_t> rows) {
  if constexpr (sizeof(Key) == kWordBytes) {
    return hn::Min(hn::LoadU(Tag<Key>(), indices) - first_row, rows);
  } else {
    using Wider = hwy::MakeWide<Key>;
    const auto low = narrow<Wider>(indices, first_row, rows);
    const auto high = narrow<Wider>(indices + hn::MaxLanes(Tag<Wider>()), first_row, rows);
    return hn::ConcatEven(Tag<Key>(), as<Key>(high), as<Key>(low));
  }
}

template <typename Key>
[[gnu::noinline]] void make_keys(char* keys, const std::int32_t* indices, Index count,
                                 std::uint32_t first_row, std::uint32_t rows) {
  constexpr Index kKeys = kVectorBytes / sizeof(Key);
  const auto* words = reinterpret_cast<const std::uint32_t*>(indices);
  if (count < kKeys) {
    for (Index i = 0; i < count; ++i) {
      std::memset(keys + i * sizeof(Key), static_cast<int>(std::min(words[i] - first_row, rows)),
                  sizeof(Key));
    }
    return;
  }
  const Tag<std::uint32_t> d;
  const auto low_bytes = hn::Iota(Bytes(), 0) & hn::Set(Bytes(), kShuffleBytes - sizeof(Key));
  const auto make_vector = [&](Index i) TILEWRIGHT_LAMBDA {
    const auto key =
        as<std::uint8_t>(narrow<Key>(words + i, hn::Set(d, first_row), hn::Set(d, rows)));
    store(sizeof(Key) == 1 ? key : hn::TableLookupBytes(key, low_bytes), keys + i * sizeof(Key));
  };
#pragma GCC unroll 2
  for (Index i = 0; i < count - kKeys; i += kKeys) make_vector(i);
  make_vector(count - kKeys);
}

// An edit of a run whose keys and updates lie as it does. It reads a vector past both their ends.
struct RowBlend {
  static constexpr bool kSparesNeighbours = false;

  TILEWRIGHT_INLINE ByteVector operator()(ByteVector var, Index i) const {
    return hn::IfThenElse(load(Bytes(), keys + i) == key, load(Bytes(), updates + i), var);
  }

  // Moves on a row, which from kNoRow is to the first.
  TILEWRIGHT_INLINE const RowBlend& next_row() {
    key += hn::Set(Bytes(), 1);
    return *this;
  }

  const char* keys;
  const char* updates;
  ByteVector key;
};

// An edit of a group, with its keys and updates in every 16 bytes of a vector.
struct GroupBlend {
  static constexpr bool kSparesNeighbours = true;

  TILEWRIGHT_INLINE ByteVector operator()(ByteVector var, Index i) const {
    const auto sources = hn::LoadU(Bytes(), &pattern.sources[kWidestVectorBytes + i]);
    const auto rows = hn::LoadU(Bytes(), &pattern.rows[kWidestVectorBytes + i]);
    return hn::IfThenElse(hn::TableLookupBytes(keys, sources) == rows,
                          hn::TableLookupBytes(updates, sources), var);
  }

  const GroupPattern& pattern;
  ByteVector keys;
  ByteVector updates;
};

TILEWRIGHT_INLINE ByteVector load_group(const char* from) {
  return hn::LoadDup128(Bytes(), reinterpret_cast<const std::uint8_t*>(from));
}

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
