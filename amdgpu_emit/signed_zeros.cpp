#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "amdgpu_emit/stages.h"

namespace ferry::amdgpu {
namespace {

// An empty piece of assembly passes it on in a scalar register.
llvm::Value* opaqueZero(llvm::IRBuilder<>& builder, llvm::Type* type) {
  auto* identity = llvm::InlineAsm::get(llvm::FunctionType::get(builder.getInt32Ty(), builder.getInt32Ty(), false), "",
                                        "=s,0", false);
  llvm::Value* bits = builder.CreateCall(identity, builder.getInt32(0));
  llvm::Value* zero = builder.CreateBitCast(
      builder.CreateZExtOrTrunc(bits, builder.getIntNTy(type->getScalarSizeInBits())), type->getScalarType());
  auto* vector = llvm::dyn_cast<llvm::VectorType>(type);
  return vector ? builder.CreateVectorSplat(vector->getElementCount(), zero) : zero;
}

}  // namespace

void keepSignedZeros(llvm::Module& module) {
  using namespace llvm::PatternMatch;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (!match(&instruction,
                 m_CombineOr(m_FSub(m_PosZeroFP(), m_Value()), m_c_FAdd(m_PosZeroFP(), m_FNeg(m_Value())))))
        continue;
      llvm::IRBuilder<> builder(&instruction);
      instruction.setOperand(match(instruction.getOperand(0), m_PosZeroFP()) ? 0 : 1,
                             opaqueZero(builder, instruction.getType()));
    }
  }
}

}  // namespace ferry::amdgpu
