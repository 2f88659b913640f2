// What the driver asks of a GPU. level_zero/ and hip/ implement it; nothing here knows CUDA's rules.
//
// Every call reports failure by throwing ferry::Error. Every object is safe to use from several threads, except that
// the calls on one Queue must not overlap. A Device outlives all that it made.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "abi/kernel.h"
#include "abi/target.h"
#include "support/descriptor.h"
#include "support/settings.h"

namespace ferry::runtime {

// Host and device memory share one address space.
using Address = uint64_t;

struct DeviceInfo {
  std::string name;
  std::string runtime;          // "Level Zero 1.4", "HIP 6.3"
  std::string compilerVersion;  // Changes whenever a native binary of this device may go stale.
  std::array<uint8_t, 16> uuid{};
  abi::Target target;
  uint64_t memoryBytes = 0;
  uint32_t multiprocessors = 0;
  uint32_t threadsPerMultiprocessor = 0;
  uint32_t maxThreadsPerBlock = 0;
  uint32_t sharedBytesPerBlock = 0;
  uint64_t maxThreadsAlongX = 0;  // Of one launch: blocks along x times threads in a block.
  uint32_t clockKilohertz = 0;
  uint32_t memoryClockKilohertz = 0;
  uint32_t memoryBusBits = 0;
  uint32_t cacheBytes = 0;
  uint32_t pciDomain = 0, pciBus = 0, pciDevice = 0;
  bool oneBlockPerMultiprocessor = false;  // It runs a block to its end before it starts another, as a CPU's core does.
  bool integrated = false;
  bool managedMemory = false;
  bool migratesOnRequest = false;  // Managed memory stays where it is unless it is prefetched.
  bool hasWatchdog = false;        // Work that takes too long is ended, and the device lost.
  bool cooperativeLaunch = false;
  uint64_t virtualMemoryGranularity = 0;  // 0 if the device has no virtual memory management.
};

enum class MemoryKind : uint8_t {
  Device,
  Host,      // Pinned; kernels reach it at the same address, and see the host's writes while they run.
  Managed,   // Migrates; one address for host and device.
  Uncached,  // As Host, and the device is asked not to cache it: for a word that kernels poll.
};

enum class PageAccess : uint8_t { None, Read, ReadWrite };

// Device memory with no address of its own. It must not be destroyed while it is mapped.
class PhysicalMemory {
 public:
  virtual ~PhysicalMemory() = default;
  // Of memory that was made exportable, or imported. The descriptor stays this object's. Calls must not overlap.
  virtual int file() = 0;
};

// What lets another process open an allocation.
struct ExportedMemory {
  std::array<std::byte, 64> handle{};
  int file = -1;  // If there is one, that process needs a descriptor of its own for it. Nobody takes it over.
};

// One point in a queue. Only its sole holder can move it, with Queue::recordInto.
class Event {
 public:
  virtual ~Event() = default;
  virtual bool finished() = 0;
  virtual void wait() = 0;
  // Both are finished and timed events of one device. Negative if `earlier` is the later one.
  virtual double millisecondsSince(Event& earlier) = 0;
};

// The caller keeps a kernel alive until its launches have finished.
class Kernel {
 public:
  virtual ~Kernel() = default;
  // What Device::loadNative takes. Empty if loading the compiler's own output is just as quick.
  virtual std::string nativeBinary() = 0;
  // How many blocks of a cooperative launch can run at once.
  virtual uint32_t residentBlocks(uint32_t threads, uint32_t dynamicSharedBytes) = 0;
};

struct Launch {
  abi::Dim3 grid;
  uint32_t threads = 1;
  uint32_t dynamicSharedBytes = 0;
  std::span<const std::byte> arguments;  // The kernel's whole argument block. It is copied before the call returns.
  bool cooperative = false;
};

// One side of a copy of rows.
struct PitchedAddress {
  Address start = 0;
  uint64_t rowPitch = 0;
  uint64_t slicePitch = 0;
};

struct Extent {
  uint64_t rowBytes = 0, rows = 1, slices = 1;
};

// Runs its work in order, apart from the host. Memory that the work uses, pageable host memory too, must stay as it is
// until the work has finished; each range lies within one allocation. Destroying a queue waits for it.
class Queue {
 public:
  virtual ~Queue() = default;
  // Whether it takes a few more commands without blocking.
  virtual bool hasRoom() = 0;
  // A copy of pageable memory, which this device did not allocate or register, may block. Give one only to an idle
  // queue: HIP waits for earlier kernels, and for ever if one faults.
  virtual void copy(Address to, Address from, uint64_t bytes) = 0;
  virtual void copyRows(PitchedAddress to, PitchedAddress from, Extent extent) = 0;
  // `patternBytes` is 1, 2 or 4, and divides `to` and `bytes`.
  virtual void fill(Address to, uint32_t pattern, uint32_t patternBytes, uint64_t bytes) = 0;
  virtual void launch(Kernel& kernel, const Launch& launch) = 0;
  // A hint, for a device that has `migratesOnRequest`, to move managed memory to it or to the host.
  virtual void prefetch(Address, uint64_t /*bytes*/, bool /*toHost*/) {}
  // Finishes when all earlier work has, and the host can see its writes.
  std::shared_ptr<Event> record(bool timed) {
    std::shared_ptr<Event> event;
    recordInto(event, timed);
    return event;
  }
  // The same, in place of `event`, which is null or of this device. What it held is used again where that saves work.
  virtual void recordInto(std::shared_ptr<Event>& event, bool timed) = 0;
  // Later work waits for an event of this device.
  virtual void waitFor(const std::shared_ptr<Event>& event) = 0;
  virtual bool idle() = 0;
  virtual void synchronize() = 0;
};

class Device {
 public:
  virtual ~Device() = default;
  virtual const DeviceInfo& info() const = 0;

