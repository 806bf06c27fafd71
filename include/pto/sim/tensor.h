// pto::GlobalTensor: a pointer with five extents and five strides, each static or DYNAMIC.
#pragma once

#include "pto/sim/calls.h"

namespace tilewright::isa {

// `given` is one value for each dynamic axis, or all five. Those left out are 1.
template <std::int64_t... kStatic>
constexpr void fill_axes(std::int64_t (&axes)[5], auto... given) {
  static_assert(sizeof...(given) % 5 == 0 || sizeof...(given) == ((kStatic == pto::DYNAMIC) + ...),
                "give one value for each DYNAMIC axis");
  const std::int64_t values[] = {static_cast<std::int64_t>(given)..., 1, 1, 1, 1, 1};
  const std::int64_t* next = values;
  std::int64_t* axis = axes;
  for (const std::int64_t fixed : {kStatic...}) {
    *axis++ = fixed == pto::DYNAMIC ? *next : fixed;
    if (fixed == pto::DYNAMIC || sizeof...(given) == 5) ++next;
  }
}

// A side of a matrix. What is worked out from a dynamic one is dynamic.
struct Side {
  constexpr Side(std::int64_t length) : value(length) {}
  constexpr operator std::int64_t() const { return value; }
  constexpr Side times(Side other) const {
    return value == pto::DYNAMIC || other.value == pto::DYNAMIC ? pto::DYNAMIC
                                                                : value * other.value;
  }
  constexpr Side over(std::int64_t unit) const {
    return value == pto::DYNAMIC ? value : value / unit;
  }

  std::int64_t value;
};

// The five axes of a matrix, where a fractal is `width` elements wide.
constexpr Axes extents_of(pto::Layout layout, std::int64_t width, Side rows, Side cols) {
  switch (layout) {
    case pto::Layout::NZ: return {1, cols.over(width), rows.over(16), 16, width};
    case pto::Layout::MX_A_ZZ: return {1, rows.over(16), cols.over(2), 16, 2};
    case pto::Layout::MX_B_NN: return {1, cols.over(16), rows.over(2), 16, 2};
    case pto::Layout::MX_A_ND: return {1, 1, rows, cols.over(2), 2};
    case pto::Layout::MX_A_DN: return {1, 1, cols.over(2), rows, 2};
    case pto::Layout::MX_B_ND: return {1, 1, rows.over(2), cols, 2};
    case pto::Layout::MX_B_DN: return {1, 1, cols, rows.over(2), 2};
    default: return {1, 1, 1, rows, cols};
  }
}

constexpr Axes strides_of(pto::Layout layout, std::int64_t width, Side rows, Side cols) {
  const Side all = rows.times(cols);
  switch (layout) {
    case pto::Layout::DN: return {all, all, all, 1, rows};
    case pto::Layout::NZ: return {all, rows.times(width), 16 * width, width, 1};
    case pto::Layout::MX_A_ZZ: return {all, cols.times(16), 32, 2, 1};
    case pto::Layout::MX_B_NN: return {all, rows.times(16), 32, 2, 1};
    case pto::Layout::MX_A_ND: return {all, all, cols, 2, 1};
    case pto::Layout::MX_A_DN: return {all, all, rows.times(2), 2, 1};
    case pto::Layout::MX_B_ND: return {all, all, cols.times(2), 2, 1};
    case pto::Layout::MX_B_DN: return {all, all, rows, 2, 1};
    default: return {all, all, all, cols, 1};
  }
}

// A Shape or a Stride, made from a matrix's two sides by one of the functions above.
template <template <std::int64_t...> typename Five, auto kAxesOf, typename T, std::int64_t kRows,
          std::int64_t kCols, pto::Layout kLayout>
struct FromMatrix {
  static constexpr std::int64_t kWidth = pto::C0_SIZE_BYTE / sizeof(T);
  static constexpr Axes kAxes = kAxesOf(kLayout, kWidth, kRows, kCols);
  using Parent = Five<kAxes[0], kAxes[1], kAxes[2], kAxes[3], kAxes[4]>;

