// Faults, times and traces as text.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>
#include <utility>

#include "sim/faults.h"
#include "tilewright/simulator.h"

namespace tilewright::sim {
namespace {

constexpr std::size_t kWidth = 100;

std::string source_line(const Site& site) {
  std::ifstream file(site.file);
  std::string text;
  for (int line = 0; line < site.line; ++line) {
    if (!std::getline(file, text)) return {};
  }
  return text.erase(0, text.find_first_not_of(" \t"));
}

// Breaks at spaces, and hangs the later lines.
std::string paragraph(std::string_view head, std::string_view text, std::size_t indent) {
  std::string out(head);
  for (std::size_t used = head.size(); used + text.size() > kWidth; used = indent) {
    const std::size_t space = text.rfind(' ', kWidth - used);
    if (space == std::string_view::npos) break;
    out += fmt::format("{}\n{:{}}", text.substr(0, space), "", indent);
    text.remove_prefix(space + 1);
  }
  return out.append(text) + '\n';
}

std::string describe(const Site& site) {
  std::string text = fmt::format("  {}:{}: {}", site.file, site.line, site.operation);
  if (!site.pipe.empty()) text += fmt::format(" on {} of {}", site.pipe, site.core);
  if (!site.action.empty()) text += ' ' + site.action;
  const std::string source = source_line(site);
  return source.empty() ? text + '\n' : fmt::format("{}\n  {:>6} | {}\n", text, site.line, source);
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

std::string_view name_of(FaultKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"tile-type", "overflow", "misaligned", "limit", "illegal-path", "operands", "window",
       "overlap", "unwritten", "overwritten", "pitch", "race", "deadlock", "flag", "phase"});
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string to_string(const Fault& fault) {
  std::string text =
      paragraph(fmt::format("{}[{}]: ", fault.warning ? "warning" : "error", name_of(fault.kind)),
                fault.message, 4);
  for (const Site& site : fault.sites) text += describe(site);
  const auto note = [&](std::string_view label, std::string_view value) {
    if (!value.empty()) text += paragraph(fmt::format("  {:<7}", label), value, 9);
  };
  for (std::string_view map = fault.map; !map.empty();) {
    const std::size_t end = std::min(map.find('\n'), map.size() - 1) + 1;
    text += fmt::format("    {}", map.substr(0, end));
    map.remove_prefix(end);
  }
  note("bytes:", fault.bytes);
  if (fault.card_code) note("card:", fmt::format("may log error code {}", *fault.card_code));
  if (fault.count > 1) note("seen:", fmt::format("{} times", fault.count));
  note("fix:", fault.fix);
  return text;
}

bool Report::ok() const { return std::ranges::all_of(faults, &Fault::warning); }

std::string to_string(const Timing& timing) {
  std::string text = fmt::format("{:.2f} us simulated, {} instructions, bound by {}\n",
                                 timing.total_us, timing.instructions, timing.bottleneck);
  const auto row = [&](std::string_view name, double busy_us) {
    constexpr double kBarWidth = 20;
    if (busy_us == 0) return;
    const double share = std::min(busy_us / timing.total_us, 1.0);
    text += fmt::format("  {:<12}{:>11.2f} us {:>4.0f}% {:#<{}}\n", name, busy_us, 100 * share, "",
                        std::lround(share * kBarWidth));
  };
  for (const Pipe pipe : kPipes)
    row(fmt::format("cube {}", pipe), timing.cube_busy_us[index_of(pipe)]);
  for (const Pipe pipe : kPipes) {
    row(fmt::format("vector {}", pipe), timing.vector_busy_us[index_of(pipe)]);
  }
  row("L2", timing.l2_busy_us);
  row("HBM", timing.hbm_busy_us);
  if (const std::int64_t read = timing.l2_hit_bytes + timing.l2_miss_bytes; read > 0) {
    text += fmt::format("  L2 served {:.0f}% of the {} bytes read\n",
                        100 * static_cast<double>(timing.l2_hit_bytes) / static_cast<double>(read),
                        read);
  }
  if (timing.ub_conflict_cycles >= 1) {
    text += fmt::format("  UB bank conflicts cost {:.0f} cycles; compact = 2 avoids them\n",
                        timing.ub_conflict_cycles);
  }
  if (timing.l1_conflict_cycles >= 1) {
    text +=
        fmt::format("  L1 banks conflict in {:.0f} cycles; put ping and pong in opposite halves\n",
                    timing.l1_conflict_cycles);
  }
  return text;
}

std::string to_string(const Report& report) {
  std::string text;
  for (const Fault& fault : report.faults) text += to_string(fault) + '\n';
  return report.ok() ? text + to_string(report.timing) : text;
}

void write_trace(const Report& report, std::ostream& out) {
  const auto process = [](const TraceSpan& span) { return 2 * span.core + (span.on_cube ? 1 : 2); };
  out << fmt::format(R"({{"displayTimeUnit":"ns","otherData":{{"times":"simulated",)"
                     R"("spans_dropped":{}}},"traceEvents":[)",
                     report.spans_dropped);
  std::set<int> named;
  const char* separator = "\n";
  for (const TraceSpan& span : report.trace) {
    const int pid = process(span);
    const int tid = pid * kPipeCount + static_cast<int>(span.pipe);
    out << std::exchange(separator, ",\n");
    if (named.insert(tid).second) {
      constexpr auto kName =
          R"({{"ph":"M","pid":{},"tid":{},"name":"{}","args":{{"name":"{}"}}}},)";
      out << fmt::format(kName, pid, tid, "process_name",
                         fmt::format("{} core {}", span.on_cube ? "cube" : "vector", span.core))
          << fmt::format(kName, pid, tid, "thread_name", name_of(span.pipe));
    }
    std::string file(file_name(span.where.file));
    std::ranges::replace_if(
        file, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; }, '_');
    // Both ends are rounded, so that neighbours still touch and never overlap.
    const auto in_ns = [](double us) { return std::round(us * 1e3); };
    const double start = in_ns(span.start_us);
    out << fmt::format(R"({{"ph":"X","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"name":"{}",)"
                       R"("args":{{"at":"{}:{}"}}}})",
                       pid, tid, start / 1e3,
                       (in_ns(span.start_us + span.duration_us) - start) / 1e3, span.operation,
                       file, span.where.line);
  }
  out << "\n]}\n";
}

}  // namespace tilewright::sim
