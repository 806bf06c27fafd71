#include "io/explanation_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/case_file.h"
#include "io/display.h"
#include "io/plan_file.h"

namespace tilewright {
namespace {

// As kSpaces are ordered.
constexpr std::array<std::string_view, kSpaces.size()> kSpaceColumns = {
    "l1_bytes", "l0a_bytes", "l0b_bytes", "l0c_bytes", "bias_table_bytes", "ub_bytes"};

// Launches run one after another, so a memory need hold only the largest of their layouts.
std::vector<Buffer> fullest_layout(const Plan& plan, Space space) {
  std::vector<Buffer> fullest;
  for (const Launch& launch : plan.launches) {
    std::vector<Buffer> buffers = buffer_layout(plan, launch);
    std::erase_if(buffers, [&](const Buffer& buffer) { return buffer.space != space; });
    if (bytes_used(buffers, space) > bytes_used(fullest, space)) fullest = std::move(buffers);
  }
  return fullest;
}

std::string gauge(double share) {
  constexpr int kWidth = 20;
  const std::string filled(std::lround(std::min(share, 1.0) * kWidth), '#');
  return fmt::format("{:.<{}} {:3.0f}%", filled, kWidth, 100 * share);
}

std::string summary(const Case& c, const Report& report) {
  const Problem& p = c.problem;
  std::string text;
  append_printable(
      text, fmt::format("Case {}: batch {}, m {}, n {}, k {}, {}, on {}", c.id, batch_text(p), p.m,
                        p.n, p.k, type_text(p), report.plan.chip.name));
  text += fmt::format("\n\nStrategy:    {}\nWhy:         {}\n", name_of(report.plan.strategy),
                      note(report.plan));
  if (const auto& estimate = report.estimate) {
    text +=
        fmt::format("Predicted:   {:.2f} us, against a roofline of {:.2f} us\nBottleneck:  {}\n",
                    estimate->time_us, estimate->roofline_us, description_of(estimate->bound));
  }
  if (!report.violations.empty()) {
    text += fmt::format("Violations:  {}\n", to_string(report.violations));
  }
  return text;
}

void append_candidate_headings(std::vector<Heading>& headings) {
  headings.insert(headings.end(), {{"strategy"}, {"verdict"}});
  append_outline_headings(headings);
  headings.push_back({"reason"});
}

void append_candidate(Record& record, const Candidate& candidate) {
  record.text(name_of(candidate.strategy));
  record.text(name_of(candidate.verdict));
  append_outline(record, candidate.report ? &*candidate.report : nullptr);
  record.text(candidate.reason);
}

void write_candidates(OutputFile& file, const Explanation& explanation) {
  std::vector<Heading> headings;
  append_candidate_headings(headings);
  Sheet sheet(file, Format::table, headings, "\nCandidates, with predicted times");
  std::string out;
  for (const Candidate& candidate : explanation.candidates) {
    Record record(sheet, out);
    append_candidate(record, candidate);
  }
  sheet.write_all(out);
}

void write_buffers(OutputFile& file, const Plan& plan) {
  Sheet sheet(
      file, Format::table,
      {{"memory"}, {"used", Align::right}, {"capacity", Align::right}, {"share"}, {"holds"}},
      "\nBuffers of one core, in bytes");
  std::string out;
  for (const Space space : kSpaces) {
    const std::vector<Buffer> buffers = fullest_layout(plan, space);
    if (buffers.empty()) continue;
    const std::int64_t used = bytes_used(buffers, space);
    const std::int64_t capacity = plan.chip.capacity(space);
    std::string holds;
    for (const Buffer& buffer : buffers) {
      holds += fmt::format(", {} {} x {}", buffer.name, buffer.copies, buffer.bytes);
    }
    Record record(sheet, out);
    record.text(name_of(space));
    record.integer(used);
    record.integer(capacity);
    record.text(gauge(static_cast<double>(used) / static_cast<double>(capacity)));
    record.text(std::string_view(holds).substr(2));
  }
  sheet.write_all(out);
}

void write_resources(OutputFile& file, const Estimate& estimate) {
  Sheet sheet(file, Format::table, {{"resource"}, {"busy_us", Align::right}, {"share"}, {"work"}},
              "\nPredicted time by resource; a pipe's is that of the busiest core");
  std::string out;
  for (const Resource resource : kResources) {
    const double busy_us = estimate.busy_us[static_cast<std::size_t>(resource)];
    if (busy_us == 0) continue;
    Record record(sheet, out);
    record.text(name_of(resource));
    record.real(busy_us);
    record.text(gauge(busy_us / estimate.time_us));
    record.text(description_of(resource));
  }
  sheet.write_all(out);
}

}  // namespace

void write_explanation_page(OutputFile& file, const Case& c, const Explanation& explanation) {
  const Report& chosen = explanation.chosen;
  file.write(summary(c, chosen));
  write_candidates(file, explanation);
  write_buffers(file, chosen.plan);
  if (chosen.estimate) write_resources(file, *chosen.estimate);
}

std::vector<Heading> candidate_headings() {
  std::vector<Heading> headings = {{"case_id"}};
  append_candidate_headings(headings);
  for (const std::string_view name : kSpaceColumns) headings.push_back({name});
  headings.push_back({"time_kind"});
  return headings;
}

void append_candidates(const Sheet& sheet, std::string& out, const Case& c,
                       const Explanation& explanation) {
  for (const Candidate& candidate : explanation.candidates) {
    Record record(sheet, out);
    record.text(c.id);
    append_candidate(record, candidate);
    for (const Space space : kSpaces) {
      const auto& report = candidate.report;
      report ? record.integer(bytes_used(fullest_layout(report->plan, space), space))
             : record.empty();
    }
    record.text("predicted");
  }
}

}  // namespace tilewright
