// A stream runs steps in order. A step normally goes straight to the stream's device queue. One that cannot, and all
// that follow it, are held in the backlog until a background thread can let them go. A step is held if
//  - it runs on the host;
//  - it waits for something that is not on the device yet: streams share hardware queues, so that could deadlock;
//  - the queue is full: the runtime would block, and nothing may block under a stream's lock.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <variant>

#include "driver/core/context.h"
#include "driver/graph/capture.h"

namespace ferry::driver {

class ChildGrids;

// In CUDA a lower number is more urgent.
inline constexpr int kLeastPriority = 0, kGreatestPriority = -1;

// Launch attributes that change no result. They are only kept, so that they can be read back.
using Hints = std::map<CUlaunchAttributeID, CUlaunchAttributeValue>;

class Stream final : public Handled<CUstream>, public std::enable_shared_from_this<Stream> {
 public:
  // Gives the queue a few dozen commands at most, and so does not block.
  using DeviceWork = std::function<void(runtime::Queue&)>;
  // Starts when all earlier work has finished, and holds back later work until it returns.
  using HostWork = std::function<void()>;

  enum class Role : bool { Ordinary, Legacy };
  Stream(std::shared_ptr<Context> context, unsigned flags, int priority, Role role = Role::Ordinary);
  ~Stream() override;

  Context& context() const { return *context_; }
  bool isLegacy() const { return role_ == Role::Legacy; }
  // Whether it is ordered with the legacy stream.
  bool blocking() const { return !(flags & CU_STREAM_NON_BLOCKING); }

  // These add work, after whatever the legacy stream's rule puts before it. None of them waits.
  template <std::invocable<runtime::Queue&> Work>
  void onDevice(Work&& work) {
    // Only work that has to be held becomes a DeviceWork, which allocates.
    std::unique_lock lock = lockInOrder();
    if (!backlog_.empty() || !hasRoom()) return hold(Step(std::in_place_type<DeviceWork>, std::forward<Work>(work)));
    tail_.reset();
    if (!context_->failed()) work(queue());
  }
  void onHost(HostWork work);
  void await(std::shared_ptr<SyncPoint> point);
  std::shared_ptr<SyncPoint> record(bool timed);
  void record(Event& event);

  // As onHost, for a call that waits anyway: it runs the work itself. Throws if earlier work failed.
  void onThisThread(const HostWork& work);
  // For the stream's own host work, which has the idle queue to itself. Here `work` may block.
  void finishOnQueue(const DeviceWork& work);

  // These ignore the legacy stream's rule, so the program cannot notice them.
  void awaitUnordered(std::shared_ptr<SyncPoint> point);
  std::shared_ptr<SyncPoint> timestamp();
  // The end of the stream's work so far.
  std::shared_ptr<SyncPoint> tail();
  // What to wait for to synchronise with it: for the legacy stream, that includes the blocking streams' work.
  SyncPoints end();

  // Whether work that is added now would be held, perhaps behind a host function.
  bool holdsWork();
  // Back-pressure: waits while the backlog is too long. Call it with no lock held.
  void waitForShorterBacklog() {
    if (backlogIsFull_) [[unlikely]]
      backlogIsFull_.wait(true);
  }

  // Device memory for the stream's cooperative launches to meet in.
  const Buffer& gridWorkspace();
  // Device memory for what its launches' shared memory overflows by.
  const Buffer& sharedOverflow();

  const unsigned flags;
  const uint64_t id = freshNumber();
  std::atomic<int> priority;
  std::mutex hintsMutex;
  Hints hints;
  CapturePoint capture;
  std::mutex childGridsMutex;
  std::shared_ptr<ChildGrids> childGrids;  // Null until a kernel uses the device runtime.

 private:
  struct Signal {
    std::shared_ptr<SyncPoint> point;
  };
  struct Wait {
    std::shared_ptr<SyncPoint> point;
  };
  struct HostStep {
    std::shared_ptr<SyncPoint> after;  // Null if it follows another.
    HostWork work;
  };
  using Step = std::variant<DeviceWork, HostStep, Signal, Wait>;

  // Takes the lock, and makes the stream wait for what the legacy stream's rule puts before its next step.
  std::unique_lock<std::mutex> lockInOrder();

  // These need the lock.
  std::shared_ptr<SyncPoint> addSignal(bool timed);
  void addWait(std::shared_ptr<SyncPoint> point);
  std::shared_ptr<SyncPoint> lockedTail();
  void add(Step step);
  void hold(Step step);
  bool hasRoom();
  bool isReady(const Step& step);
  void perform(Step& step);
  void signal(SyncPoint& point);
  runtime::Queue& queue();

  // The backlog is worked off by the polling thread, or by the thread that runs its host work; never by both.
  enum class Front : uint8_t { Nothing, NotReady, HostWork };
  Front performReadySteps(bool frontIsDone);
  void pollBacklog();
  void runHostWork();

  const std::shared_ptr<Context> context_;
  const Role role_;
  std::mutex workspaceMutex_;
  std::optional<Buffer> gridWorkspace_, sharedOverflow_;
  std::atomic<bool> backlogIsFull_ = false;

  std::mutex ownMutex_;
  std::mutex& mutex_;  // Guards the rest. A blocking stream uses the LegacyOrder's, so a step takes one lock.
  uint64_t legacyStepsSeen_ = 0;
  bool aheadOfLegacy_ = false;
  NumberedQueue queue_;  // Empty until there is work for it.
  std::deque<Step> backlog_;
  std::shared_ptr<SyncPoint> tail_;  // Null if work has been added since the last sync point.
};

// Whether it is the null stream or one of its kin.
inline bool isDefaultStream(CUstream handle) {
  return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

// Resolves a default stream in the current context. It refuses a stream whose context has failed.
std::shared_ptr<Stream> findStream(CUstream handle);

}  // namespace ferry::driver
