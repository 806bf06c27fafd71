// Named wrappers for the PTX that the kernels use: cp.async ("copies"), mbarrier (`PhaseBarrier`),
// wgmma ("products") and programmatic dependent launch. Shared memory is addressed by 32-bit
// offsets.
#pragma once

#include <cstdint>

namespace tilewright::cuda::ptx {

__device__ inline std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

// Copies `kBytes` from global memory or, unless `inside`, writes as many zeros.
template <int kBytes>
__device__ void copy_async(std::uint32_t to, const char* from, bool inside) {
  // Only 16-byte copies can bypass L1.
  if constexpr (kBytes == 16) {
    asm volatile(
        "{ .reg .pred outside; setp.eq.b32 outside, %2, 0;\n"
        "cp.async.cg.shared.global [%0], [%1], 16, outside; }" ::"r"(to),
        "l"(from), "r"(int{inside}));
  } else {
    asm volatile(
        "{ .reg .pred outside; setp.eq.b32 outside, %2, 0;\n"
        "cp.async.ca.shared.global [%0], [%1], %3, outside; }" ::"r"(to),
        "l"(from), "r"(int{inside}), "n"(kBytes));
  }
}

__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int kGroupsInFlight>
__device__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kGroupsInFlight) : "memory");
}

// Named barriers, for a part of the block.
__device__ inline void meet(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

__device__ inline void arrive(int barrier, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// A barrier in shared memory, whose phase flips each time all have arrived.
struct PhaseBarrier {
  std::uint64_t state;

  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals)
                 : "memory");
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }

  // Arrives when the copies that this thread has started are complete.
  __device__ void arrive_after_copies() {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(shared_address(this))
                 : "memory");
  }

  // Returns once the phase of this parity is over. A new barrier has just ended an odd one.
  __device__ void await(int parity) {
    asm volatile(
        "{ .reg .pred over;\n"
        "again: mbarrier.try_wait.parity.shared.b64 over, [%0], %1;\n"
        "@!over bra again; }" ::"r"(shared_address(this)),
        "r"(parity)
        : "memory");
  }
};

// Waits for the results of the stream's last kernel. Every kernel does before it touches global
// memory.
__device__ inline void await_last_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Also lets the next kernel be set up while this one runs.
__device__ inline void overlap_launches() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  await_last_kernel();
}

// The rest is Hopper's alone.

template <int kRegisters>
__device__ void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

template <int kRegisters>
__device__ void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

// Makes this thread's stores to shared memory visible to the tensor cores.
__device__ inline void publish_to_tensor_cores() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Stops the compiler from moving work on a register across the asynchronous products.
__device__ inline void pin(float& value) { asm volatile("" : "+f"(value)::"memory"); }
__device__ inline void pin(std::uint32_t& value) { asm volatile("" : "+r"(value)::"memory"); }

template <typename T, int kCount>
__device__ void pin(T (&values)[kCount]) {
#pragma unroll
  for (T& value : values) pin(value);
}

__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void commit_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

__device__ inline void await_products() {
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

// Describes an unswizzled operand made of 16-byte groups of eight depths. A column's next group is
// `group_pitch` bytes on, and neighbouring columns' groups are adjacent.
__device__ inline std::uint64_t describe_operand(std::uint32_t address, int group_pitch) {
  constexpr std::uint64_t kEightColumns = 8 * 16;
  return (kEightColumns >> 4 << 32) | ((address >> 4) + (group_pitch >> 4 << 16));
}

#define TILEWRIGHT_4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define TILEWRIGHT_16(i) \
  TILEWRIGHT_4(i), TILEWRIGHT_4(i + 4), TILEWRIGHT_4(i + 8), TILEWRIGHT_4(i + 12)
#define TILEWRIGHT_INPUTS "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(int{keep})

// d = (keep ? d : 0) + a b for a warpgroup: 64 x 16 BF16 in registers by 16 x kCols in shared
// memory.
template <int kCols>
__device__ __forceinline__ void multiply_async(float (&d)[kCols / 2], const std::uint32_t (&a)[4],
                                               std::uint64_t b, bool keep) {
  if constexpr (kCols == 32) {
    asm volatile(
        "{ .reg .pred keep; setp.ne.b32 keep, %21, 0;\n"
        "wgmma.mma_async.sync.aligned.m64n32k16.f32.bf16.bf16 "
        "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15},"
        "{%16,%17,%18,%19}, %20, keep, 1, 1, 0; }"
        : TILEWRIGHT_16(0)
        : TILEWRIGHT_INPUTS);
  } else if constexpr (kCols == 64) {
    asm volatile(
        "{ .reg .pred keep; setp.ne.b32 keep, %37, 0;\n"
        "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 "
        "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
        "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31},"
        "{%32,%33,%34,%35}, %36, keep, 1, 1, 0; }"
        : TILEWRIGHT_16(0), TILEWRIGHT_16(16)
        : TILEWRIGHT_INPUTS);
  } else {
    static_assert(kCols == 128);
    asm volatile(
        "{ .reg .pred keep; setp.ne.b32 keep, %69, 0;\n"
        "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 "
        "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
        "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,"
        "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,"
        "%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63},"
        "{%64,%65,%66,%67}, %68, keep, 1, 1, 0; }"
        : TILEWRIGHT_16(0), TILEWRIGHT_16(16), TILEWRIGHT_16(32), TILEWRIGHT_16(48)
        : TILEWRIGHT_INPUTS);
  }
}

#undef TILEWRIGHT_4
#undef TILEWRIGHT_16
#undef TILEWRIGHT_INPUTS

}  // namespace tilewright::cuda::ptx
