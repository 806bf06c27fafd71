// oneDNN's two ways to multiply row-major INT8 matrices into INT32, through its C interface.

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "contenders/gemm_arguments.h"
#include "contenders/library.h"

namespace tilewright::bench {
namespace {

// From dnnl_types.h and dnnl_common_types.h.
constexpr int kCpuEngine = 1;
constexpr unsigned kInOrder = 1;
constexpr int kInt32 = 4;
constexpr int kInt8 = 5;
constexpr int kSource = 1;
constexpr int kDestination = 17;
constexpr int kWeights = 33;
constexpr int kMaxRank = 12;

struct Version {
  int major, minor, patch;
};

struct Argument {
  int role;
  void* memory;
};

using Object = std::shared_ptr<void>;
using Dim = std::int64_t;
using Gemm = int(char, char, char, Dim, Dim, Dim, float, const void*, Dim, std::int8_t, const void*,
                 Dim, std::int8_t, float, void*, Dim, const std::int32_t*);

void check(int status) {
  if (status != 0) throw std::runtime_error(fmt::format("oneDNN returned status {}", status));
}

class OneDnn : public Library {
 public:
  using Library::Library;

  std::string version() const {
    const auto* v = call<const Version*>("dnnl_version");
    return fmt::format("oneDNN {}.{}.{}", v->major, v->minor, v->patch);
  }

  template <typename... Args>
  Object create(const char* creator, const char* destroyer, Args... args) const {
    void* object = nullptr;
    check(call<int>(creator, &object, args...));
    return {object, find<int(void*)>(destroyer)};
  }

  Object describe(const View& view) const {
    std::array<Dim, kMaxRank> shape = {}, strides = {};
    std::ranges::copy(view.shape, shape.begin());
    std::ranges::copy(view.strides, strides.begin());
    return create("dnnl_memory_desc_create_with_strides", "dnnl_memory_desc_destroy",
                  static_cast<int>(view.shape.size()), shape.data(),
                  view.type == DType::int8 ? kInt8 : kInt32, strides.data());
  }

  Object wrap(const View& view, const Object& engine) const {
    return create("dnnl_memory_create", "dnnl_memory_destroy", describe(view).get(), engine.get(),
                  view.data);
  }
};

}  // namespace

Contender onednn_matmul(const Setup& setup) {
  const OneDnn dnnl(setup.library);
  const Object engine =
      dnnl.create("dnnl_engine_create", "dnnl_engine_destroy", kCpuEngine, std::size_t{0});
  const Object stream =
      dnnl.create("dnnl_stream_create", "dnnl_stream_destroy", engine.get(), kInOrder);
  auto* execute = dnnl.find<int(void*, void*, int, const Argument*)>("dnnl_primitive_execute");
  auto* wait = dnnl.find<int(void*)>("dnnl_stream_wait");

  return {dnnl.version(), [=](const Job& job) {
            const Object description =
                dnnl.create("dnnl_matmul_primitive_desc_create", "dnnl_primitive_desc_destroy",
                            engine.get(), dnnl.describe(job.a).get(), dnnl.describe(job.b).get(),
                            /*bias=*/nullptr, dnnl.describe(job.c).get(), /*attributes=*/nullptr);
            const Object matmul =
                dnnl.create("dnnl_primitive_create", "dnnl_primitive_destroy", description.get());
            return repeating([=, a = dnnl.wrap(job.a, engine), b = dnnl.wrap(job.b, engine),
                              c = dnnl.wrap(job.c, engine)] {
              const std::array<Argument, 3> arguments = {
                  {{kSource, a.get()}, {kWeights, b.get()}, {kDestination, c.get()}}};
              check(execute(matmul.get(), stream.get(), arguments.size(), arguments.data()));
              check(wait(stream.get()));
            });
          }};
}

Contender onednn_loop(const Setup& setup) {
  const OneDnn dnnl(setup.library);
  auto* gemm = dnnl.find<Gemm>("dnnl_gemm_s8s8s32");
  return {dnnl.version(), [=, threads = setup.batch_threads](const Job& job) {
            const Dim lda = job.a.strides[job.trans_a == 'N' ? 2 : 3];
            const Dim ldb = job.b.strides[job.trans_b == 'N' ? 2 : 3];
            return repeating([=, a = matrices_of(job.a, job.c), b = matrices_of(job.b, job.c),
                              c = matrices_of(job.c, job.c)] {
              const std::int32_t no_offset = 0;
              split_over(threads, job.c.count(), [&](std::int64_t i) {
                check(gemm(job.trans_a, job.trans_b, 'F', job.c.rows(), job.c.cols(), job.a.cols(),
                           1, a[i], lda, 0, b[i], ldb, 0, 0, c[i], job.c.strides[2], &no_offset));
              });
            });
          }};
}

}  // namespace tilewright::bench
