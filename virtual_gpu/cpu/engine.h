// The state of the device as a whole, and what becomes of it after a fault and when the process ends.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>

#include "virtual_gpu/cpu/driver.h"

namespace virtual_cpu {

struct Engine {
  std::mutex mutex;                           // Guards this, and the state of every list and event.
  std::condition_variable progress;           // An event was signalled, or the device was lost.
  bool lost = false;                          // For good: threads that faulted still hold the OpenCL runtime's locks.
  bool exiting = false;                       // The OpenCL runtime is about to be destroyed.
  std::atomic<bool> compilerExiting = false;  // So is its compiler, which goes first.
  unsigned runtimeCalls = 0;                  // Builds and kernels that are inside the OpenCL runtime.

  // These need the mutex.
  void lose();
  void requireAlive() const { require(!lost, ZE_RESULT_ERROR_DEVICE_LOST); }
  // For a use that would corrupt a GPU's state, and not merely fail.
  [[noreturn]] void violate(const std::string& rule);
};

Engine& engine();

// Held around a use of the OpenCL runtime. Refuses once the device is lost or the process is ending.
class RuntimeCall {
 public:
  RuntimeCall();
  RuntimeCall(const RuntimeCall&) = delete;
  ~RuntimeCall();
};

// Call it after the OpenCL runtime has added exit handlers, so as to run before them.
void guardExit();
// The same for after its first build. Kernels still run afterwards, but no more are built.
void guardCompilersExit();
// Handles can still be destroyed then, but what they hold of the OpenCL runtime has gone with it.
bool runtimeHasExited();

}  // namespace virtual_cpu
