// A process-wide value behind a lock. It is never destroyed, since programs call the C interfaces
// from their own static destructors, and fork takes the lock, so a child never inherits it held.
#pragma once

#include <pthread.h>

#include <mutex>

namespace tilewright::acl {

// Calls `use` on the process's one T, under its lock.
template <typename T>
class Shared {
 public:
  template <typename Use>
  static auto with(Use use) {
    Shared& shared = instance();
    const std::scoped_lock lock(shared.mutex_);
    return use(shared.value_);
  }

 private:
  Shared() {
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  static Shared& instance() {
    static Shared& shared = *new Shared;
    return shared;
  }

  std::mutex mutex_;
  T value_;
};

}  // namespace tilewright::acl
