// The driver's life in the process, from cuInit to exit, and its state in each thread.
#pragma once

#include <cuda.h>

#include <atomic>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "driver/core/lookup_cache.h"

namespace ferry::driver {

class Allocation;
class Device;
class Function;
class Object;
class Stream;
struct ThreadState;

inline constexpr int kDriverVersion = 13000;

// The one T of the process. It is never destroyed, because a program's own destructors may still make calls.
template <class T>
T& immortal() {
  static T& object = *new T;
  return object;
}

// Every call reads these, so their functions are inline. Only process.cpp changes them.
inline std::atomic<CUresult> currentState = CUDA_ERROR_NOT_INITIALIZED;
// A plain pointer, because C++ destroys the main thread's thread_local objects before the atexit handlers run.
inline constinit thread_local ThreadState* threadState = nullptr;

void initialize();
// Held while a vendor's runtime builds a kernel. Its compiler adds exit handlers of its own when it first runs, and
// this makes builds finish before those.
class VendorBuild {
 public:
  VendorBuild();
  VendorBuild(const VendorBuild&) = delete;
  ~VendorBuild();
};
// CUDA_SUCCESS between cuInit and exit.
inline CUresult processState() { return currentState; }

std::span<const std::unique_ptr<Device>> devices();
Device& findDevice(CUdevice ordinal);

// What a thread remembers of an entry in the MemoryMap.
struct CachedAllocation {
  std::weak_ptr<Allocation> allocation;
  uint64_t removals = 0;  // The map's count at the time. The rest holds until that changes.
  uint64_t end = 0;
  const Device* accessibleOn = nullptr;  // Its device, unless it is a mapping, whose protection can change.
};

struct ThreadState {
  std::vector<CUcontext> contexts;                       // The current one is last.
  std::map<uint64_t, std::weak_ptr<Stream>> ownStreams;  // CU_STREAM_PER_THREAD, by the context's id.
  CUstreamCaptureMode captureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  bool nullMeansPerThread = false;  // The call came through a _ptsz or _ptds symbol.
  bool inCall = false;
  bool inHostFunction = false;
  uint64_t timedStream = 0;  // The id of the stream in which it last recorded a timed event.
  LookupCache<std::weak_ptr<Object>> objects;
  LookupCache<std::weak_ptr<Function>> functions;  // By a CUfunction or a CUkernel.
  LookupCache<CachedAllocation> allocations;
  // Storage that each launch takes and gives back, so that it allocates nothing.
  std::vector<std::byte> parameterStorage, argumentStorage;

  CUcontext currentContext() const { return contexts.empty() ? nullptr : contexts.back(); }
};

// Whether a thread that has made a call, or worked in the background, still lives.
bool someThreadHasState();
ThreadState& startThread();
inline ThreadState& thisThread() { return threadState ? *threadState : startThread(); }

}  // namespace ferry::driver
