// Writes down a lowered kernel, instruction by instruction.
#include <spirv/unified1/OpenCL.std.h>

#include <utility>

#include "ir/analysis/loops.h"
#include "ir/fold.h"
#include "ir/text.h"
#include "spirv_emit/matrix_units.h"
#include "spirv_emit/memory_emitter.h"
#include "support/error.h"

namespace ferry::spirv {
namespace {

using ir::Op;
using ir::Value;

// The operations that are one SPIR-V instruction with the same operands.
std::optional<spv::Op> plainOpFor(const ir::Instruction& instruction) {
  using enum spv::Op;
  bool isBool = instruction.type == ir::kBool;
  switch (instruction.op) {
    case Op::Add: return OpIAdd;
    case Op::Sub: return OpISub;
    case Op::Mul: return OpIMul;
    case Op::UDiv: return OpUDiv;
    case Op::SDiv: return OpSDiv;
    case Op::URem: return OpUMod;
    case Op::SRem: return OpSRem;
    case Op::And: return isBool ? OpLogicalAnd : OpBitwiseAnd;
    case Op::Or: return isBool ? OpLogicalOr : OpBitwiseOr;
    case Op::Xor: return isBool ? OpLogicalNotEqual : OpBitwiseXor;  // ocloc 22.43 fails on OpLogicalNot.
    case Op::Popcount: return OpBitCount;
    case Op::Eq: return OpIEqual;
    case Op::Ne: return OpINotEqual;
    case Op::ULt: return OpULessThan;
    case Op::ULe: return OpULessThanEqual;
    case Op::SLt: return OpSLessThan;
    case Op::SLe: return OpSLessThanEqual;
    case Op::FAdd: return OpFAdd;
    case Op::FSub: return OpFSub;
    case Op::FMul: return OpFMul;
    case Op::FDiv: return OpFDiv;
    case Op::FNeg: return OpFNegate;
    case Op::FEq: return OpFOrdEqual;
    case Op::FNe: return OpFOrdNotEqual;
    case Op::FLt: return OpFOrdLessThan;
    case Op::FLe: return OpFOrdLessThanEqual;
    case Op::FUnordered: return OpUnordered;
    case Op::Trunc:
    case Op::ZExt: return OpUConvert;
    case Op::SExt: return OpSConvert;
    case Op::UToF: return OpConvertUToF;
    case Op::SToF: return OpConvertSToF;
    case Op::FToU: return OpConvertFToU;
    case Op::FToS: return OpConvertFToS;
    case Op::FConvert: return OpFConvert;
    case Op::Bitcast: return OpBitcast;
    case Op::Vector: return OpCompositeConstruct;
    default: return std::nullopt;
  }
}

std::optional<OpenCLLIB::Entrypoints> libraryFunctionFor(const ir::Instruction& instruction) {
  using namespace OpenCLLIB;
  constexpr Entrypoints kRoundings[] = {Rint, Trunc, Floor, Ceil};
  switch (instruction.op) {
    case Op::UMulHi: return UMul_hi;
    case Op::SMulHi: return SMul_hi;
    case Op::SAddSat: return SAdd_sat;
    case Op::UMin: return UMin;
    case Op::UMax: return UMax;
    case Op::SMin: return SMin;
    case Op::SMax: return SMax;
    case Op::Clz: return Clz;
    case Op::Fma: return Fma;
    case Op::FSqrt: return Sqrt;
    case Op::FAbs: return Fabs;
    case Op::FMin: return Fmin;
    case Op::FMax: return Fmax;
    case Op::FRound: return kRoundings[static_cast<int>(instruction.rounding)];
    default: return std::nullopt;
  }
}

class KernelEmitter {
 public:
  KernelEmitter(const ir::Function& function, const abi::Target& target)
      : function_(function),
        target_(target),
        outliner_(module_, function_, target),
        memory_(module_, outliner_, function.layout, target),
        ids_(function_.instructionCount()) {}

  Words run() {
    Id kernel = module_.newId();
    for (size_t i = 0; i < function_.blocks.size(); ++i) labels_.push_back(module_.newId());
    memory_.beginKernel(kernel, labels_[0]);
    if (target_.tuning.vectorisesLanes) memory_.strideBy(localId(0, spv::Op::OpIAdd));
    const ir::Loops loops(function_);
    for (const auto& block : function_.blocks) {
      if (block->id > 0) module_.code(spv::Op::OpLabel, {labels_[block->id]});
      for (Value instruction : block->instructions) {
        if (instruction->has(ir::kTerminator) && loops.isNoUnroll(block->id) && target_.has.loopHints)
          forbidUnrolling();
        ids_[instruction->id] = emitInstruction(*instruction);
      }
    }
    module_.code(spv::Op::OpFunctionEnd);
    outliner_.finish();
    for (auto [position, operand] : forwardReferences_) module_.patchCode(position, idOf(operand));
    declareEntryPoint(kernel);
    return module_.finish();
  }

