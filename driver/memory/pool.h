// Stream-ordered memory. A pool keeps the buffers that were freed, each with the point in a stream from which it is
// unused, and gives them out again without asking the device.
#pragma once

#include <array>
#include <map>

#include "driver/memory/memory.h"
#include "driver/sharing/parcel.h"
#include "driver/stream/sync_point.h"

namespace ferry::driver {

class Pool final : public Handled<CUmemoryPool>, public std::enable_shared_from_this<Pool> {
 public:
  // `maxBytes` is 0 for no limit.
  static std::shared_ptr<Pool> create(Device& device, MemoryKind kind, uint64_t maxBytes);
  Pool(Device& device, MemoryKind kind, uint64_t maxBytes) : device(device), kind(kind), maxBytes_(maxBytes) {}
  ~Pool() override;

  Address allocate(Stream& stream, uint64_t bytes);
  // Returns unused buffers to the device until no more than `bytes` are reserved. False if there were none to return.
  bool trimTo(uint64_t bytes);

  uint64_t attribute(CUmemPool_attribute which);
  void setAttribute(CUmemPool_attribute which, uint64_t value);

  // Its own device's access is fixed.
  CUmemAccess_flags access(const Device& user);
  void setAccess(Device& user, CUmemAccess_flags access);

  bool isImported() const { return ticket && !ticket->isOwn(); }

  Device& device;
  const MemoryKind kind;
  std::optional<Ticket> ticket;  // If it can be exported, or was imported.

 private:
  class Lease;
  struct Spare {
    std::unique_ptr<Buffer> buffer;
    std::shared_ptr<SyncPoint> unusedFrom;  // Null if it is unused already.
    uint64_t stream = 0;

    bool unused() const { return !unusedFrom || unusedFrom->finished(); }
  };

  std::unique_ptr<Buffer> reuse(Stream& stream, uint64_t bytes);
  std::unique_ptr<Buffer> grow(uint64_t bytes);
  void takeBack(Spare spare, uint64_t usedBytes);

  const uint64_t maxBytes_;
  std::mutex mutex_;
  std::multimap<uint64_t, Spare> spares_;  // By size.
  std::map<const Device*, CUmemAccess_flags> peerAccess_;
  std::array<bool, 3> reusePolicies_{true, true, true};
  uint64_t releaseThreshold_ = 0;
  uint64_t reserved_ = 0, reservedHigh_ = 0, used_ = 0, usedHigh_ = 0;
};

inline std::shared_ptr<Pool> findPool(CUmemoryPool handle) { return find<Pool>(handle, CUDA_ERROR_INVALID_VALUE); }
std::shared_ptr<Pool> defaultPool(Device& device, MemoryKind kind);
std::shared_ptr<Pool> currentPool(Device& device, MemoryKind kind);
void setCurrentPool(Pool& pool);

// What a synchronisation does.
void trimPoolsToThreshold(Device& device);
// For when memory has run out. False if that freed nothing.
bool emptyPools(Device& device);

}  // namespace ferry::driver
