// The other limit, as a contender: it does no arithmetic, but reads one byte of every cache line of
// A and B and writes one of every line of C, finding the items through the same arrays of pointers.

#include "contenders/gemm_arguments.h"

namespace tilewright::bench {
namespace {

constexpr std::int64_t kCacheLine = 64;

// From a matrix's first element to its last.
std::int64_t bytes_spanned(const View& view) {
  const std::int64_t last =
      (view.rows() - 1) * view.strides[2] + (view.cols() - 1) * view.strides[3];
  return (last + 1) * size_of(view.type);
}

void read_lines(const void* matrix, std::int64_t bytes) {
  const auto* first = static_cast<const volatile char*>(matrix);
  for (std::int64_t at = 0; at < bytes; at += kCacheLine) {
    [[maybe_unused]] const char byte = first[at];
  }
}

// Each write copies a byte to itself, as the next contender may read C.
void write_lines(void* matrix, std::int64_t bytes) {
  auto* first = static_cast<volatile char*>(matrix);
  for (std::int64_t at = 0; at < bytes; at += kCacheLine) first[at] = first[at];
}

}  // namespace

Contender memory_floor(const Setup& /*setup*/) {
  return {"Memory floor", [](const Job& job) {
            return repeating([g = GemmArguments(job), a = bytes_spanned(job.a),
                              b = bytes_spanned(job.b), c = bytes_spanned(job.c)] {
              for (int item = 0; item < g.batch; ++item) {
                read_lines(g.a[item], a);
                read_lines(g.b[item], b);
                write_lines(g.c[item], c);
              }
            });
          }};
}

}  // namespace tilewright::bench
