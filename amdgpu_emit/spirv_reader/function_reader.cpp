#include "amdgpu_emit/spirv_reader/function_reader.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>

#include "support/error.h"

namespace ferry::amdgpu {
namespace {

using enum spv::Op;
using llvm::Value;

std::optional<llvm::Instruction::BinaryOps> binaryOperator(spv::Op op) {
  using enum llvm::Instruction::BinaryOps;
  switch (op) {
    case OpIAdd: return Add;
    case OpISub: return Sub;
    case OpIMul: return Mul;
    case OpUDiv: return UDiv;
    case OpSDiv: return SDiv;
    case OpUMod: return URem;
    case OpSRem: return SRem;
    case OpFAdd: return FAdd;
    case OpFSub: return FSub;
    case OpFMul: return FMul;
    case OpFDiv: return FDiv;
    case OpFRem: return FRem;
    case OpShiftLeftLogical: return Shl;
    case OpShiftRightLogical: return LShr;
    case OpShiftRightArithmetic: return AShr;
    case OpBitwiseAnd:
    case OpLogicalAnd: return And;
    case OpBitwiseOr:
    case OpLogicalOr: return Or;
    case OpBitwiseXor:
    case OpLogicalNotEqual: return Xor;
    default: return std::nullopt;
  }
}

std::optional<llvm::CmpInst::Predicate> predicate(spv::Op op) {
  using enum llvm::CmpInst::Predicate;
  switch (op) {
    case OpLogicalEqual:
    case OpIEqual: return ICMP_EQ;
    case OpINotEqual: return ICMP_NE;
    case OpULessThan: return ICMP_ULT;
    case OpULessThanEqual: return ICMP_ULE;
    case OpUGreaterThan: return ICMP_UGT;
    case OpUGreaterThanEqual: return ICMP_UGE;
    case OpSLessThan: return ICMP_SLT;
    case OpSLessThanEqual: return ICMP_SLE;
    case OpSGreaterThan: return ICMP_SGT;
    case OpSGreaterThanEqual: return ICMP_SGE;
    case OpOrdered: return FCMP_ORD;
    case OpFOrdEqual: return FCMP_OEQ;
    case OpFOrdNotEqual: return FCMP_ONE;
    case OpFOrdLessThan: return FCMP_OLT;
    case OpFOrdLessThanEqual: return FCMP_OLE;
    case OpFOrdGreaterThan: return FCMP_OGT;
    case OpFOrdGreaterThanEqual: return FCMP_OGE;
    case OpUnordered: return FCMP_UNO;
    case OpFUnordEqual: return FCMP_UEQ;
    case OpFUnordNotEqual: return FCMP_UNE;
    case OpFUnordLessThan: return FCMP_ULT;
    case OpFUnordLessThanEqual: return FCMP_ULE;
    case OpFUnordGreaterThan: return FCMP_UGT;
    case OpFUnordGreaterThanEqual: return FCMP_UGE;
    default: return std::nullopt;
  }
}

std::string openClName(uint32_t number) {
  static const std::map<uint32_t, std::string_view> names = {
#include "opencl_std_names.inc"
  };
  return format("ocl_{}", names.at(number));
}

std::string variableName(spv::BuiltIn variable) {
  switch (variable) {
    case spv::BuiltIn::WorkgroupId: return "BuiltInWorkgroupId";
    case spv::BuiltIn::LocalInvocationId: return "BuiltInLocalInvocationId";
    default: fail(Failure::Internal, "the SPIR-V reader does not know built-in {}", static_cast<uint32_t>(variable));
  }
}

struct MemoryOperands {
  bool isVolatile = false;
  llvm::MaybeAlign alignment;
};

MemoryOperands memoryOperands(const Instruction& access, size_t first) {
  if (access.operands.size() <= first) return {};
  using enum spv::MemoryAccessMask;
  auto has = [&](spv::MemoryAccessMask bits) { return (access[first] & static_cast<uint32_t>(bits)) != 0; };
  if (has(~(Volatile | Aligned | Nontemporal))) {
    fail(Failure::Internal, "the SPIR-V reader does not know the memory operands {:#x}", access[first]);
  }
  return {has(Volatile), has(Aligned) ? llvm::MaybeAlign(access[first + 1]) : std::nullopt};
}

class FunctionReader : llvm::IRBuilder<> {
 public:
  FunctionReader(ModuleReader& module, llvm::Function& function)
      : IRBuilder(function.getContext()), module_(module), function_(function) {}

