#include "ir/analysis/uniformity.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/analysis/spin_loops.h"

namespace ferry::ir {
namespace {

constexpr unsigned kLaneBits = 5;
constexpr unsigned kSearchDepth = 6;

// The divergence of a value's bits from `firstBit` up, given its table from ThreadValues and the lanes in a warp.
Divergence divergenceIn(const std::vector<uint64_t>& table, uint32_t lanes, unsigned firstBit = 0) {
  Divergence result = Divergence::Uniform;
  for (size_t thread = 1; thread < table.size(); ++thread) {
    if (table[thread] >> firstBit == table[thread - 1] >> firstBit) continue;
    if (thread % lanes) return Divergence::PerLane;
    result = Divergence::PerWarp;
  }
  return result;
}

unsigned trailingZeros(Value value, unsigned depth) {
  if (value->isConstant()) return std::countr_zero(value->immediate);
  if (depth == 0) return 0;
  auto of = [&](unsigned index) { return trailingZeros(value->operands[index], depth - 1); };
  switch (value->op) {
    case Op::Mul: return of(0) + of(1);
    case Op::Shl: return of(0) + (value->operands[1]->isConstant() ? value->operands[1]->immediate : 0);
    case Op::And: return std::max(of(0), of(1));
    case Op::Add:
    case Op::Sub: return std::min(of(0), of(1));
    case Op::ZExt:
    case Op::SExt:
    case Op::Trunc: return of(0);
    default: return 0;
  }
}

}  // namespace

Uniformity::Uniformity(const ControlFlow& control)
    : control_(control),
      threadValues_(control.function()),
      values_(control.function().instructionCount()),
      blocks_(control.function().blocks.size()),
      latchBranches_(blocks_.size()),
      spins_(blocks_.size()) {
  const Function& function = control.function();
  const uint32_t lanes = function.rowLength ? function.rowLength : abi::kWarpSize;
  for (Value instruction : function.instructions())
    values_[instruction->id] = divergenceIn(threadValues_.of(instruction), lanes);
  for (uint32_t block = 0; block < blocks_.size(); ++block) {
    if (control.loops().isHeader(block)) latchBranches_[block] = control.allControlDependences(block, block);
  }
  for (uint32_t loop : findSpinLoops(control)) spins_[loop] = true;

  while (std::exchange(changed_, false)) {
    for (const auto& block : function.blocks) update(*block);
  }
}

void Uniformity::raise(Divergence& divergence, Divergence to) {
  changed_ |= to > divergence;
  divergence = std::max(divergence, to);
}

void Uniformity::update(const Block& block) {
  BlockState& state = blocks_[block.id];
  for (uint32_t branch : control_.controlDependences(block.id))
    raise(state.control, std::max(ofBranch(branch), ofBlock(branch)));
  for (uint32_t branch : latchBranches_[block.id]) raise(state.iteration, ofBranch(branch));
  if (spins_[block.id]) raise(state.turns, std::max({Divergence::PerWarp, state.control, state.iteration}));

  Divergence turns = state.turns;
  for (Value instruction : block.instructions) {
    if (instruction->op == Op::Barrier) turns = std::min(turns, state.control);
    if (threadValues_.of(instruction).empty()) raise(values_[instruction->id], infer(*instruction, turns));
  }

  raise(state.branch, values_[block.terminator()->id]);

  const Divergence exits =
      control_.hasEarlyExit(block.id) ? std::max({state.exits, state.control, state.branch}) : state.exits;
  for (const Block* next : block.successors) {
    raise(blocks_[next->id].exits, exits);
    raise(blocks_[next->id].turns, turns);
  }
}

bool Uniformity::hasWholeWarps(uint32_t block) const {
  const Function& function = control_.function();
  return function.blockShape && function.maxThreads % abi::kWarpSize == 0 &&
         std::max(blocks_[block].control, blocks_[block].exits) < Divergence::PerLane;
}

Divergence Uniformity::ofValue(Value value, uint32_t user) const {
  Divergence result = values_[value->id];
  if (!value->block || !threadValues_.of(value).empty()) return result;
  const Loops& loops = control_.loops();
  for (uint32_t loop = loops.innermost(value->block->id); !loops.contains(loop, user); loop = loops.parent(loop)) {
    result = std::max(result, ofLoop(loop));
  }
  return result;
}

// Whether the lanes of a warp differ at most in the low five bits, as they do in a thread's global index.
bool Uniformity::sharesHighBits(Value value, uint32_t user, unsigned depth) const {
  if (ofValue(value, user) < Divergence::PerLane) return true;
  if (!threadValues_.of(value).empty())
    return divergenceIn(threadValues_.of(value), abi::kWarpSize, kLaneBits) < Divergence::PerLane;
  if (depth == 0) return false;
  auto shares = [&](unsigned index) { return sharesHighBits(value->operands[index], user, depth - 1); };
  auto isWarpMultiple = [&](unsigned index) {
    return trailingZeros(value->operands[index], kSearchDepth) >= kLaneBits;
  };
  switch (value->op) {
    case Op::Add: return (isWarpMultiple(0) || isWarpMultiple(1)) && shares(0) && shares(1);
    case Op::And:
    case Op::Or: return shares(0) && shares(1);
    case Op::ZExt:
    case Op::SExt:
    case Op::Trunc: return shares(0);
    default: return false;
  }
}

Divergence Uniformity::infer(const Instruction& instruction, Divergence turns) const {
  using enum Divergence;
  const uint32_t block = instruction.block->id;
  auto of = [&](unsigned index) { return ofValue(instruction.operands[index], block); };
  Divergence result = Uniform;
  for (Value operand : instruction.operands) result = std::max(result, ofValue(operand, block));

  // For an operation that may drop the bits in which lanes differ, as `tid >> 5` and `tid < 64` do.
  auto ignoresLaneBits = [&](bool ignores) {
    bool applies = ignores && of(1) < PerLane && sharesHighBits(instruction.operands[0], block, kSearchDepth);
    return applies ? std::min(result, PerWarp) : result;
  };
  switch (instruction.op) {
    case Op::Phi:
      for (uint32_t branch : control_.syncDependences(block)) result = std::max(result, ofBranch(branch));
      return result;
    case Op::Load: {
      const Access& access = instruction.access;
      if (access.space == Space::Local || access.stride || access.order != Order::Weak) return PerLane;
      return access.invariant || access.space == Space::Param ? result : std::max(result, turns);
    }
    case Op::CallReading: return std::max(result, turns);
    case Op::LocalId:
    case Op::Atomic:
    case Op::CallWithEffects:
    case Op::CallCollective:
    case Op::LoadTiles:
    case Op::MatrixProduct:
    case Op::UnitProduct: return PerLane;
    case Op::ActiveMask: return std::max(PerWarp, turns);
    case Op::Ballot:
    case Op::NamedBarrier: return PerWarp;
    case Op::Shuffle:
      if (!hasWholeWarps(block)) return std::max(PerWarp, of(2));  // An absent lane gives 0, whatever the others hold.
      return of(1) == Uniform ? Uniform : std::max(PerWarp, std::min(of(1), of(2)));
    case Op::LShr:
    case Op::AShr:
      return ignoresLaneBits(instruction.operands[1]->isConstant() && instruction.operands[1]->immediate >= kLaneBits);
    case Op::And:
    case Op::ULt:
    case Op::SLt: return ignoresLaneBits(trailingZeros(instruction.operands[1], kSearchDepth) >= kLaneBits);
    default: return result;
  }
}

}  // namespace ferry::ir
