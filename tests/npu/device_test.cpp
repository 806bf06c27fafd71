// The sim device with operands in any arrangement, between guard pages, against the CPU device.
#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "core/elements.h"
#include "cpu/trial.h"
#include "npu/run_plan.h"
#include "ops/devices.h"
#include "tilewright/error.h"

namespace tilewright {
namespace {

// All of C's memory is compared, so padding must stay as it was.
testing::AssertionResult agrees_with_the_cpu(const Case& test) {
  Trial trial(test);
  const std::string wanted = trial.run();
  trial.c.restore(trial.old_c);
  device_named("sim").matmul(trial.problem, trial.operands, nullptr);
  const std::string got = trial.c.bytes();

  const DType type = test.out_type;
  const double summing = is_integer(type) ? 0 : 0x1p-19 * static_cast<double>(test.k + 8);
  for (std::size_t at = 0; at < got.size(); at += size_of(type)) {
    if (std::memcmp(&got[at], &wanted[at], size_of(type)) == 0) continue;
    const Number x = load_element(type, &got[at]), y = load_element(type, &wanted[at]);
    if (std::abs(x - y) <= summing + 2 * unit_roundoff(type) * std::abs(y)) continue;
    return testing::AssertionFailure() << test << ": byte " << at << " has " << x << ", not " << y;
  }
  return testing::AssertionSuccess();
}

TEST(SimDevice, TakesAnyStridesAndScalars) {
  std::minstd_rand random(1);
  const auto below = [&](unsigned bound) { return static_cast<Index>(random() % bound); };
  const auto layout = [&] {
    return Layout{static_cast<Storage>(below(4)), below(3), false, below(3) == 0};
  };
  for (unsigned seed = 0; seed < 30; ++seed) {
    Case test = {std::array{DType::fp32, DType::fp16, DType::int8, DType::fp8_e5m2,
                            DType::complex64}[below(5)],
                 1 + below(40), 1 + below(40), below(3) == 0 ? below(2) : below(70)};
    test.batch_a = {1 + below(2), 3};
    test.batch_b = below(2) == 0 ? 1 : 3;
    test.a = layout();
    test.b = layout();
    test.c = layout();
    test.alpha = static_cast<double>(1 + below(2));
    test.beta = static_cast<double>(-below(2));
    if (test.type == DType::complex64) {
      test.a.conjugate = below(2) == 0;
      test.b.conjugate = below(2) == 0;
    } else if (below(2) == 0) {
      test.bias_type = test.out_type;
    }
    test.seed = seed;
    ASSERT_TRUE(agrees_with_the_cpu(test));
  }
}

TEST(SimDevice, EventsReadSimulatedTime) {
  Device& device = device_named("sim");
  const Trial trial({.m = 30, .n = 20, .k = 50});
  Event start = device.create_event();
  Event end = device.create_event();
  device.record_event(start, nullptr);
  EXPECT_THROW(device.elapsed_us(start, end), Error);
  device.matmul(trial.problem, trial.operands, nullptr);
  device.record_event(end, nullptr);
  const Plan plan = make_plan(trial.problem, default_chip());
  EXPECT_NEAR(device.elapsed_us(start, end), npu::run_plan(plan, trial.operands).timing.total_us,
              1e-6);
  device.destroy_event(start);
  device.destroy_event(end);
}

// The kernels allocate exactly the layout: they fit a memory of its size, and overflow a smaller.
TEST(Kernels, OverflowExactlyWhenTheCheckerSaysSo) {
  for (const Index k : {1, 300}) {
    const Trial trial({.m = 512, .n = 256, .k = k, .bias_type = DType::fp32});
    const Plan roomy = make_plan(trial.problem, load_chip("Ascend950PR"));
    for (const Space space : kSpaces) {
      const Index used = bytes_used(buffer_layout(roomy, roomy.launches.at(0)), space);
      for (const Index spare : {0, -32}) {
        if (used == 0) continue;
        Plan plan = roomy;
        Chip::Bytes& bytes = plan.chip.bytes;
        const std::array sizes = {&bytes.l1,  &bytes.l0a,        &bytes.l0b,
                                  &bytes.l0c, &bytes.bias_table, &bytes.ub};
        // L0C does with one copy if two do not fit.
        const Index copies =
            space == Space::l0c ? buffer_layout(plan, plan.launches[0])[4].copies : 1;
        *sizes[static_cast<std::size_t>(space)] = used / copies + spare;
        const sim::Report report = npu::run_plan(plan, trial.operands, {.timing_only = true});
        EXPECT_EQ(check(plan).empty(), spare == 0) << name_of(space);
        ASSERT_EQ(report.ok(), spare == 0) << name_of(space) << '\n' << to_string(report);
        for (const sim::Fault& fault : report.faults) {
          EXPECT_EQ(fault.kind, sim::FaultKind::overflow);
        }
      }
    }
  }
}

}  // namespace
}  // namespace tilewright
