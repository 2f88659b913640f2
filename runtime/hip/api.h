// Calling HIP: the loaded functions, errors, the current device, and waiting.
#pragma once

#include <functional>
#include <memory>

#include "runtime/hip/declarations.h"
#include "runtime/vendor_library.h"

namespace ferry::runtime::hip {

struct Api {
#define FERRY_DECLARE(name, ...) Result (*name)(__VA_ARGS__) = nullptr;
  FERRY_HIP_CALLS(FERRY_DECLARE)
  FERRY_HIP_5_2_CALLS(FERRY_DECLARE)
  FERRY_HIP_NEWER_CALLS(FERRY_DECLARE)
  FERRY_DECLARE(hipGetDeviceProperties, void*, int)
#undef FERRY_DECLARE
  const char* (*hipGetErrorName)(Result) = nullptr;
};

// Filled by start.
extern Api api;

void start(const VendorLibrary& library);
int deviceCount();

// Whether HIP may no longer be called. After a kernel's fault the GPU's queues never move again, so a call that waits
// for one would hang; and once the process has begun to exit, HIP destroys its own state.
bool stopped();
void requireRunning();

void check(Result result, const char* call);

#define HIP_CALL(name, ...) (requireRunning(), ::ferry::runtime::hip::check(api.name(__VA_ARGS__), #name))

// Asks hipEventQuery or hipStreamQuery whether work has finished.
#define HIP_IS_READY(name, handle) (requireRunning(), ::ferry::runtime::hip::isReady(api.name(handle), #name))

bool isReady(Result result, const char* call);

// Polls, since HIP's own waits do not end at a fault.
void waitUntil(const std::function<bool()>& finished);

template <class Handle, Result (*Api::*Destroy)(Handle)>
struct Destroyer {
  void operator()(Handle handle) const {
    if (!stopped()) (api.*Destroy)(handle);
  }
};

template <class Handle, Result (*Api::*Destroy)(Handle)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Handle, Destroy>>;

// HIP keeps a current device for each thread, and the application may be using it too.
class OnDevice {
 public:
  explicit OnDevice(int ordinal);
  OnDevice(const OnDevice&) = delete;
  ~OnDevice();

 private:
  int ordinal_, before_ = 0;
};

}  // namespace ferry::runtime::hip
