#include "analysis/random_data.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>

#include "core/arithmetic.h"
#include "core/elements.h"
#include "core/thread_pool.h"

namespace tilewright {

RandomMatrices::RandomMatrices(const Storage& storage, std::uint64_t seed)
    : storage_(storage), seed_(seed), palette_(&palette_of(storage.type)) {}

const RandomMatrices::Palette& RandomMatrices::palette_of(DType type) {
  static std::array<std::once_flag, kDTypes.size()> made;
  static std::array<std::optional<Palette>, kDTypes.size()> palettes;
  const auto index = static_cast<std::size_t>(type);
  std::call_once(made[index], [&] {
    Palette& palette = palettes[index].emplace();
    const auto uniform = [](std::int64_t i) {
      return static_cast<double>(random_bits(0, i) >> 11) * 0x1p-52 - 1;
    };
    for (std::int64_t i = 0; i < std::ssize(palette.codes); ++i) {
      // Values come in opposite pairs, or long sums would drift instead of wander.
      std::complex<double> value(uniform(i | 1), uniform((i | 1) + 1));
      if (i % 2 == 1) value = -value;
      if (is_integer(type)) value = std::floor(128 * value.real());
      store_element(type, &palette.codes[i], value);
      palette.values[i] = load_element(type, &palette.codes[i]);
    }
  });
  return *palettes[index];
}

template <std::size_t Bytes>
void RandomMatrices::write_elements(char* to, std::int64_t begin, std::int64_t end) const {
  const RandomMatrices self = *this;  // Stores through `to` cannot alias a copy.
  const Storage& s = self.storage_;
  for (std::int64_t line = begin / s.line_stride; line * s.line_stride < end; ++line) {
    const std::int64_t start = line * s.line_stride;
    const std::int64_t item = line / s.lines();
    const std::int64_t across = line % s.lines();
    const std::int64_t stop = std::min(end - start, s.line_stride);
    std::int64_t along = std::max<std::int64_t>(begin - start, 0);
    for (; along < std::min(stop, s.line_length()); ++along) {
      const std::size_t index =
          s.lines_are_rows ? self.pick(item, across, along) : self.pick(item, along, across);
      std::memcpy(to + (start + along) * Bytes, &self.palette_->codes[index], Bytes);
    }
    if (along < stop) std::memset(to + (start + along) * Bytes, kPoison, (stop - along) * Bytes);
  }
}

void RandomMatrices::write(void* to) const {
  constexpr std::int64_t kTaskElements = 1 << 16;
  const std::int64_t elements =
      static_cast<std::int64_t>(storage_.bytes()) / size_of(storage_.type);
  parallel_for(ceil_div(elements, kTaskElements), thread_count(), [&](std::int64_t task, int) {
    const std::int64_t begin = task * kTaskElements;
    const std::int64_t end = std::min(begin + kTaskElements, elements);
    switch (size_of(storage_.type)) {
      case 1: return write_elements<1>(static_cast<char*>(to), begin, end);
      case 2: return write_elements<2>(static_cast<char*>(to), begin, end);
      case 4: return write_elements<4>(static_cast<char*>(to), begin, end);
      default: return write_elements<8>(static_cast<char*>(to), begin, end);
    }
  });
}

}  // namespace tilewright
