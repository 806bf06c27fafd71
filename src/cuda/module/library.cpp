#include "cuda/module/library.h"

#include <algorithm>
#include <utility>

#include "cuda/module/status.h"

namespace tilewright::cuda {
namespace {

using Addressing = Staging::Addressing;

// Unlike a stream's handle, this is never reused, and tells the threads' own default streams apart.
unsigned long long id_of(cudaStream_t stream) {
  unsigned long long id = 0;
  check(cudaStreamGetId(stream, &id), "identifying a stream");
  return id;
}

cudaDataType data_type(DType type) {
  switch (type) {
    case DType::fp16: return CUDA_R_16F;
    case DType::bf16: return CUDA_R_16BF;
    case DType::int8: return CUDA_R_8I;
    case DType::int32: return CUDA_R_32I;
    case DType::complex64: return CUDA_C_32F;
    default: return CUDA_R_32F;
  }
}

cublasComputeType_t compute_type(DType input) {
  if (is_integer(input)) return CUBLAS_COMPUTE_32I;
  // Pedantic, so that no environment variable can switch FP32 to TF32 or to an emulation.
  return size_of(input) < size_of(DType::fp32) ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_32F_PEDANTIC;
}

cublasOperation_t operation(const StagedOperand& operand, bool conjugate) {
  if (conjugate) return CUBLAS_OP_C;
  return operand.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

// The pass's first matrix, or its pointer array.
void* address_of(const Pass& pass, Side side) {
  const Matrices& matrices = matrices_of(pass.job, side);
  const StagedOperand& operand = pass.staging.operands[side];
  switch (pass.staging.addressing) {
    case Addressing::callers_arrays: return const_cast<void*>(matrices.data);
    case Addressing::our_arrays:
      return pass.workspace + sizeof(void*) * side * pass.staging.items_per_pass;
    case Addressing::strided: break;
  }
  return operand.repacked()
             ? pass.workspace + operand.workspace_offset
             : matrices.locate<char>(pass.job.batch, pass.first_item, size_of(operand.type));
}

void multiply(cublasHandle_t handle, const Pass& pass) {
  const Job& job = pass.job;
  const auto& [a, b, c] = pass.staging.operands;
  // cuBLAS reads a complex scalar as an aligned pair.
  alignas(8) const Scalar alpha = c.repacked() ? Scalar{1, 0, 1} : job.alpha;
  alignas(8) const Scalar beta = c.repacked() ? Scalar{} : job.beta;
  const auto value = [&](const Scalar& scalar) -> const void* {
    return is_integer(job.c_type) ? static_cast<const void*>(&scalar.integer) : &scalar.real;
  };
  const cublasOperation_t op_a = operation(a, pass.staging.conjugate_a);
  const cublasOperation_t op_b = operation(b, pass.staging.conjugate_b);

  if (pass.staging.addressing == Addressing::strided) {
    check(cublasGemmStridedBatchedEx_64(
              handle, op_a, op_b, job.m, job.n, pass.staging.depth, value(alpha),
              address_of(pass, kSideA), data_type(a.type), a.leading, a.batch_stride,
              address_of(pass, kSideB), data_type(b.type), b.leading, b.batch_stride, value(beta),
              address_of(pass, kSideC), data_type(c.type), c.leading, c.batch_stride, pass.items,
              compute_type(a.type), CUBLAS_GEMM_DEFAULT),
          "multiplying");
    return;
  }
  const auto array = [&](Side side) { return static_cast<void* const*>(address_of(pass, side)); };
  check(cublasGemmBatchedEx_64(handle, op_a, op_b, job.m, job.n, pass.staging.depth, value(alpha),
                               array(kSideA), data_type(a.type), a.leading, array(kSideB),
                               data_type(b.type), b.leading, value(beta), array(kSideC),
                               data_type(c.type), c.leading, pass.items, compute_type(a.type),
                               CUBLAS_GEMM_DEFAULT),
        "multiplying");
}

void run_pass(cublasHandle_t handle, const Pass& pass, const Queue& queue) {
  for (const Side side : {kSideA, kSideB}) {
    if (pass.staging.operands[side].repacked()) launch_repack(pass, side, queue);
  }
  if (pass.staging.addressing == Addressing::our_arrays) launch_point(pass, queue);
  check(cudaGetLastError(), "preparing for cuBLAS");
  multiply(handle, pass);
  switch (pass.staging.operands[kSideC].handling) {
    case StagedOperand::Handling::repacked: return launch_finish(pass, queue);
    case StagedOperand::Handling::moved_if_misaligned: return launch_restore(pass, queue);
    case StagedOperand::Handling::in_place: return;
  }
}

}  // namespace

void Library::run(const Job& job, const Queue& queue) {
  Context& context = context_of(queue.stream);
  const std::scoped_lock lock(context.mutex);
  const Staging staging = plan_staging(job);
  const int columns = columns_per_pass(job, staging);
  if (columns == job.n) return context.run(job, staging, queue);

  for (int first = 0, count = columns; first < job.n; first += count) {
    count = std::min(columns, job.n - first);
    const Job part = columns_of(job, first, count);
    context.run(part, plan_staging(part), queue);
  }
}

void Library::forget(cudaStream_t stream) {
  // Destroying a cuBLAS handle waits for the GPU, so the node outlives the lock.
  decltype(contexts_)::node_type node;
  const std::scoped_lock lock(mutex_);
  node = contexts_.extract(id_of(stream));
}

Library::Context& Library::context_of(cudaStream_t stream) {
  const std::scoped_lock lock(mutex_);
  return contexts_.try_emplace(id_of(stream), stream).first->second;
}

void Library::Context::run(const Job& job, const Staging& staging, const Queue& queue) {
  Pass pass{.job = job, .staging = staging, .workspace = workspace(staging.workspace_bytes)};
  // cuBLAS does the conjugating.
  pass.job.conjugate_sum = false;
  for (; pass.first_item < job.items; pass.first_item += pass.items) {
    pass.items = std::min(staging.items_per_pass, job.items - pass.first_item);
    run_pass(handle_.get(), pass, queue);
  }
}

Library::Context::Context(cudaStream_t stream) : stream_(stream) {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle), "starting");
  handle_.reset(handle);
  check(cublasSetStream(handle, stream), "choosing a stream");
  // Sums are rounded to the output's type once, also where cuBLAS splits the depth.
  check(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
        "choosing its arithmetic");
}

Library::Context::~Context() { release_workspace(); }

char* Library::Context::workspace(std::int64_t bytes) {
  if (bytes > capacity_) {
    release_workspace();
    void* address = nullptr;
    check(cudaMallocAsync(&address, bytes, stream_), "allocating a workspace");
    workspace_ = address;
    capacity_ = bytes;
  }
  return static_cast<char*>(workspace_);
}

void Library::Context::release_workspace() {
  if (std::exchange(capacity_, 0) > 0) cudaFreeAsync(workspace_, stream_);
}

}  // namespace tilewright::cuda
