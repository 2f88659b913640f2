#include "runtime/hip/shutdown.h"

#include <hsa/hsa_ext_amd.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <set>

namespace ferry::runtime::hip {
namespace {

using namespace std::chrono_literals;

struct OpenStreams {
  std::mutex mutex;
  std::set<StreamHandle> handles;
};

OpenStreams& openStreams() {
  static auto& streams = *new OpenStreams;
  return streams;
}

decltype(&hsa_amd_async_function) runOnHandlerThread;
pid_t owner;  // A forked child has neither the queues nor the thread.

void waitAtMost(std::chrono::milliseconds patience, const std::function<bool()>& finished) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  waitUntil([&] { return finished() || std::chrono::steady_clock::now() > deadline; });
}

// Makes two round trips to HSA's handler thread. The first may overtake handlers that are due, but the second cannot.
void settleHandlers() {
  static std::atomic<int> turns;
  for (int turn = 1; runOnHandlerThread && turn <= 2; ++turn) {
    if (runOnHandlerThread([](void*) { ++turns; }, nullptr) != HSA_STATUS_SUCCESS) return;
    waitAtMost(1s, [&] { return turns >= turn; });
  }
}

}  // namespace

OpenStream::OpenStream(StreamHandle stream) : stream_(stream) {
  const std::lock_guard lock(openStreams().mutex);
  openStreams().handles.insert(stream_);
}

OpenStream::~OpenStream() {
  const std::lock_guard lock(openStreams().mutex);
  openStreams().handles.erase(stream_);
}

bool allStreamsAreIdle() {
  const std::lock_guard lock(openStreams().mutex);
  // The first query may itself queue a marker.
  return std::ranges::all_of(openStreams().handles, [](StreamHandle stream) {
    if (api.hipStreamQuery(stream) == kNotReady) return false;
    return api.hipStreamQuery(stream) != kNotReady;
  });
}

void settleAtExit(const VendorLibrary& library) {
  library.request(runOnHandlerThread, "hsa_amd_async_function");
  owner = getpid();
  std::atexit([] {
    if (getpid() != owner) return;
    if (!stopped()) waitAtMost(250ms, allStreamsAreIdle);  // Not for longer: a kernel may never end.
    settleHandlers();
  });
}

}  // namespace ferry::runtime::hip
