// A module in one context: its variables, and the kernels that the program has asked for.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "compiler/client.h"
#include "driver/core/context.h"
#include "driver/images/reference.h"

namespace ferry::driver {

class Function;

class Module final : public Handled<CUmodule>, public std::enable_shared_from_this<Module> {
 public:
  // Makes the module's variables, and publishes it.
  static std::shared_ptr<Module> load(std::shared_ptr<Context> context, std::shared_ptr<const compiler::Module> code);
  Module(std::shared_ptr<Context> context, std::shared_ptr<const compiler::Module> code);

  const abi::ModuleFacts& facts() const { return code->facts(); }
  std::shared_ptr<Function> function(const abi::KernelFacts& kernel);

  Address variables() const { return variablesStart_; }
  // Gives the address and size of a variable in global, constant or managed memory.
  void getGlobal(const char* name, CUdeviceptr* address, size_t* bytes) const;

  // Waits for its kernels, then withdraws it.
  void unload();

  const std::shared_ptr<Context> context;
  const std::shared_ptr<const compiler::Module> code;
  bool belongsToLibrary = false;
  References references;

 private:
  void initializeVariables();

  std::optional<OwnedMemory> variables_;
  Address variablesStart_ = 0;
  std::mutex mutex_;
  std::map<const abi::KernelFacts*, std::weak_ptr<Function>> functions_;
};

// These refuse with CUDA_ERROR_NOT_FOUND.
const abi::KernelFacts& findKernel(const abi::ModuleFacts& facts, const char* name);
const abi::VariableFacts& findVariable(const abi::ModuleFacts& facts, const char* name);

}  // namespace ferry::driver
