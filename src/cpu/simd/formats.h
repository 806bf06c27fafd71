// Storage formats, each as the way to read one vector of words from it.
//
// `along` reads consecutive elements of a row that runs along k. `across` reads one step of k for
// kLanes columns, from as many of `depth` rows as share a word. Both take a reader, which loads
// either a whole vector or its first lanes. Element sizes count real values.
#pragma once

#include "cpu/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

struct Whole {
  template <typename D>
  TILEWRIGHT_INLINE hn::Vec<D> operator()(D d, const char* from) const {
    return load(d, from);
  }
};

struct First {
  Index count;

  template <typename D>
  TILEWRIGHT_INLINE hn::Vec<D> operator()(D d, const char* from) const {
    return load_first(d, from, count);
  }
};

using Words = Vec<std::uint32_t>;
using Halves = hn::Vec<PerWord<std::uint16_t>>;

// A format whose element becomes one word, given its `decode`.
template <typename Format, typename Code>
struct OnePerWord {
  static constexpr int kBytes = sizeof(Code);
  static constexpr int kPerWord = 1;
  static constexpr bool kVerbatim = sizeof(Code) == kWordBytes;

  template <typename Reader>
  TILEWRIGHT_INLINE static Words along(Reader read, const char* from) {
    return as<std::uint32_t>(Format::decode(read(PerWord<Code>(), from)));
  }

  template <typename Reader>
  TILEWRIGHT_INLINE static Words across(Reader read, const char* from, Index /*row_stride*/,
                                        Index /*depth*/) {
    return along(read, from);
  }
};

// FP32, INT32, either half of a complex number, or anything once packed.
struct Native : OnePerWord<Native, float> {
  TILEWRIGHT_INLINE static Vec<float> decode(Vec<float> words) { return words; }
  TILEWRIGHT_INLINE static Vec<float> encode(Vec<float> words) { return words; }
};

struct Fp16 : OnePerWord<Fp16, std::uint16_t> {
  TILEWRIGHT_INLINE static Vec<float> decode(Halves codes) { return from_fp16(codes); }
  TILEWRIGHT_INLINE static Halves encode(Vec<float> values) { return to_fp16(values); }
};

struct Bf16 : OnePerWord<Bf16, std::uint16_t> {
  TILEWRIGHT_INLINE static Words decode(Halves codes) {
    return hn::ShiftLeft<16>(hn::PromoteTo(Tag<std::uint32_t>(), codes));
  }

  TILEWRIGHT_INLINE static Halves encode(Vec<float> values) {
    // Rounding could carry a NaN's payload into the sign.
    const auto quiet_nan = as<float>(hn::Set(Tag<std::uint32_t>(), 0x7FC00000));
    return low_halves(
        round_off<16>(as<std::uint32_t>(hn::IfThenElse(hn::IsNaN(values), quiet_nan, values))));
  }
};

// The upper byte of an FP16.
struct Fp8E5M2 : OnePerWord<Fp8E5M2, std::uint8_t> {
  TILEWRIGHT_INLINE static Vec<float> decode(hn::Vec<PerWord<std::uint8_t>> codes) {
    return from_fp16(hn::ShiftLeft<8>(hn::PromoteTo(PerWord<std::uint16_t>(), codes)));
  }
};

// With one more exponent bit it is the FP16 of 1/256 its value, subnormals included.
struct Fp8E4M3 : OnePerWord<Fp8E4M3, std::uint8_t> {
  TILEWRIGHT_INLINE static Vec<float> decode(hn::Vec<PerWord<std::uint8_t>> codes) {
    const PerWord<std::uint16_t> d;
    const auto upper = hn::ShiftLeft<8>(hn::PromoteTo(d, codes));
    const auto magnitude = upper & hn::Set(d, 0x7F00);
    const auto nan = hn::VecFromMask(d, magnitude == hn::Set(d, 0x7F00));
    return from_fp16((upper ^ magnitude) | hn::ShiftRight<1>(magnitude) | nan) *
           hn::Set(Tag<float>(), 256);
  }
};

