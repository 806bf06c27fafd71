// MKL and OpenBLAS, through CBLAS with 32-bit integers.

#include <memory>

#include "contenders/gemm_arguments.h"
#include "contenders/library.h"

namespace tilewright::bench {
namespace {

constexpr int kColumnMajor = 102;
constexpr int kJitError = 2;

// `Scalar` is how alpha and beta are passed: a float, or the address of a complex value.
template <typename Scalar>
using Gemm = void(int, int, int, int, int, int, Scalar, const void*, int, const void*, int, Scalar,
                  void*, int);
using GemmBatch = void(int, const int*, const int*, const int*, const int*, const int*, const void*,
                       void* const*, const int*, void* const*, const int*, const void*,
                       void* const*, const int*, int, const int*);
using JitKernel = void(void* jitter, void* a, void* b, void* c);

std::string mkl_version(const Library& mkl) {
  std::array<char, 256> text = {};
  mkl.call<void>("MKL_Get_Version_String", text.data(), static_cast<int>(text.size() - 1));
  const std::string banner = text.data();
  const std::size_t start = banner.find("Version ") + sizeof "Version";
  return "MKL " + banner.substr(start, banner.find('-', start) - start);
}

template <typename Scalar>
void call_in_loop(Gemm<Scalar>* gemm, const GemmArguments& g, Scalar alpha, Scalar beta,
                  int threads) {
  split_over(threads, g.batch, [&](std::int64_t i) {
    gemm(kColumnMajor, g.trans_a, g.trans_b, g.m, g.n, g.k, alpha, g.a[i], g.lda, g.b[i], g.ldb,
         beta, g.c[i], g.ldc);
  });
}

auto cblas_loop(const Library& blas, int threads) {
  auto* sgemm = blas.find<Gemm<float>>("cblas_sgemm");
  auto* cgemm = blas.find<Gemm<const void*>>("cblas_cgemm");
  return [=](const Job& job) {
    return repeating([=, g = GemmArguments(job)] {
      if (g.complex) {
        call_in_loop<const void*>(cgemm, g, &g.alpha, &g.beta, threads);
      } else {
        call_in_loop<float>(sgemm, g, g.alpha.real(), g.beta.real(), threads);
      }
    });
  };
}

// Where MKL declines to generate code, the kernel that it hands back calls its ordinary GEMM.
std::shared_ptr<void> create_jitter(const Library& mkl, const GemmArguments& g) {
  void* jitter = nullptr;
  const auto create = [&](const char* name, auto alpha, auto beta) {
    return mkl.call<int>(name, &jitter, kColumnMajor, g.trans_a, g.trans_b, g.m, g.n, g.k, alpha,
                         g.lda, g.ldb, beta, g.ldc);
  };
  const int status = g.complex
                         ? create("mkl_cblas_jit_create_cgemm", &g.alpha, &g.beta)
                         : create("mkl_cblas_jit_create_sgemm", g.alpha.real(), g.beta.real());
  if (status == kJitError) throw std::runtime_error("MKL could not create a JIT kernel");
  return {jitter, mkl.find<int(void*)>("mkl_jit_destroy")};
}

}  // namespace

Contender mkl_batch(const Setup& setup) {
  const Library mkl(setup.library);
  return {mkl_version(mkl), [=](const Job& job) {
            const GemmArguments g(job);
            auto* gemm = mkl.find<GemmBatch>(g.complex ? "cblas_cgemm_batch" : "cblas_sgemm_batch");
            return repeating([=] {
              gemm(kColumnMajor, &g.trans_a, &g.trans_b, &g.m, &g.n, &g.k, &g.alpha, g.a.data(),
                   &g.lda, g.b.data(), &g.ldb, &g.beta, g.c.data(), &g.ldc, 1, &g.batch);
            });
          }};
}

Contender mkl_jit(const Setup& setup) {
  const Library mkl(setup.library);
  return {mkl_version(mkl), [=, threads = setup.batch_threads](const Job& job) {
            const GemmArguments g(job);
            const std::shared_ptr<void> jitter = create_jitter(mkl, g);
            auto* kernel = mkl.call<JitKernel*>(
                g.complex ? "mkl_jit_get_cgemm_ptr" : "mkl_jit_get_sgemm_ptr", jitter.get());
            return repeating([=] {
              split_over(threads, g.batch,
                         [&](std::int64_t i) { kernel(jitter.get(), g.a[i], g.b[i], g.c[i]); });
            });
          }};
}

Contender mkl_loop(const Setup& setup) {
  const Library mkl(setup.library);
  return {mkl_version(mkl), cblas_loop(mkl, setup.batch_threads)};
}

// A loop, because OpenBLAS's own cblas_cgemm_batch crashes on small matrices.
Contender openblas_loop(const Setup& setup) {
  const Library openblas(setup.library);
  const std::string config = openblas.call<char*>("openblas_get_config");
  const std::string release = config.substr(0, config.find(' ', sizeof "OpenBLAS"));
  return {release + " (" + openblas.call<char*>("openblas_get_corename") + ")",
          cblas_loop(openblas, setup.batch_threads)};
}

}  // namespace tilewright::bench
