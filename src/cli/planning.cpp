// `plan`, `check` and `explain`.
#include <atomic>
#include <mutex>

#include "cli/commands.h"
#include "core/fail.h"
#include "io/display.h"
#include "io/explanation_file.h"
#include "io/pipeline.h"
#include "io/plan_file.h"

namespace tilewright::cli {
namespace {

bool conclude_plans(const Arguments& arguments, Sheet& sheet, const Chip& chip, std::int64_t plans,
                    std::int64_t infeasible) {
  const std::string verdict =
      infeasible == 0 ? "no violations" : fmt::format("{} with violations", infeasible);
  return conclude(arguments, sheet, infeasible > 0,
                  fmt::format("{} for {}, {}.", count_of(plans, "plan"), chip.name, verdict));
}

void append_violations(const Sheet& sheet, std::string& out, const Row& row, const Case& c,
                       const Report& report) {
  for (const Violation& violation : report.violations) {
    Record record(sheet, out);
    record.integer(row.line());
    record.text(c.id);
    record.text(name_of(report.plan.strategy));
    record.text(to_string(violation));
  }
}

}  // namespace

bool plan(const Arguments& arguments, OutputFile& output) {
  const Chip chip = chosen_chip(arguments);
  const CaseInput input(arguments);
  Sheet sheet(output, arguments.format, plan_headings(arguments.format),
              fmt::format("Plans for {}, with predicted times", chip.name));
  std::atomic<std::int64_t> infeasible = 0;
  const auto plans = convert_rows(*input.table, sheet, [&](const Row& row, std::string& out) {
    const Case c = input.reader.read(row);
    const auto route =
        input.reader.on_behalf_of(row, [&] { return route_of(c, chip, arguments.arithmetic); });
    if (route) return append_route(sheet, out, c, *route);
    const Report report = input.reader.on_behalf_of(
        row, [&] { return assess(make_plan(c.problem, chip, arguments.plan)); });
    if (!report.violations.empty()) ++infeasible;
    append_plan(sheet, out, c, report);
  });
  return conclude_plans(arguments, sheet, chip, plans, infeasible);
}

bool check(const Arguments& arguments, OutputFile& output) {
  if (arguments.input == "-" && arguments.cases == "-") {
    fail(ErrorCode::invalid_argument, "the plans and --cases cannot both be standard input");
  }
  const Chip chip = chosen_chip(arguments);
  std::optional<CaseIndex> index;
  if (!arguments.cases.empty()) index.emplace(InputFile{arguments.cases, arguments.encoding});
  const auto table = open_plan_file({arguments.input, arguments.encoding});
  table->on_note = tell_note;
  const PlanReader reader(*table, index ? &*index : nullptr);

  const bool only_violations = arguments.format == Format::table;
  Sheet sheet(
      output, arguments.format,
      only_violations
          ? std::vector<Heading>{{"line", Align::right}, {"case"}, {"strategy"}, {"violation"}}
          : plan_headings(arguments.format));
  std::atomic<std::int64_t> infeasible = 0;
  std::once_flag told_of_chip;
  const auto plans = convert_rows(*table, sheet, [&](const Row& row, std::string& out) {
    const Case c = reader.read_case(row);
    if (const auto named = reader.chip_name(row); !named.empty() && named != chip.name) {
      std::call_once(told_of_chip, [&] {
        tell_note(fmt::format("plans made for {} are being checked for {}; --chip chooses",
                              quoted_excerpt(named), chip.name));
      });
    }
    if (const auto route = reader.read_route(row, c, chip)) {
      if (!only_violations) append_route(sheet, out, c, *route);
      return;
    }
    const Report report = assess(reader.read_plan(row, c, chip));
    if (!report.violations.empty()) ++infeasible;
    only_violations ? append_violations(sheet, out, row, c, report)
                    : append_plan(sheet, out, c, report);
  });
  return conclude_plans(arguments, sheet, chip, plans, infeasible);
}

bool explain(const Arguments& arguments, OutputFile& output) {
  if (arguments.arithmetic != Arithmetic::fp32) {
    fail(ErrorCode::not_supported, "{} has no candidates to explain; use `plan`", kSplitName);
  }
  const Chip chip = chosen_chip(arguments);
  const CaseInput input(arguments);
  Sheet sheet(output, arguments.format, candidate_headings());
  std::int64_t explained = 0;
  bool infeasible = false;
  for (Row row; input.table->next(row);) {
    if (arguments.only_id && input.reader.id(row) != *arguments.only_id) continue;
    const Case c = input.reader.read(row);
    const Explanation explanation = input.reader.on_behalf_of(
        row, [&] { return tilewright::explain(c.problem, chip, arguments.plan); });
    infeasible = infeasible || !explanation.chosen.violations.empty();
    if (arguments.format == Format::table) {
      if (explained > 0) output.write("\n\n");
      write_explanation_page(output, c, explanation);
    } else {
      std::string out;
      append_candidates(sheet, out, c, explanation);
      sheet.write(out);
    }
    ++explained;
  }
  if (explained == 0) {
    fail(ErrorCode::invalid_argument, "there is no case {}",
         arguments.only_id ? "with the case_id " + quoted_excerpt(*arguments.only_id)
                           : "to explain");
  }
  sheet.finish();
  return infeasible;
}

}  // namespace tilewright::cli