  // Blocks follow their dominators, so only a phi can use a value that has not been read.
  void read(std::span<const Instruction> body) {
    for (const Instruction& instruction : body) {
      if (instruction.op == OpLabel) blocks_[instruction.result] = llvm::BasicBlock::Create(Context, "", &function_);
    }
    for (const Instruction& instruction : body) {
      Value* result = translate(instruction);
      if (instruction.type) module_.define(instruction, result);
    }
    for (const Instruction& instruction : body) {
      if (instruction.op == OpPhi) completePhi(instruction);
    }
    if (!loopControls_.empty()) addLoopHints();
  }

 private:
  Value* translate(const Instruction& instruction) {
    auto operand = [&](size_t index) { return module_.value(instruction[index]); };
    auto block = [&](size_t index) { return blocks_.at(instruction[index]); };
    llvm::Type* type = instruction.type ? module_.type(instruction.type) : getVoidTy();

    if (auto op = binaryOperator(instruction.op)) {
      return CreateBinOp(*op, operand(0),
                         llvm::Instruction::isShift(*op) ? CreateZExtOrTrunc(operand(1), type) : operand(1));
    }
    if (auto compare = predicate(instruction.op)) return CreateCmp(*compare, operand(0), operand(1));

    switch (instruction.op) {
      case OpUndef: return llvm::UndefValue::get(type);
      case OpCopyObject: return operand(0);
      case OpNot:
      case OpLogicalNot: return CreateNot(operand(0));
      case OpSNegate: return CreateNeg(operand(0));
      case OpFNegate: return CreateFNeg(operand(0));
      case OpSelect: return CreateSelect(operand(0), operand(1), operand(2));

      case OpUConvert: return CreateZExtOrTrunc(operand(0), type);
      case OpSConvert: return CreateSExtOrTrunc(operand(0), type);
      case OpFConvert: return CreateFPCast(operand(0), type);
      case OpConvertFToU: return CreateFPToUI(operand(0), type);
      case OpConvertFToS: return CreateFPToSI(operand(0), type);
      case OpConvertUToF: return CreateUIToFP(operand(0), type);
      case OpConvertSToF: return CreateSIToFP(operand(0), type);
      case OpConvertUToPtr: return CreateIntToPtr(operand(0), type);
      case OpConvertPtrToU: return CreatePtrToInt(operand(0), type);
      case OpBitcast: return CreateBitOrPointerCast(operand(0), type);

      case OpCompositeConstruct: return construct(type, instruction);
      case OpCompositeExtract: return extract(type, instruction);
      case OpCompositeInsert: return insert(operand(1), operand(0), instruction.operands.subspan(2));
      case OpVectorExtractDynamic: return CreateExtractElement(operand(0), operand(1));
      case OpVectorInsertDynamic: return CreateInsertElement(operand(0), operand(1), operand(2));

      case OpVariable: return allocate(instruction);
      case OpAccessChain:
      case OpInBoundsAccessChain:
      case OpPtrAccessChain:
      case OpInBoundsPtrAccessChain: return accessChain(instruction);
      case OpLoad: return load(type, instruction);
      case OpStore: {
        auto [isVolatile, alignment] = memoryOperands(instruction, 2);
        return CreateAlignedStore(operand(1), operand(0), alignment, isVolatile);
      }
      case OpCopyMemorySized: {
        auto [isVolatile, alignment] = memoryOperands(instruction, 3);
        return CreateMemCpy(operand(0), alignment, operand(1), alignment, operand(2), isVolatile);
      }
      case OpLifetimeStart:
      case OpLifetimeStop:
      case OpSelectionMerge: return nullptr;  // Only hints.

      case OpLabel: SetInsertPoint(blocks_.at(instruction.result)); return nullptr;
      case OpPhi: return CreatePHI(type, instruction.operands.size() / 2);
      case OpLoopMerge: loopControls_.emplace_back(GetInsertBlock(), instruction[2]); return nullptr;
      case OpLoopControlINTEL: loopControls_.emplace_back(GetInsertBlock(), instruction[0]); return nullptr;
      case OpBranch: return CreateBr(block(0));
      case OpBranchConditional: return CreateCondBr(operand(0), block(1), block(2));
      case OpSwitch: return branchByValue(instruction);
      case OpReturn: return CreateRetVoid();
      case OpReturnValue: return CreateRet(operand(0));
      case OpUnreachable: return CreateUnreachable();

      case OpFunctionCall: {
        auto* callee = cast<llvm::Function>(operand(0));
        llvm::CallInst* call = CreateCall(callee, operandsFrom(instruction, 1));
        call->setAttributes(callee->getAttributes().removeFnAttributes(Context));
        return call;
      }
      case OpExtInst: return callBuiltIn(openClName(instruction[1]), type, operandsFrom(instruction, 2));
      default: return callBuiltIn(std::string(instruction.name()), type, operandsFrom(instruction, 0));
    }
  }

