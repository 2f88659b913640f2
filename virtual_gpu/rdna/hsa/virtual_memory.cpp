// Reserved addresses, physical memory, and the mappings between them.
#include <fcntl.h>
#include <sys/mman.h>

#include <map>
#include <mutex>

#include "virtual_gpu/common/shared_pages.h"
#include "virtual_gpu/rdna/device/address_space.h"
#include "virtual_gpu/rdna/device/hardware.h"
#include "virtual_gpu/rdna/hsa/api.h"

namespace rdna {
namespace {

struct VirtualMemory {
  std::mutex mutex;
  std::map<uint64_t, std::shared_ptr<HiddenPages>> reservations;  // By their start.
  std::map<uint64_t, std::shared_ptr<Pages>> physical;            // By their handle.

  std::shared_ptr<HiddenPages> reservationOf(uint64_t start, uint64_t bytes) const {
    const auto next = reservations.upper_bound(start);
    if (next == reservations.begin()) return nullptr;
    const auto& [first, pages] = *std::prev(next);
    return Region{.start = first, .size = pages->addresses.size()}.holds(start, bytes) ? pages : nullptr;
  }
};

VirtualMemory& virtualMemory() {
  static auto& state = *new VirtualMemory;
  return state;
}

bool wholePages(uint64_t bytes) { return bytes != 0 && bytes % kPageBytes == 0; }

// HIP files the handle among its addresses, as the start of a range of this size.
hsa_status_t givePhysical(const std::shared_ptr<Pages>& pages, hsa_amd_vmem_alloc_handle_t* out) {
  const std::lock_guard lock(virtualMemory().mutex);
  virtualMemory().physical[pages->address()] = pages;
  return answer(out, pages->address());
}

}  // namespace
}  // namespace rdna

using namespace rdna;

hsa_status_t hsa_amd_vmem_address_reserve(void** out, size_t bytes, uint64_t hint, uint64_t) {
  if (!wholePages(bytes)) return kInvalidArgument;
  return withResources([&] {
    const auto pages = std::make_shared<HiddenPages>(bytes, hint);
    const std::lock_guard lock(virtualMemory().mutex);
    virtualMemory().reservations[pages->addresses.address()] = pages;
    return answer(out, pages->addresses.address());
  });
}

hsa_status_t hsa_amd_vmem_address_free(void* start, size_t bytes) {
  const std::lock_guard lock(virtualMemory().mutex);
  const auto pages = virtualMemory().reservationOf(addressOf(start), bytes);
  if (!pages || pages->addresses.size() != bytes) return HSA_STATUS_ERROR_INVALID_ALLOCATION;
  virtualMemory().reservations.erase(addressOf(start));
  return kSuccess;
}

hsa_status_t hsa_amd_vmem_handle_create(hsa_amd_memory_pool_t, size_t bytes, hsa_amd_memory_type_t, uint64_t,
                                        hsa_amd_vmem_alloc_handle_t* out) {
  if (!wholePages(bytes)) return kInvalidArgument;
  return withResources([&] {
    const auto share = addressSpace().charge(bytes, std::make_shared<Pages>(bytes, Pages::Kind::Shareable));
    return givePhysical(std::static_pointer_cast<Pages>(share), out);
  });
}

hsa_status_t hsa_amd_vmem_export_shareable_handle(int* out, hsa_amd_vmem_alloc_handle_t handle, uint64_t) {
  const std::lock_guard lock(virtualMemory().mutex);
  const auto physical = virtualMemory().physical.find(handle.handle);
  if (physical == virtualMemory().physical.end()) return HSA_STATUS_ERROR_INVALID_ALLOCATION;
  return withResources([&] {
    const int file = fcntl(physical->second->file(), F_DUPFD_CLOEXEC, 0);
    return file < 0 ? HSA_STATUS_ERROR_OUT_OF_RESOURCES : answer(out, file);
  });
}

