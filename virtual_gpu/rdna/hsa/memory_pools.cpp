// Memory pools, and the application's own memory when it is locked or managed.
#include <unistd.h>

#include "virtual_gpu/rdna/device/address_space.h"
#include "virtual_gpu/rdna/device/hardware.h"
#include "virtual_gpu/rdna/hsa/signal.h"

namespace rdna {
namespace {

struct Pool {
  bool onGpu;
  hsa_amd_segment_t segment;
  uint32_t flags;

  uint64_t size() const {
    if (segment == HSA_AMD_SEGMENT_GROUP) return kLdsBytes;
    return onGpu ? kDeviceMemoryBytes : sysconf(_SC_PHYS_PAGES) * kPageBytes;
  }
};

constexpr uint32_t kFine = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
constexpr uint32_t kCoarse = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;

constexpr Pool kPools[] = {
    {false, HSA_AMD_SEGMENT_GLOBAL, kFine},
    {false, HSA_AMD_SEGMENT_GLOBAL, kFine | HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT},
    {false, HSA_AMD_SEGMENT_GLOBAL, kCoarse},
    {true, HSA_AMD_SEGMENT_GLOBAL, kCoarse},
    {true, HSA_AMD_SEGMENT_GROUP, 0},
};

bool borrow(Region::Kind kind, void* start, size_t bytes, bool fineGrained) {
  return addressSpace().add(
      {kind, Access::Write, addressOf(start), bytes, static_cast<std::byte*>(start), nullptr, fineGrained});
}

}  // namespace
}  // namespace rdna

using namespace rdna;

hsa_status_t hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent, hsa_status_t (*visit)(hsa_amd_memory_pool_t, void*),
                                                void* data) {
  for (const Pool& pool : kPools) {
    if (pool.onGpu != isGpu(agent)) continue;
    if (const hsa_status_t status = visit(handleOf<hsa_amd_memory_pool_t>(&pool), data); status != kSuccess)
      return status;
  }
  return kSuccess;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t handle, hsa_amd_memory_pool_info_t attribute,
                                          void* out) {
  const auto& pool = objectOf<const Pool>(handle);
  switch (attribute) {
    case HSA_AMD_MEMORY_POOL_INFO_SEGMENT: return answer(out, pool.segment);
    case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS: return answer(out, pool.flags);
    case HSA_AMD_MEMORY_POOL_INFO_SIZE: return answer(out, pool.size());
    case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE: return answer(out, kPageBytes);
    default: return kInvalidArgument;
  }
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t pool,
                                                hsa_amd_agent_memory_pool_info_t attribute, void* out) {
  switch (attribute) {
    case HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS:
      // As on a card without a large BAR.
      return answer(out, !isGpu(agent) && objectOf<const Pool>(pool).onGpu
                             ? HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED
                             : HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT);
    case HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS: return answer<uint32_t>(out, 1);
    case HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO:
      return answer(out, hsa_amd_memory_pool_link_info_t{.atomic_support_32bit = true,
                                                         .atomic_support_64bit = true,
                                                         .link_type = HSA_AMD_LINK_INFO_TYPE_PCIE,
                                                         .numa_distance = 20});
    default: return kInvalidArgument;
  }
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t handle, size_t bytes, uint32_t, void** out) {
  if (handle.handle == 0) return static_cast<hsa_status_t>(HSA_STATUS_ERROR_INVALID_MEMORY_POOL);
  const auto& pool = objectOf<const Pool>(handle);
  if (bytes == 0) return kInvalidArgument;
  if (pool.segment != HSA_AMD_SEGMENT_GLOBAL || bytes > pool.size()) return HSA_STATUS_ERROR_INVALID_ALLOCATION;
  if (pool.onGpu && gpuIsLost()) return HSA_STATUS_ERROR_FATAL;
  return withResources([&] {
    const Region::Kind kind = pool.onGpu ? Region::Kind::Device : Region::Kind::Host;
    return answer(out, addressSpace().allocate(kind, bytes, pool.flags & kFine).start);
  });
}

hsa_status_t hsa_amd_memory_pool_free(void* start) {
  const bool freed = addressSpace().remove(Region::Kind::Device, addressOf(start)) ||
                     addressSpace().remove(Region::Kind::Host, addressOf(start));
  return freed || start == nullptr ? kSuccess : kInvalidArgument;
}

// The GPU reaches every pool by default.
hsa_status_t hsa_amd_agents_allow_access(uint32_t, const hsa_agent_t*, const uint32_t*, const void* start) {
  return addressSpace().find(addressOf(start), 1) ? kSuccess : kInvalidArgument;
}

hsa_status_t hsa_amd_memory_lock_to_pool(void* start, size_t bytes, hsa_agent_t*, int, hsa_amd_memory_pool_t pool,
                                         uint32_t, void** out) {
  if (start == nullptr || bytes == 0) return kInvalidArgument;
  const bool fine = pool.handle == 0 || (objectOf<const Pool>(pool).flags & kFine);
  return borrow(Region::Kind::Locked, start, bytes, fine) ? answer(out, start) : HSA_STATUS_ERROR;
}

hsa_status_t hsa_amd_memory_unlock(void* start) {
  return addressSpace().remove(Region::Kind::Locked, addressOf(start)) ? kSuccess : kInvalidArgument;
}

hsa_status_t hsa_amd_pointer_info(const void* pointer, hsa_amd_pointer_info_t* out, void* (*)(size_t),
                                  uint32_t* agentCount, hsa_agent_t**) {
  if (out == nullptr || agentCount != nullptr) return kInvalidArgument;
  hsa_amd_pointer_info_t info{.size = std::min<uint32_t>(out->size, sizeof info), .type = HSA_EXT_POINTER_TYPE_UNKNOWN};
  const auto region = addressSpace().find(addressOf(pointer), 1);
  if (region && region->kind != Region::Kind::Managed && region->kind != Region::Kind::Mapped) {
    const bool onGpu = region->kind == Region::Kind::Device;
    info.type = region->kind == Region::Kind::Locked ? HSA_EXT_POINTER_TYPE_LOCKED : HSA_EXT_POINTER_TYPE_HSA;
    info.agentBaseAddress = reinterpret_cast<void*>(region->start);
    info.hostBaseAddress = onGpu ? nullptr : region->contents;
    info.sizeInBytes = region->size;
    info.agentOwner = onGpu ? kGpuAgent : kCpuAgent;
    info.global_flags = onGpu ? kCoarse : kFine;
  }
  std::memcpy(out, &info, info.size);
  return kSuccess;
}

// Managed memory stays in the host's, so of its attributes only access and grain have an effect.
hsa_status_t hsa_amd_svm_attributes_set(void* start, size_t bytes, hsa_amd_svm_attribute_pair_t* attributes,
                                        size_t count) {
  for (const auto& [attribute, value] : std::span(attributes, count)) {
    if (attribute == HSA_AMD_SVM_ATTRIB_GLOBAL_FLAG) {
      addressSpace().setGrain(addressOf(start), bytes, value != HSA_AMD_SVM_GLOBAL_FLAG_COARSE_GRAINED);
    }
    if (attribute != HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE && attribute != HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE)
      continue;
    if (!isGpu({value}) || addressSpace().find(addressOf(start), bytes)) continue;
    if (!borrow(Region::Kind::Managed, start, roundUp(bytes, kPageBytes), true)) return kInvalidArgument;
  }
  return kSuccess;
}
