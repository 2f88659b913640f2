// Tells Intel's GPUs apart.
#pragma once

#include <cstdint>
#include <string_view>

namespace ferry::runtime::level_zero {

// How a kernel comes to have 256 registers in place of 128. Half as many threads are then resident.
enum class LargeRegisterFile : uint8_t {
  NotByOption,  // There is none, or the compiler chooses unasked.
  OnRequest,
  IfCompilerChooses,
};

struct IntelGpu {
  std::string_view target = "spirv";
  LargeRegisterFile largeRegisterFile = LargeRegisterFile::NotByOption;
  // Before Xe-HPC the driver says that one work-group can be resident, whatever the kernel.
  bool knowsOccupancy = true;
  bool atomicsWorkInHostMemory = true;  // Among the GPU's own threads.
  bool hasItsFamilysMatrixUnit = true;

  // Its messages have cache controls, which those of Tiger Lake's data port lack.
  bool hasLoadStoreCache() const { return target != "spirv" && target != "tgllp"; }
};

constexpr uint32_t ipVersionOf(uint32_t architecture, uint32_t release) { return architecture << 22 | release << 14; }

// By the IP version, or by the PCI id if the driver is too old to give one, which is then 0. Throws for a GPU that is
// older than Tiger Lake.
IntelGpu recogniseIntelGpu(std::string_view name, uint32_t ipVersion, uint32_t pciId);

}  // namespace ferry::runtime::level_zero