hsa_status_t hsa_amd_vmem_import_shareable_handle(int file, hsa_amd_vmem_alloc_handle_t* out) {
  const uint64_t bytes = virtual_gpu::sizeOfFile(file);
  if (!wholePages(bytes)) return kInvalidArgument;
  return withResources([&] {
    const auto pages = std::make_shared<Pages>(bytes, Pages::Kind::Shareable);
    pages->adopt(file);
    return givePhysical(pages, out);
  });
}

hsa_status_t hsa_amd_vmem_handle_release(hsa_amd_vmem_alloc_handle_t handle) {
  const std::lock_guard lock(virtualMemory().mutex);
  return virtualMemory().physical.erase(handle.handle) != 0 ? kSuccess : HSA_STATUS_ERROR_INVALID_ALLOCATION;
}

hsa_status_t hsa_amd_vmem_map(void* start, size_t bytes, size_t offset, hsa_amd_vmem_alloc_handle_t handle, uint64_t) {
  return withResources([&] {
    const std::lock_guard lock(virtualMemory().mutex);
    const auto reservation = virtualMemory().reservationOf(addressOf(start), bytes);
    const auto physical = virtualMemory().physical.find(handle.handle);
    if (!reservation || physical == virtualMemory().physical.end() || !wholePages(bytes) ||
        (addressOf(start) | offset) % kPageBytes != 0 ||
        !Region{.size = physical->second->size()}.holds(offset, bytes)) {
      return kInvalidArgument;
    }
    std::byte* place = reservation->contents.data() + (addressOf(start) - reservation->addresses.address());
    const auto owners =
        std::make_shared<std::pair<std::shared_ptr<void>, std::shared_ptr<void>>>(reservation, physical->second);
    if (!addressSpace().add({Region::Kind::Mapped, Access::None, addressOf(start), bytes, place, owners}))
      return kInvalidArgument;
    // With an old size of zero, mremap makes a second mapping of the same pages.
    if (mremap(physical->second->data() + offset, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, place) != MAP_FAILED)
      return kSuccess;
    addressSpace().unmap(addressOf(start), bytes);
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  });
}

hsa_status_t hsa_amd_vmem_unmap(void* start, size_t bytes) {
  const std::lock_guard lock(virtualMemory().mutex);
  const auto region = addressSpace().find(addressOf(start), bytes);
  if (!region || !addressSpace().unmap(addressOf(start), bytes)) return HSA_STATUS_ERROR_INVALID_ALLOCATION;
  // Fresh pages take the place, for a kernel that is just now making an access.
  const void* fresh = mmap(region->at(addressOf(start)), bytes, PROT_READ | PROT_WRITE,
                           MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return fresh == MAP_FAILED ? HSA_STATUS_ERROR_OUT_OF_RESOURCES : kSuccess;
}

hsa_status_t hsa_amd_vmem_set_access(void* start, size_t bytes, const hsa_amd_memory_access_desc_t* descriptions,
                                     size_t count) {
  for (const auto& [permission, agent] : std::span(descriptions, count)) {
    if (!isGpu(agent)) return HSA_STATUS_ERROR_INVALID_AGENT;
    const Access access = permission & HSA_ACCESS_PERMISSION_WO   ? Access::Write
                          : permission & HSA_ACCESS_PERMISSION_RO ? Access::Read
                                                                  : Access::None;
    if (!addressSpace().protect(addressOf(start), bytes, access)) return HSA_STATUS_ERROR_INVALID_ALLOCATION;
  }
  return kSuccess;
}

hsa_status_t hsa_amd_vmem_get_access(void* address, hsa_access_permission_t* out, hsa_agent_t agent) {
  const auto region = addressSpace().find(addressOf(address), 1);
  if (!region || region->kind != Region::Kind::Mapped) return HSA_STATUS_ERROR_INVALID_ALLOCATION;
  if (!isGpu(agent) || region->access == Access::None) return answer(out, HSA_ACCESS_PERMISSION_NONE);
  return answer(out, region->access == Access::Write ? HSA_ACCESS_PERMISSION_RW : HSA_ACCESS_PERMISSION_RO);
}
