// SPIR-V's built-in variables, its atomic and group instructions, and OpenCL.std, as LLVM instructions.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

#include <numbers>
#include <spirv/unified1/spirv.hpp11>
#include <unordered_map>

#include "amdgpu_emit/stages.h"
#include "support/error.h"

namespace ferry::amdgpu {
namespace {

using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;
using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

// A builder in front of one call of a built-in.
class Call : public llvm::IRBuilder<> {
 public:
  explicit Call(llvm::CallInst& call) : IRBuilder(&call), call_(call) {}

  llvm::Type* type() const { return call_.getType(); }
  Value* operator[](unsigned index) const { return call_.getArgOperand(index); }
  llvm::SmallVector<Value*> arguments() const { return llvm::SmallVector<Value*>(call_.args()); }

  uint64_t number(unsigned index) const {
    if (auto* constant = dyn_cast<llvm::ConstantInt>((*this)[index])) return constant->getZExtValue();
    fail(Failure::Internal, "argument {} of {} must be a constant", index, call_.getCalledFunction()->getName().str());
  }

  llvm::SyncScope::ID scope(unsigned index) const {
    static constexpr const char* kNames[] = {"", "agent", "workgroup", "wavefront", "singlethread"};  // By spv::Scope.
    return Context.getOrInsertSyncScopeID(kNames[number(index) < std::size(kNames) ? number(index) : 0]);
  }

  AtomicOrdering order(unsigned index) const {
    using Mask = spv::MemorySemanticsMask;
    auto has = [&](Mask mask) { return number(index) & static_cast<uint32_t>(mask); };
    if (has(Mask::SequentiallyConsistent)) return AtomicOrdering::SequentiallyConsistent;
    if (has(Mask::AcquireRelease)) return AtomicOrdering::AcquireRelease;
    if (has(Mask::Acquire)) return AtomicOrdering::Acquire;
    return has(Mask::Release) ? AtomicOrdering::Release : AtomicOrdering::Monotonic;
  }

  Value* intrinsic(Intrinsic::ID id, llvm::ArrayRef<Value*> operands) { return CreateIntrinsic(type(), id, operands); }
  Value* word(Intrinsic::ID id, llvm::ArrayRef<Value*> operands = {}) {
    return CreateIntrinsic(getInt32Ty(), id, operands);
  }
  Value* real(double value) const { return llvm::ConstantFP::get(type(), value); }

  // Blocks are launched flat, so this is cheaper than counting lanes, and LLVM knows more about it.
  Value* lane() { return CreateAnd(word(Intrinsic::amdgcn_workitem_id_x), abi::kWarpSize - 1); }
  Value* ballot(Value* predicate) { return word(Intrinsic::amdgcn_ballot, predicate); }

