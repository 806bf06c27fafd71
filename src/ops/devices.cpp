#include "ops/devices.h"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <string>

#include "core/fail.h"
#include "core/text.h"
#include "cpu/cpu_device.h"
#include "npu/sim_device.h"

namespace tilewright {
namespace {

// The loader's own record, which stays right after the program changes its working directory.
std::string folder_of_this_library() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&folder_of_this_library), &self);
  void* library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  std::array<char, PATH_MAX> folder{};
  if (library == nullptr || dlinfo(library, RTLD_DI_ORIGIN, folder.data()) != 0) {
    fail(ErrorCode::device_unavailable, "cannot find the folder of {}", self.dli_fname);
  }
  return folder.data();
}

// CUDA is a module of its own, so that the library loads on machines that have no part of CUDA.
Device& open_cuda_device() {
  const std::string path = folder_of_this_library() + "/libtilewright_cuda.so";
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = module == nullptr ? nullptr : dlsym(module, "tilewright_cuda_device");
  if (entry == nullptr) {
    fail(ErrorCode::device_unavailable,
         "the cuda device needs a module that is built only where the CUDA toolkit is found: {}",
         dlerror());
  }
  return *reinterpret_cast<Device* (*)()>(entry)();
}

Device& device_from_environment() {
  const char* name = std::getenv("TILEWRIGHT_DEVICE");
  if (name == nullptr || *name == '\0') return device_named("cpu");
  try {
    return device_named(name);
  } catch (const Error& error) {
    fail(ErrorCode::device_unavailable, "TILEWRIGHT_DEVICE={}: {}", name, error.what());
  }
}

}  // namespace

Device& device_named(std::string_view name) {
  if (equal_ignoring_case(name, "cpu")) return cpu_device();
  if (equal_ignoring_case(name, "sim")) return sim_device();
  if (equal_ignoring_case(name, "cuda")) {
    static Device& cuda = open_cuda_device();
    return cuda;
  }
  fail(ErrorCode::invalid_argument, "there is no device named '{}'; choose cpu, sim or cuda", name);
}

Device& default_device() {
  static Device& device = device_from_environment();
  return device;
}

}  // namespace tilewright
