// Reads all that lies outside the bodies of functions, and records what each id stands for.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <map>
#include <string>

#include "amdgpu_emit/spirv_reader/instruction.h"
#include "amdgpu_emit/spirv_reader/reader.h"

namespace ferry::amdgpu {

// What OpName and OpDecorate say about an id.
struct Annotations {
  std::string_view name;
  llvm::MaybeAlign alignment;
  std::optional<spv::BuiltIn> builtIn;
  bool isConstant = false, isPacked = false, isByValue = false;
};

class ModuleReader {
 public:
  ModuleReader(llvm::Module& module, const AddressSpaces& spaces, Id bound)
      : module_(module), spaces_(spaces), entries_(bound) {}

  // An instruction that comes before the first function.
  void read(const Instruction& instruction);
  // `function` runs from OpFunction to OpFunctionEnd.
  void declareFunction(std::span<const Instruction> function);

  llvm::Type* type(Id id) const;
  llvm::Value* value(Id id) const;
  // The element type of a SPIR-V pointer type. LLVM's pointers have none.
  llvm::Type* pointee(Id pointerType) const { return entries_[pointerType].pointee; }
  Id typeIdOf(Id value) const { return entries_[value].typeId; }
  Annotations annotations(Id id) const { return annotations_.lookup(id); }
  const ExecutionModes& modes() const { return modes_; }

  void define(const Instruction& instruction, llvm::Value* value);
  llvm::Function* builtIn(const std::string& name, llvm::FunctionType* type);

 private:
  struct Entry {
    llvm::Value* value = nullptr;  // For a value,
    Id typeId = 0;
    llvm::Type *type = nullptr, *pointee = nullptr;  // and for a type.
  };

  void readExecutionMode(const Instruction& instruction);
  void readDecoration(const Instruction& instruction);
  llvm::Type* readType(const Instruction& instruction);
  llvm::Constant* readConstant(const Instruction& instruction);
  llvm::GlobalVariable* readVariable(const Instruction& instruction);
  unsigned addressSpace(spv::StorageClass storage) const;

  llvm::Module& module_;
  AddressSpaces spaces_;
  std::vector<Entry> entries_;  // By id.
  llvm::DenseMap<Id, Annotations> annotations_;
  std::map<std::pair<std::string, llvm::FunctionType*>, llvm::Function*> builtIns_;
  Id entryPoint_ = 0;
  std::string_view entryPointName_;
  ExecutionModes modes_;
};

}  // namespace ferry::amdgpu
