#include "sim/cluster.h"

#include <algorithm>

namespace tilewright::sim {
namespace {

constexpr Mark kUntraced = kDefined - 1;  // For when the other marks have run out.

std::string describe(const TileType& type) {
  return fmt::format("{} {} {}", type.dtype, type.shape, layout_of(type));
}

// The part beyond the usable bytes is drawn with '!'.
std::string bar(Range bytes, std::int64_t usable, std::int64_t total) {
  constexpr std::int64_t kCells = 32;
  const std::int64_t cell = ceil_div(total, kCells);
  std::string text(kCells, '.');
  for (std::int64_t i = bytes.begin / cell; i < ceil_div(bytes.end, cell); ++i) {
    text[i] = std::min((i + 1) * cell, bytes.end) > usable ? '!' : '#';
  }
  return text;
}

}  // namespace

// Fresh pages cost nothing until they are touched, and a mark of zero is kUnwritten.
Buffer::Buffer(std::int64_t size)
    : storage(static_cast<std::byte*>(std::calloc(2 * size + kLineBytes, 1))) {
  if (!storage) throw std::bad_alloc();
  data = next_line(storage.get());
  marks = reinterpret_cast<Mark*>(data + size);
}

bool Buffer::is_defined(Range bytes) const {
  bool all = true;
  history.for_each(bytes, [&](Range part, const History& past) {
    all &= past.defined || *std::min_element(marks + part.begin, marks + part.end) == kDefined;
  });
  return all;
}

Buffer& Cluster::buffer(MemorySpace space, int member) {
  std::unique_ptr<Buffer>& buffer = buffers_[member][index_of(space)];
  if (!buffer) buffer = std::make_unique<Buffer>(capacity_of(space, chip_));
  return *buffer;
}

std::int32_t Cluster::declare(Declaration declaration) {
  const TileType& type = declaration.type;
  const Location where = declaration.issue.where;
  const unsigned member = 1U << roster_.member(declaration.issue.core);
  const auto [entry, is_new] = ids_.try_emplace(
      {where.line, declaration.bytes.begin, declaration.bytes.end, type.target_memory, type.dtype,
       type.shape.cols, where.file, declaration.name},
      static_cast<std::int32_t>(declarations_.size()));
  if (is_new) declarations_.push_back(std::move(declaration));
  declarations_[entry->second].members |= member;
  return entry->second;
}

std::string Cluster::tile_name(std::int32_t tile) const {
  const Declaration& declaration = declarations_[tile];
  if (declaration.type.target_memory == MemorySpace::registers) return declaration.name;
  return fmt::format("tile '{}'", declaration.name);
}

Site Cluster::declaration_site(std::int32_t tile) const {
  const Declaration& declaration = declarations_[tile];
  return roster_.site(
      declaration.issue,
      fmt::format("declares {}: {} at {} {:#x}", tile_name(tile), describe(declaration.type),
                  declaration.type.target_memory, declaration.bytes.begin));
}

std::string Cluster::draw(MemorySpace space, int core, std::int64_t usable) const {
  constexpr std::size_t kMaxLines = 32;
  std::vector<const Declaration*> tiles;
  std::int64_t total = usable;
  for (const Declaration& tile : declarations_) {
    if (tile.type.target_memory != space || (tile.members >> roster_.member(core) & 1) == 0)
      continue;
    tiles.push_back(&tile);
    total = std::max(total, tile.bytes.end);
  }
  std::stable_sort(tiles.begin(), tiles.end(), [](const Declaration* a, const Declaration* b) {
    return a->bytes.begin < b->bytes.begin;
  });

  std::string text;
  const auto line = [&](Range bytes, std::string_view what) {
    text += fmt::format("{:#07x}..{:#07x} |{}| {:>7} B  {}\n", bytes.begin, bytes.end,
                        bar(bytes, usable, total), bytes.end - bytes.begin, what);
  };
  const std::int64_t capacity = capacity_of(space, chip_);
  const std::int64_t top =
      capacity + (space == MemorySpace::vec ? generation_of(chip_).reserved_ub_bytes : 0);
  total = std::max(total, top);
  const std::size_t hidden = tiles.size() - std::min(tiles.size(), kMaxLines);
  if (hidden > 0) text += fmt::format("({} tiles at lower addresses)\n", hidden);
  for (const Declaration* tile : std::span(tiles).subspan(hidden)) {
    line(tile->bytes,
         fmt::format("'{}' {}, line {}", tile->name, describe(tile->type), tile->issue.where.line));
  }
  if (usable < capacity) line({usable, capacity}, "reserved for the SIMT data cache");
  if (capacity < top) line({capacity, top}, "reserved by the compiler");
  return text;
}

Mark Cluster::mark_for(const Cause& cause) {
  const auto same = [&](const Cause& known) {
    return known.reason == cause.reason && known.tile == cause.tile &&
           known.reader.where.line == cause.reader.where.line &&
           known.reader.core == cause.reader.core && known.writer_tile == cause.writer_tile;
  };
  const auto index = std::ranges::find_if(causes_, same) - causes_.begin();
  if (index + 1 == kUntraced) return kUntraced;
  if (index == std::ssize(causes_)) causes_.emplace_back();
  causes_[index] = cause;
  return static_cast<Mark>(index + 1);
}

Fault Cluster::explain(Mark mark, const Issue& user, std::string action) const {
  Fault fault = {.kind = FaultKind::unwritten, .message = "bytes that are undefined"};
  fault.sites = {roster_.site(user, std::move(action))};
  if (mark == kUntraced) return fault;

  const Cause& cause = causes_[mark - 1];
  const std::string tile = tile_name(cause.tile);
  const bool accumulates =
      std::string_view(cause.reader.operation) == "matmul_acc" && cause.space == MemorySpace::acc;
  if (cause.reader != user) {
    fault.sites.push_back(roster_.site(cause.reader, "reads those bytes from " + tile));
  }
  fault.bytes = describe_bytes(name_of(cause.space), cause.bytes);
  fault.fix =
      "narrow the reader with set_validshape to what was written, or define the rest first "
      "with fillpad or expands";
  switch (cause.reason) {
    case Cause::Reason::unwritten:
      fault.message = fmt::format("bytes of {} that were never written", tile);
      if (accumulates) fault.fix = "start the sum with matmul, and use matmul_acc for later blocks";
      fault.sites.push_back(declaration_site(cause.tile));
      break;
    case Cause::Reason::stale:
      fault.message = fmt::format("bytes of {} that its last, narrower load did not replace", tile);
      fault.sites.push_back(roster_.site(cause.writer, "left them there in an earlier step"));
      break;
    case Cause::Reason::overwritten: {
      const std::string other = tile_name(cause.writer_tile);
      const Range own = declarations_[cause.tile].bytes;
      const Range theirs = declarations_[cause.writer_tile].bytes;
      fault.kind = FaultKind::overwritten;
      fault.message =
          fmt::format("bytes of {} that were since overwritten through {}", tile, other);
      fault.sites.push_back(roster_.site(cause.writer, "overwrites them through " + other));
      fault.sites.push_back(declaration_site(cause.tile));
      fault.sites.push_back(declaration_site(cause.writer_tile));
      fault.fix = fmt::format(
          "the two tiles share {} bytes; move them apart, counting the padding of whole fractals, "
          "or make one a view of the other if they are meant to be the same data",
          std::min(own.end, theirs.end) - std::max(own.begin, theirs.begin));
      break;
    }
  }
  return fault;
}

}  // namespace tilewright::sim
