#include "ir/verifier.h"

#include <algorithm>
#include <bit>

#include "ir/analysis/dominators.h"
#include "ir/text.h"
#include "ir/text/spellings.h"
#include "support/error.h"

namespace ferry::ir {
namespace {

bool takes(const Instruction& instruction, std::initializer_list<Type> types) {
  return std::ranges::equal(instruction.operands, types, {}, &Instruction::type);
}

bool isData(Type type) { return type.bits() >= 8 && std::has_single_bit(type.elements) && type.elements <= 16; }

bool isProduct(const Instruction& product) {
  if (product.operands.size() != kProductC + 1) return false;
  const Type sums = (MatrixInput(product.immediate) <= MatrixInput::Tf32 ? kF32 : kI32).vector(product.type.elements);
  const Type a = kI32.vector(product.operands[kProductA]->type.elements);
  const Type b = kI32.vector(product.operands[kProductB]->type.elements);
  const unsigned tiles = sums.elements / 4, slices = a.elements / 2;
  const bool hasPtxShape = (slices == 1 || slices == 2) && b.elements == slices * tiles;
  return product.type == sums && (tiles == 1 || tiles == 2) && takes(product, {kI32, a, b, sums}) &&
         (product.op == Op::UnitProduct || hasPtxShape);
}

bool ownRuleHolds(const Function& function, const Instruction& instruction) {
  const Type type = instruction.type;
  const auto& operands = instruction.operands;
  auto typeOf = [&](size_t index) { return index < operands.size() ? operands[index]->type : kVoid; };
  auto allAre = [&](Type wanted) { return std::ranges::all_of(operands, [&](Value v) { return v->type == wanted; }); };
  Space space = instruction.access.space;
  Type address = space == Space::Generic || space == Space::Global ? kI64 : kI32;
  switch (instruction.op) {
    case Op::Phi: return operands.size() == instruction.block->predecessors.size() && allAre(type);
    case Op::Read: return operands.empty() && type == function.variables[instruction.immediate];
    case Op::Write: return takes(instruction, {function.variables[instruction.immediate]});
    case Op::Bitcast: return operands.size() == 1 && isData(type) && typeOf(0).bits() == type.bits();
    case Op::Select: return takes(instruction, {kBool, type, type});
    case Op::Vector: return isData(type) && operands.size() == type.elements && allAre(type.element());
    case Op::Extract: return operands.size() == 1 && typeOf(0).element() == type;
    case Op::ToGeneric:
      return type == kI64 && takes(instruction, {kI32}) && (space == Space::Shared || space == Space::Local);
    case Op::SharedPointer: return type == kSharedPointer && takes(instruction, {kI32});
    case Op::Load: return isData(type) && takes(instruction, {address});
    case Op::TableEntry: return type == kI64 && takes(instruction, {kI32});
    case Op::Store: return isData(typeOf(1)) && takes(instruction, {address, typeOf(1)}) && space != Space::Param;
    case Op::Atomic:
      if (AtomicOp(instruction.immediate) == AtomicOp::FAdd ? type != kF32 : type != kI32 && type != kI64) return false;
      return AtomicOp(instruction.immediate) == AtomicOp::CompareExchange ? takes(instruction, {address, type, type})
                                                                          : takes(instruction, {address, type});
    case Op::Call:
    case Op::CallReading:
    case Op::CallWithEffects: return instruction.callee != nullptr;
    case Op::CallCollective: return instruction.callee && typeOf(0) == kI32;
    case Op::LoadTiles:
      return isData(type) && type.element() == kI32 && type.elements <= 4 && takes(instruction, {kI32, kI32});
    case Op::MatrixProduct:
    case Op::UnitProduct: return isProduct(instruction);
    case Op::Shuffle: return type == kI32 && takes(instruction, {kI32, kI32, kI32});
    case Op::Ballot: return type == kI32 && takes(instruction, {kI32, kBool});
    case Op::WarpSync:
    case Op::Switch: return takes(instruction, {kI32});
    case Op::NamedBarrier: return type == kI32 && takes(instruction, {kI32, kI32, kBool});
    case Op::Branch: return takes(instruction, {kBool});
    default: return false;
  }
}

Type typeOfNullary(const Instruction& instruction) {
  return instruction.has(kEffects) ? kVoid : instruction.op == Op::Hidden ? kI64 : kI32;
}

bool isWellTyped(const Function& function, const Instruction& instruction) {
  const Type type = instruction.type;
  const Type first = instruction.operands.empty() ? kVoid : instruction.operands[0]->type;
  const bool unary = instruction.operands.size() == 1;
  switch (infoOf(instruction.op).typing) {
    case Typing::Nullary: return instruction.operands.empty() && type == typeOfNullary(instruction);
    case Typing::IntUnary: return type.isInteger() && takes(instruction, {type});
    case Typing::IntBinary: return type.isInteger() && takes(instruction, {type, type});
    case Typing::Bitwise: return (type.isInteger() || type == kBool) && takes(instruction, {type, type});
    case Typing::Shift: return type.isInteger() && takes(instruction, {type, kI32});
    case Typing::IntCompare: return type == kBool && first.isInteger() && takes(instruction, {first, first});
    case Typing::FloatUnary: return type.isFloat() && takes(instruction, {type});
    case Typing::FloatBinary: return type.isFloat() && takes(instruction, {type, type});
    case Typing::FloatTernary: return type.isFloat() && takes(instruction, {type, type, type});
    case Typing::FloatCompare: return type == kBool && first.isFloat() && takes(instruction, {first, first});
    case Typing::Narrow: return unary && type.isInteger() && first.isInteger() && type.bits() < first.bits();
    case Typing::Widen: return unary && type.isInteger() && first.isInteger() && type.bits() > first.bits();
    case Typing::IntToFloat: return unary && type.isFloat() && first.isInteger();
    case Typing::FloatToInt: return unary && type.isInteger() && first.isFloat();
    case Typing::FloatToFloat: return unary && type.isFloat() && first.isFloat() && type != first;
    case Typing::Own: return ownRuleHolds(function, instruction);
  }
  return false;
}

bool hasItsSuccessors(const Block& block) {
  std::vector<Block*> sorted = block.successors;
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) != sorted.end()) return false;
  switch (block.terminator()->op) {
    case Op::Exit:
    case Op::Trap: return sorted.empty();
    case Op::Jump: return sorted.size() == 1;
    case Op::Branch: return sorted.size() == 2;
    default: return sorted.size() >= 2;
  }
}

