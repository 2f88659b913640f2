#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "frontend/ptx/module.h"
#include "ir/builder.h"

namespace ferry::frontend {

class KernelLowering;

// Arguments and results travel as integers of up to eight bytes.
using Words = std::vector<ir::Value>;
std::vector<ir::Type> wordsOfSize(uint64_t bytes);

// One copy of a PTX function in the kernel's IR: its registers, labels and local memory.
class Frame {
 public:
  // A frame that may be active more than once keeps its local memory on the stack.
  Frame(KernelLowering& kernel, uint32_t function, bool isReentrant);

  KernelLowering& kernel() const { return kernel_; }
  uint32_t function() const { return function_; }
  const ptx::Body& body() const { return body_; }
  bool isKernel() const;
  bool isSystemCall() const;
  ptx::Dialect dialect() const;

  ir::Variable variableOf(const ptx::Operand& reg);
  ir::Variable carry();
  // All that it has made so far, and those that it has adopted.
  const std::vector<ir::Variable>& variables() const { return variables_; }
  ir::Variable addVariable(ir::Type type);

  ptx::StateSpace spaceOf(const ptx::Operand& name) const;
  bool isKernelParameter(const ptx::Operand& name) const;
  ir::Value addressOfSlot(ir::Builder& builder, uint32_t slot);

  ir::Block* blockAt(const ptx::Operand& label);
  ir::Block* start() const { return start_; }  // Where enter() binds the arguments.
  ir::Block* returnBlock() const { return returnBlock_; }

  // Binds the arguments and jumps to the body.
  void enter(ir::Builder& builder, std::span<const ir::Value> arguments);
  // Moves to the return block, and gives the results.
  Words leave(ir::Builder& builder);
  // Lowers the body. Faults go to the kernel's diagnostics.
  void lower();

  // Of an argument or a result: a register, a constant or a .param variable, of `bytes` bytes.
  void appendWords(ir::Builder& builder, const ptx::Operand& operand, uint64_t bytes, Words& words);
  void takeWords(ir::Builder& builder, const ptx::Operand& operand, uint64_t bytes, std::span<const ir::Value>& words);

 private:
  const ptx::Unit& unit() const;
  void placeSlots(bool isReentrant);
  void lowerStatement(ir::Builder& builder, const ptx::Statement& statement);

  struct SlotHome {
    bool onStack = false;
    uint32_t where = 0;  // The IR's slot, or else an offset: from the frame's start, or in the kernel's parameters.
  };

  KernelLowering& kernel_;
  uint32_t function_;
  const ptx::Body& body_;
  std::unordered_map<uint32_t, ir::Variable> registers_;
  std::vector<ir::Variable> variables_;
  std::optional<ir::Variable> carry_;
  std::vector<SlotHome> slots_;
  ir::Slot stackFrame_;
  std::optional<ir::Variable> frameStart_, stackAtEntry_;
  std::vector<ir::Block*> blocks_;  // By statement; null where no branch leads.
  ir::Block *start_, *returnBlock_;
};

}  // namespace ferry::frontend
