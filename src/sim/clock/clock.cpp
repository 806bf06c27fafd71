#include "sim/clock/clock.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace tilewright::sim {
namespace {

bool hungry(const Timeline& timeline) {
  return timeline.growing && timeline.unread < Timeline::kLow;
}

// A pipe that copies is also busy while it waits for memory, so memory wins a close contest.
std::string find_bottleneck(const Timing& timing, double launch_us) {
  constexpr double kClose = 0.9;
  std::string name = "launch";
  double most = launch_us;
  const auto consider = [&](double busy, std::string candidate) {
    if (busy <= most) return;
    most = busy;
    name = std::move(candidate);
  };
  for (const Pipe pipe : kPipes) {
    const double weight =
        pipe == Pipe::mte2 || pipe == Pipe::mte3 || pipe == Pipe::fix ? kClose : 1;
    consider(weight * timing.cube_busy_us[index_of(pipe)], fmt::format("cube {}", name_of(pipe)));
    consider(weight * timing.vector_busy_us[index_of(pipe)],
             fmt::format("vector {}", name_of(pipe)));
  }
  consider(timing.l2_busy_us, "L2");
  consider(timing.hbm_busy_us, "HBM");
  return name;
}

}  // namespace

Clock::Clock(const Chip& chip, const SimulatorOptions& options, Report& report)
    : chip_(chip),
      options_(options),
      report_(report),
      l2_(std::llround(l2_kept_bytes(chip))),
      hbm_bytes_per_cycle_(hbm_bytes_per_us(chip) / chip.clock_mhz),
      l2_bytes_per_cycle_(chip.l2_tb_per_s * 1e6 / chip.clock_mhz) {}

void Clock::begin_launch(std::span<Timeline* const> timelines) {
  timelines_ = timelines;
  ready_.clear();
  requests_ = {};
  const std::int64_t cubes = std::ranges::count(timelines, true, &Timeline::on_cube);
  const double us = launch_us(chip_, cubes, std::ssize(timelines) - cubes);
  launch_us_ += us;
  now_ += us * chip_.clock_mhz;
  for (Timeline* timeline : timelines_) {
    for (Track& track : timeline->tracks) track.free = track.done = track.last_start = now_;
  }
}

void Clock::advance() {
  starved_ = false;
  for (Timeline* timeline : timelines_) {
    starved_ |= hungry(*timeline);
    for (Track& track : timeline->tracks) {
      if (!track.parked && !track.records.empty()) ready_.push_back(&track);
    }
  }
  for (;;) {
    while (!ready_.empty()) {
      Track* track = ready_.back();
      ready_.pop_back();
      run(*track);
    }
    if (starved_ || requests_.empty()) break;
    Track& track = *requests_.top().track;
    requests_.pop();
    serve(track);
    run(track);
  }
  for (Timeline* timeline : timelines_) {
    for (Track& track : timeline->tracks) {
      track.records.drop_read();
      track.transfers.drop_read();
      track.labels.drop_read();
    }
  }
}

[[gnu::flatten]] void Clock::run(Track& track) {
  constexpr std::size_t kAhead = 24;
  const std::span<const Record> records = track.records.unread();
  std::size_t read = 0;
  // The cores take turns, so what this one recorded has long left the cache.
  if (records.size() > kAhead) __builtin_prefetch(&records[kAhead]);
  while (read < records.size() && try_pass(track, records[read])) ++read;
  track.parked = read < records.size();
  track.records.skip(read);
  track.timeline->unread -= static_cast<std::int64_t>(read);
  starved_ |= hungry(*track.timeline);
}

bool Clock::try_pass(Track& track, const Record& record) {
  const auto wake = [this](Track*& waiter) {
    if (waiter != nullptr) ready_.push_back(std::exchange(waiter, nullptr));
  };
  if (record.kind == Record::Kind::work) {
    const double end = track.free + record.cycles;
    occupy(track, record, end, end);
  } else if (record.kind == Record::Kind::set_event) {
    record.channel->times.push(std::max(track.done, track.free));
    wake(record.channel->waiter);
  } else if (record.kind == Record::Kind::wait_event) {
    Channel& channel = *record.channel;
    if (channel.times.empty()) {
      channel.waiter = &track;
      return false;
    }
    track.free = std::max(track.free, channel.times.pop());
    channel.times.drop_read();
  } else if (record.kind == Record::Kind::transfer) {
    __builtin_prefetch(&track.transfers.front().write);
    requests_.push({track.free, request_count_++, &track});
    return false;
  } else if (record.kind == Record::Kind::signal) {
    Token& token = *record.token;
    token.sent = true;
    token.start = track.last_start;
    token.end = std::max(track.done, track.free);
    wake(token.waiter);
  } else if (record.kind == Record::Kind::barrier) {
    track.free = std::max(track.free, track.done);
  } else {
    return receive(track, record);
  }
  return true;
}

bool Clock::receive(Track& track, const Record& record) {
  Token& token = *record.token;
  if (!token.sent) {
    token.waiter = &track;
    return false;
  }
  if (record.kind == Record::Kind::wait) {
    track.free = std::max(track.free, token.end + record.cycles);
  } else if (record.kind == Record::Kind::follow) {
    track.free = std::max(track.free, token.start);
    track.floor = std::max(track.floor, token.end);
  }
  token.home->recycle(&token);
  return true;
}

