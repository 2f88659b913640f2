// The driver and its one device: starting, and every query.
#include "virtual_gpu/cpu/device.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <limits>

#include "virtual_gpu/cpu/opencl.h"

struct _ze_driver_handle_t {};
struct _ze_device_handle_t {};

namespace virtual_cpu {
namespace {

constexpr uint32_t kIntelVendorId = 0x8086;
constexpr uint32_t kSubGroupSizes[] = {4, 8, 16, 32, 64};
constexpr uint64_t kNanosecondsPerSecond = 1'000'000'000;

_ze_driver_handle_t theDriver;
_ze_device_handle_t theDevice;

template <class Value>
Value deviceInfo(cl_device_info name) {
  return clInfo<Value>(cl.clGetDeviceInfo, cl.device, name);
}

// Read once, so that no query needs the OpenCL runtime, which is gone before the last exit handler runs.
struct Description {
  Limits limits;
  std::string name;
  uint32_t megahertz = 0;
  uint64_t cacheBytes = 0;
  size_t codeGenerator = 0;  // Tells apart the runtimes and processors whose native binaries may differ.
};

// Intel's runtime reads the clock from the processor's name, and gives 0 if it is not there.
uint32_t clockMegahertz() {
  auto megahertz = deviceInfo<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY);
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; !megahertz && std::getline(processors, line);)
    std::sscanf(line.c_str(), "cpu MHz : %u", &megahertz);
  return megahertz;
}

Description describe() {
  startOpenCl();
  constexpr uint32_t kArgumentBytes = 32 << 10;
  uint64_t memoryBytes = deviceInfo<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
  Description result{.limits = {.cores = deviceInfo<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS),
                                .sharedBytes = static_cast<uint32_t>(deviceInfo<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE)),
                                .argumentBytes = kArgumentBytes,
                                .memoryBytes = memoryBytes,
                                .allocationBytes = memoryBytes},
                     .name = deviceInfo<std::string>(CL_DEVICE_NAME),
                     .megahertz = clockMegahertz(),
                     .cacheBytes = deviceInfo<cl_ulong>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)};
  auto floatLanes = deviceInfo<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
  result.codeGenerator =
      std::hash<std::string>()(result.name + deviceInfo<std::string>(CL_DRIVER_VERSION) + std::to_string(floatLanes));
  if (options().arcLimits) {
    Limits& arc = result.limits;
    arc.sharedBytes = 64 << 10;
    arc.argumentBytes = 2048;
    arc.allocationBytes = (uint64_t{4} << 30) - (8 << 10);
    arc.timestampBits = 36;
    arc.float64 = false;
    arc.reachesSystemMemory = false;
  }
  return result;
}

const Description& description() {
  static const Description& instance = *new Description(describe());
  return instance;
}

// Clears a structure that the caller passed, but for its header.
template <class Properties>
Properties& cleared(Properties* properties) {
  return *properties = {.stype = properties->stype, .pNext = properties->pNext};
}

template <size_t Size>
void copyName(std::string_view name, char (&to)[Size]) {
  to[name.copy(to, Size - 1)] = '\0';
}

void initialize(ze_init_flags_t) { description(); }

void getDrivers(uint32_t* count, ze_driver_handle_t* drivers) {
  if (wantsOnlyItem(count, drivers)) *drivers = &theDriver;
}

void getApiVersion(ze_driver_handle_t, ze_api_version_t* version) { *version = ZE_API_VERSION_1_4; }

void getDriverProperties(ze_driver_handle_t, ze_driver_properties_t* properties) {
  cleared(properties).driverVersion = 1;
}

void getExtensions(ze_driver_handle_t, uint32_t* count, ze_driver_extension_properties_t* extensions) {
  if (!wantsOnlyItem(count, extensions)) return;
  copyName(ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, extensions->name);
  extensions->version = ZE_RELAXED_ALLOCATION_LIMITS_EXP_VERSION_1_0;
}

void getDevices(ze_driver_handle_t, uint32_t* count, ze_device_handle_t* devices) {
  uint32_t listed = options().twoDevices ? 2 : 1;
  if (devices) std::fill_n(devices, std::min(*count, listed), &theDevice);
  if (!*count || *count > listed) *count = listed;
}

