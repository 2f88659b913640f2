// The IR of one kernel, with all that it calls. docs/compiler.md has a sample, and docs/glossary.md the terms.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "abi/kernel.h"
#include "ir/graph.h"
#include "ir/ops.h"
#include "ir/type.h"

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
  uint32_t id = 0;         // Below Function::instructionCount(), so an analysis keeps its results in a vector.
  uint64_t immediate = 0;  // The table in ops.h says what it is.
  const char* callee = nullptr;
  std::vector<Instruction*> operands;
  Block* block = nullptr;  // Null for a Constant or Undefined: those are pooled, and available everywhere.

  bool has(unsigned traits) const { return infoOf(op).traits & traits; }
  bool isConstant() const { return op == Op::Constant; }
  bool is(uint64_t bits) const { return op == Op::Constant && immediate == bits; }
  bool endsThread() const { return op == Op::Exit || op == Op::Trap; }
  bool accesses(Space space) const {
    return (op == Op::Load || op == Op::Store || op == Op::Atomic) && access.space == space;
  }
  // A barrier, a warp operation, a fence, an atomic or a volatile access.
  bool synchronises() const { return has(kConvergent) || access.order != Order::Weak || op == Op::Atomic; }
  // Whether it can tell which threads run it together. An atomic cannot, since threads take those in any order.
  bool seesConvergence() const { return synchronises() && op != Op::Atomic; }
};

using Value = Instruction*;

struct Block {
  uint32_t id = 0;                   // Its index in Function::blocks.
  std::vector<Value> instructions;   // Phis first; a terminator last.
  std::vector<Block*> successors;    // All different.
  std::vector<Block*> predecessors;  // Function::sortBlocks brings it up to date.
  std::string name;                  // Only if it was parsed from text that names it.

  std::span<const Value> phis() const;
  Value terminator() const { return instructions.back(); }
  size_t edgeFrom(const Block* predecessor) const;  // The index of its operand in each phi.
  bool contains(Op op) const;
};

// A mutable register, as PTX has. Passes that rewire control flow turn values into these for a while (passes/ssa.h).
enum class Variable : uint32_t {};

// A stack slot: a piece of a thread's local memory.
struct Slot {
  uint32_t size = 0;
  uint32_t alignment = 1;

  bool operator==(const Slot&) const = default;
};

// SPIR-V lists a constant array's elements in one instruction, whose length has 16 bits.
inline constexpr size_t kMaxTableEntries = 65'532;

// How far a function has been lowered. From Ssa on, the invariants accumulate, and the verifier checks them.
enum class Stage : uint8_t {
  Variables,  // As the front end leaves it: values travel through Read and Write, and there are no phis.
  Ssa,        // There are phis, and no variables.
  Addressed,  // Every access has an address space: none is generic.
  Reducible,  // Every loop has one entry.
  Flushed,    // No instruction has `flushes` set.
  Exiting,    // Every block can reach an exit.
  LockStep,   // It is right if warps run in lock step, and has no NamedBarrier.
  LaidOut,    // Function::layout is set. Slots, dynamic shared memory and hidden arguments are plain addresses.
};

class Function {
 public:
  std::string name;
  Stage stage = Stage::Variables;
  // The entry is first, and has no predecessor. Between passes they are *sorted*: see sortBlocks.
  std::vector<std::unique_ptr<Block>> blocks;
  std::vector<Type> variables;
  std::vector<Slot> slots;
  std::vector<uint64_t> table;  // Read-only data, of at most kMaxTableEntries.
  uint32_t parameterBytes = 0;
  uint32_t sharedBytes = 0;  // Static.
  uint32_t dynamicSharedAlignment = 1;
  uint32_t sharedOverflowStart = 0;  // As in abi::Variant.

  std::optional<abi::Dim3> blockShape;  // If the kernel serves only one.
  uint32_t maxThreads = abi::kMaxThreadsPerBlock;
  // A CUDA block is launched flat, as a work-group of one dimension, in which the low five bits of LocalId are the
  // lane. If this is set, the work-group has two dimensions instead: rows of so many threads (passes::launchInRows).
  uint32_t rowLength = 0;
  uint32_t subGroupSize = abi::kWarpSize;  // Less only if no instruction depends on which threads share a warp.
  bool flushesEverywhere = false;          // The device is to flush f32 subnormals throughout.
  abi::KernelLayout layout;

  std::map<uint32_t, std::string> valueNames;  // By id. Only for values that were parsed from text that names them.

  uint32_t threadsInRow() const { return rowLength ? rowLength : maxThreads; }
  Block* entry() const { return blocks.front().get(); }
  // In the order of the blocks. The function must not change meanwhile.
  auto instructions() const {
    return blocks | std::views::transform([](const auto& block) -> auto& { return block->instructions; }) |
           std::views::join;
  }
  bool contains(Op op) const;

  Block* addBlock();
  Variable addVariable(Type type);
  uint32_t addSlot(Slot slot);
  uint32_t reserveSharedWords(uint32_t count);  // Returns their address.

  // Makes an instruction that is in no block yet.
  Value create(Instruction instruction);
  Value constant(Type type, uint64_t bits);
  Value undefined(Type type);
  uint32_t instructionCount() const { return static_cast<uint32_t>(instructions_.size()); }  // Removed ones too.

  Graph graph() const;  // The control-flow graph, by the blocks' ids.

  // Drops unreachable blocks, puts the rest in reverse post-order, and updates ids and predecessors. In SSA form edges
  // may only have been removed since the last call; phis lose the operands of those.
  void sortBlocks();

 private:
  Value pooled(Op op, Type type, uint64_t bits);

  std::deque<Instruction> instructions_;
  std::map<std::pair<uint64_t, uint32_t>, Value> pool_;
};

}  // namespace ferry::ir