  struct Type : Parent {
    template <typename... Values>
      requires(sizeof...(Values) != 2)
    constexpr Type(Values... values) : Parent(values...) {}
    constexpr Type(std::int64_t rows, std::int64_t cols)
        : Parent(all_of(kAxesOf(kLayout, kWidth, rows, cols))) {}
  };

  static constexpr Parent all_of(Axes axes) {
    return {axes[0], axes[1], axes[2], axes[3], axes[4]};
  }
};

}  // namespace tilewright::isa

namespace pto {

template <std::int64_t k0 = DYNAMIC, std::int64_t k1 = DYNAMIC, std::int64_t k2 = DYNAMIC,
          std::int64_t k3 = DYNAMIC, std::int64_t k4 = DYNAMIC>
struct Shape {
  static constexpr std::int64_t staticShape[] = {k0, k1, k2, k3, k4};

  constexpr Shape(std::convertible_to<std::int64_t> auto... values) {
    isa::fill_axes<k0, k1, k2, k3, k4>(shape, values...);
  }

  std::int64_t shape[5] = {};
};

template <std::int64_t k0 = DYNAMIC, std::int64_t k1 = DYNAMIC, std::int64_t k2 = DYNAMIC,
          std::int64_t k3 = DYNAMIC, std::int64_t k4 = DYNAMIC>
struct Stride {
  static constexpr std::int64_t staticStride[] = {k0, k1, k2, k3, k4};

  constexpr Stride(std::convertible_to<std::int64_t> auto... values) {
    isa::fill_axes<k0, k1, k2, k3, k4>(stride, values...);
  }

  std::int64_t stride[5] = {};
};

template <typename T, std::int64_t kRows = DYNAMIC, std::int64_t kCols = DYNAMIC,
          Layout kLayout = Layout::ND>
using TileShape2D =
    typename isa::FromMatrix<Shape, isa::extents_of, T, kRows, kCols, kLayout>::Type;

// The strides of a whole matrix.
template <typename T, std::int64_t kRows = DYNAMIC, std::int64_t kCols = DYNAMIC,
          Layout kLayout = Layout::ND>
using BaseShape2D =
    typename isa::FromMatrix<Stride, isa::strides_of, T, kRows, kCols, kLayout>::Type;

template <typename T, typename ShapeT, typename StrideT, Layout kLayout = Layout::ND>
class GlobalTensor : public isa::TensorValue {
 public:
  using DType = T;
  using RawDType = std::remove_cv_t<T>;
  using Shape = ShapeT;
  using Stride = StrideT;

  static constexpr Layout layout = kLayout;
  static constexpr auto& staticShape = ShapeT::staticShape;
  static constexpr auto& staticStride = StrideT::staticStride;

  GlobalTensor(T* first = nullptr, const ShapeT& shape = {}, const StrideT& stride = {})
      : TensorValue{first,   isa::element_for<T>(),      isa::kLacked<RawDType>,
                    kLayout, std::to_array(shape.shape), std::to_array(stride.stride)} {}

  T* data() const { return static_cast<T*>(const_cast<void*>(pointer)); }

  T GetElement(std::size_t index) const { return data()[index]; }
  void SetElement(std::size_t index, T value) { data()[index] = value; }

  std::int64_t GetShape(int axis) const { return extents.at(axis); }
  std::int64_t GetStride(int axis) const { return steps.at(axis); }
  template <int kAxis>
    requires(staticShape[kAxis] != DYNAMIC)
  static constexpr std::int64_t GetShape() {
    return staticShape[kAxis];
  }
  template <int kAxis>
    requires(staticStride[kAxis] != DYNAMIC)
  static constexpr std::int64_t GetStride() {
    return staticStride[kAxis];
  }

  template <int... kAxes>
  void SetShape(auto... values) {
    static_assert(((staticShape[kAxes] == DYNAMIC) && ...), "only a DYNAMIC extent can be set");
    ((extents[kAxes] = values), ...);
  }
  template <int... kAxes>
  void SetStride(auto... values) {
    static_assert(((staticStride[kAxes] == DYNAMIC) && ...), "only a DYNAMIC stride can be set");
    ((steps[kAxes] = values), ...);
  }

 private:
  isa::Lifetime lifetime_;
};

}  // namespace pto