 private:
  void declareEntryPoint(Id kernel) {
    using enum spv::ExecutionMode;
    auto mode = [&](const Operands& words) {
      module_.add(ModuleBuilder::Section::Entry, spv::Op::OpExecutionMode, {kernel, words.words});
    };
    module_.add(ModuleBuilder::Section::Entry, spv::Op::OpEntryPoint,
                {spv::ExecutionModel::Kernel, kernel, abi::kEntryPoint, module_.interface()});
    module_.require(spv::Capability::SubgroupDispatch);
    mode({SubgroupSize, function_.subGroupSize});
    mode({ContractionOff});
    if (function_.rowLength) {
      mode({LocalSize, function_.rowLength, function_.maxThreads / function_.rowLength, 1});
    } else if (function_.blockShape) {
      mode({LocalSize, function_.maxThreads, 1, 1});
    } else if (target_.has.maxWorkGroupSize) {
      module_.require(spv::Capability::KernelAttributesINTEL, "SPV_INTEL_kernel_attributes");
      mode({MaxWorkgroupSizeINTEL, function_.maxThreads, 1, 1});
    }
    if (function_.flushesEverywhere) {
      module_.require(spv::Capability::DenormFlushToZero, "SPV_KHR_float_controls");
      mode({DenormFlushToZero, 32});
    }
  }

  void forbidUnrolling() {
    module_.require(spv::Capability::UnstructuredLoopControlsINTEL, "SPV_INTEL_unstructured_loop_controls");
    module_.code(spv::Op::OpLoopControlINTEL, {spv::LoopControlMask::DontUnroll});
  }

  Id idOf(Value value) {
    Id& id = ids_[value->id];
    if (!id)
      id = value->isConstant() ? module_.constant(value->type, value->immediate) : module_.undefined(value->type);
    return id;
  }

  // Its operands may come later.
  Id emitPhi(const ir::Instruction& phi) {
    Operands edges;
    for (const ir::Block* from : phi.block->predecessors) edges.add(Words{0, labels_[from->id]});
    Id id = module_.value(spv::Op::OpPhi, module_.type(phi.type), edges);
    size_t position = module_.codeSize() - edges.words.size();
    for (Value operand : phi.operands) forwardReferences_.emplace_back(std::exchange(position, position + 2), operand);
    return id;
  }

  // Returns its id, or 0 if it has no result.
  Id emitInstruction(const ir::Instruction& instruction) {
    if (instruction.op == Op::Phi) return emitPhi(instruction);
    Words operands;
    for (Value operand : instruction.operands) operands.push_back(idOf(operand));
    Id type = module_.type(instruction.type);
    if (instruction.accesses(ir::Space::Global) && !instruction.access.stride) noteSum(*instruction.operands[0]);
    if (target_.tuning.slowBoolXor && instruction.op == Op::Xor && instruction.type == ir::kBool &&
        !instruction.operands[1]->isConstant())
      return differ(operands[0], operands[1]);
    if (auto op = plainOpFor(instruction)) return module_.value(*op, type, {operands});
    if (auto function = libraryFunctionFor(instruction))
      return module_.value(spv::Op::OpExtInst, type, {module_.openCl(), *function, operands});
    switch (instruction.op) {
      case Op::Shl:
      case Op::LShr:
      case Op::AShr: return shift(instruction, operands[0], operands[1]);
      case Op::Select: return select(instruction.type, operands[0], operands[1], operands[2]);
      case Op::Extract: return module_.value(spv::Op::OpCompositeExtract, type, {operands[0], instruction.immediate});
      case Op::LocalId: return localId(instruction.immediate, spv::Op::OpBitwiseXor);
      case Op::BlockIndex: return builtIn(spv::BuiltIn::WorkgroupId, instruction.immediate);
      case Op::OpaqueZero: return opaqueZero();
      case Op::SharedPointer: return memory_.pointer({.space = ir::Space::Shared}, operands[0], ir::kI32);
      case Op::Load: return memory_.load(instruction, operands);
      case Op::TableEntry: return tableEntry(operands[0]);
      case Op::Atomic: return memory_.atomic(instruction, operands);
      case Op::Call:
      case Op::CallReading:
      case Op::CallWithEffects:
      case Op::CallCollective: return call(instruction, operands);
      case Op::UnitProduct: return emitUnitProduct(module_, target_.has.matrixUnit, instruction, operands);
      case Op::ActiveMask: return ballot(module_.constant(ir::kBool, true));
      case Op::Ballot: return ballot(operands[1]);
      case Op::Shuffle: return shuffle(instruction, operands[1]);
      case Op::NoUnroll: break;
      case Op::Store: memory_.store(instruction, operands); break;
      case Op::Fence: memory_.fence(instruction.access.order, instruction.access.scope); break;
      case Op::WarpSync: warpSync(); break;
      case Op::Barrier: memory_.barrier(spv::Scope::Workgroup, instruction.access.space); break;
      default: terminate(instruction, operands);
    }
    return 0;
  }

