// The part of HIP's C interface that Ferry uses, as it is in HIP 5, 6 and 7. It is declared here so that Ferry builds
// without ROCm; tests/runtime checks it against AMD's headers.
#pragma once

#include <cstddef>

namespace ferry::runtime::hip {

using Result = int;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;
using MemoryHandle = struct OpaqueMemory*;
using StreamCallback = void (*)(StreamHandle, Result, void*);

// Each entry is (our name, HIP's name, value).
// clang-format off
#define FERRY_HIP_CONSTANTS(X) \
  X(kSuccess, hipSuccess, 0) \
  X(kInvalidValue, hipErrorInvalidValue, 1) \
  X(kOutOfMemory, hipErrorOutOfMemory, 2) \
  X(kInvalidConfiguration, hipErrorInvalidConfiguration, 9) \
  X(kNoDevice, hipErrorNoDevice, 100) \
  X(kInvalidDevice, hipErrorInvalidDevice, 101) \
  X(kInvalidImage, hipErrorInvalidImage, 200) \
  X(kNoBinaryForGpu, hipErrorNoBinaryForGpu, 209) \
  X(kInvalidKernelFile, hipErrorInvalidKernelFile, 218) \
  X(kSharedObjectInitFailed, hipErrorSharedObjectInitFailed, 303) \
  X(kNotFound, hipErrorNotFound, 500) \
  X(kNotReady, hipErrorNotReady, 600) \
  X(kIllegalAddress, hipErrorIllegalAddress, 700) \
  X(kLaunchOutOfResources, hipErrorLaunchOutOfResources, 701) \
  X(kPeerAccessAlreadyEnabled, hipErrorPeerAccessAlreadyEnabled, 704) \
  X(kLaunchFailure, hipErrorLaunchFailure, 719) \
  X(kCooperativeLaunchTooLarge, hipErrorCooperativeLaunchTooLarge, 720) \
  X(kNotSupported, hipErrorNotSupported, 801) \
  X(kClockRate, hipDeviceAttributeClockRate, 5) \
  X(kManagedMemory, hipDeviceAttributeManagedMemory, 24) \
  X(kCooperativeLaunch, hipDeviceAttributeCooperativeLaunch, 10) \
  X(kIntegrated, hipDeviceAttributeIntegrated, 16) \
  X(kL2CacheSize, hipDeviceAttributeL2CacheSize, 19) \
  X(kMaxThreadsPerBlock, hipDeviceAttributeMaxThreadsPerBlock, 56) \
  X(kMaxThreadsPerMultiprocessor, hipDeviceAttributeMaxThreadsPerMultiProcessor, 57) \
  X(kMemoryBusWidth, hipDeviceAttributeMemoryBusWidth, 59) \
  X(kMemoryClockRate, hipDeviceAttributeMemoryClockRate, 60) \
  X(kMultiprocessorCount, hipDeviceAttributeMultiprocessorCount, 63) \
  X(kMaxSharedMemoryPerBlock, hipDeviceAttributeMaxSharedMemoryPerBlock, 74) \
  X(kWaveSize, hipDeviceAttributeWarpSize, 87) \
  X(kMemcpyDefault, hipMemcpyDefault, 4) \
  X(kStreamNonBlocking, hipStreamNonBlocking, 1) \
  X(kEventDisableTiming, hipEventDisableTiming, 2) \
  X(kHostPortable, hipHostMallocPortable, 1) \
  X(kHostMapped, hipHostMallocMapped, 2) \
  X(kHostCoherent, hipHostMallocCoherent, 0x40000000) \
  X(kRegisterPortable, hipHostRegisterPortable, 1) \
  X(kRegisterMapped, hipHostRegisterMapped, 2) \
  X(kAttachGlobal, hipMemAttachGlobal, 1) \
  X(kAllocationPinned, hipMemAllocationTypePinned, 1) \
  X(kLocationDevice, hipMemLocationTypeDevice, 1) \
  X(kHandleIsFile, hipMemHandleTypePosixFileDescriptor, 1) \
  X(kMinimumGranularity, hipMemAllocationGranularityMinimum, 0) \
  X(kHostDevice, hipCpuDeviceId, -1) \
  X(kAccessNone, hipMemAccessFlagsProtNone, 0) \
  X(kAccessRead, hipMemAccessFlagsProtRead, 1) \
  X(kAccessReadWrite, hipMemAccessFlagsProtReadWrite, 3)
// clang-format on

#define FERRY_DEFINE(name, original, value) inline constexpr int name = value;
FERRY_HIP_CONSTANTS(FERRY_DEFINE)
#undef FERRY_DEFINE

// hipDeviceAttributeVirtualMemoryManagementSupported. A HIP that lacks it also has another AllocationProperties.
inline constexpr int kVirtualMemorySupported = 89;

// hipIpcMemLazyEnablePeerAccess, which hipIpcOpenMemHandle insists on.
constexpr unsigned lazyPeerAccessIn(int majorVersion) { return majorVersion >= 6; }

// hipDeviceProp_t, of which only the architecture's name is not also an attribute.
inline constexpr size_t kPropertiesBytes = 4096;  // More than any version writes.
inline constexpr size_t kArchitectureOffsetInHip5 = 396;
inline constexpr size_t kArchitectureOffsetInHip6 = 1160;

struct Location {
  int type = kLocationDevice;
  int device = 0;
};

struct AllocationProperties {
  int type = kAllocationPinned;
  int exportTypes = 0;
  Location location;
  void* windowsOnly = nullptr;
  unsigned flags = 0;
};

struct AccessDescription {
  Location location;
  int flags = kAccessNone;
};

struct IpcHandle {
  char bytes[64];
};

#define FERRY_HIP_LAUNCH_PARAMETERS \
  FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, StreamHandle, void**

// Each entry is a function that returns a Result, and its parameters.
// clang-format off
#define FERRY_HIP_CALLS(X) \
  X(hipInit, unsigned) \
  X(hipRuntimeGetVersion, int*) \
  X(hipGetDeviceCount, int*) \
  X(hipGetDevice, int*) \
  X(hipSetDevice, int) \
  X(hipDeviceGetAttribute, int*, int, int) \
  X(hipDeviceGetName, char*, int, int) \
  X(hipDeviceGetPCIBusId, char*, int, int) \
  X(hipDeviceTotalMem, size_t*, int) \
  X(hipMemGetInfo, size_t*, size_t*) \
  X(hipMalloc, void**, size_t) \
  X(hipMallocManaged, void**, size_t, unsigned) \
  X(hipFree, void*) \
  X(hipHostMalloc, void**, size_t, unsigned) \
  X(hipHostFree, void*) \
  X(hipHostRegister, void*, size_t, unsigned) \
  X(hipHostUnregister, void*) \
  X(hipHostGetDevicePointer, void**, void*, unsigned) \
  X(hipIpcGetMemHandle, IpcHandle*, void*) \
  X(hipIpcOpenMemHandle, void**, IpcHandle, unsigned) \
  X(hipIpcCloseMemHandle, void*) \
  X(hipDeviceCanAccessPeer, int*, int, int) \
  X(hipDeviceEnablePeerAccess, int, unsigned) \
  X(hipModuleLoadData, ModuleHandle*, const void*) \
  X(hipModuleUnload, ModuleHandle) \
  X(hipModuleGetFunction, FunctionHandle*, ModuleHandle, const char*) \
  X(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, int*, FunctionHandle, int, size_t) \
  X(hipModuleLaunchKernel, FERRY_HIP_LAUNCH_PARAMETERS, void**) \
  X(hipStreamCreateWithPriority, StreamHandle*, unsigned, int) \
  X(hipStreamDestroy, StreamHandle) \
  X(hipStreamQuery, StreamHandle) \
  X(hipStreamWaitEvent, StreamHandle, EventHandle, unsigned) \
  X(hipStreamAddCallback, StreamHandle, StreamCallback, void*, unsigned) \
  X(hipEventCreateWithFlags, EventHandle*, unsigned) \
  X(hipEventDestroy, EventHandle) \
  X(hipEventRecord, EventHandle, StreamHandle) \
  X(hipEventQuery, EventHandle) \
  X(hipEventElapsedTime, float*, EventHandle, EventHandle) \
  X(hipMemcpyAsync, void*, const void*, size_t, int, StreamHandle) \
  X(hipMemcpy2DAsync, void*, size_t, const void*, size_t, size_t, size_t, int, StreamHandle) \
  X(hipMemPrefetchAsync, const void*, size_t, int, StreamHandle) \
  X(hipMemsetD8Async, void*, unsigned char, size_t, StreamHandle) \
  X(hipMemsetD16Async, void*, unsigned short, size_t, StreamHandle) \
  X(hipMemsetD32Async, void*, int, size_t, StreamHandle)

// HIP 5.0 lacks these.
#define FERRY_HIP_5_2_CALLS(X) \
  X(hipMemGetAllocationGranularity, size_t*, const AllocationProperties*, int) \
  X(hipMemAddressReserve, void**, size_t, size_t, void*, unsigned long long) \
  X(hipMemAddressFree, void*, size_t) \
  X(hipMemCreate, MemoryHandle*, size_t, const AllocationProperties*, unsigned long long) \
  X(hipMemRelease, MemoryHandle) \
  X(hipMemExportToShareableHandle, void*, MemoryHandle, int, unsigned long long) \
  X(hipMemImportFromShareableHandle, MemoryHandle*, void*, int) \
  X(hipMemMap, void*, size_t, size_t, MemoryHandle, unsigned long long) \
  X(hipMemUnmap, void*, size_t) \
  X(hipMemSetAccess, void*, size_t, const AccessDescription*, size_t)

#define FERRY_HIP_NEWER_CALLS(X) \
  X(hipModuleLaunchCooperativeKernel, FERRY_HIP_LAUNCH_PARAMETERS) \
  X(hipGetDevicePropertiesR0600, void*, int)
// clang-format on

}  // namespace ferry::runtime::hip
