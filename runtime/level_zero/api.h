// The Level Zero calls that Ferry makes, all but two of API 1.4 or older, and owners for the handles.
#pragma once

#include <level_zero/ze_api.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "runtime/shared_parts.h"
#include "runtime/vendor_library.h"

namespace ferry::runtime::level_zero {

// clang-format off
#define FERRY_LEVEL_ZERO_CALLS(X) \
  X(zeInit) X(zeDriverGet) X(zeDriverGetApiVersion) X(zeDriverGetProperties) \
  X(zeDriverGetExtensionProperties) X(zeDeviceGetStatus) X(zeMemGetAddressRange) \
  X(zeDeviceGet) X(zeDeviceGetProperties) X(zeDeviceGetComputeProperties) X(zeDeviceGetModuleProperties) \
  X(zeDeviceGetMemoryProperties) X(zeDeviceGetMemoryAccessProperties) X(zeDeviceGetCacheProperties) \
  X(zeDeviceGetCommandQueueGroupProperties) X(zeDevicePciGetPropertiesExt) \
  X(zeContextCreate) X(zeContextDestroy) X(zeContextMakeMemoryResident) \
  X(zeMemAllocDevice) X(zeMemAllocHost) X(zeMemAllocShared) X(zeMemFree) \
  X(zeMemGetIpcHandle) X(zeMemOpenIpcHandle) X(zeMemCloseIpcHandle) X(zeDeviceCanAccessPeer) \
  X(zeVirtualMemQueryPageSize) X(zeVirtualMemReserve) X(zeVirtualMemFree) X(zeVirtualMemMap) X(zeVirtualMemUnmap) \
  X(zeVirtualMemSetAccessAttribute) X(zePhysicalMemCreate) X(zePhysicalMemDestroy) \
  X(zeModuleCreate) X(zeModuleDestroy) X(zeModuleGetNativeBinary) \
  X(zeModuleBuildLogGetString) X(zeModuleBuildLogDestroy) \
  X(zeKernelCreate) X(zeKernelDestroy) X(zeKernelGetProperties) X(zeKernelSetIndirectAccess) \
  X(zeKernelSetGroupSize) X(zeKernelSetArgumentValue) X(zeKernelSuggestMaxCooperativeGroupCount) \
  X(zeEventPoolCreate) X(zeEventPoolDestroy) X(zeEventCreate) X(zeEventDestroy) \
  X(zeEventQueryStatus) X(zeEventHostSynchronize) X(zeEventHostReset) \
  X(zeCommandListCreateImmediate) X(zeCommandListDestroy) X(zeCommandListAppendBarrier) \
  X(zeCommandListAppendMemoryCopy) X(zeCommandListAppendMemoryCopyRegion) X(zeCommandListAppendMemoryFill) \
  X(zeCommandListAppendLaunchKernel) X(zeCommandListAppendLaunchCooperativeKernel) \
  X(zeCommandListAppendWriteGlobalTimestamp)
// clang-format on

struct Api {
#define FERRY_DECLARE(name) decltype(&::name) name = nullptr;
  FERRY_LEVEL_ZERO_CALLS(FERRY_DECLARE)
#undef FERRY_DECLARE
  // Of API 1.6. Null if the loader is older.
  ze_result_t (*zeCommandListHostSynchronize)(ze_command_list_handle_t, uint64_t nanoseconds) = nullptr;
  // Of API 1.15, likewise.
  ze_result_t (*zePhysicalMemGetProperties)(ze_context_handle_t, ze_physical_mem_handle_t, void* properties) = nullptr;
};

// Filled by resolve.
extern Api api;

void resolve(const VendorLibrary& loader);

[[noreturn]] void failCall(ze_result_t result, const char* call, std::string_view detail = {});

inline void check(ze_result_t result, const char* call) {
  if (result != ZE_RESULT_SUCCESS) failCall(result, call);
}

#define ZE_CALL(name, ...) ::ferry::runtime::level_zero::check(api.name(__VA_ARGS__), #name)

// The result of a destroying call is dropped: it fails only on a lost device, which other calls report.
template <class Handle, ze_result_t (*Api::*Destroy)(Handle)>
struct Destroyer {
  void operator()(Handle handle) const { (api.*Destroy)(handle); }
};

template <class Handle, ze_result_t (*Api::*Destroy)(Handle)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Handle, Destroy>>;

}  // namespace ferry::runtime::level_zero
