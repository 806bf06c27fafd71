#include "sim/pipes.h"

#include <bit>
#include <utility>

#include "sim/core.h"
#include "sim/cross_core.h"

namespace tilewright::sim {
namespace {

constexpr unsigned bit_of(Pipe pipe) { return 1U << index_of(pipe); }

template <typename Visit>
void for_each_bit(std::uint32_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

}  // namespace

void Pipes::submit(Work& work, std::uint32_t mutexes) {
  const Issue issue = work.issue;
  catch_up_with_scalar(issue.pipe);
  for_each_bit(mutexes, [&](int id) {
    const std::uint64_t ticket = mutexes_[id].tickets++;
    if (waiting_ == 0 && try_lock(issue, id, ticket)) return;
    Sync lock = {.issue = issue, .kind = Sync::Kind::lock, .id = id, .ticket = ticket};
    run_or_queue(lock);
  });
  run_or_queue(work);
  for_each_bit(mutexes, [&](int id) {
    if (waiting_ == 0) return unlock(issue, id);
    Sync release = {.issue = issue, .kind = Sync::Kind::unlock, .id = id};
    run_or_queue(release);
  });
}

void Pipes::submit(Sync sync) {
  const Pipe pipe = sync.issue.pipe;
  catch_up_with_scalar(pipe);
  std::uint32_t& locked = locked_[index_of(pipe)];
  if (sync.kind == Sync::Kind::set || sync.kind == Sync::Kind::wait) {
    count_event(sync);
  } else if (sync.kind == Sync::Kind::lock) {
    sync.ticket = mutexes_[sync.id].tickets++;
    locked |= 1U << sync.id;
  } else if (sync.kind == Sync::Kind::unlock) {
    if ((locked >> sync.id & 1) == 0) {
      return core_.report({.kind = FaultKind::flag,
                           .message = fmt::format(
                               "mutex {} is unlocked on {}, which does not hold it", sync.id, pipe),
                           .sites = {core_.roster.site(sync.issue)},
                           .fix = "pair each mutex_unlock with a mutex_lock on the same pipe"});
    }
    locked &= ~(1U << sync.id);
  }
  run_or_queue(sync);
}

void Pipes::count_event(const Sync& sync) {
  const Pipe pipe = sync.issue.pipe;
  if (sync.kind == Sync::Kind::wait) {
    --event(sync.peer, pipe, sync.id).unanswered;
    return;
  }
  Event& raised = event(pipe, sync.peer, sync.id);
  const Issue before = std::exchange(raised.last_set, sync.issue);
  if (++raised.unanswered < 2) return;
  core_.report(
      {.kind = FaultKind::flag,
       .message = fmt::format("event {} from {} to {} is set twice with no wait between; it "
                              "is one bit, so the card may lose one and hang",
                              sync.id, pipe, sync.peer),
       .sites = {core_.roster.site(sync.issue, "sets it again"),
                 core_.roster.site(before, "had set it")},
       .fix = "wait for it first, or use another id"});
}

template <typename Instruction>
void Pipes::run_or_queue(Instruction& instruction) {
  const Pipe pipe = instruction.issue.pipe;
  if ((waiting_ & bit_of(pipe)) == 0 && try_run(instruction)) {
    if (waiting_ != 0) drain();
    return;
  }
  std::unique_ptr<Queue>& queue = queues_[index_of(pipe)];
  if (!queue) queue = std::make_unique<Queue>();
  queue->emplace_back(std::move(instruction));
  waiting_ |= bit_of(pipe);
  if (queue->size() > kMaxQueued) block_until([&] { return queue->size() <= kMaxQueued; });
}

void Pipes::drain() {
  for (bool progress = true; progress;) {
    progress = false;
    for_each_bit(waiting_, [&](int pipe) {
      Queue& queue = *queues_[pipe];
      while (!queue.empty() &&
             std::visit([&](auto& next) { return try_run(next); }, queue.front())) {
        queue.pop_front();
        progress = true;
      }
      if (queue.empty()) waiting_ &= ~(1U << pipe);
    });
  }
}

void Pipes::block_until(const std::function<bool()>& ready) {
  for (drain(); !ready(); drain()) core_.wait_for_others();
}

void Pipes::await(Pipe pipe) {
  catch_up_with_scalar(pipe);
  if ((waiting_ & bit_of(pipe)) != 0) block_until([&] { return (waiting_ & bit_of(pipe)) == 0; });
}

void Pipes::hold_later_instructions(const Issue& issue) {
  clocks_[index_of(Pipe::s)].advance(issue);
  scalar_point_ = issue;
  behind_scalar_ = ~bit_of(Pipe::s);
}

void Pipes::catch_up_with_scalar(Pipe pipe) {
  if ((behind_scalar_ & bit_of(pipe)) == 0) return;
  behind_scalar_ &= ~bit_of(pipe);
  // What S has written since needs an event of the kernel's own.
  event(Pipe::s, pipe, kImplicitEvent).signals.push_back(signal(scalar_point_, false));
  Sync wait = {.issue = scalar_point_, .kind = Sync::Kind::wait, .id = kImplicitEvent};
  wait.issue.pipe = pipe;
  run_or_queue(wait);
}

Pipes::Event& Pipes::event(Pipe from, Pipe to, int id) {
  std::vector<Event>& events = events_[index_of(from)][index_of(to)];
  if (events.empty()) events.resize(kImplicitEvent + 1);
  return events[id];
}

Pipes::Signal Pipes::signal(const Issue& issue, bool with_own_work) {
  Signal signal = {.token = core_.timeline.signal(issue.pipe)};
  if (!core_.moves_data) return signal;
  signal.clock = clock(issue.pipe);
  if (with_own_work) signal.clock.advance(issue);
  return signal;
}

void Pipes::receive(Pipe pipe, const Signal& signal, Record::Kind kind) {
  if (core_.moves_data) clocks_[index_of(pipe)].join(signal.clock);
  if (signal.token != nullptr) core_.timeline.add(pipe, {.kind = kind, .token = signal.token});
}

bool Pipes::try_run(const Sync& sync) {
  const Pipe pipe = sync.issue.pipe;
  switch (sync.kind) {
    case Sync::Kind::set:
      event(pipe, sync.peer, sync.id).signals.push_back(signal(sync.issue));
      break;
    case Sync::Kind::wait: {
      std::vector<Signal>& signals = event(sync.peer, pipe, sync.id).signals;
      if (signals.empty()) return false;
      receive(pipe, signals.front());
      signals.erase(signals.begin());
      break;
    }
    case Sync::Kind::barrier:
      clocks_[index_of(pipe)].advance(sync.issue);
      core_.timeline.add(pipe, {.kind = Record::Kind::barrier});
      break;
    case Sync::Kind::lock: return try_lock(sync.issue, sync.id, sync.ticket);
    case Sync::Kind::unlock: unlock(sync.issue, sync.id); break;
    case Sync::Kind::cross_set: cross_set(sync); break;
    case Sync::Kind::cross_wait: return try_cross_wait(sync);
  }
  return true;
}

bool Pipes::try_lock(const Issue& issue, int id, std::uint64_t ticket) {
  Mutex& mutex = mutexes_[id];
  if (mutex.released != ticket) return false;
  mutex.holder = issue;
  if (ticket == 0) return true;
  // Two holders on one pipe may overlap like any of its instructions.
  if (mutex.last_pipe != issue.pipe) {
    receive(issue.pipe, mutex.release);
  } else {
    core_.timeline.add(issue.pipe, {.kind = Record::Kind::discard, .token = mutex.release.token});
  }
  return true;
}

void Pipes::unlock(const Issue& issue, int id) {
  Mutex& mutex = mutexes_[id];
  if (core_.moves_data) {
    mutex.release = signal(issue);
  } else {
    mutex.release.token = core_.timeline.signal(issue.pipe);
  }
  mutex.last_pipe = issue.pipe;
  ++mutex.released;
}

void Pipes::cross_set(const Sync& sync) {
  CrossSignal out = {sync.issue, sync.among, sync.id};
  if (core_.moves_data) {
    VectorClock known = clock(sync.issue.pipe);
    known.advance(sync.issue);
    out.clock = known.whole(core_.id, core_.roster.cores);
  }
  out.tokens.resize(route_of(core_.roster, out).receivers.size());
  for (Token*& token : out.tokens) token = core_.timeline.signal(sync.issue.pipe);
  sent.push_back(std::move(out));
}

bool Pipes::try_cross_wait(const Sync& sync) {
  Counter& counter = counters[sync.id];
  if (counter.signals.empty()) return false;
  const Pipe pipe = sync.issue.pipe;
  const CrossSignal& in = counter.signals.front();
  if (in.clock) clocks_[index_of(pipe)].join(core_.id, in.clock);
  for (Token* token : in.tokens)
    core_.timeline.add(pipe, {.kind = Record::Kind::wait, .token = token});
  counter.signals.erase(counter.signals.begin());
  if (counter.waits.size() == Counter::kMax) counter.waits.erase(counter.waits.begin());
  counter.waits.push_back(sync.issue);
  return true;
}

bool Pipes::try_run(Work& work) {
  uses_flags_ |= work.phase != Phase::none;
  const bool flagged = uses_flags_ && work.sums.length > 0;
  if (flagged && !try_pass_flags(work)) return false;
  if (work.effect) {
    Step step(core_, work.issue);
    work.effect(step);
  }
  record(work);
  if (flagged) leave_flags(work);
  return true;
}

void Pipes::record(const Work& work) {
  const Pipe pipe = work.issue.pipe;
  Track& track = core_.timeline.tracks[index_of(pipe)];
  const auto add = [&](Record::Kind kind, double share) {
    core_.timeline.add(pipe, {kind, work.l1_halves, static_cast<float>(work.cycles * share)});
    if (core_.traces) track.labels.push(work.issue);
  };
  if (!work.traffic) return add(Record::Kind::work, 1);

  const Traffic& traffic = *work.traffic;
  const Chip& chip = core_.chip;
  const auto effective = [&](const Runs& runs) {
    return effective_bytes(chip, static_cast<double>(runs.count), static_cast<double>(runs.length),
                           runs.count == 1);
  };
  double total = 0;
  traffic.window.for_each_part([&](const Runs& runs) { total += effective(runs); });
  const double interval = copy_interval_cycles(chip, traffic.path, total);
  const double latency = std::max(copy_cycles(chip, traffic.path, total), interval);
  const bool write = traffic.path == Path::l0c_to_gm || traffic.path == Path::ub_to_gm;
  traffic.window.for_each_part([&](const Runs& runs) {
    const double share = effective(runs) / total;
    track.transfers.push(
        {traffic.window.origin, runs, effective(runs), static_cast<float>(interval * share),
         static_cast<float>(interval * share + latency - interval), write, traffic.bypass});
    add(Record::Kind::transfer, share);
  });
}

void Pipes::finish() {
  block_until([&] { return waiting_ == 0; });
  for (const Pipe from : kPipes) {
    for (const Pipe to : kPipes) {
      const std::vector<Event>& events = events_[index_of(from)][index_of(to)];
      for (int id = 0; id < std::ssize(events); ++id) {
        if (events[id].signals.empty()) continue;
        core_.report({.kind = FaultKind::flag,
                      .message = fmt::format("event {} from {} to {} is still set when the kernel "
                                             "ends, and would answer a wait of the next kernel",
                                             id, from, to),
                      .sites = {core_.roster.site(events[id].last_set, "set it last")},
                      .fix = fmt::format("end the kernel with sync_dst({}, {}, {})", spell(from),
                                         spell(to), id)});
      }
    }
    for_each_bit(locked_[index_of(from)], [&](int id) {
      core_.report({.kind = FaultKind::flag,
                    .message = fmt::format("mutex {} is still locked when the kernel ends", id),
                    .sites = {core_.roster.site(mutexes_[id].holder, "locked it")},
                    .fix = fmt::format("add mutex_unlock({}, {})", spell(from), id)});
    });
  }
  report_leftover_flags();
}

void Pipes::explain_stall(Fault& deadlock) const {
  const auto advise = [&](std::string fix) {
    if (deadlock.fix.empty()) deadlock.fix = std::move(fix);
  };
  for_each_bit(waiting_, [&](int index) {
    const auto* sync = std::get_if<Sync>(&queues_[index]->front());
    if (sync == nullptr)
      return explain_flag_stall(std::get<Work>(queues_[index]->front()), deadlock);
    const Pipe pipe = sync->issue.pipe;
    std::string action;
    if (sync->kind == Sync::Kind::cross_wait) {
      action = fmt::format("waits for cross-core flag {}", sync->id);
    } else if (sync->kind == Sync::Kind::lock) {
      const Issue& holder = mutexes_[sync->id].holder;
      const bool held =
          holder.sequence != 0 && (locked_[index_of(holder.pipe)] >> sync->id & 1) != 0;
      action = fmt::format("waits for mutex {}", sync->id);
      if (held) {
        action += fmt::format(", which {} has held since line {}", holder.pipe, holder.where.line);
        advise(fmt::format("call mutex_unlock({}, {}) before it is locked again",
                           spell(holder.pipe), sync->id));
      }
    } else if (sync->id == kImplicitEvent) {
      action = fmt::format("waits for {} to drain", sync->peer);
    } else {
      const bool behind = (waiting_ & bit_of(sync->peer)) != 0;
      action = fmt::format("waits for event {} from {}, which {}", sync->id, sync->peer,
                           behind ? "is waiting too" : "has no set left to give");
      if (!behind) {
        advise(
            fmt::format("each sync_dst({}, {}, {}) needs one sync_src; count them on the first and "
                        "the last pass of the loop",
                        spell(sync->peer), spell(pipe), sync->id));
      }
    }
    deadlock.sites.push_back(core_.roster.site(sync->issue, std::move(action)));
  });
}

}  // namespace tilewright::sim
