#include "sim/core.h"

#include <utility>

#include "core/fail.h"
#include "tile/mailbox.h"

namespace tilewright::sim {

Core::Core(const Stage& launch, Cluster& own_cluster, int core)
    : stage(launch),
      chip(launch.chip),
      generation(generation_of(chip)),
      roster(launch.roster),
      id(core),
      member(roster.member(core)),
      is_cube(roster.is_cube(core)),
      moves_data(!launch.options.timing_only),
      traces(launch.options.trace),
      cluster(own_cluster),
      timeline(is_cube, roster.index(core)),
      pipes(*this) {
  for (int space = 0; space < kMemorySpaces; ++space) {
    usable_bytes[space] = capacity_of(static_cast<MemorySpace>(space), chip);
  }
  if (roster.mixed()) usable_bytes[index_of(MemorySpace::mat)] -= mailbox_bytes(generation);
}

void Core::refuse_outsider() {
  fail(ErrorCode::invalid_argument,
       "the tile API works only inside a kernel, on the thread that the simulator runs it on");
}

void Core::run_kernel() noexcept {
  Core* outer = std::exchange(current_, this);
  try {
    if (stage.stopping) stop();
    (is_cube ? stage.kernel.cube : stage.kernel.vector)();
    if (!stopped) pipes.finish();
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch)
    // The launch knows why.
  } catch (...) {
    exception = std::current_exception();
  }
  current_ = outer;
  state = State::ended;
}

void Core::stop() {
  stopped = true;
  throw Stopped{};
}

void Core::pause() {
  stage.scheduler->yield(id);
  if (stage.stopping) stop();
}

void Core::wait_for_others() {
  state = State::waiting;
  pause();
}

void Core::report(Fault fault) {
  const bool stops = !fault.warning && !stage.options.keep_going;
  log_fault(faults, std::move(fault));
  if (stops) stop();
}

}  // namespace tilewright::sim