// L2 evicts a whole epoch at once, where a card makes room a line at a time. So what is evicted
// leaves in step with what enters next.
std::int64_t Clock::write_back(const Transfer& transfer, const L2::Outcome& outcome) {
  if (transfer.bypass) return outcome.written_back;
  evicted_sectors_ += outcome.written_back;
  const std::int64_t sectors =
      std::min(evicted_sectors_, transfer.write ? outcome.touched : outcome.missed);
  evicted_sectors_ -= sectors;
  return sectors;
}

void Clock::serve(Track& track) {
  const Transfer& transfer = track.transfers.pop();
  const L2::Outcome outcome = l2_.access(transfer);
  const double start = track.free;
  Timing& timing = report_.timing;
  const auto queue = [start](double& free, double cycles) {
    return free = std::max(free, start) + cycles;
  };

  const double bytes =
      std::max(transfer.effective_bytes, static_cast<double>(outcome.touched * kSectorBytes));
  timing.l2_busy_us += microseconds(bytes / l2_bytes_per_cycle_);
  double served = queue(l2_free_, bytes / l2_bytes_per_cycle_);
  std::int64_t missed_bytes = 0;
  double slowed = 0;  // The cycles that its misses add to a cube core's load.
  const std::int64_t written_back = write_back(transfer, outcome);
  if (outcome.missed + written_back > 0) {
    const double missed =
        static_cast<double>(outcome.missed) / static_cast<double>(outcome.touched);
    const double traffic = missed * bytes + static_cast<double>(written_back * kSectorBytes);
    timing.hbm_busy_us += microseconds(traffic / hbm_bytes_per_cycle_);
    l2_.arrival() = queue(hbm_free_, traffic / hbm_bytes_per_cycle_);
    missed_bytes = std::llround(missed * static_cast<double>(transfer.runs.bytes()));
    if (track.timeline->on_cube && !transfer.write) {
      slowed = transfer.interval * (miss_slowdown(chip_, missed) - 1);
    }
    // The cores that share this data get it no sooner than the one that asked first.
    if (slowed > 0) l2_.arrival() = std::max(l2_.arrival(), start + transfer.interval + slowed);
  }
  served = std::max(served, l2_.arrival());
  if (!transfer.write) {
    timing.l2_miss_bytes += missed_bytes;
    timing.l2_hit_bytes += transfer.runs.bytes() - missed_bytes;
  }
  occupy(track, track.records.pop(), std::max(start + slowed + transfer.interval, served),
         std::max(start + slowed + transfer.latency, served));
  --track.timeline->unread;
}

void Clock::occupy(Track& track, const Record& record, double free, double end) {
  const double start = track.free;
  const double alone_from = std::max(start, track.done);
  end = std::max({end, track.floor, alone_from});
  track.last_start = start;
  track.free = std::max(free, track.floor);
  track.done = end;
  track.busy += end - alone_from;
  if (record.l1_halves != 0) use_l1(track, record, start, end);
  if (options_.trace) add_span(track, alone_from, end);
}

void Clock::add_span(Track& track, double start, double end) {
  const Issue& label = track.labels.pop();
  if (std::ssize(report_.trace) >= options_.max_trace_spans) {
    ++report_.spans_dropped;
    return;
  }
  report_.trace.push_back({label.operation, label.where, track.timeline->on_cube,
                           track.timeline->core_index, track.pipe, microseconds(start),
                           microseconds(end - start)});
}

// A half of L1 is one bank, which cannot be read and written in one cycle.
void Clock::use_l1(Track& track, const Record& record, double start, double end) {
  Timeline& timeline = *track.timeline;
  const bool reads = track.pipe == Pipe::mte1;
  L1Uses& own = reads ? timeline.l1_reads : timeline.l1_writes;
  const L1Uses& others = reads ? timeline.l1_writes : timeline.l1_reads;
  const double share = end > start ? record.cycles / (end - start) : 0;
  own.recent[own.count++ % L1Uses::kKept] = {start, end, share, record.l1_halves};
  for (unsigned back = 1; back <= L1Uses::kKept; ++back) {
    const L1Uses::Use& other = others.recent[(others.count - back) % L1Uses::kKept];
    if (other.end <= start) break;
    if ((other.halves & record.l1_halves) == 0 || other.start >= end) continue;
    const double overlap = std::min(end, other.end) - std::max(start, other.start);
    report_.timing.l1_conflict_cycles += overlap * share * other.share;
  }
}

void Clock::end_launch() {
  for (Timeline* timeline : timelines_) timeline->growing = false;
  advance();
  Timing& timing = report_.timing;
  for (const Timeline* timeline : timelines_) {
    std::vector<Timing::ByPipe>& cores = timeline->on_cube ? cube_busy_us_ : vector_busy_us_;
    cores.resize(std::max<std::size_t>(cores.size(), timeline->core_index + 1));
    for (const Track& track : timeline->tracks) {
      now_ = std::max({now_, track.done, track.free});
      const std::size_t pipe = index_of(track.pipe);
      double& most = (timeline->on_cube ? timing.cube_busy_us : timing.vector_busy_us)[pipe];
      most = std::max(most, cores[timeline->core_index][pipe] += microseconds(track.busy));
    }
  }
  timelines_ = {};
  timing.total_us = microseconds(now_);
  timing.bottleneck = find_bottleneck(timing, launch_us_);
}

}  // namespace tilewright::sim
