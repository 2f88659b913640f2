#include "libraries/common/products/device.h"

#include <optional>
#include <utility>

#include "libraries/common/calls.h"

namespace ferry::libraries {
namespace {

struct Family {
  std::string_view inName;
  DeviceTraits traits;
};

// No attribute tells of a device's real registers or matrix units, so its name must. The first that matches counts.
constexpr Family kFamilies[] = {
    {"(CPU)", {}},
    // Intel's GPUs with XMX. Each thread has too few registers for the large tile.
    {"Arc(TM) A", {.hasMatrixUnits = true}},
    {"Arc(TM) Pro A", {.hasMatrixUnits = true}},
    {"GPU Flex", {.hasMatrixUnits = true}},
    {"Arc(TM) B", {.hasMatrixUnits = true, .hasTf32Units = true}},
    {"Arc(TM) Pro B", {.hasMatrixUnits = true, .hasTf32Units = true}},
    {"0V GPU", {.hasMatrixUnits = true, .hasTf32Units = true}},  // Lunar Lake's 130V and 140V.
    {"1550VG", {}},
    {"GPU Max", {.hasMatrixUnits = true, .hasTf32Units = true}},
    {"Intel", {}},
    {"NVIDIA", {.hasMatrixUnits = true, .hasTf32Units = true, .holdsLargeTile = true}},
    // RDNA 1 and 2.
    {"gfx10", {.holdsLargeTile = true}},
    {"RX 5", {.holdsLargeTile = true}},
    {"RX 6", {.holdsLargeTile = true}},
    {"", {.hasMatrixUnits = true, .holdsLargeTile = true}},
};

DeviceTraits traitsOf(CUdevice device) {
  char name[256] = {};
  check(cuDeviceGetName(name, sizeof name - 1, device));
  const Family* family = kFamilies;
  while (std::string_view(name).find(family->inName) == std::string_view::npos) ++family;
  DeviceTraits traits = family->traits;
  check(cuDeviceGetAttribute(&traits.multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
  return traits;
}

}  // namespace

DeviceTraits currentDeviceTraits() {
  thread_local std::optional<std::pair<CUdevice, DeviceTraits>> last;
  CUdevice device = 0;
  check(cuCtxGetDevice(&device), Cause::NotInitialized);
  if (!last || last->first != device) last = {device, traitsOf(device)};
  return last->second;
}

}  // namespace ferry::libraries
