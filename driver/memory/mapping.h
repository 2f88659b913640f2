// The objects of virtual memory: reserved addresses, physical memory, and the mappings between them.
#pragma once

#include <ranges>

#include "driver/memory/region.h"
#include "support/numbers.h"

namespace ferry::driver {

inline uint64_t granularityOf(const Device& device) {
  require(device.info().virtualMemoryGranularity, "the device has no virtual memory management",
          CUDA_ERROR_NOT_SUPPORTED);
  return device.info().virtualMemoryGranularity;
}

inline runtime::PageAccess pageAccessOf(CUmemAccess_flags flags) {
  switch (flags) {
    case CU_MEM_ACCESS_FLAGS_PROT_NONE: return runtime::PageAccess::None;
    case CU_MEM_ACCESS_FLAGS_PROT_READ: return runtime::PageAccess::Read;
    case CU_MEM_ACCESS_FLAGS_PROT_READWRITE: return runtime::PageAccess::ReadWrite;
    default: refuse(CUDA_ERROR_INVALID_VALUE, "the access flags are unknown");
  }
}

// The program never sees its handle: it has one so that it ends with the driver.
class Reservation final : public Object {
 public:
  Reservation(Device& device, uint64_t bytes, uint64_t alignment, Address hint)
      : device(device),
        bytes(bytes),
        nativeBytes_(multiplyAdd(1, bytes, alignment - granularityOf(device))),
        nativeStart_(device.native().reserveAddresses(nativeBytes_, hint)) {
    start = alignUp(nativeStart_, alignment);
  }
  ~Reservation() override {
    quietly([&] { device.native().releaseAddresses(nativeStart_, nativeBytes_); });
  }

  Device& device;
  const uint64_t bytes;
  Address start;

 private:
  const uint64_t nativeBytes_;
  const Address nativeStart_;
};

class Physical final : public Handled<CUmemGenericAllocationHandle> {
 public:
  Physical(Device& device, uint64_t bytes, const CUmemAllocationProp& properties,
           std::unique_ptr<runtime::PhysicalMemory> native)
      : device(device), bytes(bytes), properties(properties), native(std::move(native)) {
    device.bytesInUse += bytes;
  }
  ~Physical() override { device.bytesInUse -= bytes; }

  // While it is mapped its handle stays, because the program can retain it again by address.
  void withdrawIfUnused() {
    if (!retains && !mappings) withdraw(*this);
  }

  Device& device;
  const uint64_t bytes;
  const CUmemAllocationProp properties;
  const std::unique_ptr<runtime::PhysicalMemory> native;
  uint64_t retains = 1, mappings = 0;
  std::mutex exporting;
};

class Mapping final : public Allocation {
 public:
  Mapping(std::shared_ptr<Reservation> reservation, Address start, std::shared_ptr<Physical> physical)
      : Allocation(physical->device, MemoryKind::Device, start, physical->bytes, nullptr),
        physical(std::move(physical)),
        reservation_(std::move(reservation)) {
    reservationStart = reservation_->start;
    reservationBytes = reservation_->bytes;
    access = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    handleTypes = this->physical->properties.requestedHandleTypes;
    device.native().map(start, bytes, *this->physical->native);
  }
  ~Mapping() override {
    quietly([&] { unmap(); });
  }

  // Does not wait for the destructor, which a finished step may delay while the program maps the range again.
  void unmap() {
    if (std::exchange(mapped_, false)) device.native().unmap(start, bytes);
  }

  CUmemAccess_flags accessOf(const Device& user) const {
    std::lock_guard lock(mutex_);
    const auto found = accesses_.find(&user);
    return found == accesses_.end() ? CU_MEM_ACCESS_FLAGS_PROT_NONE : found->second;
  }

  bool isOpenTo(const Device& user) const override { return &user == &device || accessOf(user); }

  // Level Zero has one protection for all devices, so each device that has any access gets the widest.
  void setAccess(const Device& user, CUmemAccess_flags wanted) {
    std::lock_guard lock(mutex_);
    accesses_[&user] = wanted;
    const CUmemAccess_flags widest = std::ranges::max(accesses_ | std::views::values);
    if (widest != access) device.native().setAccess(start, bytes, pageAccessOf(widest));
    access = widest;
    for (auto [peer, own] : accesses_) {
      if (peer != &device) peer->native().setAccess(start, bytes, pageAccessOf(own ? widest : own));
    }
  }

  const std::shared_ptr<Physical> physical;

 private:
  mutable std::mutex mutex_;
  std::map<const Device*, CUmemAccess_flags> accesses_;
  const std::shared_ptr<Reservation> reservation_;
  bool mapped_ = true;
};

}  // namespace ferry::driver
