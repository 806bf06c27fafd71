// The exported aclblas functions that manage handles and the log.

#include <memory>

#include "aclblas/boundary.h"
#include "aclblas/state/resources.h"
#include "cann_ops_blas.h"
#include "ops/devices.h"

using namespace tilewright;
using namespace tilewright::acl;

namespace {

constexpr int kInterfaceVersion = 10000;

_aclblas_handle& live_handle(aclblasHandle_t handle) {
  check_handle(handle);
  if (!is_live(Resource::handle, handle)) {
    refuse(ACLBLAS_STATUS_NOT_INITIALIZED, "handle was destroyed, or is not from aclblasCreate");
  }
  return *handle;
}

}  // namespace

aclblasStatus_t aclblasCreate(aclblasHandle_t* handle) {
  return guarded(__func__, blas_status, [&] {
    check_handle(handle);
    // The vendor's samples pass an uninitialised variable, so only a live value is a mistake.
    if (is_live(Resource::handle, *handle)) {
      fail(ErrorCode::invalid_argument, "*handle is already a live handle; destroy it first");
    }
    // GEMM calls check only for null, so rubbish left here by a failure would crash them.
    *handle = nullptr;
    auto created = std::make_unique<_aclblas_handle>(default_device());
    remember(Resource::handle, created.get());
    *handle = created.release();
  });
}

aclblasStatus_t aclblasDestroy(aclblasHandle_t handle) {
  return guarded(__func__, blas_status, [&] {
    const std::unique_ptr<_aclblas_handle> owned(&live_handle(handle));
    forget(Resource::handle, handle);
    owned->device.synchronize_stream(owned->stream);
  });
}

aclblasStatus_t aclblasSetStream(aclblasHandle_t handle, aclrtStream stream) {
  return guarded(__func__, blas_status, [&] {
    live_handle(handle).device.synchronize_stream(handle->stream);
    handle->stream = stream;
    handle->workspace.give_back();
  });
}

aclblasStatus_t aclblasGetStream(aclblasHandle_t handle, aclrtStream* stream) {
  return guarded(__func__, blas_status, [&] {
    const Stream bound = live_handle(handle).stream;
    check_not_null("stream", stream);
    *stream = bound;
  });
}

aclblasStatus_t aclblasSetWorkspace(aclblasHandle_t handle, void* workspace, size_t workspaceSize) {
  return guarded(__func__, blas_status, [&] {
    live_handle(handle);
    check_not_null("workspace", workspace);
    if (workspaceSize == 0) fail(ErrorCode::invalid_argument, "workspaceSize is 0");
    handle->workspace.borrow(handle->device, {static_cast<std::byte*>(workspace), workspaceSize});
  });
}

aclblasStatus_t aclblasGetVersion(aclblasHandle_t /*handle*/, int* version) {
  return guarded(__func__, blas_status, [&] {
    check_not_null("version", version);
    *version = kInterfaceVersion;
  });
}

aclblasStatus_t aclblasLoggerConfigure(int logIsOn, int logToStdOut, int logToStdErr,
                                       const char* logFile) {
  return guarded(__func__, blas_status,
                 [&] { configure_log(logIsOn != 0, logToStdOut != 0, logToStdErr != 0, logFile); });
}

aclblasStatus_t aclblasSetLoggerCallback(aclblasLogCallback callback) {
  return guarded(__func__, blas_status, [&] { set_log_callback(callback); });
}

aclblasStatus_t aclblasGetLoggerCallback(aclblasLogCallback* callback) {
  return guarded(__func__, blas_status, [&] {
    check_not_null("callback", callback);
    *callback = log_callback();
  });
}
