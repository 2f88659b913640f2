#include "driver/memory/mapping.h"

#include <sys/mman.h>

#include <algorithm>
#include <ranges>

#include "driver/memory/sizes.h"
#include "support/log.h"
#include "support/numbers.h"

namespace ferry::driver {
namespace {

// `placement` is 0, MAP_FIXED or MAP_FIXED_NOREPLACE. Gives 0 if it fails.
Address reserveOnHost(Address start, uint64_t bytes, int placement) {
  void* range =
      mmap(pointerTo(start), bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement, -1, 0);
  return range == MAP_FAILED ? 0 : addressOf(range);
}

}  // namespace

uint64_t granularityOf(const Device& device, MemoryKind kind) {
  constexpr uint64_t kUsualGranularity = 2 << 20;
  const uint64_t native = device.info().virtualMemoryGranularity;
  require(native || kind == MemoryKind::Host, "the device has no virtual memory management", CUDA_ERROR_NOT_SUPPORTED);
  return native ? native : kUsualGranularity;
}

runtime::PageAccess pageAccessOf(CUmemAccess_flags flags) {
  switch (flags) {
    case CU_MEM_ACCESS_FLAGS_PROT_NONE: return runtime::PageAccess::None;
    case CU_MEM_ACCESS_FLAGS_PROT_READ: return runtime::PageAccess::Read;
    case CU_MEM_ACCESS_FLAGS_PROT_READWRITE: return runtime::PageAccess::ReadWrite;
    default: refuse(CUDA_ERROR_INVALID_VALUE, "the access flags are unknown");
  }
}

Reservation::Reservation(Device& device, uint64_t bytes, uint64_t alignment, Address hint)
    : device(device),
      bytes(bytes),
      holder_(device.info().virtualMemoryGranularity ? Holder::Device : Holder::Host),
      wholeBytes_(multiplyAdd(1, bytes, alignment - device.info().virtualMemoryGranularity)) {
  wholeStart_ = holder_ == Holder::Device ? device.native().reserveAddresses(wholeBytes_, hint)
                                          : reserveOnHost(hint, wholeBytes_, 0);
  require(wholeStart_, "the process has no such range free", CUDA_ERROR_OUT_OF_MEMORY);
  start = alignUp(wholeStart_, alignment);
}

Reservation::~Reservation() {
  if (holder_ == Holder::Device) quietly([&] { device.native().releaseAddresses(wholeStart_, wholeBytes_); });
  if (holder_ == Holder::Host) munmap(pointerTo(wholeStart_), wholeBytes_);
}

void Reservation::prepareFor(MemoryKind kind) {
  if (kind == MemoryKind::Host && holder_ == Holder::Device && !memoryMap().overlaps(start, bytes)) {
    device.native().releaseAddresses(wholeStart_, wholeBytes_);
    holder_ = reserveOnHost(wholeStart_, wholeBytes_, MAP_FIXED_NOREPLACE) ? Holder::Host : Holder::Nobody;
  }
  require(holder_ != Holder::Nobody, "the host cannot use the addresses that this device's driver reserves",
          CUDA_ERROR_NOT_SUPPORTED);
  require((holder_ == Holder::Host) == (kind == MemoryKind::Host),
          "one reserved range cannot take both the host's memory and a device's", CUDA_ERROR_NOT_SUPPORTED);
}

HostPages::HostPages(uint64_t bytes)
    : bytes_(bytes), pages_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) {
  require(pages_ != MAP_FAILED, "the host has less memory than that", CUDA_ERROR_OUT_OF_MEMORY);
}

HostPages::~HostPages() { munmap(pages_, bytes_); }

// With an old size of 0, mremap makes a second mapping of shared pages.
void HostPages::mapAt(Address start) const {
  require(mremap(pages_, 0, bytes_, MREMAP_MAYMOVE | MREMAP_FIXED, pointerTo(start)) != MAP_FAILED,
          "the process has no mapping left", CUDA_ERROR_OUT_OF_MEMORY);
}

Physical::Physical(Device& device, uint64_t bytes, const CUmemAllocationProp& properties,
                   std::unique_ptr<runtime::PhysicalMemory> native)
    : device(device),
      bytes(bytes),
      properties(properties),
      native(std::move(native)),
      hostPages(this->native ? nullptr : std::make_unique<HostPages>(bytes)) {
  if (!hostPages) device.bytesInUse += bytes;
}

Physical::~Physical() {
  if (!hostPages) device.bytesInUse -= bytes;
}

Mapping::Mapping(std::shared_ptr<Reservation> reservation, Address start, std::shared_ptr<Physical> physical)
    : Allocation(physical->device, physical->kind(), start, physical->bytes, nullptr),
      physical(std::move(physical)),
      reservation_(std::move(reservation)),
      onDevice_(start) {
  reservationStart = reservation_->start;
  reservationBytes = reservation_->bytes;
  access = CU_MEM_ACCESS_FLAGS_PROT_NONE;
  handleTypes = this->physical->properties.requestedHandleTypes;
  reservation_->prepareFor(kind);
  if (kind == MemoryKind::Host) {
    mapHostPages();
  } else {
    device.native().map(start, bytes, *this->physical->native);
  }
}

void Mapping::mapHostPages() {
  physical->hostPages->mapAt(start);
  onDevice_ = device.native().registerHostMemory(pointerTo(start), bytes);
  if (static std::atomic_flag said; onDevice_ != start && !said.test_and_set())
    log(LogLevel::Warning, "on this device only copies, and no kernels, can use host memory that cuMemMap has mapped");
}

Mapping::~Mapping() {
  quietly([&] { unmap(); });
}

void Mapping::unmap() {
  if (!std::exchange(mapped_, false)) return;
  if (kind == MemoryKind::Device) return device.native().unmap(start, bytes);
  device.native().unregisterHostMemory(pointerTo(start));
  reserveOnHost(start, bytes, MAP_FIXED);
}

CUmemAccess_flags Mapping::accessOf(const Device* user) const {
  std::lock_guard lock(mutex_);
  const auto found = accesses_.find(user);
  return found == accesses_.end() ? CU_MEM_ACCESS_FLAGS_PROT_NONE : found->second;
}

// Level Zero has one protection for all devices, so each that has any access gets the widest. That of the host's pages
// is checked only in copies and fills.
void Mapping::setAccess(Device* user, CUmemAccess_flags wanted) {
  if (kind == MemoryKind::Device && user != &device) {
    require(user, "the host cannot reach a device's memory", CUDA_ERROR_NOT_SUPPORTED);
    require(user->canReach(device), "that device cannot reach the memory", CUDA_ERROR_INVALID_DEVICE);
    user->reach(device);
  }
  std::lock_guard lock(mutex_);
  accesses_[user] = wanted;
  const CUmemAccess_flags widest = std::ranges::max(accesses_ | std::views::values);
  if (kind == MemoryKind::Device) {
    if (widest != access) device.native().setAccess(start, bytes, pageAccessOf(widest));
    for (auto [peer, own] : accesses_) {
      if (peer != &device) peer->native().setAccess(start, bytes, pageAccessOf(own ? widest : own));
    }
  }
  access = widest;
}

}  // namespace ferry::driver