  // Intel's CPU runtime 2026.2 gathers from a scalar base only if it sees a pointer plus an offset, and not an integer
  // that becomes a pointer.
  void noteSum(const ir::Instruction& address) {
    if (!target_.tuning.vectorisesLanes || address.op != Op::Add) return;
    Value base = address.operands[0], offset = address.operands[1];
    if (base->op == Op::Mul || base->op == Op::Shl) std::swap(base, offset);
    memory_.treatAsOffset(ids_[address.id], idOf(base), idOf(offset));
  }

  void terminate(const ir::Instruction& instruction, const Words& operands) {
    Words targets;
    for (const ir::Block* successor : instruction.block->successors) targets.push_back(labels_[successor->id]);
    switch (instruction.op) {
      case Op::Exit:
      case Op::Trap: return module_.code(spv::Op::OpReturn);
      case Op::Jump: return module_.code(spv::Op::OpBranch, {targets});
      case Op::Branch: return module_.code(spv::Op::OpBranchConditional, {operands, targets});
      case Op::Switch: {
        Operands words{operands, targets.back()};
        for (uint32_t index = 0; index + 1 < targets.size(); ++index) words.add(Words{index, targets[index]});
        return module_.code(spv::Op::OpSwitch, words);
      }
      default: fail(Failure::Internal, "no pass lowered {}", toString(function_, instruction));
    }
  }

  // SPIR-V leaves a count past the width undefined, where PTX shifts every bit out. And though SPIR-V lets the count
  // have any width, ocloc 22.43 and Intel's CPU runtime 2026.2 fail unless it has the value's.
  Id shift(const ir::Instruction& instruction, Id value, Id count) {
    ir::Type type = instruction.type;
    Id last = module_.constant(ir::kI32, type.bits() - 1), inRange = 0;
    if (upperBound(function_, instruction.operands[1]) >= type.bits()) {
      inRange = module_.value(spv::Op::OpULessThanEqual, module_.type(ir::kBool), {count, last});
      count = instruction.op == Op::AShr ? select(ir::kI32, inRange, count, last)
                                         : module_.value(spv::Op::OpBitwiseAnd, module_.type(ir::kI32), {count, last});
    }
    if (type != ir::kI32) count = module_.value(spv::Op::OpUConvert, module_.type(type), {count});
    spv::Op op = instruction.op == Op::Shl    ? spv::Op::OpShiftLeftLogical
                 : instruction.op == Op::LShr ? spv::Op::OpShiftRightLogical
                                              : spv::Op::OpShiftRightArithmetic;
    Id shifted = module_.value(op, module_.type(type), {value, count});
    return inRange && instruction.op != Op::AShr ? select(type, inRange, shifted, module_.constant(type, 0)) : shifted;
  }

  // For OpLogicalNotEqual, Intel's GPUs move both flags to bytes, which takes three times the instructions.
  Id differ(Id a, Id b) {
    auto word = [&](Id flag) {
      return select(ir::kI32, flag, module_.constant(ir::kI32, 1), module_.constant(ir::kI32, 0));
    };
    return module_.value(spv::Op::OpINotEqual, module_.type(ir::kBool), {word(a), word(b)});
  }

  Id select(ir::Type type, Id condition, Id ifTrue, Id ifFalse) {
    if (type.isVector()) {
      condition = module_.value(spv::Op::OpCompositeConstruct, module_.type(ir::kBool.vector(type.elements)),
                                {Words(type.elements, condition)});
    }
    return module_.value(spv::Op::OpSelect, module_.type(type), {condition, ifTrue, ifFalse});
  }

  // For Bugs::misreadsLocalId, the id is combined with an opaque zero. A sum leaves the compiler the id's stride, and
  // is only for Access::stride, which cannot wrap. For all else an xor leaves it nothing to reason from.
  Id localId(uint64_t axis, spv::Op combination) {
    Id index = builtIn(spv::BuiltIn::LocalInvocationId, axis);
    if (!target_.bugs.misreadsLocalId) return index;
    return module_.value(combination, module_.type(ir::kI32), {index, opaqueZero()});
  }

