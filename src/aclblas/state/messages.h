// What the C interfaces tell people: each thread's latest failure, and the aclblas log.
#pragma once

#include <atomic>

#include "cann_ops_blas_common.h"

namespace tilewright::acl {

// Also logs it. Allocates nothing, so running out of memory can be reported too.
void report_failure(const char* entry, const char* reason) noexcept;
// Null if this thread has had none.
const char* recent_failure() noexcept;

// Whether anything receives the log. It is a variable so that asking costs a GEMM call one load.
extern std::atomic<bool> log_is_on;

// Appends to `path`, unless that is null or empty. Throws if it cannot be opened.
void configure_log(bool on, bool to_stdout, bool to_stderr, const char* path);
// A callback receives the log whether or not `configure_log` has turned it on.
void set_log_callback(aclblasLogCallback callback);
aclblasLogCallback log_callback();

void write_log(const char* line);

}  // namespace tilewright::acl
