// The arithmetics that kernels are generated for, and the epilogue that they share.
#pragma once

#include <algorithm>

#include "cpu/simd/dot_products.h"
#include "cpu/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::cpu::TILEWRIGHT_TARGET {

template <typename T, Vec<T> (*kMultiplyAdd)(Vec<T>, Vec<T>, Vec<T>), int kSpareRegisters = 0>
struct Arithmetic {
  using Word = T;
  static constexpr int kWords = 1;        // In a number.
  static constexpr bool kSealed = false;  // A word to add follows each packed row of A.
  static constexpr bool kPlanar = false;
  static constexpr int kTemporaries = kSpareRegisters;

  TILEWRIGHT_INLINE static Vec<T> add_product(Vec<T> a, Vec<T> b, Vec<T> sum) {
    return kMultiplyAdd(a, b, sum);
  }
};

struct Real : Arithmetic<float, accumulate> {};

// a b = Re(a) b + Im(a) (i b). Both terms go into one sum: two sums that cancel only at the end
// would be quicker by a shuffle, but can lose all accuracy.
struct Complex : Real {
  static constexpr int kWords = 2;
  // GCC needs some slack to keep a sum in one register through both of its terms.
  static constexpr int kTemporaries = kRegisters < 32 ? 1 : 3;
};

// The same sums with no shuffle in the loop, as B's real and imaginary parts are in separate
// vectors.
template <bool kConjugate>
struct PlanarComplex : Real {
  static constexpr int kWords = 2;
  static constexpr bool kPlanar = true;
  static constexpr int kNegatedPlane = kConjugate ? 1 : 0;
};

struct Bf16Dots : Arithmetic<float, dot_bf16_pairs> {};
struct Int16Dots : Arithmetic<std::uint32_t, dot_int16_pairs, 1> {};

struct Int8Dots : Arithmetic<std::uint32_t, dot_int8_quads> {
  static constexpr bool kSealed = kInt8DotOffset != 0;
};

// The sign bits that, after a swap of pairs, multiply complex numbers by i, or by -i.
inline constexpr std::uint64_t kQuarterTurns[] = {1ULL << 31, 1ULL << 63};

template <typename T>
TILEWRIGHT_INLINE Vec<T> quarter_turn(bool conjugate) {
  return broadcast_pair<T>(kQuarterTurns[conjugate ? 1 : 0]);
}

// The factor may also conjugate, which must not turn a zero into -0.
template <int kWords, typename V>
TILEWRIGHT_INLINE V times_real(V sum, V factor) {
  return kWords == 1 ? sum * factor : multiply_add(sum, factor, hn::Zero(hn::DFromV<V>()));
}

// A tile of sums in registers. With several vectors in a row, the last one is moved left to end
// where the row does, and repeats some of its neighbour's work. So only lone vectors need masks.
template <typename Math, int kRows, int kVectors>
struct Sums {
  using Word = typename Math::Word;
  using V = Vec<Word>;
  static constexpr int kCount = kRows * kVectors;

  V at[kCount];

  TILEWRIGHT_INLINE static Index first_word(int vector, Index words) {
    return vector + 1 < std::max(kVectors, 2) ? vector * kLanes : words - kLanes;
  }

  TILEWRIGHT_INLINE static V read(const char* row, int vector, Index words) {
    if constexpr (kVectors == 1) return load_first(Tag<Word>(), row, words);
    return load(Tag<Word>(), row + first_word(vector, words) * kWordBytes);
  }

  TILEWRIGHT_INLINE void clear() {
    TILEWRIGHT_UNROLL for (int i = 0; i < kCount; ++i) at[i] = hn::Zero(Tag<Word>());
  }

  TILEWRIGHT_INLINE void add(const Sums& other) {
    TILEWRIGHT_UNROLL for (int i = 0; i < kCount; ++i) at[i] = at[i] + other.at[i];
  }

  TILEWRIGHT_INLINE void start_from(const char* row, Index row_stride, Index words) {
    TILEWRIGHT_UNROLL for (int i = 0; i < kRows; ++i, row += row_stride) {
      TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) at[i * kVectors + v] =
          read(row, v, words);
    }
  }

  // `read_row(old, i)` reads row i of the old C. It is called for each row in turn, or not at all.
  template <typename Reader>
  TILEWRIGHT_INLINE void rescale(const Scaling& scaling, Reader read_row) {
    if (scaling.by_alpha) scale(scaling.alpha);
    if (scaling.by_beta) add_old(scaling, read_row);
  }

  TILEWRIGHT_INLINE void finish(const Scaling& scaling, char* c, Index row_stride, Index words) {
    StridedRows rows{c, row_stride};
    rescale(scaling, [&](V* old, int /*i*/) TILEWRIGHT_LAMBDA {
      const char* row = rows.next();
      TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) old[v] = read(row, v, words);
    });
    store_to(c, row_stride, words);
  }

  TILEWRIGHT_INLINE void store_to(char* c, Index row_stride, Index words) const {
    if constexpr (kVectors == 1) {
      store_first<kRows, Math::kWords>(at, StridedRows{c, row_stride}, 0, words);
    } else {
      TILEWRIGHT_UNROLL for (int i = 0; i < kRows; ++i, c += row_stride) {
        pin(c);
        TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) {
          store(at[i * kVectors + v], c + first_word(v, words) * kWordBytes);
        }
      }
    }
  }

 private:
  TILEWRIGHT_INLINE void scale(const Factor& alpha) {
    const V straight = broadcast_pair<Word>(alpha.straight);
    if (Math::kWords == 1 || !alpha.is_complex()) {
      TILEWRIGHT_UNROLL for (int i = 0; i < kCount; ++i) at[i] =
          times_real<Math::kWords>(at[i], straight);
      return;
    }
    const V crossed = broadcast_pair<Word>(alpha.crossed);
    TILEWRIGHT_UNROLL for (int i = 0; i < kCount; ++i) {
      at[i] = multiply_add(swap_pairs(at[i]), crossed, times_real<2>(at[i], straight));
    }
  }

  template <typename Reader>
  TILEWRIGHT_INLINE void add_old(const Scaling& scaling, Reader read_row) {
    const auto update = [&](const auto& sum_with) TILEWRIGHT_LAMBDA {
      TILEWRIGHT_UNROLL for (int i = 0; i < kCount; i += kVectors) {
        V old[kVectors];
        read_row(old, i / kVectors);
        TILEWRIGHT_UNROLL for (int v = 0; v < kVectors; ++v) at[i + v] =
            sum_with(old[v], at[i + v]);
      }
    };
    if (scaling.beta_is_one)
      return update([](V old, V sum) TILEWRIGHT_LAMBDA { return old + sum; });
    const V straight = broadcast_pair<Word>(scaling.beta.straight);
    if (Math::kWords == 1 || !scaling.beta.is_complex()) {
      return update([&](V old, V sum)
                        TILEWRIGHT_LAMBDA { return multiply_add(old, straight, sum); });
    }
    const V crossed = broadcast_pair<Word>(scaling.beta.crossed);
    update([&](V old, V sum) TILEWRIGHT_LAMBDA {
      return multiply_add(swap_pairs(old), crossed, multiply_add(old, straight, sum));
    });
  }
};

}  // namespace tilewright::cpu::TILEWRIGHT_TARGET
HWY_AFTER_NAMESPACE();
