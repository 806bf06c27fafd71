#include "cpu/memory.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "core/fail.h"

namespace tilewright::cpu {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

struct Scratch {
  char* data;
  std::size_t bytes;
};

// Freed through a key, as a thread_local destructor would run before those of static objects,
// which may still multiply.
thread_local Scratch held{};

pthread_key_t release_at_thread_exit() {
  pthread_key_t key{};
  pthread_key_create(&key, [](void* data) {
    release(data);
    held = {};
  });
  return key;
}

}  // namespace

void* allocate(std::size_t bytes) {
  const bool huge = bytes >= kHugePage;
  void* address = nullptr;
  if (posix_memalign(&address, huge ? kHugePage : kCacheLine, std::max<std::size_t>(bytes, 1))) {
    fail(ErrorCode::out_of_memory, "cannot allocate {} bytes of host memory", bytes);
  }
  if (huge) madvise(address, bytes, MADV_HUGEPAGE);
  return address;
}

void release(void* address) { std::free(address); }

char* scratch(std::size_t bytes) {
  if (bytes > held.bytes) {
    static const pthread_key_t key = release_at_thread_exit();
    // On small pages, a block that should just fit the L2 cache falls unevenly on its sets.
    if (bytes > kHugePage / 16) bytes = (bytes + kHugePage - 1) / kHugePage * kHugePage;
    char* larger = static_cast<char*>(allocate(bytes));
    release(held.data);
    held = {larger, bytes};
    pthread_setspecific(key, larger);
  }
  return held.data;
}

}  // namespace tilewright::cpu
