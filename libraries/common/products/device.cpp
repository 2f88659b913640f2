#include "libraries/common/products/device.h"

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
    {"Intel", {}},
    {"NVIDIA", {.hasMatrixUnits = true, .hasTf32Units = true, .holdsLargeTile = true}},
    // RDNA 1 and 2.
    {"gfx10", {.holdsLargeTile = true}},
    {"RX 5", {.holdsLargeTile = true}},
    {"RX 6", {.holdsLargeTile = true}},
    {"", {.hasMatrixUnits = true, .holdsLargeTile = true}},
};

DeviceTraits traitsByName(std::string_view name) {
  const Family* family = kFamilies;
  while (name.find(family->inName) == name.npos) ++family;
  return family->traits;
}

}  // namespace

DeviceTraits currentDeviceTraits() {
  CUdevice device = 0;
  char name[256] = {};
  check(cuCtxGetDevice(&device), Cause::NotInitialized);
  check(cuDeviceGetName(name, sizeof name - 1, device));
  DeviceTraits traits = traitsByName(name);
  check(cuDeviceGetAttribute(&traits.multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
  return traits;
}

}  // namespace ferry::libraries
