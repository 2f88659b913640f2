#include "virtual_gpu/rdna/device/dispatch.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>
#include <xmmintrin.h>

#include <cstring>
#include <ctime>
#include <list>
#include <thread>

#include "virtual_gpu/rdna/device/model.h"
#include "virtual_gpu/rdna/device/work_group.h"
#include "virtual_gpu/rdna/fault.h"

namespace rdna {
namespace {

Mode initialMode(const KernelDescriptor& descriptor) {
  constexpr uint32_t kHalfOverflowClamps = 1 << 23;
  const auto bit = [&](unsigned position, uint32_t mode) {
    return bitField(descriptor.resources1, position, 1) * mode;
  };
  const uint32_t legacy = model().hasIeeeAndClampModes ? bit(21, Mode::kClampNanToZero) | bit(23, Mode::kIeee) : 0;
  return Mode(bitField(descriptor.resources1, 12, 8) | legacy | bit(26, kHalfOverflowClamps));
}

KernelLaunch prepare(CodeObject& code, const hsa_kernel_dispatch_packet_t& packet, const hsa_queue_t& queue,
                     uint64_t id) {
  const auto descriptor = KernelDescriptor::at(packet.kernel_object);
  const auto wants = [&](unsigned position) { return bitField(descriptor.resources2, position, 1) != 0; };
  if (!(descriptor.properties & KernelDescriptor::kWave32)) refuse("waves of", "64 lanes");
  if (wants(10)) refuse("the register with", "the work-group's information");
  if (packet.group_segment_size > kLdsBytes) throw Fault{"the dispatch asks for more LDS than there is"};
  if (packet.private_segment_size > kMaxScratchBytesPerLane) throw Fault{"the dispatch asks for too much scratch"};
  KernelLaunch launch{
      .code = &code,
      .entry = packet.kernel_object + descriptor.entryOffset,
      .gridSize = {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z},
      .groupSize = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
      .ldsBytes = static_cast<uint32_t>(roundUp(packet.group_segment_size, kLdsGranule)),
      .scratchBytesPerLane = static_cast<uint32_t>(roundUp(packet.private_segment_size, 16)),
      .vectorRegisters = std::min(kVectorRegisters, (bitField(descriptor.resources1, 0, 6) + 1) * 8),
      .mode = initialMode(descriptor),
      .wantsGroupId = {wants(7), wants(8), wants(9)},
      .wantsScratchOffset = wants(0) && !model().setsUpFlatScratch,
      .workItemIds = std::min(bitField(descriptor.resources2, 11, 2) + 1, 3U),
      .spansComputeUnits = bitField(descriptor.resources1, 29, 1) != 0,
  };
  const uint64_t items = uint64_t{packet.workgroup_size_x} * packet.workgroup_size_y * packet.workgroup_size_z;
  if (items == 0 || items > kMaxGroupSize)
    throw Fault{"a work-group cannot have " + std::to_string(items) + " work-items"};

  if (descriptor.properties & KernelDescriptor::kScratchBuffer) {
    launch.userRegisters.assign(kScratchDescriptor.begin(), kScratchDescriptor.end());
  }
  const std::pair<KernelDescriptor::Property, uint64_t> pairs[] = {
      {KernelDescriptor::kDispatchPointer, reinterpret_cast<uint64_t>(&packet)},
      {KernelDescriptor::kQueuePointer, reinterpret_cast<uint64_t>(&queue)},
      {KernelDescriptor::kArgumentPointer, reinterpret_cast<uint64_t>(packet.kernarg_address)},
      {KernelDescriptor::kDispatchId, id},
      {KernelDescriptor::kFlatScratchInit, kScratchAddress},
  };
  for (const auto& [property, value] : pairs) {
    if (!(descriptor.properties & property)) continue;
    launch.userRegisters.push_back(static_cast<uint32_t>(value));
    launch.userRegisters.push_back(value >> 32);
  }
  if (descriptor.properties & KernelDescriptor::kPrivateSegmentSize)
    launch.userRegisters.push_back(launch.scratchBytesPerLane);
  launch.userRegisters.resize(bitField(descriptor.resources2, 1, 5));
  return launch;
}

unsigned usableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

uint64_t threadNanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
}

// Starts work-groups in order. A thread whose group takes long starts another beside it, until as many are resident
// as the GPU holds, since the one may be waiting for the other.
class Grid {
 public:
  explicit Grid(const KernelLaunch& launch)
      : launch_(launch),
        groups_(uint64_t{launch.groupsAlong(0)} * launch.groupsAlong(1) * launch.groupsAlong(2)),
        freeSlots_(kComputeUnits * kWavesPerComputeUnit / launch.wavesPerGroup()) {}

