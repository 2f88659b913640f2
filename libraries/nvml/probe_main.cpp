// ferry-probe: starts CUDA on behalf of libnvidia-ml.so.1, and describes the devices (see probe.h).
#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>
#include <vector>

#include "libraries/nvml/probe.h"
#include "support/error.h"
#include "support/files.h"
#include "support/log.h"

namespace ferry::nvml {
namespace {

// The driver is opened by its path, since the program's library path need not lead to it.
template <class Function, class... Arguments>
CUresult callDriver(const char* name, Arguments... arguments) {
  static void* driver = dlopen(installedPath("lib/ferry/libcuda.so.1").c_str(), RTLD_NOW);
  void* function = driver ? dlsym(driver, name) : nullptr;
  if (!function) fail(Failure::System, "{}", dlerror());
  return reinterpret_cast<Function*>(function)(arguments...);
}

#define DRIVER_CALL(name, ...)                                          \
  if (CUresult result = callDriver<decltype(name)>(#name, __VA_ARGS__)) \
  fail(Failure::System, "{} returned {}", #name, static_cast<int>(result))

DeviceFacts describe(CUdevice device) {
  auto get = [&](CUdevice_attribute attribute) {
    int value = 0;
    DRIVER_CALL(cuDeviceGetAttribute, &value, attribute, device);
    return static_cast<unsigned>(value);
  };
  DeviceFacts facts{.major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                    .minor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                    .computeMode = get(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE),
                    .memoryBusBits = get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
                    .isOnMultiGpuBoard = get(CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD),
                    .pciDomain = get(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                    .pciBus = get(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                    .pciDevice = get(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID),
                    .pciDeviceId = get(CU_DEVICE_ATTRIBUTE_GPU_PCI_DEVICE_ID),
                    .pciSubSystemId = get(CU_DEVICE_ATTRIBUTE_GPU_PCI_SUBSYSTEM_ID)};
  CUuuid uuid{};
  DRIVER_CALL(cuDeviceGetUuid_v2, &uuid, device);
  facts.uuid = std::bit_cast<decltype(facts.uuid)>(uuid);
  DRIVER_CALL(cuDeviceGetName, facts.name.data(), static_cast<int>(facts.name.size()), device);
  DRIVER_CALL(cuDeviceTotalMem_v2, &facts.memoryBytes, device);
  return facts;
}

bool writeFacts() {
  if (callDriver<decltype(cuInit)>("cuInit", 0) != CUDA_SUCCESS) return false;  // The driver has said why.
  int count = 0;
  DRIVER_CALL(cuDeviceGetCount, &count);
  std::vector<DeviceFacts> devices(count);
  for (int device = 0; device < count; ++device) devices[device] = describe(device);
  auto bytes = std::as_bytes(std::span(devices));
  return write(kProbeDescriptor, bytes.data(), bytes.size()) == std::ssize(bytes);
}

}  // namespace
}  // namespace ferry::nvml

int main() try {
  // NVML lists hidden devices too. The calls made here are not the program's, and it will give any warnings itself.
  unsetenv("CUDA_VISIBLE_DEVICES");
  unsetenv("FERRY_TRACE");
  setenv("FERRY_LOG", "error", false);
  return !ferry::nvml::writeFacts();
} catch (const std::exception& error) {
  ferry::log(ferry::LogLevel::Error, std::string("cannot list the devices for NVML: ") + error.what());
  return 1;
}