 private:
  llvm::CallInst& call_;
};

template <Intrinsic::ID id>
Value* same(Call& call) {
  return call.intrinsic(id, call.arguments());
}

// For intrinsics whose last operand says whether an edge case, such as ctlz of 0, is poison. OpenCL defines them.
template <Intrinsic::ID id>
Value* withoutPoison(Call& call) {
  return call.intrinsic(id, {call[0], call.getFalse()});
}

template <Intrinsic::ID lower, Intrinsic::ID upper>
Value* clamp(Call& call) {
  return call.intrinsic(upper, {call.intrinsic(lower, {call[0], call[1]}), call[2]});
}

template <bool isSigned>
Value* multiplyHigh(Call& call) {
  unsigned bits = call.type()->getScalarSizeInBits();
  llvm::Type* wide = call.type()->getWithNewBitWidth(2 * bits);
  Value* product =
      call.CreateMul(call.CreateIntCast(call[0], wide, isSigned), call.CreateIntCast(call[1], wide, isSigned));
  return call.CreateTrunc(call.CreateLShr(product, bits), call.type());
}

Value* upsample(Call& call) {
  Value* high = call.CreateShl(call.CreateZExt(call[0], call.type()), call.type()->getScalarSizeInBits() / 2);
  return call.CreateOr(high, call.CreateZExt(call[1], call.type()));
}

Value* selectBits(Call& call) {
  auto* integer = call.type()->getWithNewType(call.getIntNTy(call.type()->getScalarSizeInBits()));
  auto bits = [&](unsigned index) { return call.CreateBitCast(call[index], integer); };
  return call.CreateBitCast(call.CreateXor(bits(0), call.CreateAnd(call.CreateXor(bits(0), bits(1)), bits(2))),
                            call.type());
}

Value* selectElements(Call& call) {
  Value* chosen = call.type()->isVectorTy() ? call.CreateIsNeg(call[2]) : call.CreateIsNotNull(call[2]);
  return call.CreateSelect(chosen, call[1], call[0]);
}

template <llvm::FPClassTest classes>
Value* isOfClass(Call& call) {
  return call.createIsFPClass(call[0], classes);
}

Value* signBit(Call& call) {
  llvm::Type* real = call[0]->getType();
  auto* integer = real->getWithNewType(call.getIntNTy(real->getScalarSizeInBits()));
  return call.CreateIsNeg(call.CreateBitCast(call[0], integer));
}

// vloadn and vstoren step by whole vectors, and align to one element.
Value* loadVector(Call& call) {
  llvm::Align alignment(call.type()->getScalarSizeInBits() / 8);
  Value* index = call.CreateMul(call[0], call.getInt64(cast<llvm::FixedVectorType>(call.type())->getNumElements()));
  return call.CreateAlignedLoad(call.type(), call.CreateGEP(call.type()->getScalarType(), call[1], index), alignment);
}

Value* storeVector(Call& call) {
  auto* type = cast<llvm::FixedVectorType>(call[0]->getType());
  Value* index = call.CreateMul(call[1], call.getInt64(type->getNumElements()));
  return call.CreateAlignedStore(call[0], call.CreateGEP(type->getScalarType(), call[2], index),
                                 llvm::Align(type->getScalarSizeInBits() / 8));
}

Value* loadHalf(Call& call) {
  Value* half = call.CreateLoad(call.getHalfTy(), call.CreateGEP(call.getHalfTy(), call[1], call[0]));
  return call.CreateFPExt(half, call.type());
}

Value* storeHalf(Call& call) {
  Value* half = call.CreateFPTrunc(call[0], call.getHalfTy());
  return call.CreateStore(half, call.CreateGEP(call.getHalfTy(), call[2], call[1]));
}

// An atomic's arguments start with its pointer, scope and semantics. Global memory may be the host's, so LLVM uses a
// compare-and-swap loop wherever the hardware's own instruction would not cross PCIe.
template <AtomicRMWInst::BinOp op>
Value* modify(Call& call) {
  return call.CreateAtomicRMW(op, call[0], call[3], {}, call.order(2), call.scope(1));
}

template <AtomicRMWInst::BinOp op>
Value* modifyByOne(Call& call) {
  return call.CreateAtomicRMW(op, call[0], llvm::ConstantInt::get(call.type(), 1), {}, call.order(2), call.scope(1));
}

Value* compareExchange(Call& call) {
  AtomicOrdering onFailure = llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(call.order(2));
  Value* pair = call.CreateAtomicCmpXchg(call[0], call[5], call[4], {}, call.order(2), onFailure, call.scope(1));
  return call.CreateExtractValue(pair, 0);
}

Value* loadAtomically(Call& call) {
  llvm::LoadInst* load = call.CreateLoad(call.type(), call[0]);
  load->setAtomic(call.order(2), call.scope(1));
  return load;
}

Value* storeAtomically(Call& call) {
  llvm::StoreInst* store = call.CreateStore(call[3], call[0]);
  store->setAtomic(call.order(2), call.scope(1));
  return store;
}

Value* memoryBarrier(Call& call) {
  return call.order(1) == AtomicOrdering::Monotonic ? nullptr : call.CreateFence(call.order(1), call.scope(0));
}

Value* controlBarrier(Call& call) {
  bool orders = call.order(2) != AtomicOrdering::Monotonic;
  bool ofWarp = call.number(0) == static_cast<uint32_t>(spv::Scope::Subgroup);
  if (orders) call.CreateFence(AtomicOrdering::Release, call.scope(1));
  Value* barrier = call.intrinsic(ofWarp ? Intrinsic::amdgcn_wave_barrier : Intrinsic::amdgcn_s_barrier, {});
  if (orders) call.CreateFence(AtomicOrdering::Acquire, call.scope(1));
  return barrier;
}

// A group instruction's first argument is its scope, which is always the sub-group.
Value* shuffle(Call& call, Value* lane) {
  if (call.type()->getPrimitiveSizeInBits() != 32) fail(Failure::Internal, "only 32 bits can be shuffled at once");
  Value* byteIndex = call.CreateShl(call.CreateZExtOrTrunc(lane, call.getInt32Ty()), 2);
  Value* moved = call.word(Intrinsic::amdgcn_ds_bpermute, {byteIndex, call.CreateBitCast(call[1], call.getInt32Ty())});
  return call.CreateBitCast(moved, call.type());
}

Value* ballotVector(Call& call) {
  return call.CreateInsertElement(llvm::Constant::getNullValue(call.type()), call.ballot(call[1]), 0UL);
}

Value* localIndex(Call& call) {
  return call.CreateZExt(call.number(0) == 0 ? call.word(Intrinsic::amdgcn_workitem_id_x) : call.getInt32(0),
                         call.type());
}

Value* groupIndex(Call& call) {
  static constexpr Intrinsic::ID kAxes[] = {Intrinsic::amdgcn_workgroup_id_x, Intrinsic::amdgcn_workgroup_id_y,
                                            Intrinsic::amdgcn_workgroup_id_z};
  return call.CreateZExt(call.word(kAxes[call.number(0)]), call.type());
}

using Lower = Value* (*)(Call&);

Lower findLowering(llvm::StringRef name) {
  using namespace Intrinsic;
  static const std::unordered_map<std::string_view, Lower> table = {
      {"BuiltInLocalInvocationId", localIndex},
      {"BuiltInWorkgroupId", groupIndex},

      {"ControlBarrier", controlBarrier},
      {"MemoryBarrier", memoryBarrier},
      {"GroupNonUniformBallot", ballotVector},
      {"GroupNonUniformShuffle", [](Call& call) { return shuffle(call, call[2]); }},
      {"GroupNonUniformShuffleXor", [](Call& call) { return shuffle(call, call.CreateXor(call.lane(), call[2])); }},
      {"GroupNonUniformBroadcast", [](Call& call) { return call.intrinsic(amdgcn_readlane, {call[1], call[2]}); }},
      {"GroupNonUniformBroadcastFirst", [](Call& call) { return call.intrinsic(amdgcn_readfirstlane, call[1]); }},

      {"AtomicLoad", loadAtomically},
      {"AtomicStore", storeAtomically},
      {"AtomicCompareExchange", compareExchange},
      {"AtomicExchange", modify<AtomicRMWInst::Xchg>},
      {"AtomicIAdd", modify<AtomicRMWInst::Add>},
      {"AtomicISub", modify<AtomicRMWInst::Sub>},
      {"AtomicIIncrement", modifyByOne<AtomicRMWInst::Add>},
      {"AtomicIDecrement", modifyByOne<AtomicRMWInst::Sub>},
      {"AtomicAnd", modify<AtomicRMWInst::And>},
      {"AtomicOr", modify<AtomicRMWInst::Or>},
      {"AtomicXor", modify<AtomicRMWInst::Xor>},
      {"AtomicUMin", modify<AtomicRMWInst::UMin>},
      {"AtomicUMax", modify<AtomicRMWInst::UMax>},
      {"AtomicSMin", modify<AtomicRMWInst::Min>},
      {"AtomicSMax", modify<AtomicRMWInst::Max>},
      {"AtomicFAddEXT", modify<AtomicRMWInst::FAdd>},

      {"IsNan", isOfClass<llvm::fcNan>},
      {"IsInf", isOfClass<llvm::fcInf>},
      {"IsFinite", isOfClass<llvm::fcFinite>},
      {"IsNormal", isOfClass<llvm::fcNormal>},
      {"SignBitSet", signBit},
      {"Any", [](Call& call) -> Value* { return call.CreateOrReduce(call[0]); }},
      {"All", [](Call& call) -> Value* { return call.CreateAndReduce(call[0]); }},
      {"BitCount", same<ctpop>},
      {"BitReverse", same<bitreverse>},

      {"ocl_popcount", same<ctpop>},
      {"ocl_clz", withoutPoison<ctlz>},
      {"ocl_ctz", withoutPoison<cttz>},
      {"ocl_s_abs", withoutPoison<Intrinsic::abs>},
      {"ocl_u_abs", [](Call& call) { return call[0]; }},
      {"ocl_s_min", same<smin>},
      {"ocl_s_max", same<smax>},
      {"ocl_u_min", same<umin>},
      {"ocl_u_max", same<umax>},
      {"ocl_s_clamp", clamp<smax, smin>},
      {"ocl_u_clamp", clamp<umax, umin>},
      {"ocl_s_add_sat", same<sadd_sat>},
      {"ocl_u_add_sat", same<uadd_sat>},
      {"ocl_s_sub_sat", same<ssub_sat>},
      {"ocl_u_sub_sat", same<usub_sat>},
      {"ocl_s_mul_hi", multiplyHigh<true>},
      {"ocl_u_mul_hi", multiplyHigh<false>},
      {"ocl_s_upsample", upsample},
      {"ocl_u_upsample", upsample},
      {"ocl_rotate", [](Call& call) { return call.intrinsic(fshl, {call[0], call[0], call[1]}); }},
      {"ocl_bitselect", selectBits},
      {"ocl_select", selectElements},

      {"ocl_fma", same<Intrinsic::fma>},
      {"ocl_mad", same<fmuladd>},
      {"ocl_sqrt", same<Intrinsic::sqrt>},
      {"ocl_rsqrt", [](Call& call) { return call.CreateFDiv(call.real(1), same<Intrinsic::sqrt>(call)); }},
      {"ocl_fabs", same<Intrinsic::fabs>},
      {"ocl_copysign", same<Intrinsic::copysign>},
      {"ocl_fmin", same<minnum>},
      {"ocl_fmax", same<maxnum>},
      {"ocl_fmin_common", same<minnum>},
      {"ocl_fmax_common", same<maxnum>},
      {"ocl_fclamp", clamp<maxnum, minnum>},
      {"ocl_floor", same<Intrinsic::floor>},
      {"ocl_ceil", same<Intrinsic::ceil>},
      {"ocl_trunc", same<Intrinsic::trunc>},
      {"ocl_rint", same<Intrinsic::roundeven>},
      {"ocl_round", same<Intrinsic::round>},
      {"ocl_ldexp", same<Intrinsic::ldexp>},
      {"ocl_exp2", same<Intrinsic::exp2>},
      {"ocl_log2", same<Intrinsic::log2>},

      // These are single instructions, which treat subnormal numbers as zero.
      {"ocl_native_exp2", same<amdgcn_exp2>},
      {"ocl_native_log2", same<amdgcn_log>},
      {"ocl_native_sqrt", same<amdgcn_sqrt>},
      {"ocl_native_rsqrt", same<amdgcn_rsq>},
      {"ocl_native_recip", same<amdgcn_rcp>},
      {"ocl_native_divide", [](Call& call) { return call.CreateFMul(call[0], call.intrinsic(amdgcn_rcp, call[1])); }},
      {"ocl_native_exp",
       [](Call& call) {
         return call.intrinsic(amdgcn_exp2, call.CreateFMul(call[0], call.real(std::numbers::log2e)));
       }},
      {"ocl_native_sin", same<Intrinsic::sin>},
      {"ocl_native_cos", same<Intrinsic::cos>},

      {"ocl_vloadn", loadVector},
      {"ocl_vstoren", storeVector},
      {"ocl_vload_half", loadHalf},
      {"ocl_vstore_half", storeHalf},
  };
  auto found = table.find(name);
  return found == table.end() ? nullptr : found->second;
}

}  // namespace

void lowerBuiltIns(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    llvm::StringRef name = builtInName(function);
    if (name.empty()) continue;
    Lower lower = findLowering(name);
    for (llvm::User* user : llvm::make_early_inc_range(function.users())) {
      auto* site = cast<llvm::CallInst>(user);
      if (!lower) {
        fail(Failure::Unsupported, "{} uses the SPIR-V built-in {}, which Ferry does not have for AMD GPUs",
             site->getFunction()->getName().str(), name.str());
      }
      Call call(*site);
      Value* result = lower(call);
      if (!site->use_empty()) site->replaceAllUsesWith(result);
      site->eraseFromParent();
    }
    function.eraseFromParent();
  }
}

}  // namespace ferry::amdgpu
