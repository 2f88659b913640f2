#include "runtime/level_zero/properties.h"

#include <algorithm>
#include <filesystem>
#include <limits>

#include "runtime/level_zero/extensions.h"
#include "support/error.h"

namespace ferry::runtime::level_zero {
namespace {

constexpr uint32_t kIntelVendorId = 0x8086;
constexpr uint32_t kKilohertzPerMegahertz = 1000;

// For a clock that the driver gives as 0. Programs divide by it.
constexpr uint32_t kNominalMegahertz = 2000;

uint32_t kilohertzOf(uint32_t megahertz) {
  return (megahertz ? megahertz : kNominalMegahertz) * kKilohertzPerMegahertz;
}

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

bool hasExtension(ze_driver_handle_t driver, std::string_view name) {
  uint32_t count = 0;
  ZE_CALL(zeDriverGetExtensionProperties, driver, &count, nullptr);
  std::vector<ze_driver_extension_properties_t> extensions(count);
  ZE_CALL(zeDriverGetExtensionProperties, driver, &count, extensions.data());
  return std::ranges::any_of(extensions, [&](const auto& extension) { return extension.name == name; });
}

void readDriver(ze_driver_handle_t driver, uint32_t deviceId, Properties& result) {
  DeviceInfo& info = result.info;
  ze_api_version_t version{};
  ZE_CALL(zeDriverGetApiVersion, driver, &version);
  ze_driver_properties_t properties{ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  ZE_CALL(zeDriverGetProperties, driver, &properties);
  info.runtime = format("Level Zero {}.{}", ZE_MAJOR_VERSION(version), ZE_MINOR_VERSION(version));
  info.compilerVersion = format("{:x} {:x} ", properties.driverVersion, deviceId);

  const auto since = [&](uint32_t minor) { return version >= ZE_MAKE_VERSION(1, minor); };
  // Intel's driver has come with a compiler that takes cache controls since before it reported API 1.5.
  if (result.gpu.hasLoadStoreCache()) info.target.has.cacheControls = since(5);
  // Before 1.0.15136, which came with driver 23.35 and API 1.3, IGC split a dpas of 32 lanes into two products.
  if (info.target.has.matrixUnit == abi::MatrixUnit::XeHpc && !since(5))
    info.target.has.matrixUnit = abi::MatrixUnit::None;
  if (since(6) && api.zeCommandListHostSynchronize) result.queueFlags = kInOrder | (since(14) ? kCopyOffloadHint : 0);
  result.importsHostMemory = hasExtension(driver, SystemMemoryDescription::kExtension);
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

void readMemory(ze_device_handle_t device, ze_context_handle_t context, Properties& result) {
  DeviceInfo& info = result.info;
  for (const auto& bank : ZE_LIST(zeDeviceGetMemoryProperties, device, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES)) {
    info.memoryBytes += bank.totalSize;
    info.memoryClockKilohertz = kilohertzOf(bank.maxClockRate);
    info.memoryBusBits = bank.maxBusWidth;
  }
  for (const auto& cache : ZE_LIST(zeDeviceGetCacheProperties, device, ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES)) {
    info.cacheBytes = std::clamp<uint64_t>(cache.cacheSize, info.cacheBytes, std::numeric_limits<int32_t>::max());
  }

  ze_device_memory_access_properties_t access{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
  ZE_CALL(zeDeviceGetMemoryAccessProperties, device, &access);
  info.managedMemory = access.sharedSingleDeviceAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW;
  result.reachesSystemMemory = access.sharedSystemAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW;

  if (!result.reachesSystemMemory && !info.integrated && result.gpu.target != "spirv" &&
      result.gpu.atomicsWorkInHostMemory)
    result.largestManagedOnHost = kLargePageBytes;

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
  const auto copyEngine =
      std::ranges::find(groups, ze_command_queue_group_property_flags_t{ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY},
                        &ze_command_queue_group_properties_t::flags);
  result.queueGroup = group - groups.begin();
  result.copyQueueGroup = (copyEngine == groups.end() ? group : copyEngine) - groups.begin();
  result.info.cooperativeLaunch = group->flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
}

// A CPU that reports a GPU's PCI id gets that GPU's target, corrected for its scheduling and its compiler.
void recognise(const ze_device_properties_t& core, uint32_t ipVersion, Properties& result) {
  const IntelGpu gpu =
      core.vendorId == kIntelVendorId ? recogniseIntelGpu(core.name, ipVersion, core.deviceId) : IntelGpu{};
  abi::Target& target = result.info.target = *abi::findTarget(gpu.target);
  if (!gpu.hasItsFamilysMatrixUnit || core.type == ZE_DEVICE_TYPE_CPU) target.has.matrixUnit = abi::MatrixUnit::None;
  if (core.type != ZE_DEVICE_TYPE_CPU) {
    result.gpu = gpu;
  } else if (target.name == "spirv") {
    target = *abi::findTarget("cpu");
  } else {
    target.has.independentWarps = false;
    target.bugs = abi::findTarget("cpu")->bugs;
  }
}

// i915 ends work that has been queued for 20 s. The xe driver does not.
bool isUnderI915(const DeviceInfo& info) {
  std::error_code absent;
  const std::string link =
      format("/sys/bus/pci/devices/{:04x}:{:02x}:{:02x}.0/driver", info.pciDomain, info.pciBus, info.pciDevice);
  return std::filesystem::read_symlink(link, absent).filename() == "i915";
}

void readPciAddress(ze_device_handle_t device, DeviceInfo& info) {
  ze_pci_ext_properties_t pci{ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
  if (api.zeDevicePciGetPropertiesExt(device, &pci) != ZE_RESULT_SUCCESS) return;
  info.pciDomain = pci.address.domain;
  info.pciBus = pci.address.bus;
  info.pciDevice = pci.address.device;
}

}  // namespace

Properties readProperties(ze_driver_handle_t driver, ze_device_handle_t device, ze_context_handle_t context) {
  IpVersionProperties ip;
  ze_eu_count_ext_t eus{ZE_STRUCTURE_TYPE_EU_COUNT_EXT, &ip};
  // With this structure type the timer's resolution is in ticks a second.
  ze_device_properties_t core{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, &eus};
  ZE_CALL(zeDeviceGetProperties, device, &core);

  Properties result{.maxAllocationBytes = core.maxMemAllocSize,
                    .nanosecondsPerTick = 1e9 / static_cast<double>(core.timerResolution),
                    .timestampBits = std::clamp(core.timestampValidBits, 32U, 64U),
                    .mapsMemoryTwice = core.type != ZE_DEVICE_TYPE_GPU};
  DeviceInfo& info = result.info;
  info.name = core.name;
  std::ranges::copy(core.uuid.id, info.uuid.begin());
  recognise(core, ip.version, result);
  // The driver rounds the cores of a slice up, where some are disabled.
  info.multiprocessors =
      eus.numTotalEUs ? eus.numTotalEUs / core.numEUsPerSubslice : core.numSlices * core.numSubslicesPerSlice;
  info.threadsPerMultiprocessor = core.numEUsPerSubslice * core.numThreadsPerEU * abi::kWarpSize;
  info.clockKilohertz = kilohertzOf(core.coreClockRate);
  info.oneBlockPerMultiprocessor = core.type == ZE_DEVICE_TYPE_CPU;
  info.integrated = core.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;

  readDriver(driver, core.deviceId, result);
  readKernelLimits(device, info);
  readMemory(device, context, result);
  chooseQueueGroup(device, result);
  readPciAddress(device, info);
  info.hasWatchdog = core.type == ZE_DEVICE_TYPE_GPU && isUnderI915(info);
  return result;
}

}  // namespace ferry::runtime::level_zero
