// pto::Tile, its aliases, and the instructions that only say where a tile is.
#pragma once

#include "pto/sim/calls.h"

namespace pto {

template <TileType kSpace, typename T, int kRows, int kCols, BLayout kOuter = BLayout::RowMajor,
          int kValidRows = kRows, int kValidCols = kCols, SLayout kInner = SLayout::NoneBox,
          int kFractal = TileConfig::fractalABSize, auto kPad = PadValue::Null,
          CompactMode kCompact = CompactMode::Null>
class Tile : public isa::TileValue {
  static constexpr bool kDynamicRows = kValidRows == DYNAMIC;
  static constexpr bool kDynamicCols = kValidCols == DYNAMIC;
  static constexpr int kFractalWidth = kFractal / TileConfig::fixedRowSize / sizeof(T);
  static constexpr isa::TileForm kForm = {kSpace,
                                          isa::element_for<T>(),
                                          isa::kLacked<T>,
                                          {kRows, kCols},
                                          {kValidRows, kValidCols},
                                          kOuter,
                                          kInner,
                                          kFractal,
                                          PadValue(kPad),
                                          kCompact};

 public:
  using DType = T;
  using TileDType = T*;

  static constexpr TileType Loc = kSpace;
  static constexpr int Rows = kRows;
  static constexpr int Cols = kCols;
  static constexpr int Numel = kRows * kCols;
  static constexpr int ValidRow = kValidRows;
  static constexpr int ValidCol = kValidCols;
  static constexpr BLayout BFractal = kOuter;
  static constexpr SLayout SFractal = kInner;
  static constexpr int SFractalSize = kFractal;
  static constexpr auto PadVal = kPad;
  static constexpr CompactMode Compact = kCompact;

  static constexpr bool isRowMajor = kOuter == BLayout::RowMajor;
  static constexpr bool isBoxedLayout = kInner != SLayout::NoneBox;
  static constexpr bool isInnerRowMajor = kInner == SLayout::RowMajor;
  static constexpr bool isInnerColMajor = kInner == SLayout::ColMajor;
  static constexpr int RowStride = isRowMajor ? kCols : 1;
  static constexpr int ColStride = isRowMajor ? 1 : kRows;
  static constexpr int InnerRows = isInnerColMajor ? kFractalWidth : isBoxedLayout ? 16 : 1;
  static constexpr int InnerCols = isInnerRowMajor ? kFractalWidth : isBoxedLayout ? 16 : 1;
  static constexpr int InnerNumel = InnerRows * InnerCols;

  static constexpr std::size_t GetSizeInBytes() { return Numel * sizeof(T); }

  // A dynamic side that is never given stays -1, which the first instruction refuses.
  Tile() : TileValue{&kForm, kForm.valid} {}
  Tile(int rows, int cols)
    requires(kDynamicRows && kDynamicCols)
      : TileValue{&kForm, {rows, cols}} {}
  Tile(int side)
    requires(kDynamicRows != kDynamicCols)
      : TileValue{&kForm, {kDynamicRows ? side : kValidRows, kDynamicCols ? side : kValidCols}} {}

  static constexpr unsigned GetValidRow()
    requires(!kDynamicRows)
  {
    return kValidRows;
  }
  static constexpr unsigned GetValidCol()
    requires(!kDynamicCols)
  {
    return kValidCols;
  }
  unsigned GetValidRow() const
    requires kDynamicRows
  {
    return static_cast<unsigned>(valid.rows);
  }
  unsigned GetValidCol() const
    requires kDynamicCols
  {
    return static_cast<unsigned>(valid.cols);
  }
  void SetValidRow(int rows)
    requires kDynamicRows
  {
    valid.rows = rows;
  }
  void SetValidCol(int cols)
    requires kDynamicCols
  {
    valid.cols = cols;
  }
  void SetValidShape(int rows, int cols)
    requires(kDynamicRows && kDynamicCols)
  {
    valid = {rows, cols};
  }

  T GetValue(std::uint32_t index, isa::Location where = isa::here()) const {
    const isa::Scalar value = isa::get_value(*this, index, where);
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(value.integer);
    } else {
      return static_cast<T>(value.real);
    }
  }
  void SetValue(std::uint32_t index, T value, isa::Location where = isa::here()) {
    isa::set_value(*this, index, isa::Number(value), where);
  }
  // The simulated bytes themselves. What is done through this pointer is not checked.
  T* data(isa::Location where = isa::here()) const {
    return static_cast<T*>(isa::storage_of(*this, where));
  }

  // These set a mode of the core, and not of the tile.
  void SetMadTF32Mode(RoundMode /*rounding*/ = RoundMode::CAST_ROUND) { isa::use_hf32(true); }
  void ResetMadMode() { isa::use_hf32(false); }

  // Whether the 910B pads an FP32 k to 16 and not to 8.
  bool GetKAligned() const { return k_aligned; }
  void SetKAligned(bool aligned) { k_aligned = aligned; }

 private:
  isa::Lifetime lifetime_;
};

// L0A has the layout of the chip that runs the kernel, whichever is named here.
template <typename T, int kRows, int kCols, int kValidRows = kRows, int kValidCols = kCols>
using TileLeft = Tile<TileType::Left, T, kRows, kCols, BLayout::ColMajor, kValidRows, kValidCols,
                      SLayout::RowMajor>;
template <typename T, int kRows, int kCols, int kValidRows = kRows, int kValidCols = kCols>
using TileRight = Tile<TileType::Right, T, kRows, kCols, BLayout::RowMajor, kValidRows, kValidCols,
                       SLayout::ColMajor>;
