#pragma once

#include <map>
#include <vector>

#include "abi/module.h"
#include "frontend/frontend.h"
#include "frontend/ptx/module.h"

namespace ferry::frontend {

struct SharedLayout {
  std::map<uint32_t, uint32_t> addresses;  // Of the static variables, by index.
  uint32_t bytes = 0;
  uint32_t dynamicAlignment = 1;
};

// A checked and linked module, with what all its kernels have in common. Indices may be of declarations.
class Program {
 public:
  Program(std::string text, const ParseOptions& options);

  const ptx::Module& syntax() const { return syntax_; }
  const ptx::Function& function(uint32_t index) const { return syntax_.functions[syntax_.functionDefinition(index)]; }
  const ptx::Variable& variable(uint32_t index) const { return syntax_.variables[syntax_.variableDefinition(index)]; }

  // In the module's allocation. Constants come first, so their addresses fit 32 bits.
  uint64_t variableOffset(uint32_t index) const { return offsets_[syntax_.variableDefinition(index)]; }
  uint32_t constBytes() const { return constBytes_; }
  // Not zero, and the same in every kernel. It is even, since C++ marks virtual members with the low bit.
  uint64_t functionAddress(uint32_t index) const;

  // These take and give indices of definitions.
  std::vector<uint32_t> indirectCallees(const ptx::Signature& call) const;
  std::vector<uint32_t> callees(uint32_t function) const;      // Once for each call that may reach it.
  std::vector<uint32_t> reachableFrom(uint32_t kernel) const;  // The kernel is first.
  SharedLayout sharedLayout(uint32_t kernel) const;

  abi::ModuleFacts facts() const;

 private:
  void read(const ParseOptions& options);
  void layOutVariables();
  void findAddressedFunctions();
  abi::KernelFacts kernelFacts(uint32_t index) const;
  abi::VariableFacts variableFacts(uint32_t index, std::vector<abi::Relocation>& relocations) const;

  ptx::Module syntax_;
  std::vector<uint32_t> allocated_;  // The variables that lie in the allocation, in order.
  std::vector<uint64_t> offsets_;
  uint64_t variableBytes_ = 0;
  uint32_t constBytes_ = 0;
  std::vector<uint32_t> addressed_;
};

// PTX's own offsets: each parameter at its alignment.
std::vector<abi::Parameter> layOutParameters(const ptx::Function& kernel);

}  // namespace ferry::frontend
