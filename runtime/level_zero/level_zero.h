#pragma once

#include "runtime/device.h"
#include "runtime/vendor_library.h"

namespace ferry::runtime::level_zero {

enum class DeviceType : uint8_t { Gpu, Cpu };

// Adds the loader's devices of one type to `found`, and the reason for each that is refused. Throws if there are none
// at all; the loader is then closed, so that a later search may give it other drivers.
void findDevices(VendorLibrary loader, DeviceType type, Discovery& found);

}  // namespace ferry::runtime::level_zero
