#include "arena.h"

#include <cstdlib>
#include <random>

#include "cuda/module/status.h"

namespace tilewright::bench {
namespace {

using cuda::check;

constexpr std::size_t kBufferBytes = kMaxReals * sizeof(float);
constexpr std::size_t kArrayBytes = 8 << 20;

void check_ours(int status) {
  if (status != 0) fail(ErrorCode::device_failure, "status {}: {}", status, aclGetRecentErrMsg());
}

template <typename T>
T* allocate(std::size_t bytes) {
  void* address = nullptr;
  check(cudaMalloc(&address, bytes), "allocating");
  return static_cast<T*>(address);
}

void copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying");
}

aclblasOperation_t our_operation(char letter) {
  if (letter == 'N') return ACLBLAS_OP_N;
  return letter == 'T' ? ACLBLAS_OP_T : ACLBLAS_OP_C;
}

cublasOperation_t their_operation(char letter) {
  if (letter == 'N') return CUBLAS_OP_N;
  return letter == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

}  // namespace

Arena::Arena() {
  setenv("TILEWRIGHT_DEVICE", "cuda", 1);
  check_ours(aclInit(nullptr));
  check_ours(aclrtSetDevice(0));
  aclrtStream stream = nullptr;
  check_ours(aclrtCreateStream(&stream));
  check_ours(aclblasCreate(&ours_));
  check_ours(aclblasSetStream(ours_, stream));
  stream_ = static_cast<cudaStream_t>(stream);
  check(cublasCreate(&cublas_), "starting");
  check(cublasSetStream(cublas_, stream_), "starting");
  check(cudaEventCreate(&start_), "starting");
  check(cudaEventCreate(&end_), "starting");

  for (float*& buffer : buffers_) buffer = allocate<float>(kBufferBytes);
  for (void*& array : arrays_) array = allocate<void>(kArrayBytes);
  scratch_ = allocate<float>(2 * kBufferBytes);

  std::mt19937 random(1);
  std::vector<float> values(2 * kMaxReals);
  for (float& value : values) value = std::uniform_real_distribution(-1.0F, 1.0F)(random);
  set_inputs(std::span(values).first(kMaxReals), std::span(values).last(kMaxReals));
}

void Arena::set_inputs(std::span<const float> a, std::span<const float> b) {
  copy(buffers_[0], a.data(), a.size_bytes());
  copy(buffers_[1], b.data(), b.size_bytes());
}

void Arena::set_shape(const Shape& shape) {
  shape_ = shape;
  const std::array reals = {shape.a_reals(), shape.b_reals(), shape.c_reals()};
  std::vector<float*> pointers(shape.batch);
  for (int operand = 0; operand < 3; ++operand) {
    for (int i = 0; i < shape.batch; ++i) pointers[i] = buffers_[operand] + i * reals[operand];
    copy(arrays_[operand], pointers.data(), pointers.size() * sizeof(float*));
  }
  copy(buffers_[2], buffers_[0], shape.batch * shape.c_reals() * sizeof(float));
}

std::vector<float> Arena::output() {
  std::vector<float> values(shape_.batch * shape_.c_reals());
  copy(values.data(), buffers_[2], values.size() * sizeof(float));
  return values;
}

void Arena::run_ours() {
  const Shape& s = shape_;
  const auto call = [&]<typename T>(auto gemm, T alpha, T beta) {
    check_ours(gemm(ours_, our_operation(s.trans_a), our_operation(s.trans_b), s.m, s.n, s.k,
                    &alpha, array<T>(0), s.lda(), array<T>(1), s.ldb(), &beta, array<T>(2), s.ldc(),
                    s.batch));
  };
  if (!s.complex) return call(aclblasSgemmBatched, s.alpha.real(), s.beta.real());
  call(aclblasCgemmBatched, aclblasComplex{s.alpha.real(), s.alpha.imag()},
       aclblasComplex{s.beta.real(), s.beta.imag()});
}

void Arena::run_cublas() {
  const Shape& s = shape_;
  const auto call = [&]<typename T>(auto gemm, T alpha, T beta) {
    check(
        gemm(cublas_, their_operation(s.trans_a), their_operation(s.trans_b), s.m, s.n, s.k, &alpha,
             array<T>(0), s.lda(), array<T>(1), s.ldb(), &beta, array<T>(2), s.ldc(), s.batch),
        "multiplying");
  };
  if (!s.complex) return call(cublasSgemmBatched, s.alpha.real(), s.beta.real());
  call(cublasCgemmBatched, cuComplex{s.alpha.real(), s.alpha.imag()},
       cuComplex{s.beta.real(), s.beta.imag()});
}

std::vector<double> Arena::reference(std::span<const float> a, std::span<const float> b) {
  const Shape& s = shape_;
  std::vector<double> values(a.begin(), a.end());
  values.append_range(b);
  std::vector<double> result(s.batch * s.c_reals());
  auto* const wide = allocate<double>((values.size() + result.size()) * sizeof(double));
  copy(wide, values.data(), values.size() * sizeof(double));

  const cudaDataType type = s.complex ? CUDA_C_64F : CUDA_R_64F;
  const cuDoubleComplex one{1, 0};
  const cuDoubleComplex zero{0, 0};
  const std::int64_t parts = s.reals(1, 1);
  check(cublasGemmStridedBatchedEx(cublas_, their_operation(s.trans_a), their_operation(s.trans_b),
                                   s.m, s.n, s.k, &one, wide, type, s.lda(), s.a_reals() / parts,
                                   wide + a.size(), type, s.ldb(), s.b_reals() / parts, &zero,
                                   wide + values.size(), type, s.ldc(), s.c_reals() / parts,
                                   s.batch, CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT),
        "multiplying in double precision");
  copy(result.data(), wide + values.size(), result.size() * sizeof(double));
  check(cudaFree(wide), "freeing");
  return result;
}

double Arena::time_us(const std::function<void()>& call, int calls, Cache cache) {
  const int together = cache == Cache::warm ? calls : 1;
  double total_ms = 0;
  for (int done = 0; done < calls; done += together) {
    if (cache == Cache::cold)
      check(cudaMemsetAsync(scratch_, 0, 2 * kBufferBytes, stream_), "sweeping");
    check(cudaEventRecord(start_, stream_), "timing");
    for (int i = 0; i < together; ++i) call();
    check(cudaEventRecord(end_, stream_), "timing");
    check(cudaEventSynchronize(end_), "timing");
    float ms = 0;
    check(cudaEventElapsedTime(&ms, start_, end_), "timing");
    total_ms += ms;
  }
  return total_ms * 1000 / calls;
}

}  // namespace tilewright::bench
