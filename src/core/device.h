// What a processor must offer to run operators: memory, streams, events and the operators
// themselves. Contracts are checked above this interface, so a device sees only valid work.
//
// Work on one stream runs in order. A device may finish it before returning, as the CPU does.
// Every method may be called from any thread, and reports failure by throwing Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/operands.h"
#include "tilewright/error.h"
#include "tilewright/problem.h"

namespace tilewright {

struct ArgMaxGradJob;

// Opaque to all but the device that made them. The null stream is the device's default one.
using Stream = void*;
using Event = void*;

// Host memory that a device allocates is the kind that it copies to and from fastest.
enum class Memory : std::uint8_t { device, host };

class Device {
 public:
  virtual ~Device() = default;

  // As users spell it: "cpu" or "cuda".
  virtual std::string_view name() const = 0;
  // The hardware, for reports.
  virtual std::string description() const = 0;

  virtual std::size_t available_bytes() const = 0;
  virtual void* allocate(std::size_t bytes, Memory memory) = 0;
  virtual void release(void* address, Memory memory) = 0;
  // Either side may be host or device memory.
  virtual void copy(void* to, const void* from, std::size_t bytes, Stream stream) = 0;
  virtual void fill(void* to, std::uint8_t value, std::size_t bytes, Stream stream) = 0;

  virtual Stream create_stream() = 0;
  virtual void destroy_stream(Stream stream) = 0;
  virtual void synchronize_stream(Stream stream) = 0;
  virtual void synchronize() = 0;

  virtual Event create_event() = 0;
  virtual void destroy_event(Event event) = 0;
  virtual void record_event(Event event, Stream stream) = 0;
  virtual void synchronize_event(Event event) = 0;
  // Later work on `stream` waits for `event`.
  virtual void await_event(Stream stream, Event event) = 0;
  virtual double elapsed_us(Event start, Event end) = 0;

  // Computes what Operands describes, for a valid problem whose output is not empty. Sums are kept
  // in FP32 (INT32, wrapping, for INT8) and rounded to the output's type once.
  //   - If beta is 0, the old C is not read.
  //   - If k is 0, neither A, B nor alpha is read, and a complex beta C is formed without fused
  //     multiply-adds. Callers pass alpha = 0 as k = 0.
  //   - If it throws for lack of memory, C is untouched.
  virtual void matmul(const Problem& problem, const Operands& operands, Stream stream) = 0;

  // Computes what the job describes, for a tensor that is not empty.
  virtual void arg_max_grad(const ArgMaxGradJob& job, Stream stream) = 0;
};

}  // namespace tilewright
