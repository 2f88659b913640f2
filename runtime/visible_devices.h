#pragma once

#include "runtime/device.h"

namespace ferry::runtime {

// The indices that a value of CUDA_VISIBLE_DEVICES selects, in its order. An entry is an index, or "GPU-" and enough
// of a UUID to tell one device. The list ends at the first entry that names none, and is void if it names one twice.
std::vector<size_t> visibleDevices(std::string_view list, std::span<const std::array<uint8_t, 16>> uuids);

// If there is a discrete one. Programs that spread their work over all devices, by memory, would give an integrated GPU
// the most.
void leaveOutIntegratedGpus(Discovery& found);

}  // namespace ferry::runtime
