// Tilewright, through the calls that its users make.

#include <cann_ops_blas.h>

#include <stdexcept>

#include "contenders/gemm_arguments.h"
#include "cpu/cpu_device.h"
#include "tilewright/matmul.h"

namespace tilewright::bench {
namespace {

std::string version() { return "Tilewright on " + std::string(instruction_set()); }

void check(int status) {
  if (status != 0) throw std::runtime_error(aclGetRecentErrMsg());
}

template <typename T, typename Gemm>
Run gemm_batched(Gemm* gemm, aclblasHandle_t handle, const Job& job) {
  return repeating([=, g = GemmArguments(job)] {
    const auto scalar = [](const auto& value) { return reinterpret_cast<const T*>(&value); };
    const auto array = [](const auto& items) { return reinterpret_cast<T* const*>(items.data()); };
    check(gemm(handle, static_cast<aclblasOperation_t>(g.trans_a),
               static_cast<aclblasOperation_t>(g.trans_b), g.m, g.n, g.k, scalar(g.alpha),
               array(g.a), g.lda, array(g.b), g.ldb, scalar(g.beta), array(g.c), g.ldc, g.batch));
  });
}

TensorView tensor(const View& view) {
  return {view.data, view.type, Dims(view.shape), Dims(view.strides)};
}

}  // namespace

Contender tilewright_aclblas(const Setup& /*setup*/) {
  check(aclInit(nullptr));
  check(aclrtSetDevice(0));
  aclblasHandle_t handle = nullptr;
  check(aclblasCreate(&handle));
  return {version(), [handle](const Job& job) {
            return job.c.type == DType::complex64
                       ? gemm_batched<aclblasComplex>(aclblasCgemmBatched, handle, job)
                       : gemm_batched<float>(aclblasSgemmBatched, handle, job);
          }};
}

Contender tilewright_matmul(const Setup& /*setup*/) {
  return {
      version(), [](const Job& job) {
        return repeating([a = ConstTensorView(tensor(job.a)), b = ConstTensorView(tensor(job.b)),
                          c = tensor(job.c)] { matmul(a, b, c); });
      }};
}

}  // namespace tilewright::bench
