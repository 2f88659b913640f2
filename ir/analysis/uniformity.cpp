#include "ir/analysis/uniformity.h"

#include <algorithm>
#include <bit>

namespace ferry::ir {
namespace {

constexpr unsigned kLaneBits = 5;
constexpr unsigned kSearchDepth = 6;

// Of a value's bits from `firstBit` up. A warp has so many lanes.
Divergence variationIn(const std::vector<uint64_t>& table, uint32_t lanes, unsigned firstBit = 0) {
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
      values_(control.function().instructionCount()),
      blocks_(control.function().blocks.size()),
      loops_(blocks_.size()),
      tables_(control.function()) {
  const Function& function = control.function();
  const uint32_t lanes = function.rowLength ? function.rowLength : abi::kWarpSize;
  for (Value instruction : function.instructions())
    values_[instruction->id] = variationIn(tables_.of(instruction), lanes);
  NodeLists repeaters(loops_.size());
  for (uint32_t block = 0; block < loops_.size(); ++block) {
    if (control.loops().isHeader(block)) repeaters[block] = control.allControlDependences(block, block);
  }

  for (bool changed = true; changed;) {
    changed = false;
    auto raise = [&](Divergence& variation, Divergence to) {
      changed |= to > variation;
      variation = std::max(variation, to);
    };
    for (const auto& block : function.blocks) {
      for (uint32_t controller : control.controlDependences(block->id))
        raise(blocks_[block->id], std::max(ofBranch(controller), blocks_[controller]));
      for (uint32_t repeater : repeaters[block->id]) raise(loops_[block->id], ofBranch(repeater));
      for (Value instruction : block->instructions) {
        if (tables_.of(instruction).empty()) raise(values_[instruction->id], infer(*instruction));
      }
    }
  }
}

Divergence Uniformity::ofValue(Value value, uint32_t user) const {
  Divergence result = values_[value->id];
  if (!value->block || !tables_.of(value).empty()) return result;
  const Loops& loops = control_.loops();
  for (uint32_t loop = loops.innermost(value->block->id); !loops.contains(loop, user); loop = loops.parent(loop)) {
    result = std::max(result, loops_[loop]);
  }
  return result;
}

Divergence Uniformity::ofBranch(uint32_t block) const {
  return values_[control_.function().blocks[block]->terminator()->id];
}

// Whether the lanes of a warp differ at most in the low five bits, as they do in a thread's global index.
bool Uniformity::sharesHighBits(Value value, uint32_t user, unsigned depth) const {
  if (ofValue(value, user) < Divergence::PerLane) return true;
  if (!tables_.of(value).empty())
    return variationIn(tables_.of(value), abi::kWarpSize, kLaneBits) < Divergence::PerLane;
  if (depth == 0) return false;
  auto shares = [&](unsigned index) { return sharesHighBits(value->operands[index], user, depth - 1); };
  auto isWholeWarps = [&](unsigned index) { return trailingZeros(value->operands[index], kSearchDepth) >= kLaneBits; };
  switch (value->op) {
    case Op::Add: return (isWholeWarps(0) || isWholeWarps(1)) && shares(0) && shares(1);
    case Op::And:
    case Op::Or: return shares(0) && shares(1);
    case Op::ZExt:
    case Op::SExt:
    case Op::Trunc: return shares(0);
    default: return false;
  }
}

Divergence Uniformity::infer(const Instruction& instruction) const {
  uint32_t block = instruction.block->id;
  auto of = [&](unsigned index) { return ofValue(instruction.operands[index], block); };
  auto byWarpAnd = [](Divergence other) { return std::max(Divergence::PerWarp, other); };
  Divergence result = Divergence::Uniform;
  for (Value operand : instruction.operands) result = std::max(result, ofValue(operand, block));

  auto ignoresLaneBits = [&](bool ignores) {
    bool applies =
        ignores && of(1) < Divergence::PerLane && sharesHighBits(instruction.operands[0], block, kSearchDepth);
    return applies ? std::min(result, Divergence::PerWarp) : result;
  };
  switch (instruction.op) {
    case Op::Phi:
      for (uint32_t decider : control_.syncDependences(block)) result = std::max(result, ofBranch(decider));
      return result;
    case Op::Load: {
      const Access& access = instruction.access;
      return access.space == Space::Local || access.stride || access.order != Order::Weak ? Divergence::PerLane
                                                                                          : result;
    }
    case Op::LocalId:
    case Op::Atomic:
    case Op::CallWithEffects:
    case Op::CallCollective: return Divergence::PerLane;
    case Op::ActiveMask:
    case Op::Ballot:
    case Op::NamedBarrier: return Divergence::PerWarp;
    case Op::Shuffle: return of(1) == Divergence::Uniform ? Divergence::Uniform : byWarpAnd(std::min(of(1), of(2)));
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
