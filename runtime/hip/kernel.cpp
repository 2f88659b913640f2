#include "runtime/hip/kernel.h"

#include "runtime/shared_parts.h"

namespace ferry::runtime::hip {

Kernel::Kernel(int ordinal, const DeviceInfo& info, std::string_view codeObject, const abi::KernelLayout& layout)
    : ordinal_(ordinal), info_(info), layout_(layout), codeObject_(codeObject) {
  OnDevice current(ordinal);
  HIP_CALL(hipModuleLoadData, Into(module_), codeObject_.data());
  HIP_CALL(hipModuleGetFunction, &function_, module_.get(), abi::kEntryPoint);
}

uint32_t Kernel::residentBlocks(uint32_t threads, uint32_t dynamicSharedBytes) {
  OnDevice current(ordinal_);
  int blocks = 0;
  HIP_CALL(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function_, static_cast<int>(threads),
           sharedBytesOfLaunch(info_, layout_, dynamicSharedBytes));
  return blocks * info_.multiprocessors;
}

}  // namespace ferry::runtime::hip
