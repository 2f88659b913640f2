#pragma once

#include <mutex>

#include "runtime/level_zero/context.h"

namespace ferry::runtime::level_zero {

class Kernel final : public runtime::Kernel {
 public:
  Kernel(const Context& context, ze_module_format_t format, std::string_view code, const abi::KernelLayout& layout);

  std::string nativeBinary() override;
  uint32_t residentBlocks(uint32_t threads, uint32_t dynamicSharedBytes) override;

  ze_kernel_handle_t handle() const { return kernel_.get(); }
  const abi::KernelLayout& layout() const { return layout_; }

  // A Level Zero kernel holds the shape and arguments of its next launch: append that before releasing the lock.
  [[nodiscard]] std::unique_lock<std::mutex> prepare(const Launch& launch, std::span<const std::byte> firstArgument);

 private:
  // Returns what the driver says of the kernel.
  ze_kernel_properties_t build(ze_module_format_t format, std::string_view code, const char* moreOptions);
  void setShape(uint32_t threads, uint32_t dynamicSharedBytes);

  const Context& context_;
  abi::KernelLayout layout_;
  Owned<ze_module_handle_t, &Api::zeModuleDestroy> module_;
  Owned<ze_kernel_handle_t, &Api::zeKernelDestroy> kernel_;
  abi::Dim3 requiredShape_;  // Zeros if the kernel has none.
  std::mutex mutex_;
  uint32_t threads_ = 0;  // As last set.
  uint32_t sharedBytes_ = 0;
};

}  // namespace ferry::runtime::level_zero
