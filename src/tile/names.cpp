#include <array>
#include <utility>

#include "core/fail.h"
#include "core/text.h"
#include "tilewright/tile/sync.h"
#include "tilewright/tile/type.h"

namespace tilewright::tile {
namespace {

template <std::size_t N>
using Names = std::array<std::string_view, N>;

constexpr Names<14> kElements = {"fp16",  "bf16",   "fp32",   "fp8_e4m3", "fp8_e5m2",
                                 "e8m0",  "int8",   "int16",  "int32",    "int64",
                                 "uint8", "uint16", "uint32", "uint64"};
constexpr Names<6> kLayouts = {"ND", "DN", "NZ", "ZN", "ZZ", "NN"};
constexpr Names<10> kBuffers = {
    "UB",     "L1",     "L0A",      "L0B", "L0C", "bias table", "fixpipe buffer",
    "L0A_MX", "L0B_MX", "registers"};
constexpr Names<9> kSpaceNames = {"vec",  "mat",     "left",       "right",      "acc",
                                  "bias", "scaling", "scale_left", "scale_right"};
constexpr Names<kPipeCount> kPipes = {"S", "MTE2", "MTE1", "M", "FIX", "V", "MTE3"};

constexpr auto kSharedTypes = std::to_array<std::pair<DType, Element>>({
    {DType::fp16, Element::fp16},
    {DType::bf16, Element::bf16},
    {DType::fp32, Element::fp32},
    {DType::int8, Element::int8},
    {DType::int32, Element::int32},
    {DType::fp8_e4m3, Element::fp8_e4m3},
    {DType::fp8_e5m2, Element::fp8_e5m2},
});

template <typename Enum, std::size_t N>
std::optional<Enum> find(const Names<N>& names, std::string_view text) {
  for (std::size_t i = 0; i < N; ++i) {
    if (equal_ignoring_case(names[i], text)) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace

Element element_of(DType type) {
  for (const auto& [dtype, element] : kSharedTypes) {
    if (dtype == type) return element;
  }
  fail(ErrorCode::not_supported, "no tile holds {}; use pairs of fp32", name_of(type));
}

std::optional<DType> dtype_of(Element element) {
  for (const auto& [dtype, same] : kSharedTypes) {
    if (same == element) return dtype;
  }
  return std::nullopt;
}

std::string_view name_of(Element element) {
  return kElements.at(static_cast<std::size_t>(element));
}
std::string_view name_of(Layout layout) { return kLayouts.at(static_cast<std::size_t>(layout)); }
std::string_view name_of(MemorySpace space) { return kBuffers.at(static_cast<std::size_t>(space)); }
std::string_view name_of(Pipe pipe) { return kPipes.at(static_cast<std::size_t>(pipe)); }
std::string to_string(Shape shape) { return fmt::format("[{}, {}]", shape.rows, shape.cols); }
std::string to_string(Offset offset) { return fmt::format("({}, {})", offset.row, offset.col); }

std::optional<Element> parse_element(std::string_view text) {
  const std::optional<DType> type = parse_dtype(text);
  return type && type != DType::complex64 ? element_of(*type) : find<Element>(kElements, text);
}

std::optional<Layout> parse_layout(std::string_view text) { return find<Layout>(kLayouts, text); }

std::optional<MemorySpace> parse_memory_space(std::string_view text) {
  const auto space = find<MemorySpace>(kSpaceNames, text);
  return space ? space : find<MemorySpace>(kBuffers, text);
}

}  // namespace tilewright::tile
