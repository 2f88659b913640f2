#pragma once

#include <span>

#include "spirv_emit/module_builder.h"
#include "spirv_emit/outliner.h"

namespace ferry::spirv {

// The kernel's arguments and its memory, and all that touches them.
class MemoryEmitter {
 public:
  MemoryEmitter(ModuleBuilder& module, Outliner& outliner, const abi::KernelLayout& layout, const abi::Target& target)
      : module_(module), outliner_(outliner), layout_(layout), target_(target) {}

  // Opens the function, and fills the start of its first block.
  void beginKernel(Id kernel, Id firstLabel);

  // What Access::stride multiplies.
  void strideBy(Id index) { lane_ = module_.value(spv::Op::OpSConvert, module_.type(ir::kI64), {index}); }
  // Makes accesses at this global address go through a pointer to `base`.
  void treatAsOffset(Id address, Id base, Id offset) { sums_[address] = {base, offset}; }

  // `operands` are the ids of the instruction's.
  Id load(const ir::Instruction& load, std::span<const Id> operands);
  void store(const ir::Instruction& store, std::span<const Id> operands);
  Id atomic(const ir::Instruction& atomic, std::span<const Id> operands);
  Id pointer(const ir::Access& access, Id address, ir::Type pointee);

  void fence(ir::Order order, spv::Scope scope);
  void fence(ir::Order order, ir::Scope scope);
  void barrier(spv::Scope scope, ir::Space fenced = ir::Space::Global);  // Shared memory is always fenced.

 private:
  Id word(uint32_t value) { return module_.constant(ir::kI32, value); }
  Id scope(ir::Scope scope);
  Id bytePointer(spv::StorageClass storage) { return module_.pointerType(storage, module_.type(ir::kI8)); }
  Id localWord(Id address, int32_t offset);
  Id globalPointer(Id type, Id address);
  Id wordArray(spv::StorageClass storage, uint32_t bytes);
  Id accessOutOfLine(const ir::Access& access, Id address, ir::Type type, Id stored = 0);
  Id cast(Id value, ir::Type from, ir::Type to);
  spv::StorageClass storageOf(const ir::Access& access) const;
  bool isAtomic(const ir::Access& access, ir::Type type);
  Id pointerPastCaches(const ir::Access& access, Id address, ir::Type pointee, bool isStore);
  Operands memoryOperands(const ir::Access& access, ir::Type type) const;
  void release(const ir::Access& access);
  void acquire(const ir::Access& access);

  ModuleBuilder& module_;
  Outliner& outliner_;
  const abi::KernelLayout& layout_;
  const abi::Target& target_;
  Id parameters_ = 0, shared_ = 0, local_ = 0;  // Byte pointers.
  Id localWords_ = 0, lane_ = 0;
  std::map<Id, std::pair<Id, Id>> sums_;
};

}  // namespace ferry::spirv
