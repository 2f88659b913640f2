// The objects of virtual memory: reserved addresses, physical memory, and the mappings between them.
#pragma once

#include "driver/memory/region.h"

namespace ferry::driver {

// A device that has no virtual memory can still have the host's.
uint64_t granularityOf(const Device& device, MemoryKind kind);
runtime::PageAccess pageAccessOf(CUmemAccess_flags flags);

// CUDA's ranges take memory of any place. Here one is either a device's or the host's, and changes to the latter when
// the host's memory is first mapped in it. The program never sees its handle: it has one so that it ends with the
// driver.
class Reservation final : public Object {
 public:
  Reservation(Device& device, uint64_t bytes, uint64_t alignment, Address hint);
  ~Reservation() override;

  void prepareFor(MemoryKind kind);

  Device& device;
  const uint64_t bytes;
  Address start = 0;

 private:
  enum class Holder : uint8_t { Device, Host, Nobody };

  Holder holder_;
  const uint64_t wholeBytes_;  // With room to align the start.
  Address wholeStart_ = 0;
};

// Pages of the host, which can be mapped any number of times.
class HostPages {
 public:
  explicit HostPages(uint64_t bytes);
  HostPages(const HostPages&) = delete;
  ~HostPages();

  void mapAt(Address start) const;

 private:
  const uint64_t bytes_;
  void* const pages_;
};

class Physical final : public Handled<CUmemGenericAllocationHandle> {
 public:
  // With no `native` memory, it is the host's.
  Physical(Device& device, uint64_t bytes, const CUmemAllocationProp& properties,
           std::unique_ptr<runtime::PhysicalMemory> native);
  ~Physical() override;

  MemoryKind kind() const { return native ? MemoryKind::Device : MemoryKind::Host; }
  // While it is mapped its handle stays, because the program can retain it again by address.
  void withdrawIfUnused() {
    if (!retains && !mappings) withdraw(*this);
  }

  Device& device;
  const uint64_t bytes;
  const CUmemAllocationProp properties;
  const std::unique_ptr<runtime::PhysicalMemory> native;
  const std::unique_ptr<HostPages> hostPages;
  uint64_t retains = 1, mappings = 0;
  std::mutex exporting;
};

class Mapping final : public Allocation {
 public:
  Mapping(std::shared_ptr<Reservation> reservation, Address start, std::shared_ptr<Physical> physical);
  ~Mapping() override;

  // Does not wait for the destructor, which a finished step may delay while the program maps the range again.
  void unmap();

  // A null user is the host.
  CUmemAccess_flags accessOf(const Device* user) const;
  void setAccess(Device* user, CUmemAccess_flags wanted);

  bool isOpenTo(const Device& user) const override {
    return &user == &device || (kind == MemoryKind::Device && accessOf(&user));
  }
  Address onDevice(Address address) const override { return isMapped() ? onDevice_ + (address - start) : address; }
  bool isMapped() const override { return onDevice_ != 0; }

  const std::shared_ptr<Physical> physical;

 private:
  void mapHostPages();

  mutable std::mutex mutex_;
  std::map<const Device*, CUmemAccess_flags> accesses_;
  const std::shared_ptr<Reservation> reservation_;
  Address onDevice_;
  bool mapped_ = true;
};

}  // namespace ferry::driver