  void run() {
    work(true);
    for (std::thread& helper : helpers_) helper.join();
    if (stopped_) throw fault_;
  }

  uint64_t instructions() const { return instructions_; }
  uint64_t nanoseconds() const { return nanoseconds_; }

 private:
  // Below this, starting a thread costs more than it saves.
  static constexpr uint64_t kInstructionsBeforeHelp = 20'000;

  bool groupsLeft() const { return nextGroup_.load(std::memory_order_relaxed) < groups_; }

  bool startNext(WorkGroup& group) {
    const uint64_t number = nextGroup_++;
    if (number < groups_) group.start(number);
    return number < groups_;
  }

  bool takeSlot() {
    uint32_t free = freeSlots_;
    while (free != 0 && !freeSlots_.compare_exchange_weak(free, free - 1)) continue;
    return free != 0;
  }

  void recruit() {
    const uint64_t wanted = std::min<uint64_t>(usableCores() - 1, groups_ - std::min(groups_, nextGroup_.load()));
    try {
      while (helpers_.size() < wanted) helpers_.emplace_back([this] { work(false); });
    } catch (const std::system_error&) {
      return;  // The threads that there are will do.
    }
  }

  void runGroups(bool mayRecruit, uint64_t& executed) {
    MemoryView memory;
    std::list<WorkGroup> resident;
    for (bool progressed = false; !stopped_;) {
      if (!progressed && groupsLeft() && takeSlot() && !startNext(resident.emplace_back(launch_, memory)))
        resident.pop_back();
      if (resident.empty()) return;
      progressed = false;
      for (auto group = resident.begin(); group != resident.end() && !stopped_;) {
        const bool ended = group->run(executed);
        progressed |= ended;
        group = ended && !startNext(*group) ? resident.erase(group) : std::next(group);
      }
      if (mayRecruit && executed > kInstructionsBeforeHelp) {
        recruit();
        mayRecruit = false;
      }
    }
  }

  void work(bool mayRecruit) {
    _mm_setcsr(_MM_MASK_MASK);  // A thread inherits the application's rounding and flushing.
    const uint64_t start = threadNanoseconds();
    uint64_t executed = 0;
    try {
      runGroups(mayRecruit, executed);
    } catch (const Fault& fault) {
      stop(fault);
    } catch (const std::bad_alloc&) {
      stop({"the host has no memory for a work-group"});
    }
    instructions_ += executed;
    nanoseconds_ += threadNanoseconds() - start;
  }

  void stop(const Fault& fault) {
    if (!stopped_.exchange(true)) fault_ = fault;
  }

  const KernelLaunch& launch_;
  const uint64_t groups_;
  std::atomic<uint64_t> nextGroup_ = 0;
  std::atomic<uint32_t> freeSlots_;
  std::atomic<bool> stopped_ = false;
  Fault fault_;
  std::vector<std::thread> helpers_;
  std::atomic<uint64_t> instructions_ = 0;
  std::atomic<uint64_t> nanoseconds_ = 0;
};

// Several processes may append to the file at once.
int openCounts() {
  const char* path = std::getenv("RDNA_SIM_COUNTS");
  if (path == nullptr) return -1;
  const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file < 0) std::fprintf(stderr, "rdna: cannot write the counts to %s: %s\n", path, std::strerror(errno));
  return file;
}

}  // namespace

KernelDescriptor KernelDescriptor::at(uint64_t address) {
  KernelDescriptor descriptor;
  std::memcpy(&descriptor, MemoryView().translate(address, sizeof descriptor, Access::Read), sizeof descriptor);
  return descriptor;
}

void dispatch(CodeObject& code, const hsa_kernel_dispatch_packet_t& packet, const hsa_queue_t& queue, uint64_t id) {
  static const int counts = openCounts();
  try {
    const KernelLaunch launch = prepare(code, packet, queue, id);
    Grid grid(launch);
    grid.run();
    if (counts < 0) return;
    dprintf(counts, "%s %lu %lu\n", code.kernelName(packet.kernel_object).c_str(), grid.instructions(),
            grid.nanoseconds());
  } catch (Fault& fault) {
    fault.message = "kernel " + code.kernelName(packet.kernel_object) + ": " + fault.message;
    throw;
  }
}

}  // namespace rdna
