// What NVML knows of the devices. A helper process finds it out, since a process that has started CUDA cannot use it
// after a fork, and programs ask NVML precisely to avoid that.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

namespace ferry::nvml {

// Programs compare this with the least that their toolkit needs. It is the first release with CUDA 13.0.
inline constexpr std::string_view kDriverRelease = "580.65.06";

// ferry-probe writes one of these for each device to this descriptor, all at once.
inline constexpr int kProbeDescriptor = 3;
struct DeviceFacts {
  std::array<char, 256> name;
  std::array<uint8_t, 16> uuid;
  uint64_t memoryBytes;
  unsigned major, minor;
  unsigned computeMode, memoryBusBits, isOnMultiGpuBoard;
  unsigned pciDomain, pciBus, pciDevice, pciDeviceId, pciSubSystemId;
};

std::string uuidOf(const DeviceFacts& device);  // As "GPU-...".

// Every device, whatever CUDA_VISIBLE_DEVICES says. Once the helper has found some, it is not run again.
std::span<const DeviceFacts> probeDevices();

}  // namespace ferry::nvml
