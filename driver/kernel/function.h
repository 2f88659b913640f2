// A kernel of a module, and the variants of it that have been built for the device.
#pragma once

#include <future>
#include <map>

#include "driver/kernel/built_kernel.h"

namespace ferry::driver {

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

  // Translates the kernel if no variant serves yet. Without a shape it gives the general variant. Only the threads
  // that need the same variant wait for it.
  std::shared_ptr<const BuiltKernel> build(std::optional<abi::Dim3> block, uint32_t dynamicSharedBytes = 0,
                                           bool splitGrid = false);
  // The same, for a launch, which may leave the end of the build to its stream: see BuiltKernel::pending.
  std::shared_ptr<const BuiltKernel> startBuilding(abi::Dim3 block, uint32_t dynamicSharedBytes, bool splitGrid);
  bool isBuilt() const { return latest_; }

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
  using Built = std::shared_ptr<const BuiltKernel>;
  using Variants = std::map<abi::Variant, std::shared_future<Built>>;

  // Their results last as long as the function.
  const Built& select(std::optional<abi::Dim3> block, uint32_t dynamicSharedBytes, bool splitGrid, bool mayFinishLater);
  const Built& variantOf(const abi::Variant& variant, bool mayFinishLater);
  const Built& findOrBuild(abi::Variant variant, bool mayFinishLater);

  std::atomic<const Built*> latest_ = nullptr;  // The variant that was used last, which is found without the lock.
  std::mutex mutex_;
  Variants variants_;  // Those that are being built too, and those that never can be.
};

// Also takes a CUkernel, as the launch calls do, and gives its function in the context (the current one if null).
std::shared_ptr<Function> findFunction(CUfunction handle, Context* context = nullptr);

}  // namespace ferry::driver
