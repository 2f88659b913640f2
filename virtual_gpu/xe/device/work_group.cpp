#include "virtual_gpu/xe/device/work_group.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/fault.h"

namespace xe {
namespace {

constexpr unsigned kInstructionsInTurn = 1000;

// The EUs' threads that nothing is running on. A kernel finds its private memory by its thread's number, so no two that
// are resident may have the same, whichever queue they come from.
class IdleThreads {
 public:
  static IdleThreads& instance() {
    static IdleThreads& only = *new IdleThreads;
    return only;
  }

  std::unique_ptr<Thread> take() {
    std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<Thread>(made_++);
    std::unique_ptr<Thread> thread = std::move(idle_.back());
    idle_.pop_back();
    return thread;
  }

  void giveBack(std::vector<std::unique_ptr<Thread>>& threads) {
    std::scoped_lock lock(mutex_);
    std::ranges::move(threads, std::back_inserter(idle_));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Thread>> idle_;
  uint32_t made_ = 0;
};

// The walker counts through the axes in one of six orders, and gives each axis registers of its own.
uint32_t writeLocalIds(Thread& thread, const Launch& launch, uint32_t index, uint32_t offset) {
  constexpr uint8_t kOrders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {2, 0, 1}, {1, 2, 0}, {2, 1, 0}};
  if (launch.walkOrder >= std::size(kOrders)) fault("there is no walk order {}", launch.walkOrder);
  const uint32_t axes = std::bit_width(launch.generatedIds);
  const uint32_t axisBytes = std::max<uint32_t>(model().registerBytes(), launch.lanes * sizeof(uint16_t));
  for (uint32_t lane = 0; axes && lane < launch.lanes; ++lane) {
    uint32_t flat = index * launch.lanes + lane;
    for (const uint32_t axis : kOrders[launch.walkOrder]) {
      if (axis < axes)
        thread.set<uint16_t>(offset + axis * axisBytes + lane * sizeof(uint16_t), flat % launch.groupSize[axis]);
      flat /= launch.groupSize[axis];
    }
  }
  return offset + axes * axisBytes;
}

// The thread payload: r0, then the local ids, then the walker's inline data.
void writePayload(Thread& thread, const Launch& launch, uint32_t index, const std::array<uint32_t, 3>& group) {
  const uint32_t header[] = {launch.indirectData,
                             group[0],
                             index | launch.threads << 24,
                             0,
                             launch.bindingTable,
                             launch.scratchSurface,
                             group[1],
                             group[2]};
  std::memcpy(thread.bytesAt(0), header, sizeof header);
  const uint32_t end = writeLocalIds(thread, launch, index, model().registerBytes());
  std::ranges::copy(std::as_bytes(std::span(launch.inlineData)), thread.bytesAt(end));
}

}  // namespace

WorkGroup::WorkGroup(const Kernel& kernel, Core& core)
    : kernel_(kernel), core_(core), group_(kernel.launch, core.memory) {
  while (threads_.size() < kernel.launch.threads) threads_.push_back(IdleThreads::instance().take());
}

WorkGroup::~WorkGroup() { IdleThreads::instance().giveBack(threads_); }

void WorkGroup::start(uint64_t number) {
  const Launch& launch = kernel_.launch;
  std::array<uint32_t, 3> id = launch.firstGroup;
  for (unsigned axis = 0; axis < 3; ++axis) {
    id[axis] += number % launch.groups[axis];
    number /= launch.groups[axis];
  }
  group_.start();
  for (uint32_t index = 0; index < launch.threads; ++index) {
    const uint32_t mask = index + 1 == launch.threads ? launch.lastThreadMask : ~0U;
    threads_[index]->start(group_, mask & lowBits(launch.lanes));
    writePayload(*threads_[index], launch, index, id);
  }
}

void WorkGroup::step(Thread& thread) {
  const uint64_t address = thread.address;
  try {
    thread.execute(core_.fetch(kernel_, address));
  } catch (Fault& fault) {
    fault.message = format("{}, at {:#x} from the kernel's entry", fault.message, address - kernel_.launch.entry);
    throw;
  }
}

unsigned WorkGroup::runAlone(Thread& thread) {
  unsigned count = 0;
  thread.resume();
  for (; count < kInstructionsInTurn && thread.canRun(); ++count) step(thread);
  return count;
}

// Two threads on fused EUs go through the code together, as the two halves of one twice as wide would. So the one that
// is ahead waits, however long the other spins.
unsigned WorkGroup::runFused(Thread& first, Thread& second) {
  unsigned count = 0;
  for (Thread* last = nullptr; count < 2 * kInstructionsInTurn; ++count) {
    Thread& thread = !second.canRun() || (first.canRun() && first.address <= second.address) ? first : second;
    if (!thread.canRun()) break;
    if (std::exchange(last, &thread) != &thread) thread.resume();
    step(thread);
  }
  return count;
}

bool WorkGroup::run(uint64_t& executed) {
  if (kernel_.launch.cancelled && *kernel_.launch.cancelled) fault("the queue was destroyed");
  const uint64_t before = executed;
  for (size_t index = 0; index < threads_.size(); ++index) {
    Thread& thread = *threads_[index];
    const bool isPair = model().fusesEus() && index + 1 < threads_.size();
    executed += isPair ? runFused(thread, *threads_[++index]) : runAlone(thread);
  }
  if (group_.liveThreads && executed == before)
    fault("{} threads wait at a barrier, and the other {} have ended", group_.liveThreads,
          threads_.size() - group_.liveThreads);
  return group_.liveThreads == 0;
}

}  // namespace xe
