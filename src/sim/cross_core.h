// Cross-core flags, which are delivered between rounds.
#pragma once

#include <map>

#include "sim/pipes.h"

namespace tilewright::sim {

// Once every sender has signalled, each receiver's counter goes up by one.
struct Route {
  std::vector<int> senders;
  std::vector<int> receivers;
  int counter = 0;

  bool operator<(const Route& other) const {
    return std::tie(counter, senders, receivers) <
           std::tie(other.counter, other.senders, other.receivers);
  }
};

Route route_of(const Roster& roster, const CrossSignal& signal);

class CrossCore {
 public:
  using Cores = std::vector<std::unique_ptr<Core>>;

  CrossCore(const Cores& cores, std::vector<Fault>& log) : cores_(cores), log_(log) {}

  // Takes what the core has sent, and wakes those whose counters go up.
  void collect(Core& sender);

  // Names the cores that others have signalled in vain for.
  void explain_stall(Fault& deadlock) const;
  void report_leftovers();

 private:
  using Pending = std::map<int, std::deque<CrossSignal>>;  // By sender; none is empty.

  void deliver(const Route& route, Pending& pending);
  void check_room(const Core& receiver, int id, const CrossSignal& signal);
  std::string describe_missing(const Route& route, const Pending& pending) const;

  const Cores& cores_;
  std::vector<Fault>& log_;
  std::map<Route, Pending> pending_;
};

}  // namespace tilewright::sim
