// ds_bpermute goes through the LDS crossbar. With constant source lanes, DPP, permlane or readlane has lower latency.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Support/KnownBits.h>

#include <array>

#include "amdgpu_emit/stages.h"

namespace ferry::amdgpu {
namespace {

using llvm::KnownBits;

constexpr unsigned kLaneBits = std::countr_zero(abi::kWarpSize);
constexpr unsigned kRowLanes = 16, kQuadLanes = 4;
constexpr unsigned kDeepestIndex = 8;

// Known-bits analysis, given the low bits of the thread index.
KnownBits valueInLane(const llvm::Value* value, unsigned lane, unsigned depth = 0) {
  KnownBits unknown(value->getType()->getScalarSizeInBits());
  if (const auto* constant = dyn_cast<llvm::ConstantInt>(value)) return KnownBits::makeConstant(constant->getValue());
  const auto* instruction = dyn_cast<llvm::Instruction>(value);
  if (!instruction || depth == kDeepestIndex) return unknown;
  auto operand = [&](unsigned index) { return valueInLane(instruction->getOperand(index), lane, depth + 1); };

  if (const auto* call = dyn_cast<llvm::IntrinsicInst>(instruction)) {
    if (call->getIntrinsicID() != llvm::Intrinsic::amdgcn_workitem_id_x) return unknown;
    return KnownBits::makeConstant(llvm::APInt(kLaneBits, lane)).anyext(unknown.getBitWidth());
  }
  if (const auto* compare = dyn_cast<llvm::ICmpInst>(instruction)) {
    if (!compare->getOperand(0)->getType()->isIntegerTy()) return unknown;
    KnownBits left = operand(0), right = operand(1);
    if (!left.isConstant() || !right.isConstant()) return unknown;
    bool holds = llvm::ICmpInst::compare(left.getConstant(), right.getConstant(), compare->getPredicate());
    return KnownBits::makeConstant(llvm::APInt(1, holds));
  }
  using Op = llvm::Instruction;
  switch (instruction->getOpcode()) {
    case Op::And: return operand(0) & operand(1);
    case Op::Or: return operand(0) | operand(1);
    case Op::Xor: return operand(0) ^ operand(1);
    case Op::Add: return KnownBits::computeForAddSub(true, false, false, operand(0), operand(1));
    case Op::Sub: return KnownBits::computeForAddSub(false, false, false, operand(0), operand(1));
    case Op::Mul: return KnownBits::mul(operand(0), operand(1));
    case Op::Shl: return KnownBits::shl(operand(0), operand(1));
    case Op::LShr: return KnownBits::lshr(operand(0), operand(1));
    case Op::ZExt: return operand(0).zext(unknown.getBitWidth());
    case Op::Trunc: return operand(0).trunc(unknown.getBitWidth());
    case Op::Select: {
      KnownBits condition = operand(0);
      return condition.isConstant() ? operand(condition.isZero() ? 2 : 1) : unknown;
    }
    default: return unknown;
  }
}

// The lane that each lane reads.
using Sources = std::array<unsigned, abi::kWarpSize>;

std::optional<Sources> fixedSources(const llvm::Value* byteIndex) {
  Sources sources{};
  for (unsigned lane = 0; lane < sources.size(); ++lane) {
    KnownBits source = valueInLane(byteIndex, lane).extractBits(kLaneBits, 2);
    if (!source.isConstant()) return std::nullopt;
    sources[lane] = source.getConstant().getZExtValue();
  }
  return sources;
}

llvm::Value* moveDirectly(llvm::IRBuilder<>& builder, llvm::Value* value, const Sources& sources) {
  auto each = [&](auto sourceOf) {
    return llvm::all_of(llvm::seq(abi::kWarpSize), [&](unsigned lane) { return sources[lane] == sourceOf(lane); });
  };
  // Whether all groups of lanes apply one permutation, each to the group at its own first lane XOR `distance`.
  auto repeats = [&](unsigned group, unsigned distance) {
    return each([&](unsigned lane) { return ((lane ^ distance) & ~(group - 1)) + sources[lane % group] % group; });
  };
  auto pack = [&](unsigned first, unsigned count, unsigned group) {
    uint32_t packed = 0;
    for (unsigned i = 0; i < count; ++i) packed |= sources[first + i] % group << i * std::countr_zero(group);
    return packed;
  };
  auto intrinsic = [&](llvm::Intrinsic::ID id, llvm::ArrayRef<llvm::Value*> operands) {
    return builder.CreateIntrinsic(value->getType(), id, operands);
  };
  llvm::Value* poison = llvm::PoisonValue::get(value->getType());
  auto dpp = [&](uint32_t control) {
    llvm::Value* all = builder.getInt32(0xf);
    return intrinsic(llvm::Intrinsic::amdgcn_update_dpp,
                     {poison, value, builder.getInt32(control), all, all, builder.getTrue()});
  };
  auto permuteRows = [&](llvm::Intrinsic::ID id) {
    constexpr unsigned kHalf = kRowLanes / 2;
    return intrinsic(id, {poison, value, builder.getInt32(pack(0, kHalf, kRowLanes)),
                          builder.getInt32(pack(kHalf, kHalf, kRowLanes)), builder.getFalse(), builder.getTrue()});
  };
  constexpr uint32_t kDppRowXor = 0x160;

  if (each([](unsigned lane) { return lane; })) return value;
  if (llvm::all_equal(sources))
    return intrinsic(llvm::Intrinsic::amdgcn_readlane, {value, builder.getInt32(sources[0])});
  if (repeats(kQuadLanes, 0)) return dpp(pack(0, kQuadLanes, kQuadLanes));
  if (repeats(kRowLanes, kRowLanes)) return permuteRows(llvm::Intrinsic::amdgcn_permlanex16);
  if (!repeats(kRowLanes, 0)) return nullptr;
  if (each([&](unsigned lane) { return lane ^ sources[0]; })) return dpp(kDppRowXor + sources[0]);
  return permuteRows(llvm::Intrinsic::amdgcn_permlane16);
}

}  // namespace

void useDirectShuffles(llvm::Module& module) {
  llvm::Function* shuffle = module.getFunction("llvm.amdgcn.ds.bpermute");
  if (!shuffle) return;
  llvm::DenseMap<llvm::Value*, std::optional<Sources>> known;
  for (llvm::User* user : llvm::make_early_inc_range(shuffle->users())) {
    auto* call = cast<llvm::CallInst>(user);
    auto [entry, isNew] = known.try_emplace(call->getArgOperand(0));
    if (isNew) entry->second = fixedSources(entry->first);
    llvm::IRBuilder<> builder(call);
    llvm::Value* direct = entry->second ? moveDirectly(builder, call->getArgOperand(1), *entry->second) : nullptr;
    if (direct) call->replaceAllUsesWith(direct);  // The code generator drops what is dead.
  }
}

}  // namespace ferry::amdgpu
