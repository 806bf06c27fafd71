// The edge of the C interfaces, where an exception becomes a status and a message.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <new>
#include <utility>

#include "aclblas/state/messages.h"
#include "cann_ops_blas_common.h"
#include "core/fail.h"

namespace tilewright::acl {

// A bad argument for which the contract names a particular status.
struct Refusal : std::runtime_error {
  Refusal(int status_code, const std::string& reason)
      : std::runtime_error(reason), status(status_code) {}

  int status;
};

template <typename... Args>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(int status, fmt::format_string<Args...> format,
                                                   Args... args) {
  throw Refusal(status, fmt::format(format, std::move(args)...));
}

// Runs `body` for the exported function `entry`. Zero is success in both libraries.
template <typename Status, typename Body>
Status guarded(const char* entry, Status (*status_of)(ErrorCode), Body body) noexcept {
  try {
    body();
    return Status{};
  } catch (const Refusal& refusal) {
    report_failure(entry, refusal.what());
    return static_cast<Status>(refusal.status);
  } catch (const Error& error) {
    report_failure(entry, error.what());
    return status_of(error.code());
  } catch (const std::bad_alloc&) {
    report_failure(entry, "the host is out of memory");
    return status_of(ErrorCode::out_of_memory);
  } catch (const std::exception& exception) {
    report_failure(entry, exception.what());
    return status_of(ErrorCode::device_failure);
  }
}

constexpr aclblasStatus_t blas_status(ErrorCode code) {
  switch (code) {
    case ErrorCode::io:
    case ErrorCode::invalid_argument: return ACLBLAS_STATUS_INVALID_VALUE;
    case ErrorCode::not_supported: return ACLBLAS_STATUS_NOT_SUPPORTED;
    case ErrorCode::out_of_memory: return ACLBLAS_STATUS_ALLOC_FAILED;
    case ErrorCode::device_unavailable: return ACLBLAS_STATUS_NOT_INITIALIZED;
    case ErrorCode::device_failure: return ACLBLAS_STATUS_EXECUTION_FAILED;
  }
  return ACLBLAS_STATUS_INTERNAL_ERROR;
}

constexpr aclError runtime_status(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument: return ACL_ERROR_INVALID_PARAM;
    case ErrorCode::out_of_memory: return ACL_ERROR_RT_MEMORY_ALLOCATION;
    case ErrorCode::device_unavailable: return ACL_ERROR_RT_NO_DEVICE;
    default: return ACL_ERROR_RT_FAILURE;
  }
}

inline void check_not_null(const char* name, const void* pointer) {
  if (pointer == nullptr) fail(ErrorCode::invalid_argument, "{} is null", name);
}

inline void check_handle(const void* handle) {
  if (handle == nullptr) refuse(ACLBLAS_STATUS_HANDLE_IS_NULLPTR, "handle is null");
}

}  // namespace tilewright::acl
