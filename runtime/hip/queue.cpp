#include "runtime/hip/queue.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/hip/kernel.h"
#include "runtime/ownership.h"
#include "support/error.h"

namespace ferry::runtime::hip {

Queue::Queue(runtime::Device& device, int ordinal, EventSupply& events, int priority)
    : info_(device.info()), ordinal_(ordinal), events_(events), argumentStage_(device) {
  OnDevice current(ordinal_);
  // In HIP a lower number is more urgent.
  HIP_CALL(hipStreamCreateWithPriority, Into(stream_), kStreamNonBlocking, -std::clamp(priority, -1, 1));
  open_.emplace(stream_.get());
}

Queue::~Queue() {
  waitUntil([&] { return stopped() || api.hipStreamQuery(stream_.get()) != kNotReady; });
}

void Queue::beforeWork(uint64_t argumentBytes) {
  count(argumentBytes);
  recordsInARow_ = 0;
}

// Works around a leak. HIP frees a stream's finished commands, of a kilobyte each, only at a blocking wait, at a
// callback, or when a command other than a record finds a thousand. Ferry's waits poll, so a run of records gets an
// empty callback.
void Queue::beforeRecord() {
  constexpr uint32_t kMostKept = 1000;
  count(0);
  if (++recordsInARow_ < kMostKept) return;
  recordsInARow_ = 0;
  OnDevice current(ordinal_);
  HIP_CALL(hipStreamAddCallback, stream_.get(), [](StreamHandle, Result, void*) {}, nullptr, 0);
}

// HIP keeps kernel arguments in a ring, of 1 MiB since HIP 6, and blocks when the host gets three quarters of it ahead.
// It cannot be asked how full the ring is, so this estimates that, generously, and leaves a checkpoint every 128 KiB.
void Queue::count(uint64_t argumentBytes) {
  constexpr uint64_t kBytesPerCheckpoint = 128 << 10, kBytesPerCommand = 1 << 10;
  ringBytesUsed_ += kBytesPerCommand + argumentBytes;
  if (ringBytesUsed_ < kBytesPerCheckpoint) return;
  // Only a caller that does not ask hasRoom(), or gives very many commands after it, waits here.
  for (; checkpoints_.size() >= mostCheckpoints(); checkpoints_.pop_front()) checkpoints_.front().event->wait();
  auto event = std::make_shared<Event>(events_, false);
  HIP_CALL(hipEventRecord, event->handle(), stream_.get());
  checkpoints_.push_back({std::move(event), std::exchange(filled_, false)});
  ringBytesUsed_ = 0;
}

// The lower limit works around a bug in HIP 5, which keeps a fill's pattern in its ring of 512 KiB, and overwrites it
// if the host gets a whole ring ahead.
size_t Queue::mostCheckpoints() const { return std::ranges::any_of(checkpoints_, &Checkpoint::afterFill) ? 2 : 6; }

bool Queue::hasRoom() {
  for (; checkpoints_.size() >= mostCheckpoints(); checkpoints_.pop_front()) {
    if (!checkpoints_.front().event->finished()) return false;
  }
  return true;
}

void Queue::copy(Address to, Address from, uint64_t bytes) {
  if (!bytes) return;
  OnDevice current(ordinal_);
  beforeWork();
  HIP_CALL(hipMemcpyAsync, pointer(to), pointer(from), bytes, kMemcpyDefault, stream_.get());
}

// A hint, so a refusal is no error.
void Queue::prefetch(Address start, uint64_t bytes, bool toHost) {
  OnDevice current(ordinal_);
  beforeWork();
  requireRunning();
  api.hipMemPrefetchAsync(pointer(start), bytes, toHost ? kHostDevice : ordinal_, stream_.get());
}

void Queue::copyRows(PitchedAddress to, PitchedAddress from, Extent extent) {
  if (!extent.rowBytes || !extent.rows) return;
  OnDevice current(ordinal_);
  bool oneCall = extent.rows > 1 && std::min(to.rowPitch, from.rowPitch) >= extent.rowBytes &&
                 std::max(to.rowPitch, from.rowPitch) < std::numeric_limits<int32_t>::max();
  for (uint64_t slice = 0; slice < extent.slices; ++slice) {
    Address toSlice = to.start + slice * to.slicePitch, fromSlice = from.start + slice * from.slicePitch;
    if (oneCall) {
      beforeWork();
      HIP_CALL(hipMemcpy2DAsync, pointer(toSlice), to.rowPitch, pointer(fromSlice), from.rowPitch, extent.rowBytes,
               extent.rows, kMemcpyDefault, stream_.get());
      continue;
    }
    for (uint64_t row = 0; row < extent.rows; ++row) {
      copy(toSlice + row * to.rowPitch, fromSlice + row * from.rowPitch, extent.rowBytes);
    }
  }
}

void Queue::fill(Address to, uint32_t pattern, uint32_t patternBytes, uint64_t bytes) {
  if (!bytes) return;
  OnDevice current(ordinal_);
  beforeWork();
  filled_ = true;
  uint64_t count = bytes / patternBytes;
  switch (patternBytes) {
    case 1: return HIP_CALL(hipMemsetD8Async, pointer(to), pattern, count, stream_.get());
    case 2: return HIP_CALL(hipMemsetD16Async, pointer(to), pattern, count, stream_.get());
    default: return HIP_CALL(hipMemsetD32Async, pointer(to), static_cast<int>(pattern), count, stream_.get());
  }
}

void Queue::launch(runtime::Kernel& anyKernel, const Launch& launch) {
  auto& kernel = static_cast<Kernel&>(anyKernel);
  OnDevice current(ordinal_);
  beforeWork(launch.arguments.size());
  uint32_t sharedBytes = sharedBytesOfLaunch(info_, kernel.layout(), launch.dynamicSharedBytes);
  void* parameters[] = {const_cast<std::byte*>(argumentStage_.firstArgument(*this, kernel.layout(), launch).data())};
  const abi::Dim3& grid = launch.grid;
  if (!launch.cooperative) {
    HIP_CALL(hipModuleLaunchKernel, kernel.function(), grid.x, grid.y, grid.z, launch.threads, 1, 1, sharedBytes,
             stream_.get(), parameters, nullptr);
  } else if (info_.cooperativeLaunch) {
    HIP_CALL(hipModuleLaunchCooperativeKernel, kernel.function(), grid.x, grid.y, grid.z, launch.threads, 1, 1,
             sharedBytes, stream_.get(), parameters);
  } else {
    fail(Failure::Unsupported, "{} has no cooperative launch with {}", info_.name, info_.runtime);
  }
}

void Queue::recordInto(std::shared_ptr<runtime::Event>& event, bool timed) {
  beforeRecord();
  if (!isUnshared(event) || static_cast<Event&>(*event).timed != timed) event = std::make_shared<Event>(events_, timed);
  HIP_CALL(hipEventRecord, static_cast<Event&>(*event).handle(), stream_.get());
}

void Queue::waitFor(const std::shared_ptr<runtime::Event>& event) {
  OnDevice current(ordinal_);
  count(0);
  HIP_CALL(hipStreamWaitEvent, stream_.get(), static_cast<Event&>(*event).handle(), 0);
}

bool Queue::idle() { return HIP_IS_READY(hipStreamQuery, stream_.get()); }

void Queue::synchronize() { record(false)->wait(); }

}  // namespace ferry::runtime::hip
