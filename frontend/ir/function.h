// The IR of one kernel, with all that it calls.
//
// It has two forms. In *variable form* there are no phis, values travel between blocks through Read and Write, and the
// control flow can be rewired freely. In *SSA form* there are phis and no variables. passes/ssa.h converts between
// them.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "abi/kernel.h"
#include "frontend/analysis/graph.h"
#include "frontend/ir/ops.h"
#include "frontend/ir/type.h"

namespace ferry::ir {

struct Block;

// An instruction is also the value that it yields.
struct Instruction {
  Op op = Op::Undefined;
  Type type;
  Rounding rounding = Rounding::NearestEven;
  bool flushes = false;      // Subnormal f32 operands and results count as zero.
  bool mayContract = false;  // PTX lets this FMul, FAdd or FSub be fused.
  Access access;
  uint32_t id = 0;  // Below Function::instructionCount().
  uint64_t immediate = 0;
  const char* callee = nullptr;
  std::vector<Instruction*> operands;
  Block* block = nullptr;  // Null for a Constant or Undefined: those are pooled, and available everywhere.

  bool has(unsigned traits) const { return infoOf(op).traits & traits; }
  bool isConstant() const { return op == Op::Constant; }
  bool is(uint64_t bits) const { return op == Op::Constant && immediate == bits; }
  bool involvesOthers() const { return has(kConverges) || access.order != Order::Weak || op == Op::Atomic; }
  bool accesses(Space space) const {
    return (op == Op::Load || op == Op::Store || op == Op::Atomic) && access.space == space;
  }
};

using Value = Instruction*;

struct Block {
  uint32_t id = 0;                   // Its index in Function::blocks.
  std::vector<Value> instructions;   // Phis first; a terminator last.
  std::vector<Block*> successors;    // All different.
  std::vector<Block*> predecessors;  // Function::sortBlocks brings it up to date.

  std::span<const Value> phis() const;
  Value terminator() const { return instructions.back(); }
};

enum class Variable : uint32_t {};

// A piece of a thread's local memory.
struct Slot {
  uint32_t size = 0;
  uint32_t alignment = 1;
};

class Function {
 public:
  std::string name;
  std::vector<std::unique_ptr<Block>> blocks;  // The entry is first, and has no predecessor.
  std::vector<Type> variables;
  std::vector<Slot> slots;
  uint32_t sharedBytes = 0;  // Static.
  uint32_t dynamicSharedAlignment = 1;

  std::optional<abi::Dim3> blockShape;  // If the kernel serves only one.
  uint32_t maxThreads = abi::kMaxThreadsPerBlock;
  // If set, the block is launched as rows of so many threads. ThreadIndex is then the place in a row, or with an
  // `immediate` of 1 the row.
  uint32_t rowLength = 0;
  uint32_t subGroupSize = abi::kWarpSize;  // Less only if the kernel cannot tell.
  bool flushesEverywhere = false;          // The device is to flush f32 subnormals throughout.

  uint32_t threadsInRow() const { return rowLength ? rowLength : maxThreads; }
  Block* entry() const { return blocks.front().get(); }
  // In the order of the blocks. The function must not change meanwhile.
  auto instructions() const {
    return blocks | std::views::transform([](const auto& block) -> auto& { return block->instructions; }) |
           std::views::join;
  }

  Block* addBlock();
  Variable addVariable(Type type);
  uint32_t addSlot(Slot slot);
  uint32_t reserveSharedWords(uint32_t count);  // Returns their address.

  // Makes an instruction that is in no block yet.
  Value create(Instruction instruction);
  Value constant(Type type, uint64_t bits);
  Value undefined(Type type);
  uint32_t instructionCount() const { return static_cast<uint32_t>(instructions_.size()); }

  Graph graph() const;  // Of the blocks, by id.

  // Drops unreachable blocks, puts the rest in reverse post-order, and updates ids and predecessors. In SSA form edges
  // may only have been removed since the last call; phis lose the operands of those.
  void sortBlocks();

 private:
  Value pooled(Op op, Type type, uint64_t bits);

  std::deque<Instruction> instructions_;
  std::map<std::pair<uint64_t, uint32_t>, Value> pool_;
};

std::string toString(const Instruction& instruction);
std::string toString(const Function& function);

// Throws an Error that shows the first faulty instruction.
void verify(const Function& function);

}  // namespace ferry::ir
