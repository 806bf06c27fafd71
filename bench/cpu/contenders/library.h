// A peer's shared library, opened at run time and kept until the process ends.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace tilewright::bench {

class Library {
 public:
  explicit Library(const std::string& path)
      : handle_(checked(dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL))) {}

  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(checked(dlsym(handle_, name)));
  }

  // For calls off the timed path. The arguments' types must be exactly the parameters'.
  template <typename Result, typename... Args>
  Result call(const char* name, Args... args) const {
    return find<Result(Args...)>(name)(args...);
  }

 private:
  static void* checked(void* address) {
    if (address == nullptr) throw std::runtime_error(dlerror());
    return address;
  }

  void* handle_;
};

}  // namespace tilewright::bench