  llvm::SmallVector<Value*> operandsFrom(const Instruction& instruction, size_t first) {
    llvm::SmallVector<Value*> values;
    for (size_t index = first; index < instruction.operands.size(); ++index) {
      values.push_back(instruction.isLiteral(index) ? getInt32(instruction[index]) : module_.value(instruction[index]));
    }
    return values;
  }

  Value* callBuiltIn(const std::string& name, llvm::Type* result, llvm::ArrayRef<Value*> arguments) {
    llvm::SmallVector<llvm::Type*> types;
    for (Value* argument : arguments) types.push_back(argument->getType());
    return CreateCall(module_.builtIn(name, llvm::FunctionType::get(result, types, false)), arguments);
  }

  Value* element(Value* composite, uint32_t index) {
    return composite->getType()->isVectorTy() ? CreateExtractElement(composite, index)
                                              : CreateExtractValue(composite, index);
  }

  Value* insert(Value* composite, Value* part, std::span<const uint32_t> path) {
    if (path.size() > 1) part = insert(element(composite, path[0]), part, path.subspan(1));
    return composite->getType()->isVectorTy() ? CreateInsertElement(composite, part, path[0])
                                              : CreateInsertValue(composite, part, path[0]);
  }

  Value* construct(llvm::Type* type, const Instruction& instruction) {
    Value* result = llvm::PoisonValue::get(type);
    uint32_t next = 0;
    auto append = [&](Value* part) { result = insert(result, part, std::array{next++}); };
    for (Value* part : operandsFrom(instruction, 0)) {
      auto* vector = dyn_cast<llvm::FixedVectorType>(part->getType());
      if (vector && type->isVectorTy()) {
        for (uint32_t index = 0; index < vector->getNumElements(); ++index) append(element(part, index));
      } else {
        append(part);
      }
    }
    return result;
  }

  Value* extract(llvm::Type* type, const Instruction& instruction) {
    if (auto loaded = builtInVectors_.find(instruction[0]); loaded != builtInVectors_.end()) {
      return callBuiltIn(variableName(loaded->second), type, getInt32(instruction[1]));
    }
    Value* part = module_.value(instruction[0]);
    for (uint32_t index : instruction.operands.subspan(1)) part = element(part, index);
    return part;
  }

  Value* allocate(const Instruction& variable) {
    llvm::AllocaInst* slot = CreateAlloca(module_.pointee(variable.type));
    const Annotations notes = module_.annotations(variable.result);
    slot->setName(notes.name);
    if (notes.alignment) slot->setAlignment(*notes.alignment);
    if (variable.operands.size() > 1) CreateAlignedStore(module_.value(variable[1]), slot, slot->getAlign());
    return slot;
  }

