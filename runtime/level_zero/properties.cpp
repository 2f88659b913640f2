#include "runtime/level_zero/properties.h"

#include <algorithm>
#include <limits>

#include "runtime/level_zero/level_zero.h"
#include "support/error.h"

namespace ferry::runtime::level_zero {
namespace {

constexpr uint32_t kIntelVendorId = 0x8086;
constexpr uint32_t kKilohertzPerMegahertz = 1000;

// Families of GPUs, by the high byte of their PCI ids.
constexpr std::pair<uint32_t, std::string_view> kFamilies[] = {
    {0x9a, "tgllp"},  // Tiger Lake
    {0x49, "tgllp"},  // Iris Xe MAX
    {0x4c, "tgllp"},  // Rocket Lake
    {0x46, "tgllp"},  // Alder Lake
    {0xa7, "tgllp"},  // Raptor Lake
    {0x4f, "dg2"},    // Arc A-series, early parts
    {0x56, "dg2"},    // Arc A-series, Flex
    {0x7d, "dg2"},    // Meteor Lake, Arrow Lake
    {0x0b, "pvc"},    // Data Center GPU Max
    {0x64, "pvc"},    // Lunar Lake
    {0xe2, "pvc"},    // Arc B-series
    {0xb0, "pvc"},    // Panther Lake
};

template <class Item>
std::vector<Item> listOf(ze_result_t (*query)(ze_device_handle_t, uint32_t*, Item*), const char* call,
                         ze_device_handle_t device, ze_structure_type_t type) {
  uint32_t count = 0;
  check(query(device, &count, nullptr), call);
  std::vector<Item> items(count, Item{type});
  if (count) check(query(device, &count, items.data()), call);
  return items;
}

#define ZE_LIST(name, ...) listOf(api.name, #name, __VA_ARGS__)

void readDriver(ze_driver_handle_t driver, uint32_t deviceId, DeviceInfo& info) {
  ze_api_version_t version{};
  ZE_CALL(zeDriverGetApiVersion, driver, &version);
  ze_driver_properties_t properties{ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  ZE_CALL(zeDriverGetProperties, driver, &properties);
  info.runtime = format("Level Zero {}.{}", ZE_MAJOR_VERSION(version), ZE_MINOR_VERSION(version));
  info.compilerVersion = format("{:x} {:x} ", properties.driverVersion, deviceId);
}

void readKernelLimits(ze_device_handle_t device, DeviceInfo& info) {
  ze_device_compute_properties_t compute{ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  ZE_CALL(zeDeviceGetComputeProperties, device, &compute);
  if (!std::count(compute.subGroupSizes, compute.subGroupSizes + compute.numSubGroupSizes, abi::kWarpSize)) {
    fail(Failure::Unsupported, "{} has no sub-groups of {}, which warps need", info.name, abi::kWarpSize);
  }
  info.maxThreadsPerBlock = std::min({compute.maxTotalGroupSize, compute.maxGroupSizeX, abi::kMaxThreadsPerBlock});
  info.threadsPerMultiprocessor = std::max(info.threadsPerMultiprocessor, info.maxThreadsPerBlock);
  info.sharedBytesPerBlock = compute.maxSharedLocalMemory;
  // Intel's compilers may assume that a global id fits an int.
  info.maxThreadsAlongX = std::min<uint64_t>(compute.maxGroupCountX, std::numeric_limits<int32_t>::max());

  ze_device_module_properties_t module{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  ZE_CALL(zeDeviceGetModuleProperties, device, &module);
  if (!module.spirvVersionSupported) fail(Failure::Unsupported, "{} does not take SPIR-V", info.name);
  info.target.has.float64 = module.flags & ZE_DEVICE_MODULE_FLAG_FP64;
  // The pointer to shared memory counts against the limit too.
  info.target.maxArgumentBytes =
      std::min<uint32_t>(info.target.maxArgumentBytes, module.maxArgumentsSize - sizeof(Address));
  for (uint8_t byte : module.nativeKernelSupported.id) info.compilerVersion += format("{:02x}", byte);
}

void readMemory(ze_device_handle_t device, ze_context_handle_t context, DeviceInfo& info) {
  for (const auto& bank : ZE_LIST(zeDeviceGetMemoryProperties, device, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES)) {
    info.memoryBytes += bank.totalSize;
    info.memoryClockKilohertz = bank.maxClockRate * kKilohertzPerMegahertz;
    info.memoryBusBits = bank.maxBusWidth;
  }
  for (const auto& cache : ZE_LIST(zeDeviceGetCacheProperties, device, ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES)) {
    info.cacheBytes = std::clamp<uint64_t>(cache.cacheSize, info.cacheBytes, std::numeric_limits<int32_t>::max());
  }

  ze_device_memory_access_properties_t access{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
  ZE_CALL(zeDeviceGetMemoryAccessProperties, device, &access);
  info.managedMemory = access.sharedSingleDeviceAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW;
  // Such a device reaches all of the process's memory, so there is nothing to do to register some.
  info.registersHostMemory = access.sharedSystemAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW;

  // The page size grows with the allocation, so only multiples of the largest suit every size. A driver that
  // has no virtual memory may still answer, with a page as large as the request.
  size_t pageBytes = 0;
  if (api.zeVirtualMemQueryPageSize(context, device, info.memoryBytes, &pageBytes) == ZE_RESULT_SUCCESS && pageBytes &&
      pageBytes <= kLargePageBytes) {
    info.virtualMemoryGranularity = kLargePageBytes;
  }
}

void chooseQueueGroup(ze_device_handle_t device, Properties& result) {
  constexpr auto kNeeded = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
  auto groups =
      ZE_LIST(zeDeviceGetCommandQueueGroupProperties, device, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES);
  auto group = std::ranges::find_if(groups, [](const auto& candidate) {
    return (candidate.flags & kNeeded) == kNeeded && candidate.maxMemoryFillPatternSize >= sizeof(uint32_t);
  });
  if (group == groups.end()) fail(Failure::Unsupported, "{} has no queue that computes and copies", result.info.name);
  result.queueGroup = group - groups.begin();
  result.info.cooperativeLaunch = group->flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
}

// A CPU that reports a GPU's PCI id gets that GPU's target, corrected for its scheduling and its compiler's bugs.
abi::Target targetOf(const ze_device_properties_t& core) {
  abi::Target target = *abi::findTarget(core.vendorId == kIntelVendorId ? targetOfIntelGpu(core.deviceId) : "spirv");
  if (core.type != ZE_DEVICE_TYPE_CPU) return target;
  if (target.name == "spirv") return *abi::findTarget("cpu");
  target.has.independentWarps = false;
  target.bugs = abi::findTarget("cpu")->bugs;
  return target;
}

void readPciAddress(ze_device_handle_t device, DeviceInfo& info) {
  ze_pci_ext_properties_t pci{ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
  if (api.zeDevicePciGetPropertiesExt(device, &pci) != ZE_RESULT_SUCCESS) return;
  info.pciDomain = pci.address.domain;
  info.pciBus = pci.address.bus;
  info.pciDevice = pci.address.device;
}

}  // namespace

std::string_view targetOfIntelGpu(uint32_t deviceId) {
  for (const auto& [family, target] : kFamilies) {
    if (deviceId >> 8 == family) return target;
  }
  return "spirv";
}

Properties readProperties(ze_driver_handle_t driver, ze_device_handle_t device, ze_context_handle_t context) {
  // With this structure type the timer's resolution is in ticks a second.
  ze_device_properties_t core{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
  ZE_CALL(zeDeviceGetProperties, device, &core);

  Properties result{.maxAllocationBytes = core.maxMemAllocSize,
                    .nanosecondsPerTick = 1e9 / static_cast<double>(core.timerResolution),
                    .timestampBits = std::clamp(core.timestampValidBits, 32U, 64U),
                    .mapsMemoryTwice = core.type != ZE_DEVICE_TYPE_GPU};
  DeviceInfo& info = result.info;
  info.name = core.name;
  std::ranges::copy(core.uuid.id, info.uuid.begin());
  info.target = targetOf(core);
  info.multiprocessors = core.numSlices * core.numSubslicesPerSlice;
  info.threadsPerMultiprocessor = core.numEUsPerSubslice * core.numThreadsPerEU * abi::kWarpSize;
  info.clockKilohertz = core.coreClockRate * kKilohertzPerMegahertz;
  info.oneBlockPerMultiprocessor = core.type == ZE_DEVICE_TYPE_CPU;
  info.integrated = core.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;

  readDriver(driver, core.deviceId, info);
  readKernelLimits(device, info);
  readMemory(device, context, info);
  chooseQueueGroup(device, result);
  readPciAddress(device, info);
  return result;
}

}  // namespace ferry::runtime::level_zero
