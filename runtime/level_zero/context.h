// One device in a Level Zero context: what its queues, events and kernels share.
#pragma once

#include <atomic>
#include <chrono>

#include "runtime/level_zero/properties.h"

namespace ferry::runtime::level_zero {

// A driver's devices share one, since memory can be used only in the context that it came from.
using SharedContext = std::shared_ptr<_ze_context_handle_t>;
SharedContext createContext(ze_driver_handle_t driver);

class Context {
 public:
  Context(ze_driver_handle_t driver, SharedContext handle, ze_device_handle_t device);

  ze_context_handle_t handle() const { return handle_.get(); }
  ze_device_handle_t device() const { return device_; }
  const Properties& properties() const { return properties_; }

  struct Free {
    ze_context_handle_t context = nullptr;
    void operator()(void* start) const { api.zeMemFree(context, start); }
  };
  using Memory = std::unique_ptr<void, Free>;

  Memory allocate(MemoryKind kind, uint64_t bytes) const;

  // Throws if the device has been lost. Intel's driver finds that out only in a blocking wait or when it is asked, so
  // code that polls calls this. It asks only now and then.
  void checkStatus() const;

  // As check, for the result of a wait. The driver takes more work for a lost device and would wait for it for ever, so
  // from then on requireAlive throws.
  void checkWait(ze_result_t result, const char* call) const;
  void requireAlive() const {
    if (lost_.load(std::memory_order_relaxed)) failCall(ZE_RESULT_ERROR_DEVICE_LOST, "earlier work");
  }

 private:
  ze_device_handle_t device_;
  SharedContext handle_;
  Properties properties_;
  mutable std::atomic<bool> lost_ = false;
  mutable std::atomic<std::chrono::steady_clock::time_point> nextStatusCheck_;
};

}  // namespace ferry::runtime::level_zero
