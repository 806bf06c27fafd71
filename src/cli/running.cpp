// `run`. Cases go one at a time, since each has the whole device, but a batch of them is read and
// vetted first, so that a mistake near the end of a file does not wait for the runs before it.
#include <fmt/core.h>

#include <cmath>
#include <sstream>

#include "cli/commands.h"
#include "core/fail.h"
#include "io/display.h"
#include "io/pipeline.h"
#include "io/plan_file.h"
#include "io/progress.h"
#include "io/run_file.h"
#include "ops/devices.h"

namespace tilewright::cli {
namespace {

// A case and, on the simulator, its plan or its route.
struct Run {
  Case c;
  std::optional<Plan> plan;
  std::optional<RoutePlan> route;
};

// The rows to run: cases, or with --plans the plans, which carry their cases or name them.
class RunInput {
 public:
  RunInput(const Arguments& arguments, bool simulated) : arguments_(arguments) {
    if (simulated) chip = chosen_chip(arguments);
    if (arguments.plans.empty()) {
      table = CaseInput(arguments).table;
    } else {
      open_plans();
    }
    cases.emplace(*table);
  }

  bool is_wanted(const Row& row) const {
    return !arguments_.only_id || cases->id(row) == *arguments_.only_id;
  }

  Run read(const Row& row) const {
    Run run = {plans_ ? plans_->read_case(row) : cases->read(row)};
    if (!chip) return run;
    cases->on_behalf_of(row, [&] {
      run.route = plans_ ? plans_->read_route(row, run.c, *chip)
                         : route_of(run.c, *chip, arguments_.arithmetic);
      if (run.route) return;
      run.plan = plans_ ? plans_->read_plan(row, run.c, *chip)
                        : make_plan(run.c.problem, *chip, arguments_.plan);
    });
    return run;
  }

  std::optional<Chip> chip;
  std::unique_ptr<Table> table;
  std::optional<CaseReader> cases;

 private:
  void open_plans() {
    if (!arguments_.case_flags.empty() || (arguments_.input == "-" && arguments_.plans == "-")) {
      fail(ErrorCode::invalid_argument, "with --plans, the cases must be in a file of their own");
    }
    if (!arguments_.input.empty()) index_.emplace(InputFile{arguments_.input, arguments_.encoding});
    table = open_plan_file({arguments_.plans, arguments_.encoding});
    table->on_note = tell_note;
    plans_.emplace(*table, index_ ? &*index_ : nullptr);
  }

  const Arguments& arguments_;
  std::optional<CaseIndex> index_;
  std::optional<PlanReader> plans_;
};

void refuse_simulator_options(const Arguments& arguments, const Device& device) {
  if (!arguments.chip && !arguments.plan.strategy && arguments.plans.empty() &&
      arguments.trace.empty() && arguments.arithmetic == Arithmetic::fp32) {
    return;
  }
  fail(ErrorCode::invalid_argument,
       "--chip, --strategy, --plans and --trace need --device sim, but the device is {}",
       device.name());
}

void tell_findings(const Arguments& arguments, const Case& c, const Simulation& simulation) {
  const auto asked = arguments.plan.strategy;
  if (asked && name_of(*asked) != simulation.strategy) {
    tell_note(fmt::format("case {} ran as {}; `tilewright explain` says why not as {}",
                          quoted_excerpt(c.id), simulation.strategy, name_of(*asked)));
  }
  for (const sim::Fault& fault : simulation.report.faults) {
    tell(fmt::format("case {}:\n{}", quoted_excerpt(c.id), to_string(fault)));
  }
}

void save_trace(const sim::Report& report, const std::string& path) {
  std::ostringstream text;
  write_trace(report, text);
  OutputFile file(path);
  file.write(text.view());
  file.commit();
  if (report.spans_dropped > 0) {
    tell_note(fmt::format("the trace lacks the last {}", count_of(report.spans_dropped, "span")));
  }
}

std::string summary(const RunOptions& options, std::int64_t runs, std::int64_t wrong) {
  if (options.verify) {
    return fmt::format("{} compared with double precision, {} wrong.", count_of(runs, "result"),
                       wrong == 0 ? "none" : std::to_string(wrong));
  }
  return fmt::format("{} timed, not verified{}.", count_of(runs - wrong, "case"),
                     wrong == 0 ? "" : fmt::format("; {} could not run", wrong));
}

}  // namespace

bool run(const Arguments& arguments, OutputFile& output) {
  Device& device = arguments.device ? device_named(*arguments.device) : default_device();
  const bool simulated = device.name() == "sim";
  if (!simulated) refuse_simulator_options(arguments, device);
  const RunInput input(arguments, simulated);
  const RunOptions options = {arguments.run.verify, !arguments.trace.empty()};
  if (options.trace &&
      (arguments.trace == arguments.output || overwrites(arguments.trace, arguments.output))) {
    fail(ErrorCode::invalid_argument, "the trace and the results cannot both go to {}",
         arguments.trace);
  }
  Sheet sheet(output, arguments.format, run_headings(arguments.format, simulated),
              input.chip ? fmt::format("Runs on {}, with simulated times", input.chip->name)
                         : fmt::format("Runs on {}, with measured times", device.description()));
  const auto record_of = [&](const Case& c, const RunResult& result) {
    std::string out;
    append_run(sheet, out, c, device.name(), result);
    return out;
  };

  Progress progress;
  std::int64_t vetted = 0;
  std::int64_t runs = 0;
  std::int64_t wrong = 0;
  double fraction_before = 0;
  sim::Report traced;
  for (std::vector<Row> rows; read_batch(*input.table, rows), !rows.empty();) {
    std::erase_if(rows, [&](const Row& row) { return !input.is_wanted(row); });
    for (const Row& row : rows) {
      const Case c = input.read(row).c;
      input.cases->on_behalf_of(row, [&] { require_runnable(device, c, options); });
      RunResult blank = {.verification = Verification{}};
      if (simulated) blank.simulation.emplace();
      sheet.make_room(record_of(c, blank));
      if (++vetted > 1 && options.trace) {
        fail(ErrorCode::invalid_argument, "--trace takes one case; choose it with --case");
      }
    }
    const std::optional<double> fraction_after = input.table->fraction_read();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double share = static_cast<double>(i) / static_cast<double>(rows.size());
      progress.show(runs, fraction_after ? std::lerp(fraction_before, *fraction_after, share)
                                         : fraction_after);
      const Run one = input.read(rows[i]);
      RunResult result = input.cases->on_behalf_of(rows[i], [&] {
        if (one.route) return simulate_case(one.c, *one.route, options);
        return one.plan ? simulate_case(one.c, *one.plan, options)
                        : run_case(device, one.c, options);
      });
      ++runs;
      if (result.verification && !result.verification->fault.empty()) ++wrong;
      progress.hide();
      sheet.write(record_of(one.c, result));
      if (result.simulation) {
        tell_findings(arguments, one.c, *result.simulation);
        traced = std::move(result.simulation->report);
      }
    }
    fraction_before = fraction_after.value_or(0);
  }
  if (arguments.only_id && runs == 0) {
    fail(ErrorCode::invalid_argument, "there is no case with the case_id {}",
         quoted_excerpt(*arguments.only_id));
  }
  if (options.trace) save_trace(traced, arguments.trace);
  return conclude(arguments, sheet, wrong > 0, summary(options, runs, wrong));
}

}  // namespace tilewright::cli
