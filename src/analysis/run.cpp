#include "analysis/run.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

#include "analysis/measuring.h"
#include "analysis/tolerance.h"
#include "core/fail.h"
#include "core/host_limits.h"
#include "cpu/cpu_device.h"
#include "npu/run_plan.h"
#include "npu/run_route.h"
#include "npu/sim_device.h"
#include "ops/run_matmul.h"

namespace tilewright {
namespace {

std::size_t bytes_of(const Storage& storage) { return static_cast<std::size_t>(storage.bytes()); }

void copy_and_wait(Device& device, void* to, const void* from, const Storage& storage) {
  device.copy(to, from, bytes_of(storage), nullptr);
  device.synchronize_stream(nullptr);
}

Allocation upload(Device& device, const RandomMatrices& matrices) {
  Allocation memory = allocate(device, bytes_of(matrices.storage()));
  if (is_host(device)) {
    matrices.write(memory.get());
  } else if (memory) {
    const Allocation staged = allocate(cpu_device(), bytes_of(matrices.storage()));
    matrices.write(staged.get());
    copy_and_wait(device, memory.get(), staged.get(), matrices.storage());
  }
  return memory;
}

Allocation poisoned(Device& device, const Storage& storage) {
  Allocation memory = allocate(device, bytes_of(storage));
  device.fill(memory.get(), kPoison, bytes_of(storage), nullptr);
  return memory;
}

Verification download_and_verify(Device& device, const Case& c, const CaseData& data,
                                 const void* output) {
  Allocation staged;
  if (!is_host(device)) {
    staged = allocate(cpu_device(), bytes_of(data.c.storage()));
    copy_and_wait(device, staged.get(), output, data.c.storage());
  }
  return verify(c, data, staged ? staged.get() : output, group_width_for(c.problem));
}

Matrices matrices_in(const Storage& storage, bool conjugate = false) {
  Matrices matrices{.conjugate = conjugate && storage.type == DType::complex64,
                    .row_stride = storage.row_stride(),
                    .col_stride = storage.col_stride()};
  std::int64_t stride = storage.bytes() > 0 ? storage.lines() * storage.line_stride : 0;
  for (int axis = kMaxBatchRank - 1; axis >= 0; --axis) {
    matrices.batch_strides[axis] = storage.batch.extents[axis] == 1 ? 0 : stride;
    stride *= storage.batch.extents[axis];
  }
  return matrices;
}

Operands operands_without_data(const Case& c) {
  const CaseStorage storage = storage_of(c, order_of(c));
  Operands operands{.a = matrices_in(storage.a, c.problem.trans_a == Transpose::conjugate),
                    .b = matrices_in(storage.b, c.problem.trans_b == Transpose::conjugate),
                    .c = matrices_in(storage.c),
                    .bias = matrices_in(storage.bias),
                    .alpha = c.alpha,
                    .beta = c.beta};
  operands.bias.row_stride = 0;
  return operands;
}

// A case's data, in a device's memory.
struct UploadedProduct {
  UploadedProduct(Device& device, const Case& c)
      : data(storage_of(c, order_of(c))),
        a(upload(device, data.a)),
        b(upload(device, data.b)),
        bias(upload(device, data.bias)),
        output(c.beta == 0.0 ? poisoned(device, data.c.storage()) : upload(device, data.c)),
        operands(operands_without_data(c)) {
    operands.a.data = a.get();
    operands.b.data = b.get();
    operands.c.data = output.get();
    operands.bias.data = bias.get();
  }

