#include "io/arg_max_grad_writer.h"

#include <fmt/format.h>

#include <map>
#include <variant>

#include "io/display.h"
#include "io/run_file.h"
#include "plan/arg_max_grad/chunks.h"
#include "tilewright/plan_fields.h"

namespace tilewright {
namespace {

struct Finding {
  std::string text;
};
using Cell = std::variant<std::int64_t, double, bool, std::string, std::string_view, Finding>;
using Cells = std::map<std::string_view, Cell>;

struct AppendCell {
  Record& record;

  void operator()(std::int64_t value) const { record.integer(value); }
  void operator()(double value) const { record.real(value); }
  void operator()(bool value) const { record.flag(value); }
  void operator()(std::string_view value) const { record.text(value); }
  void operator()(const Finding& value) const { record.finding(value.text); }
};

void append(const Columns& columns, std::string& out, const Cells& cells) {
  Record record(columns, out);
  for (const Heading& heading : columns.headings()) {
    const auto cell = cells.find(heading.name);
    cell == cells.end() ? record.empty() : std::visit(AppendCell{record}, cell->second);
  }
}

Cell verdict_on(const std::string& fault) {
  return fault.empty() ? Cell(std::string_view("yes")) : Finding{"no: " + fault};
}

Cells cells_of(const ArgMaxGradCase& c) {
  const std::string shape = fmt::to_string(fmt::join(c.problem.shape, "x"));
  return {{"case_id", c.id},
          {"case", c.id},
          {"op", kArgMaxGradOp},
          {"shape", shape},
          {"dim", c.problem.dimension},
          {"dtype", name_of(c.problem.dtype)},
          // A table of products has no column for these.
          {"batch", fmt::format("{}, dim {}", shape, c.problem.dimension)}};
}

void add_mode(Cells& cells, const Columns& columns, std::string_view mode) {
  cells["row_mode"] = cells["branch"] = cells["strategy"] = mode;
  if (is_for_people(columns.format()))
    cells["strategy"] = fmt::format("{} {}", kArgMaxGradOp, mode);
}

std::string describe_chunk(const ArgMaxGradPlan& plan) {
  const Chunking chunking(plan);
  if (chunking.shape.elements() == 0) return "nothing, since the tensor is empty";
  const auto [outers, rows, cols] = chunking.step();
  if (outers > 1) return fmt::format("up to {} outers of {} x {}", outers, rows, cols);
  if (cols < chunking.shape.inner) return fmt::format("up to {} elements of a row", cols);
  return fmt::format("up to {} x {} of an outer", rows, cols);
}

std::string_view reason_for(RowMode mode) {
  switch (mode) {
    case RowMode::last_axis: return "each line lies together, so its update is stored at an offset";
    case RowMode::direct: return "rows are aligned, so each is compared with its number";
    case RowMode::fill: return "rows are aligned, and the indices are repeated for each";
    case RowMode::pad: return "rows are not whole blocks, so they are padded in UB";
    case RowMode::gather: return "rows are left unpadded, and each element gathers its index";
    case RowMode::stream: break;
  }
  return "rows are shorter than a block, so each update is stored at an offset";
}

Cells cells_of(const Columns& columns, const ArgMaxGradCase& c, const ArgMaxGradPlan& plan) {
  Cells cells = cells_of(c);
  add_mode(cells, columns, name_of(plan.mode));
  const std::string violations = fmt::to_string(fmt::join(check(plan), "; "));
  cells["npu"] = cells["chip"] = plan.chip.name;
  cells["used_core_num"] = cells["cores"] = plan.cores;
  cells.insert({{"core_elements", plan.core_elements},
                {"chunk_elements", plan.chunk_elements},
                {"buffer_depth", plan.buffer_depth},
                {"tile", fmt::format("{} x {}", plan.buffer_depth, plan.chunk_elements)},
                {"workspace_bytes", std::int64_t{0}},
                {"violations", violations},
                {"fits", verdict_on(violations)},
                {"plan_version", kPlanVersion},
                {"time_kind", std::string_view("predicted")}});
  if (const std::optional<Estimate> predicted = estimate(plan)) {
    cells.insert({{"ub_bytes", bytes_used(buffer_layout(plan), Space::ub)},
                  {"note", "a chunk holds " + describe_chunk(plan)},
                  {"time_us", predicted->time_us},
                  {"roofline_us", predicted->roofline_us},
                  {"bound", name_of(predicted->bound)}});
  }
  return cells;
}

void write_buffers(OutputFile& file, const ArgMaxGradPlan& plan) {
  const std::vector<Buffer> buffers = buffer_layout(plan);
  Sheet sheet(
      file, Format::table,
      {{"buffer"}, {"bytes", Align::right}, {"copies", Align::right}, {"total", Align::right}},
      fmt::format("\nBuffers of one core: {} of the {} bytes of UB that they may take",
                  bytes_used(buffers, Space::ub), arg_max_grad_budget(plan.chip)));
  std::string out;
  for (const Buffer& buffer : buffers) {
    append(sheet, out,
           {{"buffer", buffer.name},
            {"bytes", buffer.bytes},
            {"copies", buffer.copies},
            {"total", buffer.bytes * buffer.copies}});
  }
  sheet.write_all(out);
}

}  // namespace

std::vector<Heading> arg_max_grad_plan_headings() {
  return {{"case"},
          {"shape"},
          {"dim", Align::right},
          {"dtype"},
          {"row_mode"},
          {"cores", Align::right},
          {"buffer_depth", Align::right},
          {"chunk_elements", Align::right},
          {"ub_bytes", Align::right},
          {"bound"},
          {"time_us", Align::right},
          {"fits"}};
}

std::vector<Heading> arg_max_grad_run_headings(bool simulated) {
  std::vector<Heading> headings = {{"case"}, {"shape"}, {"dim", Align::right}, {"dtype"}};
  if (simulated) headings.push_back({"row_mode", Align::left, 9});
  headings.insert(headings.end(),
                  {{"time_us", Align::right, 11}, {"gb_per_s", Align::right}, {"verified"}});
  return headings;
}

void append_plan(const Columns& columns, std::string& out, const ArgMaxGradCase& c,
                 const ArgMaxGradPlan& plan) {
  append(columns, out, cells_of(columns, c, plan));
}

void append_violations(const Columns& columns, std::string& out, const ArgMaxGradCase& c,
                       const ArgMaxGradPlan& plan, std::int64_t line) {
  for (const std::string& violation : check(plan)) {
    Cells cells = cells_of(columns, c, plan);
    cells.insert({{"line", line}, {"violation", violation}});
    append(columns, out, cells);
  }
}

void append_run(const Columns& columns, std::string& out, const ArgMaxGradCase& c,
                std::string_view device, const RunResult& result) {
  Cells cells = cells_of(c);
  cells.insert({{"device", device},
                {"wall_s", result.wall_s},
                {"time_kind", std::string_view(result.simulation ? "simulated" : "measured")},
                {"verified", std::string_view("not checked")}});
  if (ran_to_the_end(result)) cells.insert({{"time_us", result.time_us}, {"gflops", 0.0}});
  if (result.time_us > 0) {
    const auto bytes = static_cast<double>(compulsory_bytes(c.problem.folded(), c.problem.dtype));
    cells["gb_per_s"] = bytes / result.time_us / 1e3;
  }
  if (const auto& verification = result.verification) {
    if (ran_to_the_end(result)) cells["rel_error"] = verification->rel_error;
    cells["ok"] = verification->fault.empty();
    cells["fault"] = verification->fault;
    cells["verified"] = verdict_on(verification->fault);
  }
  if (const auto& simulation = result.simulation) {
    add_mode(cells, columns, simulation->strategy);
    // A table of runs is printed as they end, in columns that are as wide as a product's strategy.
    if (columns.format() == Format::table) cells["strategy"] = kArgMaxGradOp;
    cells["bottleneck"] = simulation->report.timing.bottleneck;
    cells["instructions"] = simulation->report.timing.instructions;
  }
  append(columns, out, cells);
}

void append_candidates(const Columns& columns, std::string& out, const ArgMaxGradCase& c,
                       const std::vector<ArgMaxGradPlan>& candidates) {
  const auto time_of = [](const ArgMaxGradPlan& plan) {
    return estimate(plan).value_or(Estimate()).time_us;
  };
  const double best_us = time_of(candidates.front());
  for (const ArgMaxGradPlan& plan : candidates) {
    const bool chosen = &plan == &candidates.front();
    Cells cells = cells_of(columns, c, plan);
    cells["verdict"] = name_of(chosen ? Verdict::chosen : Verdict::lost);
    cells["slowdown"] = best_us > 0 ? time_of(plan) / best_us : 1;
    cells["reason"] = std::string_view(chosen                    ? "none is predicted to be faster"
                                       : time_of(plan) > best_us ? "it is slower"
                                                                 : "it is no faster");
    append(columns, out, cells);
  }
}

void write_explanation_page(OutputFile& file, const ArgMaxGradCase& c,
                            const std::vector<ArgMaxGradPlan>& candidates) {
  const ArgMaxGradPlan& plan = candidates.front();
  const FoldedShape shape = c.problem.folded();
  const Estimate predicted = estimate(plan).value_or(Estimate());
  std::string title;
  append_printable(title, fmt::format("Case {}: ArgMaxGrad of {} {} along {}, on {}", c.id,
                                      name_of(c.problem.dtype), to_string(c.problem.shape),
                                      c.problem.dimension, plan.chip.name));
  file.write(
      fmt::format("{}\n\n"
                  "Folded:      outer {}, depth {}, inner {}\n"
                  "Row mode:    {}: {}\n"
                  "A chunk:     {}\n"
                  "Predicted:   {:.2f} us, against a roofline of {:.2f} us\n"
                  "Bottleneck:  {}\n",
                  title, shape.outer, shape.depth, shape.inner, name_of(plan.mode),
                  reason_for(plan.mode), describe_chunk(plan), predicted.time_us,
                  predicted.roofline_us, description_of(predicted.bound)));

  std::vector<Heading> headings = {{"verdict"}, {"row_mode"}};
  for (const char* name :
       {"buffer_depth", "chunk_elements", "cores", "core_elements", "time_us", "slowdown"}) {
    headings.push_back({name, Align::right});
  }
  Sheet sheet(file, Format::table, headings, "\nCandidates, with predicted times");
  std::string out;
  append_candidates(sheet, out, c, candidates);
  sheet.write_all(out);
  write_buffers(file, plan);
}

}  // namespace tilewright
