#include "tilewright/simulator.h"

#include <algorithm>

#include "core/fail.h"
#include "core/thread_pool.h"
#include "sim/clock/clock.h"
#include "sim/core.h"
#include "sim/cross_core.h"

namespace tilewright::sim {
namespace {

Roster roster_of(const Kernel& kernel, const Chip& chip) {
  Roster roster = {.has_cubes = kernel.cube != nullptr, .has_vectors = kernel.vector != nullptr};
  if (!roster.has_cubes && !roster.has_vectors) {
    fail(ErrorCode::invalid_argument, "a kernel needs a cube function, a vector function or both");
  }
  std::int64_t most = roster.has_cubes ? chip.cube_cores : chip.vector_cores;
  if (roster.mixed()) most = std::min(most, chip.vector_cores / 2);
  if (kernel.blocks < 1 || kernel.blocks > most) {
    fail(ErrorCode::invalid_argument,
         "the kernel has {} blocks, but {} runs from 1 to {} of its kind", kernel.blocks, chip.name,
         most);
  }
  roster.cores = static_cast<int>(kernel.blocks) * roster.cluster_size();
  return roster;
}

// Cores that are stuck alike are shown once.
void fold_sites(std::vector<Site>& sites) {
  std::vector<std::pair<Site, int>> distinct;
  for (Site& site : sites) {
    const auto same = std::ranges::find_if(distinct, [&](const auto& entry) {
      const Site& other = entry.first;
      return other.line == site.line && other.pipe == site.pipe && other.action == site.action;
    });
    if (same == distinct.end()) {
      distinct.emplace_back(std::move(site), 0);
    } else {
      ++same->second;
    }
  }
  sites.clear();
  for (auto& [site, others] : distinct) {
    if (others > 0) site.core += fmt::format(" and {} more", others);
    sites.push_back(std::move(site));
  }
}

class Launch {
 public:
  Launch(const Stage& stage, Clock& clock, Report& report)
      : stage_(stage),
        clock_(clock),
        report_(report),
        memory_(stage_.roster),
        flags_(cores_, log_) {
    const Roster& roster = stage_.roster;
    for (int id = 0; id < roster.cores; ++id) {
      if (roster.member(id) == 0) clusters_.emplace_back(stage_.chip, roster);
      cores_.push_back(std::make_unique<Core>(stage_, clusters_.back(), id));
      timelines_.push_back(&cores_.back()->timeline);
    }
  }

  void run() {
    Scheduler scheduler({stage_.roster.cores, stage_.roster.cluster_size(), thread_count(),
                         [this](int id) { cores_[id]->run_kernel(); },
                         [this] { return next_round(); }});
    stage_.scheduler = &scheduler;
    clock_.begin_launch(timelines_);
    scheduler.run();
    if (exception_) std::rethrow_exception(exception_);
    if (!stage_.stopping) flags_.report_leftovers();
    clock_.end_launch();
    for (const auto& core : cores_) {
      report_.timing.instructions += static_cast<std::int64_t>(core->instructions);
      report_.timing.ub_conflict_cycles += core->ub_conflict_cycles;
    }
    if (!stage_.options.keep_going) {
      const auto first = std::ranges::find(log_, false, &Fault::warning);
      if (first != log_.end()) log_.erase(first + 1, log_.end());
    }
    for (Fault& fault : log_) log_fault(report_.faults, std::move(fault));
  }

 private:
  std::vector<int> next_round() noexcept {
    try {
      if (!stage_.stopping) exchange();
    } catch (...) {
      exception_ = std::current_exception();
      stage_.stopping = true;
    }
    std::vector<int> round;
    for (const auto& core : cores_) {
      const bool has_room = core->timeline.unread < Timeline::kFull / 2;
      const bool runs = stage_.stopping ? core->state != Core::State::ended
                                        : core->state == Core::State::ready && has_room;
      if (runs) round.push_back(core->id);
    }
    return round;
  }

  // All that passes between clusters.
  void exchange() {
    for (const auto& core : cores_) {
      memory_.commit(core->outbox, log_);
      for (Fault& fault : core->faults) log_fault(log_, std::move(fault));
      core->faults.clear();
      if (!exception_) exception_ = core->exception;
    }
    for (const auto& core : cores_) flags_.collect(*core);
    stage_.stopping =
        exception_ || (!stage_.options.keep_going && !std::ranges::all_of(log_, &Fault::warning));
    if (stage_.stopping) return;
    if (any_core(Core::State::waiting) && !any_core(Core::State::ready)) return report_deadlock();
    for (const auto& core : cores_) core->timeline.growing = core->state == Core::State::ready;
    clock_.advance();
  }

  bool any_core(Core::State state) const {
    return std::ranges::any_of(cores_, [&](const auto& core) { return core->state == state; });
  }

  void report_deadlock() {
    Fault fault = {.kind = FaultKind::deadlock};
    for (const auto& core : cores_) core->pipes.explain_stall(fault);
    flags_.explain_stall(fault);
    fold_sites(fault.sites);
    fault.message = "the kernel hangs: nothing that can still run will end these waits";
    if (fault.fix.empty()) {
      fault.fix = "each wait needs a set of its own, and one that is not queued behind that wait";
    }
    log_.push_back(std::move(fault));
    stage_.stopping = true;
  }

  Stage stage_;
  Clock& clock_;
  Report& report_;
  std::vector<Fault> log_;
  std::exception_ptr exception_;
  std::deque<Cluster> clusters_;
  CrossCore::Cores cores_;
  std::vector<Timeline*> timelines_;
  GlobalMemory memory_;
  CrossCore flags_;
};

}  // namespace

struct Simulator::State {
  State(Chip own_chip, const SimulatorOptions& own_options)
      : chip(std::move(own_chip)), options(own_options), clock(chip, options, report) {}

  Chip chip;
  SimulatorOptions options;
  Report report;
  Clock clock;
};

Simulator::Simulator(const Chip& chip, const SimulatorOptions& options) {
  validate(chip);
  state_ = std::make_unique<State>(chip, options);
}

Simulator::~Simulator() = default;

bool Simulator::launch(const Kernel& kernel) {
  const Stage stage = {state_->chip, state_->options, kernel, roster_of(kernel, state_->chip)};
  Launch(stage, state_->clock, state_->report).run();
  return report().ok();
}

const Report& Simulator::report() const { return state_->report; }

Report simulate(const Chip& chip, const Kernel& kernel, const SimulatorOptions& options) {
  Simulator simulator(chip, options);
  simulator.launch(kernel);
  return simulator.report();
}

}  // namespace tilewright::sim
