// A context owns streams, modules and memory, orders its streams with the legacy stream, and keeps the sticky error.
#pragma once

#include <array>
#include <deque>

#include "abi/status.h"
#include "driver/core/process.h"
#include "driver/images/descriptor.h"
#include "driver/kernel/system_calls.h"
#include "driver/kernel/timer.h"
#include "driver/memory/memory.h"
#include "driver/stream/compile_stalls.h"
#include "driver/stream/legacy_order.h"
#include "driver/stream/sync_point.h"

namespace ferry::driver {

// Objects that are published with a context as their parent end with it.
class Context final : public Handled<CUcontext>, public std::enable_shared_from_this<Context> {
 public:
  // Use Device::openContext.
  static std::shared_ptr<Context> open(Device& device, unsigned flags, CUcontext handle);
  Context(Device& device, unsigned flags);
  // Waits for its work, then ends all that it owns.
  void close();

  size_t limit(CUlimit which) const;
  void setLimit(CUlimit which, size_t value);

  std::shared_ptr<Stream> legacyStream() const;
  std::shared_ptr<Stream> createStream(unsigned flags, int priority);
  // For a stream that the program has let go of. Its work still runs.
  void retire(Stream& stream);
  std::vector<std::shared_ptr<Stream>> streams();
  // Streams that are made later wait too.
  void awaitInAllStreams(std::shared_ptr<SyncPoint> point);

  SyncPoints endOfAllWork();
  // These are what the program calls a synchronisation: they also report how the work went.
  void synchronize(const SyncPoints& points);
  bool finished(const SyncPoints& points);
  // These report nothing.
  void waitForAllWork();
  bool idle();

  // Keeps something that queued work uses alive until the sync point has passed.
  void keepUntil(std::shared_ptr<SyncPoint> point, std::shared_ptr<const void> object);
  void releaseFinished();

  // The first failure of queued work sticks: every later call that uses the context gives it.
  void fault(const Outcome& outcome);
  template <class Work>
  void faultOnFailure(Work work) noexcept {
    try {
      work();
    } catch (...) {
      fault(currentFailure());
    }
  }
  CUresult stickyError() const { return stickyError_; }
  bool failed() const { return stickyError() != CUDA_SUCCESS; }
  void checkHealth() const {
    CUresult error = stickyError();
    require(error == CUDA_SUCCESS, "earlier work in the context failed", error);
  }

  // Takes in what finished kernels have reported.
  void readStatus();
  Address statusAddress() const { return status_.start; }

  Device& device;
  const uint64_t id = freshNumber();
  std::atomic<unsigned> flags;
  std::atomic<unsigned> attachments = 1;
  std::atomic<uint64_t> launches = 0;
  std::atomic<CUfunc_cache> cachePreference = CU_FUNC_CACHE_PREFER_NONE;
  const std::shared_ptr<DescriptorPool> descriptors = std::make_shared<DescriptorPool>(device);
  SystemCalls systemCalls{device};
  std::mutex peersMutex;
  std::set<uint64_t> peers;  // The ids of the contexts that it has asked to reach.
  LegacyOrder order;
  CompileStalls stalls;
  const std::shared_ptr<Timer> timer = std::make_shared<Timer>(device);

 private:
  struct Kept {
    std::shared_ptr<SyncPoint> until;
    std::shared_ptr<const void> object;
  };

  void afterWaiting();

  const Buffer status_;
  std::atomic<CUresult> stickyError_ = CUDA_SUCCESS;
  std::array<std::atomic<size_t>, CU_LIMIT_PERSISTING_L2_CACHE_SIZE + 1> limits_;

  std::mutex streamsMutex_;
  std::map<uint64_t, std::shared_ptr<Stream>> streams_;  // By id. The legacy stream too, but no retired one.
  SyncPoints awaitedByAll_;

  std::mutex keptMutex_;
  std::deque<Kept> kept_;
};

// The calling thread's context, which must not have failed.
std::shared_ptr<Context> currentContext();
std::shared_ptr<Context> currentContextEvenIfFailed();
std::shared_ptr<Context> findContext(CUcontext handle);
std::shared_ptr<Context> findContextOrCurrent(CUcontext handle);

// A host function that waited for a stream would wait for itself.
inline void refuseInHostFunction() {
  require(!thisThread().inHostFunction, "a host function may not make this call", CUDA_ERROR_NOT_PERMITTED);
}

}  // namespace ferry::driver
