#pragma once

#include "runtime/device.h"
#include "runtime/vendor_library.h"

namespace ferry::runtime::hip {

// Adds HIP's devices to `found`, and the reason for each that is refused. Throws if there are none at all.
void findDevices(const VendorLibrary& library, Discovery& found);

// The target for a GPU of an architecture as HIP names it, such as "gfx1100" or "gfx90a:sramecc+:xnack-". Throws for
// one that Ferry cannot serve.
abi::Target targetOfAmdGpu(std::string_view gpu, std::string_view architecture, uint32_t waveSize);

// `version` is from hipRuntimeGetVersion.
bool virtualMemoryWorksIn(int version);

}  // namespace ferry::runtime::hip
