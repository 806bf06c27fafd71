// The exported ACL runtime functions: each checks its arguments and calls the default device.

#include "acl/acl.h"
#include "aclblas/boundary.h"
#include "aclblas/state/resources.h"
#include "ops/devices.h"

using namespace tilewright;
using namespace tilewright::acl;

namespace {

template <typename Body>
aclError on_device(const char* entry, Body body) {
  return guarded(entry, runtime_status, [&] { body(default_device()); });
}

void check_device_id(int32_t id) {
  if (id != 0) refuse(ACL_ERROR_RT_INVALID_DEVICEID, "deviceId is {}, but the one device is 0", id);
}

[[noreturn]] void refuse_stale(const char* name, const char* maker) {
  refuse(ACL_ERROR_RT_PARAM_INVALID, "{} was already released, or is not from {}", name, maker);
}

Stream live_stream(aclrtStream stream) {
  if (stream != nullptr && !is_live(Resource::stream, stream)) {
    refuse_stale("stream", "aclrtCreateStream");
  }
  return stream;
}

Event live_event(const char* name, aclrtEvent event) {
  check_not_null(name, event);
  if (!is_live(Resource::event, event)) refuse_stale(name, "aclrtCreateEvent");
  return event;
}

// The two kinds of memory, with the names that their calls use.
struct Pool {
  Memory memory;
  Resource resource;
  const char* argument;
  const char* maker;

  void allocate(Device& device, void** address, size_t size) const {
    check_not_null(argument, address);
    if (size == 0) fail(ErrorCode::invalid_argument, "size is 0");
    *address = device.allocate(size, memory);
    remember(resource, *address);
  }

  void release(Device& device, void* address) const {
    check_not_null(argument, address);
    if (!forget(resource, address)) refuse_stale(argument, maker);
    device.synchronize();  // Queued work may still use it.
    device.release(address, memory);
  }
};

constexpr Pool kDevicePool{Memory::device, Resource::device_memory, "devPtr", "aclrtMalloc"};
constexpr Pool kHostPool{Memory::host, Resource::host_memory, "hostPtr", "aclrtMallocHost"};

void check_fits(size_t count, const char* limit_name, size_t limit) {
  if (count > limit) {
    refuse(ACL_ERROR_RT_PARAM_INVALID, "count is {}, but {} is only {}", count, limit_name, limit);
  }
}

void queue_copy(Device& device, void* to, size_t capacity, const void* from, size_t count,
                aclrtMemcpyKind kind, Stream stream) {
  if (kind < ACL_MEMCPY_HOST_TO_HOST || kind > ACL_MEMCPY_DEFAULT) {
    fail(ErrorCode::invalid_argument, "kind is {}, which is no aclrtMemcpyKind", int{kind});
  }
  if (count == 0) return;
  check_not_null("dst", to);
  check_not_null("src", from);
  check_fits(count, "destMax", capacity);
  device.copy(to, from, count, stream);
}

void queue_fill(Device& device, void* to, size_t capacity, int32_t value, size_t count,
                Stream stream) {
  if (count == 0) return;
  check_not_null("devPtr", to);
  check_fits(count, "maxCount", capacity);
  device.fill(to, static_cast<std::uint8_t>(value), count, stream);
}

// Waiting for every stream first gives a program the results that it has on a device that finishes
// each call before returning.
template <typename Queue>
aclError blocking(const char* entry, Queue queue) {
  return on_device(entry, [&](Device& device) {
    device.synchronize();
    queue(device);
    device.synchronize_stream(nullptr);
  });
}

}  // namespace

aclError aclInit(const char* /*configPath*/) {
  return on_device(__func__, [](Device&) {
    if (enter_phase(Phase::started) == Phase::started) {
      refuse(ACL_ERROR_REPEAT_INITIALIZE, "the runtime has already been started");
    }
  });
}

