// NVML's queries about devices, memory and versions. None of them starts CUDA.
#include <cuda.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <utility>

#include "libraries/common/exports.h"
#include "libraries/nvml/probe.h"
#include "libraries/nvml/types.h"
#include "libraries/nvml/unsupported.h"
#include "support/error.h"
#include "support/format.h"
#include "support/log.h"

namespace ferry::nvml {
namespace {

std::atomic<int> users = 0;

void require(bool condition, nvmlReturn_t status = NVML_ERROR_INVALID_ARGUMENT) {
  if (!condition) throw status;
}

void check(CUresult result) { require(result == CUDA_SUCCESS, NVML_ERROR_UNKNOWN); }

template <class T>
T& given(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

void copyText(std::string_view text, char* buffer, size_t size) {
  require(buffer);
  require(text.size() < size, NVML_ERROR_INSUFFICIENT_SIZE);
  buffer[text.copy(buffer, text.size())] = '\0';
}

void initialize() try {
  require(!probeDevices().empty(), NVML_ERROR_DRIVER_NOT_LOADED);
  ++users;
} catch (const Error& error) {
  log(LogLevel::Error, error.what());
  throw NVML_ERROR_DRIVER_NOT_LOADED;
}

void shutDown() { --users; }

unsigned deviceCount() { return probeDevices().size(); }

// A handle is its device's index plus one.
nvmlDevice_t handleOf(unsigned index) { return reinterpret_cast<nvmlDevice_t>(uintptr_t{index} + 1); }

unsigned indexOf(nvmlDevice_t handle) {
  uintptr_t index = reinterpret_cast<uintptr_t>(handle) - 1;
  require(index < deviceCount());
  return index;
}

const DeviceFacts& factsOf(nvmlDevice_t handle) { return probeDevices()[indexOf(handle)]; }

template <unsigned DeviceFacts::* field>
void getField(nvmlDevice_t handle, unsigned* value) {
  given(value) = factsOf(handle).*field;
}

void getCudaVersion(int* version) { check(cuDriverGetVersion(&given(version))); }
void getDriverRelease(char* buffer, unsigned size) { copyText(kDriverRelease, buffer, size); }

void getOwnVersion(char* buffer, unsigned size) {
  int cuda;
  getCudaVersion(&cuda);
  copyText(format("{}.{}", cuda / 1000, kDriverRelease), buffer, size);
}

void getCount(unsigned* count) { given(count) = deviceCount(); }
void getIndex(nvmlDevice_t handle, unsigned* index) { given(index) = indexOf(handle); }
void getUuid(nvmlDevice_t handle, char* buffer, unsigned size) { copyText(uuidOf(factsOf(handle)), buffer, size); }

void findByIndex(unsigned index, nvmlDevice_t* handle) {
  require(index < deviceCount());
  given(handle) = handleOf(index);
}

template <class Predicate>
nvmlDevice_t findDevice(Predicate matches) {
  auto devices = probeDevices();
  auto found = std::ranges::find_if(devices, matches);
  require(found != devices.end(), NVML_ERROR_NOT_FOUND);
  return handleOf(found - devices.begin());
}

void findByUuid(const char* uuid, nvmlDevice_t* handle) {
  require(uuid && handle);
  *handle = findDevice([&](const DeviceFacts& device) { return uuidOf(device) == uuid; });
}

// The text is [domain:]bus:device[.function].
void findByBus(const char* text, nvmlDevice_t* handle) {
  require(text && handle);
  unsigned domain = 0, bus = 0, slot = 0;
  if (std::sscanf(text, "%x:%x:%x", &domain, &bus, &slot) != 3) {
    domain = 0;
    require(std::sscanf(text, "%x:%x", &bus, &slot) == 2);
  }
  *handle = findDevice([&](const DeviceFacts& device) {
    return device.pciDomain == domain && device.pciBus == bus && device.pciDevice == slot;
  });
}

void getName(nvmlDevice_t handle, char* buffer, unsigned size) { copyText(factsOf(handle).name.data(), buffer, size); }

void getCapability(nvmlDevice_t handle, int* major, int* minor) {
  given(major) = static_cast<int>(factsOf(handle).major);
  given(minor) = static_cast<int>(factsOf(handle).minor);
}

// Before version 3 the structure ended with reserved words, which is less room than the long name needs.
template <bool hasLongName>
void getPciInfo(nvmlDevice_t handle, nvmlPciInfo_t* info) {
  nvmlPciInfo_t& out = given(info);
  const DeviceFacts& device = factsOf(handle);
  out.domain = device.pciDomain;
  out.bus = device.pciBus;
  out.device = device.pciDevice;
  out.pciDeviceId = device.pciDeviceId;
  out.pciSubSystemId = device.pciSubSystemId;
  auto name = [&](int digits) { return format("{:0{}X}:{:02X}:{:02X}.0", out.domain, digits, out.bus, out.device); };
  copyText(name(4), out.busIdLegacy, sizeof out.busIdLegacy);
  if (hasLongName) copyText(name(8), out.busId, sizeof out.busId);
}

// The driver tells free memory only to a context, so this borrows the primary one unless the current one will do.
size_t freeBytesOn(CUdevice device) {
  size_t free = 0, total = 0;
  if (CUdevice current; cuCtxGetDevice(&current) == CUDA_SUCCESS && current == device) {
    if (cuMemGetInfo(&free, &total) == CUDA_SUCCESS) return free;
  }
  CUcontext context;
  check(cuDevicePrimaryCtxRetain(&context, device));
  CUresult result = cuCtxPushCurrent(context);
  if (result == CUDA_SUCCESS) {
    result = cuMemGetInfo(&free, &total);
    cuCtxPopCurrent(&context);
  }
  cuDevicePrimaryCtxRelease(device);
  check(result);
  return free;
}

// Counts this process's allocations, as cuMemGetInfo does. It has none if it has not started CUDA, in which case the
// count of devices fails, or if the device is hidden from it.
nvmlMemory_t memoryOf(nvmlDevice_t handle) {
  const DeviceFacts& facts = factsOf(handle);
  uint64_t free = facts.memoryBytes;
  int count = 0;
  if (cuDeviceGetCount(&count) != CUDA_SUCCESS) count = 0;
  for (CUdevice device = 0; device < count; ++device) {
    CUuuid uuid;
    check(cuDeviceGetUuid(&uuid, device));
    if (std::memcmp(uuid.bytes, facts.uuid.data(), sizeof uuid) != 0) continue;
    free = std::min<uint64_t>(free, freeBytesOn(device));
    break;
  }
  return {facts.memoryBytes, free, facts.memoryBytes - free};
}

void getMemory(nvmlDevice_t handle, nvmlMemory_t* memory) { given(memory) = memoryOf(handle); }

void getMemoryV2(nvmlDevice_t handle, nvmlMemory_v2_t* memory) {
  require(given(memory).version == nvmlMemory_v2, NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
  auto [total, free, used] = memoryOf(handle);
  *memory = {nvmlMemory_v2, total, 0, free, used};
}

// Ferry knows only of this process, and lists it if it has memory on the device.
template <class Info>
void getProcesses(nvmlDevice_t handle, unsigned* count, Info* processes) {
  const uint64_t used = memoryOf(handle).used;
  const unsigned room = std::exchange(given(count), used > 0);
  require(*count <= room, NVML_ERROR_INSUFFICIENT_SIZE);
  if (used > 0) given(processes) = {static_cast<unsigned>(getpid()), used};
}

const char* describe(nvmlReturn_t status) {
  switch (status) {
    case NVML_SUCCESS: return "Success";
    case NVML_ERROR_UNINITIALIZED: return "Uninitialized";
    case NVML_ERROR_INVALID_ARGUMENT: return "Invalid Argument";
    case NVML_ERROR_NOT_SUPPORTED: return "Not Supported";
    case NVML_ERROR_NOT_FOUND: return "Not Found";
    case NVML_ERROR_INSUFFICIENT_SIZE: return "Insufficient Size";
    case NVML_ERROR_DRIVER_NOT_LOADED: return "Driver Not Loaded";
    case NVML_ERROR_ARGUMENT_VERSION_MISMATCH: return "Argument Version Mismatch";
    default: return "Unknown Error";
  }
}

template <auto function, bool needsInit = true>
struct Entry;

template <class... Parameters, void (*function)(Parameters...), bool needsInit>
struct Entry<function, needsInit> {
  static nvmlReturn_t call(Parameters... arguments) try {
    require(!needsInit || users > 0, NVML_ERROR_UNINITIALIZED);
    function(arguments...);
    return NVML_SUCCESS;
  } catch (nvmlReturn_t status) {
    return status;
  } catch (const std::exception&) {
    return NVML_ERROR_UNKNOWN;
  }
};

}  // namespace

nvmlReturn_t refuseCall(const char*) { return users > 0 ? NVML_ERROR_NOT_SUPPORTED : NVML_ERROR_UNINITIALIZED; }

#define FERRY_CALL(name, ...) FERRY_EXPORT(name, Entry<__VA_ARGS__>::call)

FERRY_CALL(nvmlInit, initialize, false)
FERRY_CALL(nvmlInit_v2, initialize, false)
FERRY_CALL(nvmlInitWithFlags, initialize, false)
FERRY_CALL(nvmlShutdown, shutDown)
FERRY_EXPORT(nvmlErrorString, describe)

FERRY_CALL(nvmlSystemGetCudaDriverVersion, getCudaVersion, false)
FERRY_CALL(nvmlSystemGetCudaDriverVersion_v2, getCudaVersion, false)
FERRY_CALL(nvmlSystemGetDriverVersion, getDriverRelease)
FERRY_CALL(nvmlSystemGetNVMLVersion, getOwnVersion, false)

FERRY_CALL(nvmlDeviceGetCount, getCount)
FERRY_CALL(nvmlDeviceGetCount_v2, getCount)
FERRY_CALL(nvmlDeviceGetHandleByIndex, findByIndex)
FERRY_CALL(nvmlDeviceGetHandleByIndex_v2, findByIndex)
FERRY_CALL(nvmlDeviceGetHandleByPciBusId, findByBus)
FERRY_CALL(nvmlDeviceGetHandleByPciBusId_v2, findByBus)
FERRY_CALL(nvmlDeviceGetHandleByUUID, findByUuid)

FERRY_CALL(nvmlDeviceGetComputeMode, getField<&DeviceFacts::computeMode>)
FERRY_CALL(nvmlDeviceGetComputeRunningProcesses, getProcesses<nvmlProcessInfo_v1_t>)
FERRY_CALL(nvmlDeviceGetComputeRunningProcesses_v2, getProcesses<nvmlProcessInfo_t>)
FERRY_CALL(nvmlDeviceGetComputeRunningProcesses_v3, getProcesses<nvmlProcessInfo_t>)
FERRY_CALL(nvmlDeviceGetCudaComputeCapability, getCapability)
FERRY_CALL(nvmlDeviceGetIndex, getIndex)
FERRY_CALL(nvmlDeviceGetMemoryBusWidth, getField<&DeviceFacts::memoryBusBits>)
FERRY_CALL(nvmlDeviceGetMemoryInfo, getMemory)
FERRY_CALL(nvmlDeviceGetMemoryInfo_v2, getMemoryV2)
FERRY_CALL(nvmlDeviceGetMultiGpuBoard, getField<&DeviceFacts::isOnMultiGpuBoard>)
FERRY_CALL(nvmlDeviceGetName, getName)
FERRY_CALL(nvmlDeviceGetPciInfo, getPciInfo<false>)
FERRY_CALL(nvmlDeviceGetPciInfo_v2, getPciInfo<false>)
FERRY_CALL(nvmlDeviceGetPciInfo_v3, getPciInfo<true>)
FERRY_CALL(nvmlDeviceGetUUID, getUuid)

}  // namespace ferry::nvml
