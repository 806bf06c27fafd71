// `layout`.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "cli/commands.h"
#include "core/fail.h"
#include "tile/placement.h"

namespace tilewright::cli {
namespace {

using namespace tile;

constexpr auto kBadUsage = ErrorCode::invalid_argument;

// Two numbers with an x or a comma between them.
Shape parse_pair(const char* flag, std::string_view text, const char* example) {
  const auto number = [&](std::string_view digits) {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc() || end != digits.end()) {
      fail(kBadUsage, "{} {}: expected two whole numbers, such as {}", flag, text, example);
    }
    return value;
  };
  const std::size_t cut = std::min(text.find_first_of("xX,"), text.size());
  return {number(text.substr(0, cut)), number(text.substr(std::min(cut + 1, text.size())))};
}

template <typename Value>
Value known(std::optional<Value> value, const char* flag, const std::string& text,
            const char* choices) {
  if (!value) fail(kBadUsage, "{} {}: expected {}", flag, text, choices);
  return *value;
}

TileType type_of(const LayoutArguments& flags, const Chip& chip) {
  TileType type = {parse_pair("--shape", flags.shape, "64x64"),
                   known(parse_element(flags.dtype), "--dtype", flags.dtype,
                         "an element type, such as fp16 or int8"),
                   known(parse_memory_space(flags.space), "--space", flags.space,
                         "vec, mat, left, right or acc")};
  if (flags.valid) type.valid_shape = parse_pair("--valid", *flags.valid, "8x24");
  if (flags.layout) {
    type.layout =
        known(parse_layout(*flags.layout), "--layout", *flags.layout, "ND, DN, NZ, ZN, ZZ or NN");
  }
  type.compact = flags.compact;
  type = resolve(type, chip);
  if (const std::int64_t room = capacity_of(type.target_memory, chip); bytes_of(type) > room) {
    fail(kBadUsage, "the tile takes {} bytes, but {} of {} has {}", bytes_of(type),
         name_of(type.target_memory), chip.name, room);
  }
  return type;
}

// A tile as a grid of cells: fractals, or else whole rows or columns.
struct Grid {
  explicit Grid(const TileType& resolved)
      : type(resolved),
        valid(initial_valid_shape(type)),
        pitch(compact_pitch(type, valid)),
        placement(place(type, 0, pitch)),
        cell(placement.fractal()             ? fractal_shape(type)
             : layout_of(type) == Layout::nd ? Shape{1, type.shape.cols}
                                             : Shape{type.shape.rows, 1}) {}

  bool has_valid(Offset at) const { return at.row < valid.rows && at.col < valid.cols; }
  // Beyond a compact pitch there is no place for an element: those bytes are another's.
  bool has_place(Offset at) const {
    return pitch_side(layout_of(type), {at.row, at.col}) <
           pitch - (type.compact == 2 && placement.fractal() ? 1 : 0);
  }

  TileType type;
  Shape valid;
  std::int64_t pitch;
  Placement placement;
  Shape cell;
};

std::string describe(const Grid& grid) {
  const TileType& type = grid.type;
  std::string text = fmt::format("{} {} {} in {}, valid {}, compact = {}\n", name_of(type.dtype),
                                 to_string(type.shape), name_of(layout_of(type)),
                                 name_of(type.target_memory), to_string(grid.valid), type.compact);
  if (type.fractal && grid.placement.fractal()) {
    text += fmt::format("fractals of {}, {} bytes each; ", to_string(grid.cell), *type.fractal);
  }
  const std::int64_t end =
      grid.placement.address({grid.valid.rows - 1, grid.valid.cols - 1}) + size_of(type.dtype);
  text += fmt::format("pitch {}\n{} bytes reserved; the valid elements end at byte {}\n",
                      grid.pitch, bytes_of(type), end);
  if (end > bytes_of(type)) {
    text += fmt::format("That is {} bytes too far: declare the spare row or column.\n",
                        end - bytes_of(type));
  }
  return text;
}

std::string draw(const Grid& grid) {
  constexpr std::int64_t kMostRows = 32;
  constexpr std::int64_t kMostCols = 10;
  const Shape shape = grid.type.shape;
  const Shape shown = {std::min(shape.rows, kMostRows * grid.cell.rows),
                       std::min(shape.cols, kMostCols * grid.cell.cols)};
  std::string text = "row\\col";
  for (std::int64_t col = 0; col < shown.cols; col += grid.cell.cols)
    text += fmt::format("{:>8} ", col);
  for (std::int64_t row = 0; row < shown.rows; row += grid.cell.rows) {
    text.pop_back();
    text += fmt::format("\n{:>7}", row);
    for (std::int64_t col = 0; col < shown.cols; col += grid.cell.cols) {
      const Offset at = {row, col};
      const std::string offset =
          grid.has_place(at) ? fmt::format("{:#06x}", grid.placement.address(at)) : ".";
      text += grid.has_valid(at) ? fmt::format("{:>9}", '[' + offset + ']')
                                 : fmt::format("{:>8} ", offset);
    }
    if (text.back() != ' ') text += ' ';
  }
  text.back() = '\n';
  text += "\n[offset] holds valid elements; a dot has no place at this pitch.\n";
  if (shown != shape)
    text += fmt::format("Only the first {} is drawn; --format csv lists all.\n", to_string(shown));
  return text;
}

void list(const Grid& grid, Sheet sheet) {
  std::string out;
  for (std::int64_t row = 0; row < grid.type.shape.rows; row += grid.cell.rows) {
    for (std::int64_t col = 0; col < grid.type.shape.cols; col += grid.cell.cols) {
      if (!grid.has_place({row, col})) continue;
      Record record(sheet, out);
      for (const std::int64_t number :
           {row, col, grid.cell.rows, grid.cell.cols, grid.placement.address({row, col})}) {
        record.integer(number);
      }
      record.flag(grid.has_valid({row, col}));
    }
  }
  sheet.write_all(out);
  sheet.finish();
}

}  // namespace

bool layout(const Arguments& arguments, OutputFile& output) {
  const Grid grid(type_of(arguments.layout, chosen_chip(arguments)));
  if (const std::optional<std::string>& text = arguments.layout.at) {
    const auto [row, col] = parse_pair("--at", *text, "7,23");
    if (row < 0 || col < 0 || row >= grid.type.shape.rows || col >= grid.type.shape.cols) {
      fail(kBadUsage, "--at {}: outside the shape {}", *text, to_string(grid.type.shape));
    }
    if (!grid.has_place({row, col})) {
      fail(kBadUsage,
           "--at {}: with the valid shape {} the pitch is {}, and that element has no place", *text,
           to_string(grid.valid), grid.pitch);
    }
    output.write(fmt::format("{}\n", grid.placement.address({row, col})));
  } else if (arguments.format == Format::table) {
    output.write(describe(grid) + '\n' + draw(grid));
  } else {
    list(grid, Sheet(output, arguments.format,
                     {{"row"}, {"col"}, {"rows"}, {"cols"}, {"offset"}, {"valid"}}));
  }
  return false;
}

}  // namespace tilewright::cli
