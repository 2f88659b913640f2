// A stream runs steps in order. Streams share hardware queues, so a device queue must never wait for something that
// is not on the device yet: a step that needs the host, and all that follow it, stay here until a thread lets them go.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <variant>

#include "driver/core/context.h"
#include "driver/core/quick_mutex.h"
#include "driver/graph/capture.h"

namespace ferry::driver {

// In CUDA a lower number is more urgent.
inline constexpr int kLeastPriority = 0, kGreatestPriority = -1;

// Launch attributes that change no result. They are only kept, so that they can be read back.
using Hints = std::map<CUlaunchAttributeID, CUlaunchAttributeValue>;

class Stream final : public Handled<CUstream>, public std::enable_shared_from_this<Stream> {
 public:
  static constexpr auto kBorrowedAs = Visitor::Kind::Stream;

  using DeviceWork = std::function<void(runtime::Queue&)>;
  // Starts when all earlier work has finished, and holds back later work until it returns.
  using HostWork = std::function<void()>;

  Stream(std::shared_ptr<Context> context, unsigned flags, int priority);

  Context& context() const { return *context_; }
  // Whether it is ordered with the legacy stream.
  bool blocking() const { return !(flags & CU_STREAM_NON_BLOCKING); }

  // These add work, after whatever the legacy stream's rule puts before it.
  template <std::invocable<runtime::Queue&> Work>
  [[gnu::always_inline]] void onDevice(Work&& work) {
    // Only work that has to be held becomes a DeviceWork, which allocates.
    StepLock adding(*this);
    tail_.reset();
    if (draining_) [[unlikely]] {
      hold(std::forward<Work>(work));
    } else if (!context_->failed()) {
      work(queue());
    }
  }
  void onHost(HostWork work);
  void await(std::shared_ptr<SyncPoint> point);
  std::shared_ptr<SyncPoint> record(bool timed);
  void record(Event& event);

  // The end of the work so far. Asking for it orders nothing.
  std::shared_ptr<SyncPoint> tail();
  bool heldByHost();

  // The program has let go of it. Its work still runs.
  void abandon() { abandoned_ = true; }
  bool abandoned() const { return abandoned_; }

  // Device memory for the stream's cooperative launches to meet in.
  const Block& gridWorkspace();

  const unsigned flags;
  const uint64_t id = freshNumber();
  std::atomic<int> priority;
  std::mutex hintsMutex;
  Hints hints;
  CapturePoint capture;

 private:
  friend class Context;

  struct Signal {
    std::shared_ptr<SyncPoint> point;
  };
  struct Wait {
    std::shared_ptr<SyncPoint> point;
  };
  using Step = std::variant<DeviceWork, HostWork, Signal, Wait>;

  // Held while one step is added: the context's lock if the stream is ordered with the legacy stream, then its own.
  struct StepLock {
    explicit StepLock(Stream& stream) : order(stream.takeOrder()), steps(stream.mutex_) {}
    std::unique_lock<std::mutex> order;
    std::lock_guard<QuickMutex> steps;
  };

  std::unique_lock<std::mutex> takeOrder() {
    return blocking() ? context_->orderWithLegacy(*this) : std::unique_lock<std::mutex>();
  }
  std::shared_ptr<SyncPoint> addSyncPoint(bool timed);
  void add(Step step);
  void addUnordered(Step step);
  void push(Step step);
  void hold(DeviceWork work);
  bool needsHost(const Step& step) const;
  void perform(Step& step);
  void drain();
  [[gnu::cold]] void createQueue();
  void signal(SyncPoint& point);
  runtime::Queue& queue() {
    if (!queue_) createQueue();
    return *queue_;
  }

  const std::shared_ptr<Context> context_;
  std::atomic<bool> abandoned_ = false;

  // The context's view of the legacy stream's rule, under its lock.
  uint64_t legacyStepsSeen_ = 0;
  bool aheadOfLegacy_ = false;

  QuickMutex mutex_;
  std::unique_ptr<Block> gridWorkspace_;
  std::unique_ptr<runtime::Queue> queue_;  // While draining_, only the draining thread uses it.
  std::deque<Step> held_;
  bool draining_ = false;
  std::shared_ptr<SyncPoint> tail_;  // Null if work has been added since the last sync point.
};

// Whether it is the null stream or one of its kin.
inline bool isDefaultStream(CUstream handle) {
  return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

// Resolves a default stream in the current context. It refuses a stream whose context has failed.
std::shared_ptr<Stream> findStream(CUstream handle);

// Does use(*findStream(handle)), but only borrows a stream that has a handle of its own.
template <std::invocable<Stream&> Use>
[[gnu::always_inline]] inline void withStream(CUstream handle, ThreadState& thread, Use use) {
  if (isDefaultStream(handle)) return use(*findStream(handle));
  refuseInHostFunction(thread);
  Stream& stream = borrow(handle, thread.streams, thread.visitor);
  stream.context().checkHealth();
  [[clang::always_inline]] use(stream);
}

}  // namespace ferry::driver
