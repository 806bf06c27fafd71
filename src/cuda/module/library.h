// Runs any job through cuBLAS, with the passes that staging.h plans around it.
#pragma once

#include <cublas_v2.h>

#include <map>
#include <memory>
#include <mutex>

#include "cuda/kernels/launch.h"

namespace tilewright::cuda {

class Library {
 public:
  void run(const Job& job, const Queue& queue);
  // Call before destroying a stream.
  void forget(cudaStream_t stream);

 private:
  // What a stream keeps from call to call. Work on one stream runs in order, so it can share a
  // workspace, and cuBLAS repeats its results only while streams do not share a handle.
  class Context {
   public:
    explicit Context(cudaStream_t stream);
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context();

    void run(const Job& job, const Staging& staging, const Queue& queue);

    std::mutex mutex;  // Held for the whole of a job.

   private:
    char* workspace(std::int64_t bytes);
    void release_workspace();

    cudaStream_t stream_;
    std::unique_ptr<cublasContext, decltype(&cublasDestroy)> handle_{nullptr, cublasDestroy};
    void* workspace_ = nullptr;
    std::int64_t capacity_ = 0;
  };

  Context& context_of(cudaStream_t stream);

  std::mutex mutex_;
  std::map<unsigned long long, Context> contexts_;  // By stream id.
};

}  // namespace tilewright::cuda
