// Runs kernels written on tilewright/tile.h as an Ascend chip would, finds their faults, and times
// them. The data, the faults and the times are the same on every run, with any number of threads.
//
//   const sim::Kernel kernel = {.blocks = 8, .vector = [&] { scale(y, x); }};
//   std::cout << to_string(sim::simulate(default_chip(), kernel));
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "tilewright/chip.h"
#include "tilewright/fault.h"
#include "tilewright/tile/sync.h"

namespace tilewright::sim {

// What each core runs. The functions are called from several threads at once.
struct Kernel {
  // Cube cores, each with its two vector cores if both functions are given; or else vector cores.
  std::int64_t blocks = 1;
  std::function<void()> cube = {};
  std::function<void()> vector = {};
  bool auto_mutex = true;  // Whether instructions lock the mutexes of their tiles.
};

struct SimulatorOptions {
  // Move no data. Races, pitches and undefined bytes then go unchecked; all else is still reported.
  bool timing_only = false;
  bool keep_going = false;  // Past a fault, skipping an instruction that cannot run.
  bool trace = false;
  std::int64_t max_trace_spans = 500'000;  // About 55 MB as a file.
};

// Every time here is simulated.
struct Timing {
  using ByPipe = std::array<double, tile::kPipeCount>;

  double total_us = 0;       // With each launch's start-up.
  ByPipe cube_busy_us = {};  // On the core where that pipe is busiest.
  ByPipe vector_busy_us = {};
  double hbm_busy_us = 0;
  double l2_busy_us = 0;
  std::string bottleneck;  // Such as "cube M", "vector MTE2", "HBM", "L2" or "launch".

  std::int64_t instructions = 0;
  std::int64_t l2_hit_bytes = 0;  // Of reads.
  std::int64_t l2_miss_bytes = 0;
  double ub_conflict_cycles = 0;  // Summed over the cores.
  double l1_conflict_cycles = 0;
};

// One instruction on its pipe.
struct TraceSpan {
  const char* operation;
  tile::Location where;
  bool on_cube;
  std::int32_t core;
  tile::Pipe pipe;
  double start_us;
  double duration_us;
};

struct Report {
  std::vector<Fault> faults;
  Timing timing;
  std::vector<TraceSpan> trace;
  std::int64_t spans_dropped = 0;

  // Whether there is no fault, or only warnings.
  bool ok() const;
};

// The faults and, if the kernel is ok, the times.
std::string to_string(const Report& report);
std::string to_string(const Timing& timing);

// In the Trace Event format, which Perfetto opens.
void write_trace(const Report& report, std::ostream& out);

// Runs launches one after another. L2 stays warm between them, and the report covers them all.
class Simulator {
 public:
  explicit Simulator(const Chip& chip, const SimulatorOptions& options = {});
  ~Simulator();
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;

  // Returns report().ok(). Throws if the chip has too few cores, and rethrows what a kernel throws.
  // A kernel is stopped by an exception that is no std::exception, and must let it pass.
  bool launch(const Kernel& kernel);

  const Report& report() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

Report simulate(const Chip& chip, const Kernel& kernel, const SimulatorOptions& options = {});

}  // namespace tilewright::sim
