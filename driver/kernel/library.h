// A library is a module with no context: each context that uses it gets a Module of its own.
#pragma once

#include "driver/kernel/function.h"

namespace ferry::driver {

class LibraryKernel;

class Library final : public Handled<CUlibrary>, public std::enable_shared_from_this<Library> {
 public:
  explicit Library(std::shared_ptr<const compiler::Module> code) : code(std::move(code)) {}

  std::shared_ptr<Module> moduleIn(const std::shared_ptr<Context>& context);
  std::shared_ptr<LibraryKernel> kernel(const abi::KernelFacts& facts);
  void unload();

  const std::shared_ptr<const compiler::Module> code;

 private:
  std::mutex mutex_;
  std::map<uint64_t, std::weak_ptr<Module>> modules_;  // By the context's id.
  std::map<const abi::KernelFacts*, std::weak_ptr<LibraryKernel>> kernels_;
};

class LibraryKernel final : public Handled<CUkernel> {
 public:
  LibraryKernel(std::shared_ptr<Library> library, const abi::KernelFacts& facts);

  std::shared_ptr<Function> functionIn(const std::shared_ptr<Context>& context);
  KernelSettings& settingsOn(const Device& device) { return *settings_[device.ordinal()]; }

  const std::shared_ptr<Library> library;
  const abi::KernelFacts& facts;

 private:
  std::vector<std::shared_ptr<KernelSettings>> settings_;
};

}  // namespace ferry::driver
