// `run`. Cases go one at a time, since each has the whole device, but a batch of them is read and
// vetted first, so that a mistake near the end of a file does not wait for the runs before it.
#include <fmt/core.h>

#include <cmath>

#include "cli/commands.h"
#include "io/pipeline.h"
#include "io/progress.h"
#include "io/run_file.h"
#include "ops/devices.h"

namespace tilewright::cli {

bool run(const Arguments& arguments, OutputFile& output) {
  Device& device = arguments.device ? device_named(*arguments.device) : default_device();
  const CaseInput input(arguments);
  Sheet sheet(output, arguments.format, run_headings(arguments.format),
              fmt::format("Runs on {}, with measured times", device.description()));
  const auto record_of = [&](const Case& c, const RunResult& result) {
    std::string out;
    append_run(sheet, out, c, device.name(), result);
    return out;
  };

  Progress progress;
  std::int64_t runs = 0;
  std::int64_t wrong = 0;
  double fraction_before = 0;
  for (std::vector<Row> rows; read_batch(*input.table, rows), !rows.empty();) {
    for (const Row& row : rows) {
      const Case c = input.reader.read(row);
      input.reader.on_behalf_of(row, [&] { require_runnable(device, c, arguments.run); });
      sheet.make_room(record_of(c, {.verification = Verification{}}));
    }
    const std::optional<double> fraction_after = input.table->fraction_read();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double share = static_cast<double>(i) / static_cast<double>(rows.size());
      progress.show(runs, fraction_after ? std::lerp(fraction_before, *fraction_after, share)
                                         : fraction_after);
      const Case c = input.reader.read(rows[i]);
      const RunResult result =
          input.reader.on_behalf_of(rows[i], [&] { return run_case(device, c, arguments.run); });
      ++runs;
      if (result.verification && !result.verification->fault.empty()) ++wrong;
      progress.hide();
      sheet.write(record_of(c, result));
    }
    fraction_before = fraction_after.value_or(0);
  }
  const std::string verdict = wrong == 0 ? "none wrong" : fmt::format("{} wrong", wrong);
  return conclude(arguments, sheet, wrong > 0,
                  arguments.run.verify ? fmt::format("{} compared with double precision, {}.",
                                                     count_of(runs, "result"), verdict)
                                       : count_of(runs, "case") + " timed, not verified.");
}

}  // namespace tilewright::cli
