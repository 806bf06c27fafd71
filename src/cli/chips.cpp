// `chips`.
#include <fmt/format.h>

#include "cli/commands.h"

namespace tilewright::cli {
namespace {

// Its name in a table, its name for programs, and its unit in a table.
struct Figure {
  std::string_view brief, full;
  std::int64_t unit;
  std::int64_t Chip::Bytes::* bytes;
};

constexpr auto kMemories = std::to_array<Figure>({
    {"L1 KiB", "l1_bytes", 1 << 10, &Chip::Bytes::l1},
    {"L0A", "l0a_bytes", 1 << 10, &Chip::Bytes::l0a},
    {"L0B", "l0b_bytes", 1 << 10, &Chip::Bytes::l0b},
    {"L0C", "l0c_bytes", 1 << 10, &Chip::Bytes::l0c},
    {"UB", "ub_bytes", 1 << 10, &Chip::Bytes::ub},
    {"L2 MiB", "l2_bytes", 1 << 20, &Chip::Bytes::l2},
});

std::vector<Heading> headings_for(bool brief) {
  std::vector<Heading> headings = {{"name"}};
  const auto add = [&](std::string_view in_table, std::string_view elsewhere) {
    headings.push_back({brief ? in_table : elsewhere, Align::right});
  };
  add("cube", "cube_cores");
  add("vector", "vector_cores");
  add("MHz", "clock_mhz");
  for (const Figure& memory : kMemories) add(memory.brief, memory.full);
  add("HBM TB/s", "hbm_tb_per_s");
  add("fp16 TFLOP/s", "fp16_peak_tflops");
  headings.push_back({"aliases"});
  return headings;
}

void append_chip(Record record, bool brief, const BuiltinChip& entry) {
  const Chip& chip = entry.chip;
  record.text(chip.name);
  record.integer(chip.cube_cores);
  record.integer(chip.vector_cores);
  record.real(chip.clock_mhz, 0);
  for (const Figure& memory : kMemories) {
    record.integer(chip.bytes.*memory.bytes / (brief ? memory.unit : 1));
  }
  record.real(chip.hbm_tb_per_s);
  record.real(chip.peak_tflops(DType::fp16), 1);
  record.text(fmt::to_string(fmt::join(entry.aliases, " ")));
}

}  // namespace

bool chips(const Arguments& arguments, OutputFile& output) {
  const bool brief = is_for_people(arguments.format);
  Sheet sheet(output, arguments.format, headings_for(brief),
              arguments.format == Format::html ? "Chips" : "");
  std::string out;
  if (arguments.chip) {
    append_chip({sheet, out}, brief, {load_chip(*arguments.chip)});
  } else {
    for (const BuiltinChip& entry : builtin_chips()) append_chip({sheet, out}, brief, entry);
  }
  sheet.write_all(out);
  sheet.finish();
  return false;
}

}  // namespace tilewright::cli