template <typename T, int kRows, int kCols, int kValidRows = kRows, int kValidCols = kCols>
using TileAcc = Tile<TileType::Acc, T, kRows, kCols, BLayout::ColMajor, kValidRows, kValidCols,
                     SLayout::RowMajor, TileConfig::fractalCSize>;
template <typename T, int kRows, int kCols, int kValidRows = kRows, int kValidCols = kCols>
using TileLeftScale = Tile<TileType::ScaleLeft, T, kRows, kCols, BLayout::RowMajor, kValidRows,
                           kValidCols, SLayout::RowMajor, TileConfig::fractalMxSize>;
template <typename T, int kRows, int kCols, int kValidRows = kRows, int kValidCols = kCols>
using TileRightScale = Tile<TileType::ScaleRight, T, kRows, kCols, BLayout::ColMajor, kValidRows,
                            kValidCols, SLayout::ColMajor, TileConfig::fractalMxSize>;

// Spelt out, so that a function can deduce their arguments.
template <typename T, int kRows, int kCols, int kValidRows = kRows, int kValidCols = kCols>
using TileLeftCompact =
    Tile<TileType::Left, T, kRows, kCols, BLayout::ColMajor, kValidRows, kValidCols,
         SLayout::RowMajor, TileConfig::fractalABSize, PadValue::Null, CompactMode::Normal>;
template <typename T, int kRows, int kCols, int kValidRows = kRows, int kValidCols = kCols>
using TileRightCompact =
    Tile<TileType::Right, T, kRows, kCols, BLayout::RowMajor, kValidRows, kValidCols,
         SLayout::ColMajor, TileConfig::fractalABSize, PadValue::Null, CompactMode::Normal>;
template <typename T, int kRows, int kCols, int kValidRows = kRows, int kValidCols = kCols>
using TileAccCompact =
    Tile<TileType::Acc, T, kRows, kCols, BLayout::ColMajor, kValidRows, kValidCols,
         SLayout::RowMajor, TileConfig::fractalCSize, PadValue::Null, CompactMode::Normal>;
template <typename T, int kRows, int kCols, int kValidRows = kRows, int kValidCols = kCols>
using TileLeftScaleCompact =
    Tile<TileType::ScaleLeft, T, kRows, kCols, BLayout::RowMajor, kValidRows, kValidCols,
         SLayout::RowMajor, TileConfig::fractalMxSize, PadValue::Null, CompactMode::Normal>;
template <typename T, int kRows, int kCols, int kValidRows = kRows, int kValidCols = kCols>
using TileRightScaleCompact =
    Tile<TileType::ScaleRight, T, kRows, kCols, BLayout::ColMajor, kValidRows, kValidCols,
         SLayout::ColMajor, TileConfig::fractalMxSize, PadValue::Null, CompactMode::Normal>;

template <typename T>
inline constexpr bool is_tile_data_v = std::derived_from<T, isa::TileValue>;
template <typename T>
inline constexpr bool is_global_data_v = std::derived_from<T, isa::TensorValue>;

// The index in a tile's storage of one element, at the declared pitch.
template <typename TileT>
std::size_t GetTileOffset(int row, int col) {
  return isa::index_of(*TileT().form, {row, col});
}
template <typename TileT>
std::size_t GetTileElementOffset(int row, int col) {
  return GetTileOffset<TileT>(row, col);
}

// The macro below supplies `name`, by which reports know the tile.
template <std::derived_from<isa::TileValue> TileT>
void TASSIGN(const char* name, TileT& tile, std::uint64_t address,
             isa::Location where = isa::here()) {
  tile.binding = {name, where, static_cast<std::int64_t>(address), TileT::GetSizeInBytes()};
}

template <std::derived_from<isa::TensorValue> TensorT>
void TASSIGN(const char* /*name*/, TensorT& tensor, typename TensorT::DType* data) {
  tensor.pointer = data;
}

template <std::size_t kAddress, std::derived_from<isa::TileValue> TileT>
void TASSIGN(TileT& tile, isa::Location where = isa::here()) {
  TASSIGN("", tile, kAddress, where);
}

#define TASSIGN(...) TASSIGN(#__VA_ARGS__, __VA_ARGS__)

// `dst` becomes the part of `src` from one element on, and goes by its name.
template <typename DstT, typename SrcT>
RecordEvent TSUBVIEW(DstT& dst, const SrcT& src, int row, int col, isa::Awaited auto&... events) {
  (events.Wait(src.binding.where), ...);
  const std::int64_t skipped = isa::index_of(*src.form, {row, col}) * sizeof(typename SrcT::DType);
  dst.binding = src.binding;
  dst.binding.address += skipped;
  dst.binding.bytes -= skipped;
  return {src.binding.where};
}

template <typename DstT, typename SrcT>
RecordEvent TRESHAPE(DstT& dst, const SrcT& src, isa::Awaited auto&... events) {
  static_assert(DstT::Loc == SrcT::Loc, "TRESHAPE keeps a tile in its memory");
  return TSUBVIEW(dst, src, 0, 0, events...);
}

// The cube finds an input's MX scales at a sixteenth of its address.
inline std::uint64_t GetScaleAddr(const void* input) { return isa::address_of(input) / 16; }

template <typename ScaleT, typename InputT>
RecordEvent TGET_SCALE_ADDR(ScaleT& scale, const InputT& input, isa::Awaited auto&... events) {
  (events.Wait(input.binding.where), ...);
  scale.binding = {"", input.binding.where, input.binding.address / 16, ScaleT::GetSizeInBytes()};
  return {input.binding.where};
}

}  // namespace pto
