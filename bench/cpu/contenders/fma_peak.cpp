// The limit, as a contender: it does a job's count of operations as nothing but independent FP32
// multiply-adds on registers. Raced beside the others, it meets the same clock speed and noise.

#include "contenders/contender.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "contenders/fma_peak.cpp"
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewright::bench::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// More chains than latency times units, and few enough to stay in registers.
constexpr int kChains = HWY_ARCH_X86 ? 12 : 24;

void multiply_add(double flops) {
  const hn::ScalableTag<float> d;
  volatile float opaque = 0.5F;
  const auto factor = hn::Set(d, opaque);
  hn::Vec<decltype(d)> sums[kChains];
  for (auto& sum : sums) sum = hn::Set(d, opaque);

  const double flops_per_step = 2.0 * kChains * static_cast<double>(hn::Lanes(d));
  for (auto steps = static_cast<std::int64_t>(flops / flops_per_step); steps > 0; --steps) {
#pragma GCC unroll 24
    for (auto& sum : sums) sum = hn::MulAdd(factor, factor, sum);
  }
#pragma GCC unroll 24
  for (const auto& sum : sums) opaque = hn::GetLane(hn::SumOfLanes(d, sum));
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace tilewright::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewright::bench {

HWY_EXPORT(multiply_add);
HWY_EXPORT(target_name);

Contender fma_peak(const Setup& setup) {
  // Better targets have lower bits.
  if (setup.only_avx2) hwy::DisableTargets(HWY_AVX2 - 1);
  return {std::string("FMA peak on ") + HWY_DYNAMIC_DISPATCH(target_name)(),
          [threads = setup.batch_threads](const Job& job) -> Run {
            return [threads, flops = job.flops](std::int64_t calls) {
              const double share = flops * static_cast<double>(calls) / threads;
              split_over(threads, threads,
                         [=](std::int64_t) { HWY_DYNAMIC_DISPATCH(multiply_add)(share); });
            };
          }};
}

}  // namespace tilewright::bench
#endif
