#include "aclblas/conformance/trial.h"

#include <algorithm>
#include <cstring>

#include "aclblas/conformance/all_cores.h"
#include "core/elements.h"
#include "core/fail.h"

namespace tilewright::conformance {
namespace {

constexpr std::int64_t kGuardBytes = 256;
constexpr char kNanInEveryType = '\xFF';
constexpr char kFiniteInEveryType = '\xA5';
constexpr std::uint32_t kImaginarySeedOffset = 7919;

double storage_bytes(const Layout& layout) {
  const double spacing = std::max(std::abs(static_cast<double>(layout.stride)), 1.0);
  return (static_cast<double>(layout.count - 1) * spacing +
          static_cast<double>(layout.ld * layout.columns)) *
         size_of(layout.type);
}

TestCase fitting_in_memory(TestCase test) {
  // The host's and the device's copies, the originals, and references in double precision.
  constexpr double kCopies = 8;
  static const auto available = static_cast<double>(usable_memory_bytes());
  const double needed = kCopies * (storage_bytes(test.layout_a()) + storage_bytes(test.layout_b()) +
                                   storage_bytes(test.layout_c()) + 8.0 * test.products());
  if (needed > available) {
    fail(ErrorCode::out_of_memory, "judging it needs {:.3g} GB of memory, but {:.3g} GB is free",
         needed / 1e9, available / 1e9);
  }
  return test;
}

}  // namespace

MatrixBatch::MatrixBatch(const Layout& layout, const OperandSpec& spec, std::uint32_t seed,
                         char sentinel)
    : layout_(layout), sentinel_(sentinel) {
  const int size = size_of(layout.type);
  const std::int64_t last = std::max<std::int64_t>(layout.count - 1, 0) * layout.stride * size;
  first_ = kGuardBytes + spec.misalignment + std::max<std::int64_t>(-last, 0);
  const std::int64_t matrix_bytes = layout.count == 0 ? 0 : layout.extent() * size;
  bytes_.assign(first_ + std::max<std::int64_t>(last, 0) + matrix_bytes + kGuardBytes, sentinel);
  if (matrix_bytes == 0) return;
  const double work =
      static_cast<double>(layout.count) * (5e3 + 20.0 * static_cast<double>(layout.extent()));
  on_all_cores(layout.count, work, [&](std::int64_t item) {
    fill_matrix(item, spec.fill, seed + 3 * static_cast<std::uint32_t>(item));
  });
}

// Values are drawn for the padding too, as the vendor's tests do, and then not stored.
void MatrixBatch::fill_matrix(std::int64_t item, const Fill& fill, std::uint32_t seed) {
  const bool is_complex = layout_.type == DType::complex64;
  std::vector<float> real(layout_.extent()), imaginary(is_complex ? real.size() : 0);
  fill.generate(seed, real);
  if (is_complex) fill.generate(seed + kImaginarySeedOffset, imaginary);
  for (std::int64_t column = 0; column < layout_.columns; ++column) {
    for (std::int64_t row = 0, i = column * layout_.ld; row < layout_.rows; ++row, ++i) {
      set(item, row, column, {real[i], is_complex ? imaginary[i] : 0});
    }
  }
}

std::complex<double> MatrixBatch::get(std::int64_t item, std::int64_t row,
                                      std::int64_t column) const {
  return load_element(layout_.type, &bytes_[offset(item, row, column)]);
}

void MatrixBatch::set(std::int64_t item, std::int64_t row, std::int64_t column,
                      std::complex<double> value) {
  store_element(layout_.type, &bytes_[offset(item, row, column)], value);
}

bool MatrixBatch::sentinels_intact() const {
  std::vector<char> rest = bytes_;
  for (std::int64_t item = 0; item < layout_.count && layout_.rows > 0; ++item) {
    for (std::int64_t column = 0; column < layout_.columns; ++column) {
      std::memset(&rest[offset(item, 0, column)], sentinel_, layout_.rows * size_of(layout_.type));
    }
  }
  return rest[0] == sentinel_ && std::equal(rest.begin() + 1, rest.end(), rest.begin());
}

void check(int status) {
  if (status != 0) fail(ErrorCode::device_failure, "{}", aclGetRecentErrMsg());
}

DeviceMemory upload(const void* host, std::size_t bytes) {
  void* address = nullptr;
  check(aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  DeviceMemory memory(static_cast<char*>(address));
  check(aclrtMemcpy(address, bytes, host, bytes, ACL_MEMCPY_HOST_TO_DEVICE));
  return memory;
}

DeviceBatch::DeviceBatch(const TestCase& test, const MatrixBatch& host)
    : matrices_(upload(host.bytes().data(), host.bytes().size())) {
  if (info(test.entry).batching != Batching::pointer_array) {
    argument_ = matrices_.get() + host.offset(0);
  } else if (test.products() > 0) {
    std::vector<char*> pointers(test.products());
    for (int item = 0; item < test.products(); ++item) {
      pointers[item] = host.layout().extent() == 0 ? nullptr : matrices_.get() + host.offset(item);
    }
    pointers_ = upload(pointers.data(), pointers.size() * sizeof(char*));
    argument_ = pointers_.get();
  }
}

void DeviceBatch::download(MatrixBatch& host) const {
  std::vector<char>& bytes = host.bytes();
  check(aclrtMemcpy(bytes.data(), bytes.size(), matrices_.get(), bytes.size(),
                    ACL_MEMCPY_DEVICE_TO_HOST));
}

Trial::Trial(TestCase test_case)
    : test(fitting_in_memory(std::move(test_case))),
      a(test.layout_a(), test.a, test.seed, kNanInEveryType),
      b(test.layout_b(), test.b, test.seed + 1, kNanInEveryType),
      c(test.layout_c(), test.c, test.seed + 2, kFiniteInEveryType) {}

aclblasStatus_t Trial::run(aclblasHandle_t handle) {
  const DeviceBatch on_a(test, a), on_b(test, b), on_c(test, c);
  const aclblasStatus_t status =
      test.call(handle, on_a.argument(), on_b.argument(), on_c.argument());
  check(aclrtSynchronizeDevice());
  on_a.download(a);
  on_b.download(b);
  on_c.download(c);
  return status;
}

}  // namespace tilewright::conformance