bool hasValidImmediate(const Function& function, const Instruction& instruction) {
  const Immediate kind = infoOf(instruction.op).immediate;
  const uint64_t immediate = instruction.immediate;
  switch (kind) {
    case Immediate::None:
    case Immediate::Bits: return immediate == 0;
    case Immediate::Element: return !instruction.operands.empty() && immediate < instruction.operands[0]->type.elements;
    case Immediate::Variable: return immediate < function.variables.size();
    case Immediate::Slot: return immediate < function.slots.size();
    default: return immediate < text::wordsFor(kind).size();
  }
}

// The first stage at which the instruction may no longer stand, if there is one.
std::optional<Stage> stageThatRemoves(const Instruction& instruction) {
  if (instruction.accesses(Space::Generic) || instruction.access.asynchronous) return Stage::Addressed;
  if (instruction.flushes) return Stage::Flushed;
  switch (instruction.op) {
    case Op::Read:
    case Op::Write: return Stage::Ssa;
    case Op::AwaitCopies:
    case Op::ToGeneric: return Stage::Addressed;
    case Op::NamedBarrier: return Stage::LockStep;
    case Op::LoadTiles:
    case Op::MatrixProduct:
    case Op::Hidden:
    case Op::SlotAddress:
    case Op::DynamicShared: return Stage::LaidOut;
    default: return std::nullopt;
  }
}

class Verifier {
 public:
  explicit Verifier(const Function& function)
      : function_(function), placed_(function.instructionCount()), passed_(placed_.size()) {}

  void run() {
    checkGraph();
    const Dominators dominators(function_);
    checkLoops(dominators);
    for (Value instruction : function_.instructions()) placed_[instruction->id] = true;
    for (const auto& block : function_.blocks) {
      for (size_t phis = block->phis().size(), index = 0; Value instruction : block->instructions) {
        require(*block, instruction, index++ < phis || instruction->op != Op::Phi, "a phi follows another instruction");
        checkInstruction(*block, instruction);
        checkOperands(*block, instruction, dominators);
        passed_[instruction->id] = true;
      }
    }
  }