  Value* accessChain(const Instruction& chain) {
    llvm::SmallVector<Value*> indices = operandsFrom(chain, 1);
    if (chain.op == OpAccessChain || chain.op == OpInBoundsAccessChain) indices.insert(indices.begin(), getInt32(0));
    const bool inBounds = chain.op == OpInBoundsAccessChain || chain.op == OpInBoundsPtrAccessChain;
    return CreateGEP(module_.pointee(module_.typeIdOf(chain[0])), module_.value(chain[0]), indices, "",
                     inBounds ? llvm::GEPNoWrapFlags::inBounds() : llvm::GEPNoWrapFlags::none());
  }

  // A built-in variable is read a component at a time, so that a kernel asks only for the registers that it uses.
  Value* load(llvm::Type* type, const Instruction& instruction) {
    if (auto variable = module_.annotations(instruction[0]).builtIn) {
      builtInVectors_[instruction.result] = *variable;
      return nullptr;
    }
    auto [isVolatile, alignment] = memoryOperands(instruction, 1);
    return CreateAlignedLoad(type, module_.value(instruction[0]), alignment, isVolatile);
  }

  Value* branchByValue(const Instruction& instruction) {
    Value* selector = module_.value(instruction[0]);
    const unsigned bits = selector->getType()->getIntegerBitWidth(), literalWords = bits > 32 ? 2 : 1;
    llvm::SwitchInst* branch = CreateSwitch(selector, blocks_.at(instruction[1]));
    for (auto rest = instruction.operands.subspan(2); !rest.empty(); rest = rest.subspan(literalWords + 1)) {
      uint64_t literal = rest[0] | (literalWords == 2 ? uint64_t{rest[1]} << 32 : 0);
      branch->addCase(getInt(llvm::APInt(64, literal).trunc(bits)), blocks_.at(rest[literalWords]));
    }
    return branch;
  }

  // SPIR-V lists each predecessor once, and LLVM once for each edge from it.
  void completePhi(const Instruction& instruction) {
    auto* phi = cast<llvm::PHINode>(module_.value(instruction.result));
    for (auto rest = instruction.operands; !rest.empty(); rest = rest.subspan(2)) {
      llvm::BasicBlock* from = blocks_.at(rest[1]);
      if (phi->getBasicBlockIndex(from) >= 0) continue;
      for (llvm::BasicBlock* to : successors(from)) {
        if (to == phi->getParent()) phi->addIncoming(module_.value(rest[0]), from);
      }
    }
  }

  void addLoopHints() {
    llvm::LoopInfo loops{llvm::DominatorTree(function_)};
    for (auto [block, control] : loopControls_) {
      auto asks = [&](spv::LoopControlMask bit) { return control & static_cast<uint32_t>(bit); };
      const bool rolled = asks(spv::LoopControlMask::DontUnroll);
      llvm::Loop* loop = loops.getLoopFor(block);
      if (!loop || (!rolled && !asks(spv::LoopControlMask::Unroll))) continue;
      auto* hint = llvm::MDString::get(Context, rolled ? "llvm.loop.unroll.disable" : "llvm.loop.unroll.enable");
      llvm::MDNode* id = llvm::MDNode::getDistinct(Context, {nullptr, llvm::MDNode::get(Context, hint)});
      id->replaceOperandWith(0, id);  // A loop's id refers to itself.
      loop->setLoopID(id);
    }
  }

  ModuleReader& module_;
  llvm::Function& function_;
  llvm::DenseMap<Id, llvm::BasicBlock*> blocks_;
  llvm::DenseMap<Id, spv::BuiltIn> builtInVectors_;
  std::vector<std::pair<llvm::BasicBlock*, uint32_t>> loopControls_;  // With a block of the loop.
};

}  // namespace

void readBody(ModuleReader& module, std::span<const Instruction> instructions) {
  auto& function = *cast<llvm::Function>(module.value(instructions.front().result));
  FunctionReader(module, function).read(instructions.first(instructions.size() - 1).subspan(1 + function.arg_size()));
}

}  // namespace ferry::amdgpu
