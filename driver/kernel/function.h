// A kernel of a module, and the variants of it that have been built for the device.
#pragma once

#include <map>

#include "driver/kernel/module.h"
#include "driver/stream/command.h"

namespace ferry::driver {

struct BuiltKernel {
  std::unique_ptr<runtime::Kernel> native;
  abi::KernelLayout layout;
};

// What cuFuncSetAttribute or cuKernelSetAttribute has set for a kernel on one device.
class KernelSettings {
 public:
  KernelSettings(const Device& device, const abi::ModuleFacts& module, const abi::KernelFacts& kernel)
      : device_(device), module_(module), kernel_(kernel) {}

  int get(CUfunction_attribute which) const;
  void set(CUfunction_attribute which, int value);
  // What has not been set here is taken from `fallback`.
  void inherit(std::shared_ptr<const KernelSettings> fallback);

  uint32_t maxThreads() const;
  uint32_t maxDynamicSharedBytes() const;

 private:
  using Setting = std::optional<int> KernelSettings::*;
  std::optional<int> lookUp(Setting setting) const;

  const Device& device_;
  const abi::ModuleFacts& module_;
  const abi::KernelFacts& kernel_;
  mutable std::mutex mutex_;
  std::optional<int> maxDynamicSharedBytes_, carveout_;
  std::shared_ptr<const KernelSettings> fallback_;
};

class Function final : public Handled<CUfunction> {
 public:
  Function(std::shared_ptr<Module> module, const abi::KernelFacts& facts);

  // Translates the kernel if no variant serves yet. Without a shape it gives the general variant.
  std::shared_ptr<const BuiltKernel> build(std::optional<abi::Dim3> block, bool splitGrid = false);
  bool isBuilt();

  // How many blocks of one multiprocessor its limits allow, before asking what the built kernel needs.
  uint32_t blocksThatFit(uint64_t threads, uint64_t dynamicSharedBytes) const;
  uint32_t blocksPerMultiprocessor(abi::Dim3 block, uint64_t dynamicSharedBytes);

  const std::shared_ptr<Module> module;
  const abi::KernelFacts& facts;
  KernelSettings settings;

  // What cuFuncSetBlockShape, cuFuncSetSharedSize and cuParamSet* have prepared for cuLaunch.
  struct Prepared {
    std::mutex mutex;
    abi::Dim3 block;
    uint32_t dynamicSharedBytes = 0;
    size_t parameterBytes = 0;
    std::vector<std::byte> parameters;
  } prepared;

 private:
  std::shared_ptr<const BuiltKernel> translate(const abi::Variant& variant) const;

  std::mutex mutex_;
  std::map<abi::Variant, std::shared_ptr<const BuiltKernel>> variants_;
  std::map<abi::Variant, Outcome> failures_;
};

// Also takes a CUkernel, as the launch calls do, and gives its function in the context (the current one if null).
std::shared_ptr<Function> findFunction(CUfunction handle, Context* context = nullptr);

// Checks a launch's shape, and copies its parameters from `kernelParams` or `extra`.
Launch prepareLaunch(std::shared_ptr<Function> function, abi::Dim3 grid, abi::Dim3 block, uint32_t dynamicSharedBytes,
                     void** kernelParams, void** extra);

// Takes in an attribute that a launch and a kernel node can both have.
void setLaunchAttribute(Launch& launch, CUlaunchAttributeID id, const CUlaunchAttributeValue& value);

}  // namespace ferry::driver