  // Aligned to 256 bytes at least. Nothing may be using memory when it is freed. Freeing does not wait for other work.
  virtual Address allocate(MemoryKind kind, uint64_t bytes) = 0;
  virtual void free(MemoryKind kind, Address address) = 0;
  // A runtime whose own free would wait keeps the memory for later allocations. This returns it if the device is idle,
  // but may wait for work that starts meanwhile.
  virtual void releaseFreedMemory() {}

  // What the device's driver says is free, if it says. Others may be using the device too.
  virtual std::optional<uint64_t> freeBytes() { return std::nullopt; }

  // Returns the address at which kernels reach the memory, or 0 if only copies can.
  virtual Address registerHostMemory(void* start, uint64_t bytes) = 0;
  virtual void unregisterHostMemory(void* start) = 0;

  // Addresses and sizes are multiples of the granularity. `hint` may be 0, and may be ignored.
  virtual Address reserveAddresses(uint64_t bytes, Address hint) = 0;
  virtual void releaseAddresses(Address start, uint64_t bytes) = 0;
  virtual std::unique_ptr<PhysicalMemory> createPhysicalMemory(uint64_t bytes, bool exportable) = 0;
  virtual void map(Address start, uint64_t bytes, PhysicalMemory& memory) = 0;
  // For this device. The mapping is its own, or that of a peer which it can reach.
  virtual void setAccess(Address start, uint64_t bytes, PageAccess access) = 0;
  virtual void unmap(Address start, uint64_t bytes) = 0;

  // Of a whole allocation of device memory. It holds until that is freed.
  virtual ExportedMemory exportMemory(Address start) = 0;
  virtual Address importMemory(const ExportedMemory& exported) = 0;
  virtual void closeImport(Address start) = 0;
  virtual bool sharesPhysicalMemory() = 0;
  virtual std::unique_ptr<PhysicalMemory> importPhysicalMemory(Descriptor file, uint64_t bytes) = 0;

  // Whether this device's kernels and copies could use another's memory.
  virtual bool canReach(const Device& peer) const = 0;
  // Lets them use all its allocations, those that it makes later too. Call it once for each peer.
  virtual void reach(Device& peer) = 0;

  // `code` is the compiler's output for info().target.
  virtual std::unique_ptr<Kernel> load(std::string_view code, const abi::KernelLayout& layout) = 0;
  virtual std::unique_ptr<Kernel> loadNative(std::string_view binary, const abi::KernelLayout& layout) = 0;

  // A greater priority is more urgent; 0 is normal.
  virtual std::unique_ptr<Queue> createQueue(int priority) = 0;
  // For copies, fills of bytes and records that belong to no stream. If the runtime can, it does not stand behind
  // another queue's kernel.
  virtual std::unique_ptr<Queue> createSideQueue() { return createQueue(0); }
};

struct Discovery {
  std::vector<std::unique_ptr<Device>> devices;
  // For each kind of device that was sought and not found, or found and refused: which, and why.
  std::vector<std::string> absences;
};

// Honours CUDA_VISIBLE_DEVICES. Call it once in a process.
Discovery discoverDevices(DeviceChoice choice);

}  // namespace ferry::runtime
