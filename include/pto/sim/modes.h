// PTO's enumerations and constants. Kernels cast numbers to these, so the values are PTO's too.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace pto {

inline constexpr int DYNAMIC = -1;

inline constexpr int BLOCK_BYTE_SIZE = 32;
inline constexpr int BLOCK_LEN = 16;
inline constexpr int C0_SIZE_BYTE = 32;
inline constexpr int CUBE_BLOCK_SIZE = 512;
inline constexpr int FRACTAL_NZ_ROW = 16;
inline constexpr int MX_COL_LEN = 2;
inline constexpr int MX_ROW_LEN = 16;
inline constexpr int REPEAT_BYTE = 256;
inline constexpr int REPEAT_MAX = 255;
inline constexpr std::uint32_t TMP_UB_OFFSET = 184 * 1024;
inline constexpr std::uint32_t TMP_UB_SIZE = 8 * 1024;
inline constexpr int NUM_1 = 1, NUM_4 = 4, NUM_8 = 8, NUM_12 = 12, NUM_16 = 16, NUM_32 = 32,
                     NUM_64 = 64, NUM_77 = 77, NUM_96 = 96, NUM_128 = 128, NUM_256 = 256,
                     NUM_512 = 512;

constexpr int CeilDivision(int count, int unit) {
  return unit != 0 ? (count + unit - 1) / unit : 0;
}
constexpr int CeilAlignment(int count, int unit) { return CeilDivision(count, unit) * unit; }

namespace TileConfig {
inline constexpr int alignedSize = 32;
inline constexpr int fixedRowSize = 16;
inline constexpr int fixedColSize = 16;
inline constexpr int fractalABSize = 512;
inline constexpr int fractalCSize = 1024;
inline constexpr int fractalMxSize = 32;
}  // namespace TileConfig

namespace GlobalTensorDim {
enum : int { DIM_0, DIM_1, DIM_2, DIM_3, DIM_4, TOTAL_DIM };
}

enum class TileType { Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft, ScaleRight };
enum class BLayout { RowMajor, ColMajor };
enum class SLayout { NoneBox, RowMajor, ColMajor };
enum class CompactMode { Null, Normal, RowPlusOne };

// Those from HIF4_A_ZZ on may be named, but not copied.
enum class Layout {
  ND,
  DN,
  NZ,
  SCALE,
  MX_A_ND,
  MX_A_DN,
  MX_A_ZZ,
  MX_B_ND,
  MX_B_DN,
  MX_B_NN,
  HIF4_A_ZZ,
  HIF4_B_NN,
  NC1HWC0,
  GNC1HWC0,
  NCHW,
  GNCHW,
  NHWC,
  NDC1HWC0,
  NCDHW,
  FRACTAL_Z,
  FRACTAL_Z_S16S8,
  FRACTAL_Z_3D
};

// A value of the kernel's own has its element's bits below CustomBase.
enum class PadValue : std::uint64_t { Null, Zero, Max, Min, CustomBase = std::uint64_t{1} << 32 };

template <typename T>
  requires(sizeof(T) <= 4)
constexpr PadValue PadValueCustom(T value) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t,
                                  std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint8_t>>;
  return PadValue{static_cast<std::uint64_t>(PadValue::CustomBase) | std::bit_cast<Bits>(value)};
}
constexpr PadValue PadValueCustom16(std::uint16_t bits) { return PadValueCustom(bits); }
constexpr bool isCustomPadValue(PadValue pad) { return pad >= PadValue::CustomBase; }
constexpr std::uint32_t getCustomPadBits(PadValue pad) { return static_cast<std::uint32_t>(pad); }
template <auto kValue>
inline constexpr PadValue PadCustom = PadValueCustom(kValue);

enum class AccPhase : std::uint8_t { Unspecified, Unknown = Unspecified, Partial = 2, Final };
enum class STPhase : std::uint8_t { Unspecified, Partial = 2, Final };
enum class AccToVecMode : std::uint8_t {
  SingleModeVec0,
  SingleModeVec1,
  DualModeSplitM,
  DualModeSplitN
};
enum class AtomicType : std::uint8_t { AtomicNone, AtomicAdd };
enum class ReluPreMode : std::uint8_t { NoRelu, NormalRelu };
enum class TInsertMode : std::uint8_t { SPLIT2 = 2, SPLIT4 };
enum class TFillPadMode : std::uint8_t { Normal, InPlace, Expand };

enum class CmpMode : std::uint8_t { EQ, NE, LT, LE, GT, GE };
enum class RoundMode : std::uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_ROUND,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_TRUNC,
  CAST_ODD
};
enum class SaturationMode : std::uint8_t { ON, OFF };
enum class SyncCoreType : std::uint8_t { AIVOnly, AICOnly, Mix };

// The simulator rounds every function correctly, whichever is asked for.
enum class DivAlgorithm : std::uint8_t { DEFAULT, HIGH_PRECISION };
using ExpAlgorithm = DivAlgorithm;
using FmodAlgorithm = DivAlgorithm;
using FmodSAlgorithm = DivAlgorithm;
using LogAlgorithm = DivAlgorithm;
using PowAlgorithm = DivAlgorithm;
using RecipAlgorithm = DivAlgorithm;
using RemAlgorithm = DivAlgorithm;
using RemSAlgorithm = DivAlgorithm;
using RsqrtAlgorithm = DivAlgorithm;
using SqrtAlgorithm = DivAlgorithm;

}  // namespace pto
