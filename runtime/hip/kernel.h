#pragma once

#include "runtime/device.h"
#include "runtime/hip/api.h"

namespace ferry::runtime::hip {

class Kernel final : public runtime::Kernel {
 public:
  Kernel(int ordinal, const DeviceInfo& info, std::string_view codeObject, const abi::KernelLayout& layout);

  std::string nativeBinary() override { return {}; }
  uint32_t residentBlocks(uint32_t threads, uint32_t dynamicSharedBytes) override;

  FunctionHandle function() const { return function_; }
  const abi::KernelLayout& layout() const { return layout_; }

 private:
  int ordinal_;
  const DeviceInfo& info_;
  abi::KernelLayout layout_;
  std::string codeObject_;  // HIP keeps pointing into it.
  Owned<ModuleHandle, &Api::hipModuleUnload> module_;
  FunctionHandle function_ = nullptr;
};

}  // namespace ferry::runtime::hip
