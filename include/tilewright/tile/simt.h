// The 950's SIMT threads: scalar code on pipe V that reads and writes single elements. A kernel
// that launches them gives up the top 32 KiB of its UB to their data cache.
#pragma once

#include <functional>

#include "tilewright/tile/tensor.h"

namespace tilewright::tile {

class SimtThread {
 public:
  virtual ~SimtThread() = default;

  virtual std::int64_t index() const = 0;

  // In a timing-only run the threads still run, and read 0.
  virtual Scalar get(const Tensor& tensor, const Dims& index, Location where = here()) = 0;
  virtual void set(const Tensor& tensor, const Dims& index, Scalar value,
                   Location where = here()) = 0;
  virtual Scalar get(const Tile& tile, Offset at, Location where = here()) = 0;
  virtual void set(const Tile& tile, Offset at, Scalar value, Location where = here()) = 0;

  // The clock sees the accesses above, but must be told of the arithmetic between them.
  virtual void count_operations(std::int64_t operations) = 0;
};

// Runs `body` for each of 1 to 2048 threads, which must not depend on each other. It takes no
// mutexes, and returns once the bodies have run, so what pipe V waits for must be issued before it.
void simt_launch(std::int64_t threads, const std::function<void(SimtThread&)>& body,
                 Location where = here());

}  // namespace tilewright::tile
