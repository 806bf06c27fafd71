// Tilewright, through the calls that its users make.

#include <cann_ops_blas.h>

#include <stdexcept>

#include "contenders/gemm_arguments.h"
#include "cpu/cpu_device.h"
#include "ops/run_matmul.h"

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

Matrices matrices(const View& v) {
  return {.data = v.data,
          .row_stride = v.strides[2],
          .col_stride = v.strides[3],
          .batch_strides = {0, 0, v.shape[0] > 1 ? v.strides[0] : 0,
                            v.shape[1] > 1 ? v.strides[1] : 0}};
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
  return {version(), [](const Job& job) {
            Problem problem = {.batch_a = {job.a.shape[0], job.a.shape[1]},
                               .batch_b = {job.b.shape[0], job.b.shape[1]},
                               .m = job.c.rows(),
                               .n = job.c.cols(),
                               .k = job.a.cols()};
            set_types(problem, job.a.type);
            const Operands operands = {matrices(job.a), matrices(job.b), matrices(job.c)};
            return repeating([=] { run_matmul(cpu_device(), problem, operands); });
          }};
}

}  // namespace tilewright::bench
