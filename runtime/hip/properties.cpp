#include "runtime/hip/properties.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <limits>

#include "runtime/hip/api.h"
#include "runtime/hip/hip.h"
#include "runtime/shared_parts.h"
#include "support/error.h"

namespace ferry::runtime::hip {
namespace {

uint32_t attribute(int name, int ordinal) {
  int value = 0;
  HIP_CALL(hipDeviceGetAttribute, &value, name, ordinal);
  return value;
}

std::string architectureOf(int ordinal) {
  alignas(std::max_align_t) char properties[kPropertiesBytes] = {};
  if (api.hipGetDevicePropertiesR0600) {
    HIP_CALL(hipGetDevicePropertiesR0600, properties, ordinal);
    return properties + kArchitectureOffsetInHip6;
  }
  HIP_CALL(hipGetDeviceProperties, properties, ordinal);
  return properties + kArchitectureOffsetInHip5;
}

void nameVersion(int version, DeviceInfo& info) {
  info.runtime = format("HIP {}.{}", version / kMajor, version % kMajor / kMinor);
  info.compilerVersion = std::to_string(version);
}

// Many Radeons have no UUID of their own, so this also makes one from the address.
void readPciAddress(int ordinal, DeviceInfo& info) {
  char place[32] = {};
  HIP_CALL(hipDeviceGetPCIBusId, place, sizeof place, ordinal);
  std::sscanf(place, "%x:%x:%x", &info.pciDomain, &info.pciBus, &info.pciDevice);
  const uint32_t words[] = {info.pciBus, info.pciDevice, info.pciDomain, /*AMD's PCI vendor id*/ 0x1002};
  std::memcpy(info.uuid.data(), words, sizeof words);
}

uint64_t virtualMemoryGranularity(int ordinal) {
  int supported = 0;
  size_t granularity = 0;
  AllocationProperties properties{.location = {.device = ordinal}};
  if (api.hipDeviceGetAttribute(&supported, kVirtualMemorySupported, ordinal) != kSuccess || !supported ||
      api.hipMemGetAllocationGranularity(&granularity, &properties, kMinimumGranularity) != kSuccess) {
    return 0;
  }
  return std::max<uint64_t>(granularity, kLargePageBytes);
}

}  // namespace

abi::Target targetOfAmdGpu(std::string_view gpu, std::string_view architecture, uint32_t waveSize) {
  architecture = architecture.substr(0, architecture.find(':'));
  if (waveSize != abi::kWarpSize) {
    fail(Failure::Unsupported, "{} ({}) has only waves of {} lanes; Ferry needs waves of {}, as on gfx1010 and later",
         gpu, architecture, waveSize, abi::kWarpSize);
  }
  if (!std::ranges::count(abi::kAmdArchitectures, architecture))
    fail(Failure::Unsupported, "Ferry cannot compile for {} ({})", gpu, architecture);
  return *abi::findTarget(architecture);
}

// From HIP 7.0 on, hipMemSetAccess counts a reservation's mappings from its first, whatever address it is given, and so
// refuses most others (rocm-systems issue 2516). Programs such as llama.cpp have a plain pool to fall back on.
bool virtualMemoryWorksIn(int version) { return version < 7 * kMajor || version >= 7 * kMajor + 14 * kMinor; }

int runtimeVersion() {
  int version = 0;
  HIP_CALL(hipRuntimeGetVersion, &version);
  return version;
}

DeviceInfo readProperties(int ordinal) {
  DeviceInfo info;
  char name[256] = {};
  HIP_CALL(hipDeviceGetName, name, sizeof name - 1, ordinal);
  info.name = name;
  info.target = targetOfAmdGpu(info.name, architectureOf(ordinal), attribute(kWaveSize, ordinal));
  const int version = runtimeVersion();
  nameVersion(version, info);
  readPciAddress(ordinal, info);
  HIP_CALL(hipDeviceTotalMem, &info.memoryBytes, ordinal);
  info.multiprocessors = attribute(kMultiprocessorCount, ordinal);
  info.threadsPerMultiprocessor = attribute(kMaxThreadsPerMultiprocessor, ordinal);
  info.maxThreadsPerBlock = std::min(attribute(kMaxThreadsPerBlock, ordinal), abi::kMaxThreadsPerBlock);
  info.sharedBytesPerBlock = attribute(kMaxSharedMemoryPerBlock, ordinal);
  info.maxThreadsAlongX = std::numeric_limits<uint32_t>::max();
  info.clockKilohertz = attribute(kClockRate, ordinal);
  info.memoryClockKilohertz = attribute(kMemoryClockRate, ordinal);
  info.memoryBusBits = attribute(kMemoryBusWidth, ordinal);
  info.cacheBytes = attribute(kL2CacheSize, ordinal);
  info.integrated = attribute(kIntegrated, ordinal);
  // Where pages cannot migrate, hipMallocManaged gives host memory, which is slower but behaves the same.
  info.managedMemory = true;
  info.migratesOnRequest = !info.integrated && attribute(kManagedMemory, ordinal);
  info.cooperativeLaunch = api.hipModuleLaunchCooperativeKernel && attribute(kCooperativeLaunch, ordinal);
  if (virtualMemoryWorksIn(version)) info.virtualMemoryGranularity = virtualMemoryGranularity(ordinal);
  return info;
}

}  // namespace ferry::runtime::hip
