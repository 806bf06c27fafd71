#include "sim/instructions/call.h"

namespace tilewright::tile {

using namespace sim;

namespace {

constexpr int kCrossCoreIds = 16;

void require_id(Call& call, const char* kind, int id, int count) {
  if (id >= 0 && id < count) return;
  call.refuse({FaultKind::limit}, "{} ids here are from 0 to {}, not {}", kind, count - 1, id);
}

[[gnu::always_inline]] inline void require_event(Call& call, Pipe from, Pipe to, int id) {
  call.require_pipe(from);
  call.require_pipe(to);
  require_id(call, "event", id, call.core.generation.event_ids);
  if (from == to) {
    call.refuse({FaultKind::illegal_path, fmt::format("use barrier({})", spell(from))},
                "an event needs two different pipes, but both are {}", from);
  }
  const auto involves = [&](Pipe pipe) { return from == pipe || to == pipe; };
  if (call.core.is_cube && !call.core.generation.is_950 &&
      (involves(Pipe::s) || (involves(Pipe::m) && involves(Pipe::mte3)))) {
    call.refuse({FaultKind::illegal_path}, "the cube core of {} has no events from {} to {}",
                call.chip.name, from, to);
  }
}

// A wait on pipe S holds up the kernel itself.
void submit_wait(Call& call, const Sync& sync) {
  call.submit_sync(sync);
  if (call.work.issue.pipe != Pipe::s) return;
  call.core.pipes.await(Pipe::s);
  call.core.pipes.hold_later_instructions(call.work.issue);
}

void require_mutex(Call& call, Pipe pipe, int id) {
  call.on(pipe);
  call.require_950("mutexes");
  require_id(call, "mutex", id, kMutexIds);
}

}  // namespace

std::int64_t core_index() { return Core::current().timeline.core_index; }
std::int64_t core_count() { return Core::current().roster.count(Core::current().is_cube); }
const Chip& this_chip() { return Core::current().chip; }

void sync_src(Pipe from, Pipe to, int id, Location where) {
  issue("sync_src", where, [&](Call& call) {
    call.on(from);
    require_event(call, from, to, id);
    call.submit_sync({.kind = Sync::Kind::set, .peer = to, .id = id});
  });
}

void sync_dst(Pipe from, Pipe to, int id, Location where) {
  issue("sync_dst", where, [&](Call& call) {
    call.on(to);
    require_event(call, from, to, id);
    submit_wait(call, {.kind = Sync::Kind::wait, .peer = from, .id = id});
  });
}

void barrier(Pipe pipe, Location where) {
  issue("barrier", where, [&](Call& call) {
    call.on(pipe);
    call.submit_sync({.kind = Sync::Kind::barrier});
  });
}

void barrier_all(Location where) {
  issue("barrier_all", where, [&](Call& call) {
    call.on(Pipe::s);
    for (const Pipe pipe : kPipes) {
      if (pipe == Pipe::s || !call.core.has(pipe)) continue;
      call.work.issue.pipe = pipe;
      call.submit_sync({.kind = Sync::Kind::set, .peer = Pipe::s, .id = Pipes::kImplicitEvent});
      call.work.issue.pipe = Pipe::s;
      call.submit_sync({.kind = Sync::Kind::wait, .peer = pipe, .id = Pipes::kImplicitEvent});
    }
    submit_wait(call, {.kind = Sync::Kind::barrier});
  });
}

void mutex_lock(Pipe pipe, int id, Location where) {
  issue("mutex_lock", where, [&](Call& call) {
    require_mutex(call, pipe, id);
    submit_wait(call, {.kind = Sync::Kind::lock, .id = id});
  });
}

void mutex_unlock(Pipe pipe, int id, Location where) {
  issue("mutex_unlock", where, [&](Call& call) {
    require_mutex(call, pipe, id);
    call.submit_sync({.kind = Sync::Kind::unlock, .id = id});
  });
}

void set_cross_core(Pipe pipe, Among among, int id, Location where) {
  issue("set_cross_core", where, [&](Call& call) {
    call.on(pipe);
    const bool is_cube = call.core.is_cube;
    if (among == Among::pair) call.require_950("flags between a pair of cores");
    require_id(call, "cross-core flag", id,
               kCrossCoreIds * (among == Among::pair && is_cube ? 2 : 1));
    if (among != Among::all && !call.core.roster.mixed()) {
      call.refuse({FaultKind::illegal_path, "use Among::all"},
                  "this flag needs a kernel with both a cube and a vector function");
    }
    if (among == Among::vectors && is_cube) {
      call.refuse({FaultKind::illegal_path}, "a cube core has no part in Among::vectors");
    }
    if (pipe == Pipe::s && among != Among::pair) {
      call.refuse({FaultKind::illegal_path, "set it on the pipe whose work it announces"},
                  "pipe S can set only a flag of Among::pair");
    }
    call.submit_sync({.kind = Sync::Kind::cross_set, .among = among, .id = id});
  });
}

void wait_cross_core(Pipe pipe, int id, Location where) {
  issue("wait_cross_core", where, [&](Call& call) {
    call.on(pipe);
    const bool is_950 = call.core.generation.is_950;
    require_id(call, "cross-core flag", id, kCrossCoreIds * (is_950 && call.core.is_cube ? 2 : 1));
    // The 910 can only hold the whole core.
    if (!is_950) call.work.issue.pipe = Pipe::s;
    submit_wait(call, {.kind = Sync::Kind::cross_wait, .id = id});
  });
}

}  // namespace tilewright::tile
