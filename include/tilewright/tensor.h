// Views of tensors that live in the caller's memory. A view is an address, an element type, a shape
// and strides; it owns nothing, and making or rearranging one copies no data.
//
//   std::vector<float> values(2 * 3 * 4);
//   TensorView all(values, {2, 3, 4});
//   TensorView corner = all.sliced(-1, 0, 2).transposed();  // Of shape [2, 2, 3].
//   ConstTensorView halves(bits, DType::fp16, {8, 8}, {1, 8});  // Column-major.
#pragma once

#include <array>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "tilewright/dtype.h"
#include "tilewright/error.h"

namespace tilewright {

inline constexpr int kMaxRank = 6;

// One number for each axis, outermost first: a shape, or strides.
class Dims {
 public:
  Dims() = default;
  // Throw if there are more than kMaxRank.
  explicit Dims(std::span<const std::int64_t> values);
  Dims(std::initializer_list<std::int64_t> values)
      : Dims(std::span(values.begin(), values.size())) {}

  int rank() const { return rank_; }
  // A negative axis counts from the innermost, which is -1. Throw if there is no such axis.
  std::int64_t operator[](int axis) const { return values_[position(axis)]; }
  std::int64_t& operator[](int axis) { return values_[position(axis)]; }
  const std::int64_t* begin() const { return values_.data(); }
  const std::int64_t* end() const { return values_.data() + rank_; }

  bool operator==(const Dims&) const = default;

 private:
  int position(int axis) const {
    if (axis < -rank_ || axis >= rank_) refuse_axis(axis);
    return axis < 0 ? axis + rank_ : axis;
  }
  [[noreturn]] void refuse_axis(int axis) const;

  std::array<std::int64_t, kMaxRank> values_ = {};
  int rank_ = 0;
};

// Such as "[2, 3, 4]".
std::string to_string(const Dims& dims);

// These throw if an extent is negative, or the shape too large for any memory.
std::int64_t element_count(const Dims& shape);
Dims row_major_strides(const Dims& shape);

namespace detail {

constexpr DType dtype_at(const float* /*element*/) { return DType::fp32; }
constexpr DType dtype_at(const std::complex<float>* /*element*/) { return DType::complex64; }
constexpr DType dtype_at(const std::int8_t* /*element*/) { return DType::int8; }
constexpr DType dtype_at(const std::int32_t* /*element*/) { return DType::int32; }

template <typename Pointer, typename Void>
concept TypedPointer =
    std::convertible_to<Pointer, Void*> && requires(Pointer pointer) { dtype_at(pointer); };

void check_element_count(const Dims& shape, std::size_t available);
void check_slice(const Dims& shape, int axis, std::int64_t begin, std::int64_t end);

}  // namespace detail

template <typename Void>
struct BasicTensorView {
  Void* data;  // The element whose indices are all 0.
  DType type;
  Dims shape;
  Dims strides;  // In elements. They may be negative or, in an input, zero.

  BasicTensorView(Void* first, DType element_type, const Dims& extents, const Dims& steps)
      : data(first), type(element_type), shape(extents), strides(steps) {}
  BasicTensorView(Void* first, DType element_type, const Dims& extents)
      : BasicTensorView(first, element_type, extents, row_major_strides(extents)) {}

  // float, std::complex<float>, int8_t and int32_t name their own type.
  template <detail::TypedPointer<Void> Pointer>
  BasicTensorView(Pointer first, const Dims& extents, const Dims& steps)
      : BasicTensorView(first, detail::dtype_at(first), extents, steps) {}
  template <detail::TypedPointer<Void> Pointer>
  BasicTensorView(Pointer first, const Dims& extents)
      : BasicTensorView(first, detail::dtype_at(first), extents) {}

  // All of a vector, std::array or span. Throws unless the shape has just that many elements.
  template <typename Range>
    requires detail::TypedPointer<decltype(std::declval<Range&>().data()), Void>
  BasicTensorView(Range& elements, const Dims& extents)
      : BasicTensorView(elements.data(), extents) {
    detail::check_element_count(extents, elements.size());
  }

  operator BasicTensorView<const void>() const
    requires(!std::is_const_v<Void>)
  {
    return {data, type, shape, strides};
  }

  BasicTensorView transposed(int axis = -2, int other_axis = -1) const {
    BasicTensorView view = *this;
    std::swap(view.shape[axis], view.shape[other_axis]);
    std::swap(view.strides[axis], view.strides[other_axis]);
    return view;
  }

  // Indices from `begin` up to, but not including, `end`.
  BasicTensorView sliced(int axis, std::int64_t begin, std::int64_t end) const {
    detail::check_slice(shape, axis, begin, end);
    using Byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
    BasicTensorView view = *this;
    view.shape[axis] = end - begin;
    if (element_count(view.shape) > 0) {
      view.data = static_cast<Byte*>(data) + begin * strides[axis] * size_of(type);
    }
    return view;
  }
};

using TensorView = BasicTensorView<void>;
using ConstTensorView = BasicTensorView<const void>;

}  // namespace tilewright