  // No grid is deep enough to make this anything but 0.
  Id opaqueZero() {
    return module_.value(spv::Op::OpShiftRightArithmetic, module_.type(ir::kI32),
                         {builtIn(spv::BuiltIn::WorkgroupId, 2), module_.constant(ir::kI32, abi::kBitsOfBlockIndexZ)});
  }

  Id tableEntry(Id index) {
    if (!table_) table_ = module_.table(function_.table);
    const Id word = module_.type(ir::kI64), pointer = module_.pointerType(spv::StorageClass::UniformConstant, word);
    const Id entry =
        module_.value(spv::Op::OpInBoundsPtrAccessChain, pointer, {table_, module_.constant(ir::kI32, 0), index});
    return module_.value(spv::Op::OpLoad, word, {entry});
  }

  Id builtIn(spv::BuiltIn which, uint64_t axis) {
    Id all = module_.value(spv::Op::OpLoad, module_.type(ir::kI64.vector(3)), {module_.builtIn(which)});
    Id one = module_.value(spv::Op::OpCompositeExtract, module_.type(ir::kI64), {all, axis});
    return module_.value(spv::Op::OpUConvert, module_.type(ir::kI32), {one});
  }

  Id call(const ir::Instruction& instruction, const Words& arguments) {
    // A block with a ballot in it is not copied, even if nothing uses the result.
    if (instruction.has(ir::kConvergent) && target_.bugs.duplicatesConvergentCalls)
      ballot(module_.constant(ir::kBool, true));
    Words parameters;
    for (Value operand : instruction.operands) parameters.push_back(module_.type(operand->type));
    Id result = module_.type(instruction.type);
    Id helper = module_.helper(instruction.callee, result, parameters);
    if (!outliner_.takes(instruction)) return module_.value(spv::Op::OpFunctionCall, result, {helper, arguments});
    std::vector<Outliner::Operand> operands{{helper}};
    for (size_t i = 0; i < arguments.size(); ++i)
      operands.push_back({arguments[i], instruction.operands[i]->isConstant() ? 0 : parameters[i]});
    return outliner_.call(spv::Op::OpFunctionCall, instruction.type, operands);
  }

  // Intel's CPU runtime 2026.2 drops what follows a divergent sub-group barrier. The lanes are in step already, so a
  // fence will do, beside a ballot: in a kernel with no sub-group operation, it runs the lanes of a partial warp one by
  // one.
  void warpSync() {
    if (target_.has.subGroupBarrier) return memory_.barrier(spv::Scope::Subgroup);
    ballot(module_.constant(ir::kBool, true));
    memory_.fence(ir::Order::AcquireRelease, spv::Scope::Subgroup);
  }

  Id subgroup() { return module_.constant(ir::kI32, static_cast<uint32_t>(spv::Scope::Subgroup)); }

  // Intel's GPUs make plain moves of a butterfly, but of any other shuffle an indirect one for each 16 lanes.
  Id shuffle(const ir::Instruction& instruction, Id value) {
    module_.require(spv::Capability::GroupNonUniformShuffle);
    Value source = instruction.operands[2];
    const bool isButterfly = target_.tuning.cheapButterflyShuffle && source->op == Op::Xor &&
                             isLane(source->operands[0]) && source->operands[1]->isConstant() &&
                             source->operands[1]->immediate < abi::kWarpSize;
    return module_.value(isButterfly ? spv::Op::OpGroupNonUniformShuffleXor : spv::Op::OpGroupNonUniformShuffle,
                         module_.type(instruction.type),
                         {subgroup(), value, idOf(isButterfly ? source->operands[1] : source)});
  }

  // In a block of one warp, the mask has been folded away.
  bool isLane(Value value) const {
    if (value->op == Op::LocalId) return function_.maxThreads <= abi::kWarpSize;
    return value->op == Op::And && value->operands[0]->op == Op::LocalId && value->operands[1]->is(abi::kWarpSize - 1);
  }

  Id ballot(Id predicate) {
    module_.require(spv::Capability::GroupNonUniformBallot);
    Id lanes =
        module_.value(spv::Op::OpGroupNonUniformBallot, module_.type(ir::kI32.vector(4)), {subgroup(), predicate});
    return module_.value(spv::Op::OpCompositeExtract, module_.type(ir::kI32), {lanes, 0});
  }

  const ir::Function& function_;
  const abi::Target& target_;
  ModuleBuilder module_;
  Outliner outliner_;
  MemoryEmitter memory_;
  std::vector<Id> ids_, labels_;
  Id table_ = 0;
  std::vector<std::pair<size_t, Value>> forwardReferences_;
};

}  // namespace

Words emit(const ir::Function& function, const abi::Target& target) { return KernelEmitter(function, target).run(); }

}  // namespace ferry::spirv
