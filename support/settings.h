// The FERRY_* variables. Nothing else in Ferry reads them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/log.h"

namespace ferry {

enum class DeviceChoice : uint8_t { Auto, Intel, Amd, Cpu, AmdSim, IntelSim };

inline constexpr std::pair<std::string_view, DeviceChoice> kDeviceChoices[] = {
    {"auto", DeviceChoice::Auto}, {"intel", DeviceChoice::Intel},    {"amd", DeviceChoice::Amd},
    {"cpu", DeviceChoice::Cpu},   {"amd-sim", DeviceChoice::AmdSim}, {"intel-sim", DeviceChoice::IntelSim}};

struct Settings {
  DeviceChoice device = DeviceChoice::Auto;  // FERRY_DEVICE
  LogLevel logLevel = LogLevel::Warning;     // FERRY_LOG
  std::string cacheDir;                      // FERRY_CACHE_DIR; empty if there is nowhere to keep a cache.
  uint64_t cacheBytes = uint64_t{2} << 30;   // FERRY_CACHE_SIZE, written 500M or 2G
  std::string traceFile;                     // FERRY_TRACE
  std::string dumpDir;                       // FERRY_DUMP_DIR
  std::string dumpKernel;                    // FERRY_DUMP_KERNEL
  uint32_t dumpCount = 16;                   // FERRY_DUMP_COUNT
  std::string amdPasses;                     // FERRY_AMD_PASSES
  uint32_t computeCapability = 89;           // FERRY_COMPUTE_CAPABILITY, written 8.9
  bool reportsHardwareShared = false;        // FERRY_SHARED_LIMIT, written cuda or hardware

  // A message for each wrong value, which names the right ones. Such a setting keeps its default.
  std::vector<std::string> problems;
};

// `lookUp` gives a variable's value, or null.
Settings readSettings(const std::function<const char*(const char*)>& lookUp);

// The process's settings, read once.
const Settings& settings();

}  // namespace ferry
