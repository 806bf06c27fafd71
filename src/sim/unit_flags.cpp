// The unit flag: a bit on each fractal of L0C. A product waits for 0 and a read for 1, and a final
// one flips it.
#include "sim/core.h"

namespace tilewright::sim {

std::optional<std::pair<Range, Pipes::UnitFlag>> Pipes::blocking_flag(const Work& work) const {
  std::optional<std::pair<Range, UnitFlag>> found;
  const bool reads = work.issue.pipe == Pipe::fix;
  flags_.for_each(work.sums, [&](Range bytes, const UnitFlag& flag) {
    const bool blocks = work.phase == Phase::none ? flag.state != UnitFlag::State::clear
                                                  : (flag.state == UnitFlag::State::set) != reads;
    if (blocks && !found) found = {bytes, flag};
  });
  return found;
}

bool Pipes::try_pass_flags(const Work& work) {
  if (work.phase != Phase::none) {
    if (blocking_flag(work)) return false;
    flags_.for_each(work.sums, [&](Range, const UnitFlag& flag) {
      if (!flag.release) return;
      receive(work.issue.pipe, *flag.release, Record::Kind::follow);
      flag.release->token = nullptr;
    });
  } else if (const auto blocking = blocking_flag(work)) {
    const bool reads = work.issue.pipe == Pipe::fix;
    core_.report({.kind = FaultKind::phase,
                  .message = fmt::format("a {} with no phase {} sums that a phased matmul wrote{}",
                                         work.issue.operation, reads ? "reads" : "writes over",
                                         reads ? ", and may find them unfinished" : ""),
                  .sites = {core_.roster.site(work.issue, "has no phase"),
                            core_.roster.site(blocking->second.by, "has one")},
                  .bytes = describe_bytes("L0C", blocking->first),
                  .fix = "give a phase to every instruction on this accumulator, or to none"});
    // The missing order and the flags that stay set would be the same fault again.
    VectorClock known;
    known.advance(blocking->second.by);
    clocks_[index_of(work.issue.pipe)].join(known);
    flags_.update(work.sums, [](Range, UnitFlag& flag) { flag = {}; });
  }
  return true;
}

void Pipes::leave_flags(const Work& work) {
  const bool reads = work.issue.pipe == Pipe::fix;
  const Runs sums = work.sums;
  summing_ = {};
  if (work.phase == Phase::final) {
    const UnitFlag flipped = {reads ? UnitFlag::State::clear : UnitFlag::State::set, work.issue,
                              std::make_shared<Signal>(signal(work.issue))};
    flags_.update(sums, [&](Range, UnitFlag& flag) { flag = flipped; });
  } else if (work.phase == Phase::partial && !reads) {
    flags_.update(sums,
                  [&](Range, UnitFlag& flag) { flag = {UnitFlag::State::summing, work.issue}; });
    if (!core_.moves_data) summing_ = sums;
    summing_at_ = work.issue.where;
  }
}

void Pipes::explain_flag_stall(const Work& work, Fault& deadlock) const {
  const auto blocking = blocking_flag(work);
  if (!blocking) return;
  const auto& [bytes, flag] = *blocking;
  const bool reads = work.issue.pipe == Pipe::fix;
  deadlock.bytes = describe_bytes("L0C", bytes);
  deadlock.sites.push_back(core_.roster.site(
      work.issue, fmt::format("waits for the unit flag to be {}", reads ? "set" : "cleared")));
  if (flag.state != UnitFlag::State::clear) {
    deadlock.sites.push_back(core_.roster.site(flag.by, reads ? "was only partial" : "set it"));
  }
  if (!reads) {
    deadlock.fix =
        "the last read of these sums must be Phase::final, and cover all that was written";
  } else if (flag.state == UnitFlag::State::clear && bytes.begin > work.sums.start) {
    deadlock.fix =
        "it reads fractals that the matmul did not write; with a phase, a tail block needs "
        "compact = 1 in L0C, and the valid shape of the product";
  } else {
    deadlock.fix = "the last matmul into these sums must be Phase::final";
  }
}

void Pipes::report_leftover_flags() {
  std::optional<Fault> fault;
  flags_.for_each(Range{0, core_.chip.bytes.l0c}, [&](Range bytes, const UnitFlag& flag) {
    if (fault || flag.state != UnitFlag::State::set) return;
    fault = {
        .kind = FaultKind::phase,
        .message =
            "a unit flag is still set when the kernel ends, and would hang a phased "
            "matmul of the next kernel",
        .sites = {core_.roster.site(flag.by, "set it")},
        .bytes = describe_bytes("L0C", bytes),
        .fix = "the last read of these sums must be Phase::final, and cover all that was written"};
  });
  if (fault) core_.report(std::move(*fault));
}

}  // namespace tilewright::sim
