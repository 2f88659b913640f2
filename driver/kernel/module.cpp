#include "driver/kernel/module.h"

#include <algorithm>
#include <cstring>

#include "driver/kernel/function.h"
#include "support/numbers.h"

namespace ferry::driver {
namespace {

using VariableKind = abi::VariableFacts::Kind;

template <class Facts>
const Facts& findNamed(const std::vector<Facts>& all, const char* name, std::string_view kind) {
  require(name, "the name is null");
  auto found = std::ranges::find(all, std::string_view(name), &Facts::name);
  if (found == all.end()) refuse(CUDA_ERROR_NOT_FOUND, format("the module has no {} named {}", kind, name));
  return *found;
}

}  // namespace

std::shared_ptr<Module> Module::load(std::shared_ptr<Context> context, std::shared_ptr<const compiler::Module> code) {
  auto module = publish(std::make_shared<Module>(context, std::move(code)), context.get());
  module->references.declare(*module, module->facts(), module->variables());
  return module;
}

Module::Module(std::shared_ptr<Context> context, std::shared_ptr<const compiler::Module> code)
    : context(std::move(context)), code(std::move(code)) {
  if (facts().variableBytes) initializeVariables();
}

void Module::initializeVariables() {
  Device& device = context->device;
  bool managed = std::ranges::count(facts().variables, VariableKind::Managed, &abi::VariableFacts::kind);
  uint64_t alignment = std::max<uint64_t>(facts().variableAlignment, kAllocationAlignment);
  variables_.emplace(device, managed ? MemoryKind::Managed : MemoryKind::Device,
                     facts().variableBytes + alignment - kAllocationAlignment, context->handle());
  variablesStart_ = alignUp(variables_->start(), alignment);
  for (const abi::VariableFacts& variable : facts().variables) {
    MemoryKind kind = variable.kind == VariableKind::Managed ? MemoryKind::Managed : MemoryKind::Device;
    if (managed) variables_->entry().kindsOfParts[variablesStart_ + variable.offset] = kind;
  }
  device.zeroNow(variablesStart_, facts().variableBytes);

  // Initial values that lie close together go in one copy, and a huge array of zeros goes in none.
  constexpr uint64_t kLargestGap = 64 << 10;
  std::map<uint64_t, std::vector<uint8_t>> pieces;
  for (const abi::VariableFacts& variable : facts().variables) {
    if (!variable.initialBytes.empty()) pieces[variable.offset] = variable.initialBytes;
  }
  std::map<uint64_t, std::vector<uint8_t>> runs;
  auto write = [&](uint64_t offset, const void* bytes, size_t count) {
    auto run = runs.upper_bound(offset);
    if (run == runs.begin() || offset > std::prev(run)->first + std::prev(run)->second.size() + kLargestGap) {
      run = runs.try_emplace(offset).first;
    } else {
      --run;
    }
    auto& [start, contents] = *run;
    contents.resize(std::max(contents.size(), offset - start + count));
    std::memcpy(&contents[offset - start], bytes, count);
  };
  for (const auto& [offset, bytes] : pieces) write(offset, bytes.data(), bytes.size());
  for (const abi::Relocation& relocation : facts().relocations) {
    uint64_t value = (variablesStart_ + relocation.target) >> 8 * relocation.firstByte;
    write(relocation.offset, &value, relocation.size);
  }
  for (const auto& [offset, bytes] : runs)
    device.copyNow(variablesStart_ + offset, addressOf(bytes.data()), bytes.size());
}

std::shared_ptr<Function> Module::function(const abi::KernelFacts& kernel) {
  std::lock_guard lock(mutex_);
  auto function = functions_[&kernel].lock();
  if (!function) functions_[&kernel] = function = publish(std::make_shared<Function>(shared_from_this(), kernel), this);
  return function;
}

void Module::getGlobal(const char* name, CUdeviceptr* address, size_t* bytes) const {
  require(address || bytes, "both outputs are null");
  const abi::VariableFacts& variable = findVariable(facts(), name);
  require(variable.kind <= VariableKind::Managed, "the name is that of a reference");
  setIfWanted(address, variablesStart_ + variable.offset);
  setIfWanted(bytes, variable.size);
}

void Module::unload() {
  context->waitForAllWork();
  context->readStatus();
  withdraw(*this);
}

const abi::KernelFacts& findKernel(const abi::ModuleFacts& facts, const char* name) {
  return findNamed(facts.kernels, name, "kernel");
}

const abi::VariableFacts& findVariable(const abi::ModuleFacts& facts, const char* name) {
  return findNamed(facts.variables, name, "variable");
}

}  // namespace ferry::driver
