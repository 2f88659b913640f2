// Start-up, the names of results, and what devices say of themselves.
#include <cstdio>
#include <cstring>

#include "driver/api/api.h"
#include "driver/core/context.h"

namespace ferry::driver {
namespace {

void copyText(char* buffer, int size, const std::string& text) {
  require(buffer && size > 0, "the buffer is null or empty");
  std::snprintf(buffer, size, "%s", text.c_str());
}

void getResultText(CUresult result, const char** text, const char* ResultText::* field) {
  const ResultText* known = describe(result);
  required(text) = known ? known->*field : nullptr;
  require(known, "the code is unknown");
}

// No atomic is promised to work between a device and anything else.
void reportNoAtomics(unsigned* capabilities, const CUatomicOperation* operations, unsigned count) {
  require(capabilities && operations && count, "an array is null or empty");
  for (unsigned i = 0; i < count; ++i) {
    require(static_cast<unsigned>(operations[i]) < CU_ATOMIC_OPERATION_MAX, "an operation is unknown");
    capabilities[i] = 0;
  }
}

void checkDistinct(CUdevice first, CUdevice second) {
  require(&findDevice(first) != &findDevice(second), "the devices are the same", CUDA_ERROR_INVALID_DEVICE);
}

}  // namespace

void api::init(unsigned flags) {
  requireFlags(flags, 0);
  initialize();
}

void api::driverGetVersion(int* version) { required(version) = kDriverVersion; }

void api::getErrorName(CUresult result, const char** name) { getResultText(result, name, &ResultText::name); }

void api::getErrorString(CUresult result, const char** text) { getResultText(result, text, &ResultText::description); }

void api::deviceGetCount(int* count) { required(count) = static_cast<int>(devices().size()); }

void api::deviceGet(CUdevice* device, int ordinal) { required(device) = findDevice(ordinal).ordinal(); }

void api::deviceGetName(char* name, int size, CUdevice device) { copyText(name, size, findDevice(device).info().name); }

void api::deviceGetUuid(CUuuid* uuid, CUdevice device) {
  required(uuid) = std::bit_cast<CUuuid>(findDevice(device).info().uuid);
}

void api::deviceTotalMem(size_t* bytes, CUdevice device) { required(bytes) = findDevice(device).info().memoryBytes; }

void api::deviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  required(value) = findDevice(device).attribute(which);
}

void api::deviceComputeCapability(int* major, int* minor, CUdevice device) {
  deviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  deviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

void api::deviceGetProperties(CUdevprop* properties, CUdevice ordinal) {
  auto get = [&device = findDevice(ordinal)](CUdevice_attribute which) { return device.attribute(which); };
  required(properties) = {
      get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      {get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
       get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
      {get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
       get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
      get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
      get(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY),
      get(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
      get(CU_DEVICE_ATTRIBUTE_MAX_PITCH),
      get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
      get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
      get(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT),
  };
}

void api::deviceGetPCIBusId(char* text, int size, CUdevice device) {
  const runtime::DeviceInfo& info = findDevice(device).info();
  copyText(text, size, format("{:04X}:{:02X}:{:02X}.0", info.pciDomain, info.pciBus, info.pciDevice));
}

void api::deviceGetByPCIBusId(CUdevice* found, const char* text) {
  require(found && text, "a required pointer is null");
  unsigned domain = 0, bus = 0, slot = 0;
  if (std::sscanf(text, "%x:%x:%x", &domain, &bus, &slot) != 3) {
    domain = 0;
    require(std::sscanf(text, "%x:%x", &bus, &slot) == 2, "the text is not of the form [domain:]bus:device[.function]");
  }
  for (const auto& device : devices()) {
    const runtime::DeviceInfo& info = device->info();
    if (info.pciDomain != domain || info.pciBus != bus || info.pciDevice != slot) continue;
    *found = device->ordinal();
    return;
  }
  refuse(CUDA_ERROR_INVALID_DEVICE, "no device has that address");
}

void api::deviceGetExecAffinitySupport(int* supported, CUexecAffinityType type, CUdevice device) {
  findDevice(device);
  require(type == CU_EXEC_AFFINITY_TYPE_SM_COUNT, "the type is unknown");
  required(supported) = false;
}

void api::deviceGetHostAtomicCapabilities(unsigned* capabilities, const CUatomicOperation* operations, unsigned count,
                                          CUdevice device) {
  findDevice(device);
  reportNoAtomics(capabilities, operations, count);
}

void api::deviceGetP2PAttribute(int* value, CUdevice_P2PAttribute which, CUdevice from, CUdevice to) {
  checkDistinct(from, to);
  require(isWithin(which, CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK,
                   CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED),
          "the attribute is unknown");
  const bool isAboutAccess =
      which == CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED || which == CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED;
  required(value) = isAboutAccess && findDevice(from).canReach(findDevice(to));
}

void api::deviceGetP2PAtomicCapabilities(unsigned* capabilities, const CUatomicOperation* operations, unsigned count,
                                         CUdevice from, CUdevice to) {
  checkDistinct(from, to);
  reportNoAtomics(capabilities, operations, count);
}

}  // namespace ferry::driver
