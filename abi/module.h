// What the driver learns of a module when it loads it, before any kernel is translated.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "abi/kernel.h"

namespace ferry::abi {

struct Parameter {
  uint32_t offset = 0;
  uint32_t size = 0;
};

struct KernelFacts {
  std::string name;
  std::vector<Parameter> parameters;
  uint32_t parameterBytes = 0;  // The end of the last parameter.
  uint32_t sharedBytes = 0;     // Static, with that of the functions that it calls.
  uint32_t constBytes = 0;      // Of the whole module.
  uint32_t localBytes = 0;
  uint32_t statements = 0;              // Of its own body.
  std::optional<Dim3> maxThreads;       // .maxntid
  std::optional<Dim3> requiredThreads;  // .reqntid
  uint64_t address = 0;                 // By which another kernel launches it.

  bool isEmpty() const { return statements <= 1; }  // It only returns.
};

// All of a module's variables lie in one allocation, which starts as zeros.
struct VariableFacts {
  // A texture, sampler or surface reference is eight bytes that hold the handle of the object that it is bound to.
  enum class Kind : uint8_t { Global, Const, Managed, Texture, Sampler, Surface };

  std::string name;
  Kind kind = Kind::Global;
  uint64_t offset = 0;
  uint64_t size = 0;
  std::vector<uint8_t> initialBytes;  // May be shorter than the variable.
};

// At `offset` in the allocation go `size` bytes of (its address + `target`), starting from byte `firstByte`.
struct Relocation {
  uint64_t offset = 0;
  uint64_t target = 0;
  uint8_t firstByte = 0;
  uint8_t size = 8;
};

struct ModuleFacts {
  uint32_t ptxVersion = 0;    // 87 for ISA 8.7.
  uint32_t architecture = 0;  // 89 for sm_89.
  std::vector<KernelFacts> kernels;
  std::vector<VariableFacts> variables;
  std::vector<Relocation> relocations;
  uint64_t variableBytes = 0;
  uint64_t variableAlignment = 1;
};

}  // namespace ferry::abi
