#include "cpu/processor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "core/fail.h"
#include "core/text.h"
#include "cpu/cpu_device.h"

namespace tilewright {
namespace {

using cpu::Index;
using cpu::Processor;

// On Arm the C library reports no size, and some containers hide /sys.
Index cache_bytes(int sysfs_index, int sysconf_name, Index least, Index most) {
  Index kib = 0;
  std::ifstream(fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/size", sysfs_index)) >> kib;
  return std::clamp<Index>(kib > 0 ? kib * 1024 : sysconf(sysconf_name), least, most);
}

std::vector<Processor> detect() {
  const Index l1_bytes = cache_bytes(0, _SC_LEVEL1_DCACHE_SIZE, 32 << 10, 128 << 10);
  const Index l2_bytes = cache_bytes(2, _SC_LEVEL2_CACHE_SIZE, 256 << 10, 2 << 20);
  std::vector<Processor> found;
  const auto offer = [&](bool runs, std::string_view name, auto* kernels, cpu::Extensions dots) {
    if (runs) found.push_back({name, kernels(dots), l1_bytes, l2_bytes});
  };
#ifdef __x86_64__
  __builtin_cpu_init();
  [[maybe_unused]] const bool avx2 = __builtin_cpu_supports("avx2") &&
                                     __builtin_cpu_supports("fma") &&
                                     __builtin_cpu_supports("bmi2");
#endif
#ifdef TILEWRIGHT_HAS_AVX512
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  const bool vnni = avx512 && __builtin_cpu_supports("avx512vnni");
  // Intel's BF16 instruction does fewer multiplications a cycle than its FP32 one.
  const bool bf16 = vnni && __builtin_cpu_supports("avx512bf16") && !__builtin_cpu_is("intel");
  offer(bf16, "avx512_bf16", cpu::avx512::kernels, {.int8 = true, .bf16 = true});
  offer(vnni, "avx512_vnni", cpu::avx512::kernels, {.int8 = true});
  offer(avx512, "avx512", cpu::avx512::kernels, {});
#endif
#ifdef TILEWRIGHT_HAS_AVX2
  offer(avx2, "avx2", cpu::avx2::kernels, {});
#endif
#ifdef TILEWRIGHT_HAS_NEON
  offer((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0, "neon_dot", cpu::neon::kernels, {.int8 = true});
  offer(true, "neon", cpu::neon::kernels, {});
#endif
  offer(true, "portable", cpu::portable::kernels, {.int8 = true, .bf16 = true});
  return found;
}

const std::vector<Processor>& choices() {
  static const auto& all = *new std::vector(detect());  // Outlives other static objects.
  return all;
}

const Processor* named(std::string_view name, std::string_view source) {
  for (const Processor& choice : choices()) {
    if (name.empty() || equal_ignoring_case(name, choice.instruction_set)) return &choice;
  }
  fail(ErrorCode::not_supported, "{} is '{}', but this processor runs only {}", source, name,
       fmt::join(instruction_sets(), ", "));
}

std::atomic<const Processor*> in_use = nullptr;

}  // namespace

const Processor& cpu::processor() {
  const Processor* current = in_use.load(std::memory_order_acquire);
  if (current != nullptr) [[likely]]
    return *current;
  const char* variable = std::getenv("TILEWRIGHT_CPU_ISA");
  const Processor* standard = named(variable != nullptr ? variable : "", "TILEWRIGHT_CPU_ISA");
  return in_use.compare_exchange_strong(current, standard) ? *standard : *current;
}

std::vector<std::string_view> instruction_sets() {
  std::vector<std::string_view> names;
  for (const Processor& choice : choices()) names.push_back(choice.instruction_set);
  return names;
}

std::string_view instruction_set() { return cpu::processor().instruction_set; }

void use_instruction_set(std::string_view name) {
  in_use = name.empty() ? nullptr : named(name, "the instruction set");
}

}  // namespace tilewright