// Several elements along k share a word, each widened from Code to Slot and raised by kOffset.
// Slots past the end of k hold the offset alone.
template <typename Code, typename Slot, int kOffset = 0>
struct Grouped {
  static constexpr int kBytes = sizeof(Code);
  static constexpr int kPerWord = kWordBytes / sizeof(Slot);
  static constexpr bool kVerbatim = std::is_same_v<Code, Slot> && kOffset == 0;

  template <typename Reader>
  TILEWRIGHT_INLINE static Words along(Reader read, const char* from) {
    return raised(as<std::uint32_t>(slots(read, Tag<Slot>(), from)));
  }

  template <typename Reader>
  TILEWRIGHT_INLINE static Words across(Reader read, const char* from, Index row_stride,
                                        Index depth) {
    const Tag<std::uint32_t> d;
    const PerWord<std::make_unsigned_t<Slot>> bits;
    Words words = hn::Zero(d);
    TILEWRIGHT_UNROLL for (int i = 0; i < kPerWord; ++i) {
      if (i >= depth) break;
      const auto row = hn::BitCast(bits, slots(read, PerWord<Slot>(), from + i * row_stride));
      words = words | hn::ShiftLeftSame(hn::PromoteTo(d, row), i * 32 / kPerWord);
    }
    return raised(words);
  }

  // A whole step for kPerWord vectors of columns, which takes far fewer shuffles for each.
  TILEWRIGHT_INLINE static void across_group(const char* from, Index row_stride, Words* words) {
    Vec<Slot> rows[kPerWord];
    TILEWRIGHT_UNROLL for (int i = 0; i < kPerWord; ++i) {
      rows[i] = dealt(slots(Whole(), Tag<Slot>(), from + i * row_stride));
    }
    TILEWRIGHT_UNROLL for (int done = 1; done < kPerWord; done *= 2)
        perfect_shuffle<kPerWord>(rows);
    TILEWRIGHT_UNROLL for (int i = 0; i < kPerWord; ++i) words[i] =
        raised(as<std::uint32_t>(rows[i]));
  }

 private:
  // Deals each four slots to the next 128-bit block in turn, as zipping stays within those.
  TILEWRIGHT_INLINE static Vec<Slot> dealt(Vec<Slot> row) {
    if constexpr (kLanes == 4) return row;
    static constexpr auto kOrder = [] {
      constexpr int kRun = 4 / kPerWord;
      std::array<std::int32_t, kLanes> order{};
      for (int word = 0; word < kLanes; ++word) {
        order[word] = (word % 4 / kRun * (kLanes / 4) + word / 4) * kRun + word % kRun;
      }
      return order;
    }();
    const auto order = hn::SetTableIndices(Tag<std::uint32_t>(), kOrder.data());
    return as<Slot>(hn::TableLookupLanes(as<std::uint32_t>(row), order));
  }

  template <typename Reader, typename D>
  TILEWRIGHT_INLINE static hn::Vec<D> slots(Reader read, D d, const char* from) {
    if constexpr (std::is_same_v<Code, Slot>) {
      return read(d, from);
    } else {
      return hn::PromoteTo(d, read(hn::Rebind<Code, D>(), from));
    }
  }

  TILEWRIGHT_INLINE static Words raised(Words words) {
    return words ^ hn::Set(Tag<std::uint32_t>(), kOffset * 0x01010101U);
  }
};

using Bf16Pairs = Grouped<std::uint16_t, std::uint16_t>;
using Int8Pairs = Grouped<std::int8_t, std::int16_t>;
using Int8Quads = Grouped<std::int8_t, std::int8_t>;
using RaisedInt8Quads = Grouped<std::int8_t, std::int8_t, kInt8DotOffset>;

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