  CaseData data;
  Allocation a, b, bias, output;
  Operands operands;
};

using Clock = std::chrono::steady_clock;

void set_times(RunResult& result, const Case& c, double time_us, Clock::time_point start) {
  result.time_us = time_us;
  if (c.alpha != 0.0 && time_us > 0) result.gflops = c.problem.flops() / time_us / 1e3;
  result.wall_s = std::chrono::duration<double>(Clock::now() - start).count();
}

// `kernels` takes the operands and the simulator's options, and gives the Simulation.
template <typename Kernels>
RunResult simulate(const Case& c, const RunOptions& options, Kernels kernels) {
  const auto start = Clock::now();
  require_runnable(sim_device(), c, options);
  std::optional<UploadedProduct> uploaded;
  if (options.verify && !c.problem.empty()) uploaded.emplace(sim_device(), c);
  const Operands operands = uploaded ? uploaded->operands : operands_without_data(c);
  Simulation simulation =
      kernels(operands, {.timing_only = !options.verify, .trace = options.trace});

  RunResult result;
  const sim::Report& report = simulation.report;
  if (!report.ok()) {
    result.verification = {std::nan(""), report.faults.back().message};
  } else if (uploaded) {
    result.verification =
        download_and_verify(sim_device(), c, uploaded->data, uploaded->output.get());
  } else if (options.verify) {
    result.verification.emplace();
  }
  set_times(result, c, report.ok() ? report.timing.total_us : 0, start);
  result.simulation = std::move(simulation);
  return result;
}

}  // namespace

void require_runnable(const Device& device, const Case& c, const RunOptions& options) {
  if (c.problem.empty()) return;
  const CaseStorage s = storage_of(c, order_of(c));
  const double bytes = s.a.bytes() + s.b.bytes() + s.c.bytes() + s.bias.bytes();
  if (&device == &sim_device()) {
    if (!options.verify && bytes <= static_cast<double>(kMaxElements)) return;
  }
  require_memory(bytes, device.available_bytes(), device.name());
  if (!is_host(device)) {
    require_memory(std::max({s.a.bytes(), s.b.bytes(), s.c.bytes()}), usable_memory_bytes(),
                   "host");
  }
  if (options.verify && may_overflow(c)) {
    fail(ErrorCode::invalid_argument,
         "with this alpha, beta and k, results on data from -1 to 1 could overflow {} and could "
         "not be verified; make alpha or beta smaller, or use --timing-only",
         name_of(c.problem.out_type));
  }
}

RunResult run_case(Device& device, const Case& c, const RunOptions& options) {
  const auto start = Clock::now();
  RunResult result;
  if (options.verify) result.verification.emplace();
  if (c.problem.empty()) return result;
  require_runnable(device, c, options);

  Case exact = c;
  exact.problem.hf32 = false;
  const UploadedProduct uploaded(device, c);
  run_matmul(device, exact.problem, uploaded.operands);
  if (options.verify) {
    result.verification = download_and_verify(device, exact, uploaded.data, uploaded.output.get());
  }
  const auto call = [&] { run_matmul(device, exact.problem, uploaded.operands); };
  set_times(result, c, median_time_us(device, call), start);
  return result;
}

RunResult simulate_case(const Case& c, const Plan& plan, const RunOptions& options) {
  const std::string_view strategy = name_of(plan.strategy);
  if (const std::vector<Violation> violations = check(plan); !violations.empty()) {
    return {.verification = Verification{std::nan(""), to_string(violations)},
            .simulation = Simulation{strategy}};
  }
  return simulate(c, options, [&](const Operands& operands, const sim::SimulatorOptions& how) {
    return Simulation{strategy, npu::run_plan(plan, operands, how)};
  });
}

RunResult simulate_case(const Case& c, const RoutePlan& plan, const RunOptions& options) {
  return simulate(c, options, [&](const Operands& operands, const sim::SimulatorOptions& how) {
    return Simulation{name_of(plan), npu::run_route(plan, operands, how)};
  });
}

std::optional<RoutePlan> route_of(const Case& c, const Chip& chip, Arithmetic arithmetic) {
  if (!needs_route(c.problem, {.alpha = c.alpha}, arithmetic)) return std::nullopt;
  return plan_route(c.problem, operands_without_data(c), chip, arithmetic);
}

std::optional<RouteExplanation> explain_route(const Case& c, const Chip& chip,
                                              Arithmetic arithmetic) {
  if (!needs_route(c.problem, {.alpha = c.alpha}, arithmetic)) return std::nullopt;
  return explain_route(c.problem, operands_without_data(c), chip, arithmetic);
}

}  // namespace tilewright
