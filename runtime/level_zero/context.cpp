#include "runtime/level_zero/context.h"

namespace ferry::runtime::level_zero {

SharedContext createContext(ze_driver_handle_t driver) {
  ze_context_desc_t description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  Owned<ze_context_handle_t, &Api::zeContextDestroy> context;
  ZE_CALL(zeContextCreate, driver, &description, Into(context));
  return context;
}

Context::Context(ze_driver_handle_t driver, SharedContext handle, ze_device_handle_t device)
    : device_(device), handle_(std::move(handle)), properties_(readProperties(driver, device, handle_.get())) {}

void Context::checkStatus() const {
  requireAlive();
  const auto now = std::chrono::steady_clock::now();
  if (now < nextStatusCheck_.load(std::memory_order_relaxed)) return;
  nextStatusCheck_.store(now + std::chrono::milliseconds(20), std::memory_order_relaxed);
  if (const ze_result_t status = api.zeDeviceGetStatus(device_); status == ZE_RESULT_ERROR_DEVICE_LOST)
    checkWait(status, "zeDeviceGetStatus");
}

void Context::checkWait(ze_result_t result, const char* call) const {
  if (result == ZE_RESULT_ERROR_DEVICE_LOST) lost_ = true;
  check(result, call);
}

Context::Memory Context::allocate(MemoryKind kind, uint64_t bytes) const {
  constexpr size_t kAlignment = 512;
  ze_relaxed_allocation_limits_exp_desc_t relaxed{.stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
                                                  .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  const void* extension = bytes > properties_.maxAllocationBytes ? &relaxed : nullptr;
  ze_device_mem_alloc_desc_t onDevice{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, extension};
  ze_host_mem_alloc_desc_t onHost{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, extension};
  Memory memory(nullptr, Free{handle()});
  if (kind == MemoryKind::Managed && bytes <= properties_.largestManagedOnHost) kind = MemoryKind::Host;
  switch (kind) {
    case MemoryKind::Device:
      ZE_CALL(zeMemAllocDevice, handle(), &onDevice, bytes, kAlignment, device_, Into(memory));
      // The driver may put off finding the pages. A lack of them must show here, and not in some later launch.
      ZE_CALL(zeContextMakeMemoryResident, handle(), device_, memory.get(), bytes);
      break;
    case MemoryKind::Uncached: onHost.flags = ZE_HOST_MEM_ALLOC_FLAG_BIAS_UNCACHED; [[fallthrough]];
    case MemoryKind::Host: ZE_CALL(zeMemAllocHost, handle(), &onHost, bytes, kAlignment, Into(memory)); break;
    case MemoryKind::Managed:
      ZE_CALL(zeMemAllocShared, handle(), &onDevice, &onHost, bytes, kAlignment, device_, Into(memory));
      break;
  }
  return memory;
}

}  // namespace ferry::runtime::level_zero