void getDeviceProperties(ze_device_handle_t, ze_device_properties_t* properties) {
  ze_device_properties_t& result = cleared(properties);
  result.type = ZE_DEVICE_TYPE_CPU;
  result.deviceId = options().gpuId;
  result.vendorId = kIntelVendorId;
  result.coreClockRate = description().megahertz;
  result.maxMemAllocSize = limits().allocationBytes;
  result.maxHardwareContexts = std::numeric_limits<uint32_t>::max();
  result.numThreadsPerEU = result.numEUsPerSubslice = result.numSlices = 1;
  result.physicalEUSimdWidth = 8;
  result.numSubslicesPerSlice = limits().cores;
  result.timerResolution = result.stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 ? kNanosecondsPerSecond : 1;
  result.timestampValidBits = result.kernelTimestampValidBits = limits().timestampBits;
  std::memcpy(result.uuid.id, "ferry cpu device", sizeof result.uuid.id);
  copyName(description().name + " (CPU)", result.name);
}

void getComputeProperties(ze_device_handle_t, ze_device_compute_properties_t* properties) {
  ze_device_compute_properties_t& result = cleared(properties);
  result.maxTotalGroupSize = result.maxGroupSizeX = result.maxGroupSizeY = result.maxGroupSizeZ = limits().groupSize;
  result.maxGroupCountX = result.maxGroupCountY = result.maxGroupCountZ = std::numeric_limits<uint32_t>::max();
  result.maxSharedLocalMemory = limits().sharedBytes;
  result.numSubGroupSizes = std::size(kSubGroupSizes);
  std::ranges::copy(kSubGroupSizes, result.subGroupSizes);
}

void getModuleProperties(ze_device_handle_t, ze_device_module_properties_t* properties) {
  constexpr ze_device_fp_flags_t kIeee = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN |
                                         ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST | ZE_DEVICE_FP_FLAG_FMA |
                                         ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT;
  ze_device_module_properties_t& result = cleared(properties);
  result.spirvVersionSupported = ZE_MAKE_VERSION(1, 4);
  result.flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS;
  result.fp16flags = result.fp32flags = kIeee;
  if (limits().float64) {
    result.flags |= ZE_DEVICE_MODULE_FLAG_FP64;
    result.fp64flags = kIeee;
  }
  result.maxArgumentsSize = limits().argumentBytes;
  std::memcpy(result.nativeKernelSupported.id, &description().codeGenerator, sizeof(size_t));
}

void getQueueGroups(ze_device_handle_t, uint32_t* count, ze_command_queue_group_properties_t* groups) {
  if (!wantsOnlyItem(count, groups)) return;
  groups->flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
                  ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
  groups->maxMemoryFillPatternSize = kMaxFillPatternBytes;
  groups->numQueues = 1;
}

void getMemoryProperties(ze_device_handle_t, uint32_t* count, ze_device_memory_properties_t* banks) {
  if (!wantsOnlyItem(count, banks)) return;
  cleared(banks).totalSize = limits().memoryBytes;
  banks->maxBusWidth = 64;
  copyName("system memory", banks->name);
}

void getMemoryAccess(ze_device_handle_t, ze_device_memory_access_properties_t* properties) {
  constexpr ze_memory_access_cap_flags_t kAll = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC |
                                                ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT |
                                                ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC;
  ze_device_memory_access_properties_t& result = cleared(properties);
  result.hostAllocCapabilities = result.deviceAllocCapabilities = result.sharedSingleDeviceAllocCapabilities = kAll;
  result.sharedSystemAllocCapabilities = limits().reachesSystemMemory ? kAll : 0;
}

// The two are one.
void canAccessPeer(ze_device_handle_t, ze_device_handle_t, ze_bool_t* can) { *can = true; }

void getCaches(ze_device_handle_t, uint32_t* count, ze_device_cache_properties_t* caches) {
  if (wantsOnlyItem(count, caches)) cleared(caches).cacheSize = description().cacheBytes;
}

}  // namespace

const Limits& limits() { return description().limits; }

VIRTUAL_CPU_TABLE(Global, global) { table.pfnInit = entry<initialize>; }

VIRTUAL_CPU_TABLE(Driver, driver) {
  table.pfnGet = entry<getDrivers>;
  table.pfnGetApiVersion = entry<getApiVersion>;
  table.pfnGetProperties = entry<getDriverProperties>;
  table.pfnGetExtensionProperties = entry<getExtensions>;
}

VIRTUAL_CPU_TABLE(Device, device) {
  table.pfnGet = entry<getDevices>;
  table.pfnGetProperties = entry<getDeviceProperties>;
  table.pfnGetComputeProperties = entry<getComputeProperties>;
  table.pfnGetModuleProperties = entry<getModuleProperties>;
  table.pfnGetCommandQueueGroupProperties = entry<getQueueGroups>;
  table.pfnGetMemoryProperties = entry<getMemoryProperties>;
  table.pfnGetMemoryAccessProperties = entry<getMemoryAccess>;
  table.pfnGetCacheProperties = entry<getCaches>;
  table.pfnCanAccessPeer = entry<canAccessPeer>;
}

}  // namespace virtual_cpu
