// Runs the cores in rounds, each core on a thread of its own so that a kernel can simply block.
//
// In a round each chosen core runs until it yields. The cores of one cluster share memories and so
// take turns, while clusters run side by side. Between rounds one thread runs alone, and only then
// does anything pass from one cluster to another: that is what makes a run deterministic.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace tilewright::sim {

class Scheduler {
 public:
  // Neither function may throw.
  struct Job {
    int cores;
    int cluster_size;
    int threads;  // The most that run at once.
    std::function<void(int core)> run_core;
    // The cores of the next round, in order. It gives none only when all have ended.
    std::function<std::vector<int>()> next_round;
  };

  explicit Scheduler(Job job) : job_(std::move(job)), seats_(job_.cores) {}

  // Core 0 runs on the caller's thread, so a launch of one core starts none.
  void run();

  // Called by a core. Returns in the next round that has it.
  void yield(int core);

 private:
  static constexpr int kNobody = -1;

  class Turn {
   public:
    void give();
    void take();

   private:
    std::mutex mutex_;
    std::condition_variable given_signal_;
    bool given_ = false;
  };
  struct Seat {
    Turn turn;
    int successor = kNobody;  // In its cluster, this round.
  };

  void serve(int core);
  int next_after(int core);
  int begin_round();
  void wake(int core);

  Job job_;
  std::vector<Seat> seats_;
  Turn finished_;
  bool cancelled_ = false;

  std::mutex mutex_;
  std::vector<int> leaders_;  // The first core of each cluster in the round.
  std::size_t next_leader_ = 0;
  std::size_t running_ = 0;
};

}  // namespace tilewright::sim
