// Times every candidate route, and cuBLAS, on seeded shapes: gpu_routes SEED COUNT > routes.csv.
// These are the measurements that the route model is fitted to and judged by.
#include <fmt/core.h>

#include "arena.h"
#include "cuda/cost.h"
#include "cuda/module/gpu.h"

namespace tilewright::bench {
namespace {

cuda::Job job_of(const Shape& shape, const Arena& arena) {
  Problem problem{
      .batch_a = shape.batch, .batch_b = shape.batch, .m = shape.m, .n = shape.n, .k = shape.k};
  set_types(problem, shape.complex ? DType::complex64 : DType::fp32);
  const auto matrices = [&](int operand, char trans, int leading) {
    const Matrices stored{arena.array<float>(operand), true, trans == 'C', 1, leading};
    return trans == 'N' ? stored : stored.transposed();
  };
  return cuda::make_job(problem, {.a = matrices(0, shape.trans_a, shape.lda()),
                                  .b = matrices(1, shape.trans_b, shape.ldb()),
                                  .c = matrices(2, 'N', shape.ldc()),
                                  .alpha = shape.alpha,
                                  .beta = shape.beta});
}

// A call far slower than cuBLAS's is not worth timing well.
double time_us(Arena& arena, const std::function<void()>& call, double hopeless_us) {
  call();
  const double once = arena.time_us(call, 1, Cache::warm);
  if (once > hopeless_us) return once;
  const int calls = once < 50 ? 12 : 3;
  return std::min(arena.time_us(call, calls, Cache::warm), arena.time_us(call, calls, Cache::warm));
}

void sweep(unsigned seed, int count) {
  Arena arena;
  cuda::Gpu gpu;
  fmt::print(
      "shape,route,variant,steps,blocks,scatter,memory_us,predicted_us,measured_us,cublas_us\n");
  for (const Shape& shape : seeded_shapes(seed, count)) {
    arena.set_shape(shape);
    const cuda::Job job = job_of(shape, arena);
    const double cublas_us = time_us(arena, [&] { arena.run_cublas(); }, INFINITY);
    for (const cuda::Route& route : cuda::candidate_routes(job, gpu.traits())) {
      const cuda::Job oriented = route.transposed ? cuda::transposed(job) : job;
      const cuda::Work work = cuda::work_of(oriented, route, gpu.traits());
      fmt::print("{},{},{},{},{},{:.4},{:.4},{:.2f},{:.2f},{:.2f}\n", to_string(shape),
                 to_string(route), work.variant, work.steps, work.blocks, work.scatter,
                 work.memory_us, cuda::predicted_us(oriented, route, gpu.traits()),
                 time_us(
                     arena, [&] { gpu.run(job, route, arena.stream()); }, 3 * cublas_us + 20),
                 cublas_us);
    }
  }
}

}  // namespace
}  // namespace tilewright::bench

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("give a seed and a number of shapes");
  tilewright::bench::sweep(std::stoul(argv[1]), std::stoi(argv[2]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_routes: %s\n", error.what());
  return 2;
}
