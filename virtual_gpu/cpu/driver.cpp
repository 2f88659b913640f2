#include "virtual_gpu/cpu/driver.h"

#include <cstdio>
#include <cstdlib>

namespace virtual_cpu {

const Options& options() {
  auto isSet = [](const char* name) {
    const char* value = std::getenv(name);
    return value && std::string_view(value) == "1";
  };
  auto hexadecimal = [](const char* name) {
    const char* value = std::getenv(name);
    return value ? static_cast<uint32_t>(std::strtoul(value, nullptr, 16)) : 0;
  };
  static const Options instance{.reorder = isSet("FERRY_CPU_REORDER"),
                                .arcLimits = isSet("FERRY_CPU_ARC_LIMITS"),
                                .twoDevices = isSet("FERRY_CPU_TWO_DEVICES"),
                                .gpuId = hexadecimal("FERRY_CPU_GPU_ID")};
  return instance;
}

void report(const std::string& message) { std::fprintf(stderr, "CPU device: %s\n", message.c_str()); }

void refuse(ze_result_t result, const std::string& why) {
  report(why);
  throw Refusal{result};
}

}  // namespace virtual_cpu

// Older loaders drop a driver that lacks any table, so the tables with nothing in them are exported too.
#define EMPTY(Name)                                                                 \
  extern "C" ZE_DLLEXPORT ze_result_t empty##Name() __asm__(#Name "ProcAddrTable"); \
  ze_result_t empty##Name() { return ZE_RESULT_SUCCESS; }

// clang-format off
EMPTY(zeGetDeviceExp) EMPTY(zeGetCommandQueue) EMPTY(zeGetImage) EMPTY(zeGetImageExp) EMPTY(zeGetFence)
EMPTY(zeGetEventExp) EMPTY(zeGetKernelExp) EMPTY(zeGetSampler) EMPTY(zeGetFabricVertexExp) EMPTY(zeGetFabricEdgeExp)
EMPTY(zeGetDriverExp) EMPTY(zeGetCommandListExp) EMPTY(zeGetMemExp) EMPTY(zeGetRTASBuilder) EMPTY(zeGetRTASBuilderExp)
EMPTY(zeGetRTASParallelOperation) EMPTY(zeGetRTASParallelOperationExp)
EMPTY(zesGetGlobal) EMPTY(zesGetDriver) EMPTY(zesGetDriverExp) EMPTY(zesGetDevice) EMPTY(zesGetDeviceExp)
EMPTY(zesGetScheduler) EMPTY(zesGetPerformanceFactor) EMPTY(zesGetPower) EMPTY(zesGetFrequency) EMPTY(zesGetEngine)
EMPTY(zesGetStandby) EMPTY(zesGetFirmware) EMPTY(zesGetFirmwareExp) EMPTY(zesGetMemory) EMPTY(zesGetFabricPort)
EMPTY(zesGetTemperature) EMPTY(zesGetPsu) EMPTY(zesGetFan) EMPTY(zesGetLed) EMPTY(zesGetRas) EMPTY(zesGetRasExp)
EMPTY(zesGetDiagnostics) EMPTY(zesGetOverclock) EMPTY(zesGetVFManagementExp)
EMPTY(zetGetDevice) EMPTY(zetGetDeviceExp) EMPTY(zetGetContext) EMPTY(zetGetCommandList) EMPTY(zetGetCommandListExp)
EMPTY(zetGetModule) EMPTY(zetGetKernel) EMPTY(zetGetMetricGroup) EMPTY(zetGetMetricGroupExp) EMPTY(zetGetMetric)
EMPTY(zetGetMetricExp) EMPTY(zetGetMetricStreamer) EMPTY(zetGetMetricQueryPool) EMPTY(zetGetMetricQuery)
EMPTY(zetGetMetricProgrammableExp) EMPTY(zetGetMetricTracerExp) EMPTY(zetGetMetricDecoderExp) EMPTY(zetGetTracerExp)
EMPTY(zetGetDebug)
    // clang-format on
