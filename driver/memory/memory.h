// Every range of addresses that the driver knows. Pointer attributes and range checks read this one map.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <shared_mutex>

#include "driver/core/device.h"
#include "driver/core/handles.h"

namespace ferry::driver {

class Stream;
using runtime::MemoryKind;

inline Address addressOf(const void* pointer) { return reinterpret_cast<Address>(pointer); }

template <class T = void>
T* pointerTo(Address address) {
  return reinterpret_cast<T*>(address);
}

// Owns some of a device's memory. Nothing may be using it when it is destroyed.
class Buffer {
 public:
  Buffer(Device& device, MemoryKind kind, uint64_t bytes);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  Device& device;
  const MemoryKind kind;
  const uint64_t bytes;
  const Address start;
};

// What the program has said of some pages of managed memory. It is only kept, so that it can be read back.
struct Advice {
  bool readMostly = false;
  CUmemLocation preferred{}, lastPrefetch{};
  std::set<CUdevice> accessedBy;
};

// A range that the program may name. The classes below it differ in where it comes from and how it is freed.
class Allocation : public std::enable_shared_from_this<Allocation> {
 public:
  Allocation(Device& device, MemoryKind kind, Address start, uint64_t bytes, CUcontext context)
      : device(device), kind(kind), start(start), bytes(bytes), context(context) {}
  Allocation(const Buffer& buffer, CUcontext context)
      : Allocation(buffer.device, buffer.kind, buffer.start, buffer.bytes, context) {}
  virtual ~Allocation() = default;

  Address end() const { return start + bytes; }
  // What the program is told that one of its bytes is.
  MemoryKind kindAt(Address address) const {
    auto next = kindsOfParts.upper_bound(address);
    return next == kindsOfParts.begin() ? kind : std::prev(next)->second;
  }
  // Where kernels reach one of its bytes.
  virtual Address onDevice(Address address) const { return address; }
  // Registered memory may be such that only copies reach it.
  virtual bool isMapped() const { return true; }
  // Whether a device's queues can use it as memory of their own.
  virtual bool isOpenTo(const Device& other) const {
    return &other == &device || (kind == MemoryKind::Device && other.reaches(device));
  }
  virtual bool hasIpcHandle() const { return false; }
  // Frees it in the order of a stream, or at once if there is none. The default refuses.
  virtual void free(Stream* stream);

  Device& device;
  const MemoryKind kind;
  const Address start;
  const uint64_t bytes;
  const CUcontext context;  // Null if it outlives contexts.
  const uint64_t id = freshNumber();
  std::map<Address, MemoryKind> kindsOfParts;  // One managed variable puts all of its module's in managed memory.
  unsigned hostFlags = 0;
  CUmemoryPool pool = nullptr;
  CUmemAllocationHandleType handleTypes = CU_MEM_HANDLE_TYPE_NONE;
  // Of a mapping: the reserved range that it lies in. Work may run on from one mapping into the next.
  Address reservationStart = 0;
  uint64_t reservationBytes = 0;
  std::atomic<CUmemAccess_flags> access = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  std::atomic<bool> syncMemoryOperations = false;
  std::mutex adviceMutex;
  std::map<Address, Advice> advice;  // Each entry holds up to the next.
};

// What cuMemAlloc and its kin return.
class PlainAllocation : public Allocation {
 public:
  PlainAllocation(std::unique_ptr<Buffer> buffer, CUcontext context)
      : Allocation(*buffer, context), buffer_(std::move(buffer)) {}
  bool hasIpcHandle() const override { return kind == MemoryKind::Device; }
  void free(Stream* stream) override;

 private:
  std::unique_ptr<Buffer> buffer_;
};

class MemoryMap {
 public:
  // False, with nothing done, if the range overlaps another.
  [[nodiscard]] bool tryInsert(std::shared_ptr<Allocation> allocation);
  void insert(std::shared_ptr<Allocation> allocation);
  // False if it was not there.
  bool erase(const Allocation& allocation);
  void eraseIf(const std::function<bool(const Allocation&)>& doomed);

  // The allocation that holds the address, or null.
  std::shared_ptr<Allocation> find(Address address) const;
  bool overlaps(Address start, uint64_t bytes) const;
  // Whether the range lies within one of the device's allocations that can always be read and written.
  bool isAlwaysAccessible(const Device& device, Address start, uint64_t bytes) const {
    const CachedAllocation* cached = findCached(start);
    return cached && cached->accessibleOn == &device && bytes <= cached->end - start;
  }

 private:
  // These give an entry of the calling thread's, or null.
  const CachedAllocation* findCached(Address address) const {
    const CachedAllocation* cached = thisThread().allocations.find(address);
    return cached && cached->removals == removals_ ? cached : lookUp(address);
  }
  const CachedAllocation* lookUp(Address address) const;
  bool overlapsLocked(Address start, uint64_t bytes) const;

  mutable std::shared_mutex mutex_;
  std::map<Address, std::shared_ptr<Allocation>> byStart_;
  std::atomic<uint64_t> removals_ = 0;
};

inline MemoryMap& memoryMap() { return immortal<MemoryMap>(); }

// The allocation that starts at an address which the program wants to free.
std::shared_ptr<Allocation> allocationAt(Address start);

// Memory that one of the driver's objects owns, and that the program may read and write but not free.
class OwnedMemory {
 public:
  OwnedMemory(Device& device, MemoryKind kind, uint64_t bytes, CUcontext context);
  ~OwnedMemory();
  Address start() const { return buffer_.start; }
  Allocation& entry() { return *entry_; }

 private:
  Buffer buffer_;
  std::shared_ptr<Allocation> entry_;
};

}  // namespace ferry::driver