 private:
  void require(const Block& block, Value instruction, bool holds, std::string_view fault) const {
    if (holds) return;
    fail(Failure::Internal, "bad IR in {} at stage {}, b{}: {}{}", function_.name, toString(function_.stage), block.id,
         fault, instruction ? "\n  " + toString(function_, *instruction) : "");
  }

  void checkGraph() const {
    std::vector<size_t> edgesSeen(function_.blocks.size());
    for (uint32_t id = 0; const auto& block : function_.blocks) {
      require(*block, nullptr, block->id == id++, "the block's id is not its index");
      require(*block, nullptr, !block->instructions.empty(), "the block is empty");
      require(*block, block->terminator(), block->terminator()->has(kTerminator), "the block has no terminator");
      require(*block, block->terminator(), hasItsSuccessors(*block), "wrong successors");
      for (const Block* next : block->successors) {
        const size_t edge = edgesSeen.at(next->id)++;
        require(*next, nullptr, edge < next->predecessors.size() && next->predecessors[edge] == block.get(),
                "the predecessors are out of date");
      }
    }
    for (const auto& block : function_.blocks) {
      const std::vector<Block*>& from = block->predecessors;
      require(*block, nullptr, edgesSeen[block->id] == from.size(), "the predecessors are out of date");
      require(*block, nullptr, block->id > 0 || from.empty(), "the entry has a predecessor");
      require(*block, nullptr, block->id == 0 || (!from.empty() && from[0]->id < block->id), "blocks are not sorted");
    }
  }

  void checkLoops(const Dominators& dominators) const {
    std::vector<bool> exits;
    for (const auto& block : function_.blocks) exits.push_back(block->successors.empty());
    markReachable(reversed(function_.graph()), exits);
    for (const auto& block : function_.blocks) {
      require(*block, nullptr, function_.stage < Stage::Exiting || exits[block->id], "no exit can be reached");
      for (const Block* next : block->successors) {
        const bool isReducible = next->id > block->id || dominators.dominates(next, block.get());
        require(*next, nullptr, function_.stage < Stage::Reducible || isReducible, "the loop has several entries");
      }
    }
  }

  void checkInstruction(const Block& block, Value instruction) const {
    auto check = [&](bool holds, std::string_view fault) { require(block, instruction, holds, fault); };
    const Op op = instruction->op;
    check(instruction->block == &block, "the instruction names another block");
    check(op != Op::Constant && op != Op::Undefined, "a constant stands in a block");
    check(!instruction->has(kTerminator) || instruction == block.terminator(), "a terminator is not last");
    check(hasValidImmediate(function_, *instruction), "the immediate is out of range");
    check(isWellTyped(function_, *instruction), "wrong operand or result types");
    check(op != Op::LocalId || instruction->immediate < (function_.rowLength ? 2 : 1), "the launch has no such axis");
    const std::optional<Stage> removal = stageThatRemoves(*instruction);
    check(!removal || function_.stage < *removal, "this must have been lowered by this stage");
    check(op != Op::Phi || function_.stage >= Stage::Ssa, "a phi stands before SSA form");
  }

  void checkOperands(const Block& block, Value instruction, const Dominators& dominators) const {
    const bool isPhi = instruction->op == Op::Phi;
    for (size_t edge = 0; Value operand : instruction->operands) {
      const Block* user = isPhi ? block.predecessors[edge++] : &block;
      if (operand->isConstant() || operand->op == Op::Undefined) continue;
      require(block, instruction, placed_[operand->id], "an operand has been removed");
      require(block, instruction,
              operand->block == user ? isPhi || passed_[operand->id] : dominators.dominates(operand->block, user),
              "an operand does not dominate its use");
    }
  }

  const Function& function_;
  std::vector<bool> placed_, passed_;  // By instruction: it is in some block; it has been checked.
};

}  // namespace

void verify(const Function& function) { Verifier(function).run(); }

}  // namespace ferry::ir