aclError aclFinalize() {
  return on_device(__func__, [](Device& device) {
    if (enter_phase(Phase::finalized) == Phase::finalized) {
      refuse(ACL_ERROR_REPEAT_FINALIZE, "the runtime has already been finalized");
    }
    device.synchronize();
  });
}

const char* aclGetRecentErrMsg() { return recent_failure(); }

aclError aclrtGetDeviceCount(uint32_t* count) {
  return on_device(__func__, [&](Device&) {
    check_not_null("count", count);
    *count = 1;
  });
}

aclError aclrtGetDevice(int32_t* deviceId) {
  return on_device(__func__, [&](Device&) {
    check_not_null("deviceId", deviceId);
    *deviceId = 0;
  });
}

aclError aclrtSetDevice(int32_t deviceId) {
  return on_device(__func__, [&](Device&) { check_device_id(deviceId); });
}

aclError aclrtResetDevice(int32_t deviceId) {
  return on_device(__func__, [&](Device& device) {
    check_device_id(deviceId);
    device.synchronize();
  });
}

aclError aclrtSynchronizeDevice() {
  return on_device(__func__, [](Device& device) { device.synchronize(); });
}

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy /*policy*/) {
  return on_device(__func__, [&](Device& device) { kDevicePool.allocate(device, devPtr, size); });
}

aclError aclrtFree(void* devPtr) {
  return on_device(__func__, [&](Device& device) { kDevicePool.release(device, devPtr); });
}

aclError aclrtMallocHost(void** hostPtr, size_t size) {
  return on_device(__func__, [&](Device& device) { kHostPool.allocate(device, hostPtr, size); });
}

aclError aclrtFreeHost(void* hostPtr) {
  return on_device(__func__, [&](Device& device) { kHostPool.release(device, hostPtr); });
}

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                     aclrtMemcpyKind kind) {
  return blocking(__func__, [&](Device& device) {
    queue_copy(device, dst, destMax, src, count, kind, nullptr);
  });
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
  return blocking(__func__, [&](Device& device) {
    queue_fill(device, devPtr, maxCount, value, count, nullptr);
  });
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream) {
  return on_device(__func__, [&](Device& device) {
    queue_copy(device, dst, destMax, src, count, kind, live_stream(stream));
  });
}

aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream) {
  return on_device(__func__, [&](Device& device) {
    queue_fill(device, devPtr, maxCount, value, count, live_stream(stream));
  });
}

aclError aclrtCreateStream(aclrtStream* stream) {
  return on_device(__func__, [&](Device& device) {
    check_not_null("stream", stream);
    *stream = device.create_stream();
    remember(Resource::stream, *stream);
  });
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return on_device(__func__, [&](Device& device) {
    check_not_null("stream", stream);
    device.synchronize_stream(live_stream(stream));
    forget(Resource::stream, stream);
    unbind_from_handles(stream);
    device.destroy_stream(stream);
  });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return on_device(__func__,
                   [&](Device& device) { device.synchronize_stream(live_stream(stream)); });
}

aclError aclrtCreateEvent(aclrtEvent* event) {
  return on_device(__func__, [&](Device& device) {
    check_not_null("event", event);
    *event = device.create_event();
    remember(Resource::event, *event);
  });
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  return on_device(__func__, [&](Device& device) {
    forget(Resource::event, live_event("event", event));
    device.destroy_event(event);
  });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return on_device(__func__, [&](Device& device) {
    device.record_event(live_event("event", event), live_stream(stream));
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return on_device(__func__,
                   [&](Device& device) { device.synchronize_event(live_event("event", event)); });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return on_device(__func__, [&](Device& device) {
    device.await_event(live_stream(stream), live_event("event", event));
  });
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end) {
  return on_device(__func__, [&](Device& device) {
    check_not_null("ms", ms);
    device.synchronize_event(live_event("start", start));
    device.synchronize_event(live_event("end", end));
    *ms = static_cast<float>(device.elapsed_us(start, end) / 1000);
  });
}
