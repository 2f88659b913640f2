// Workarounds that hold LLVM's back end back with assembly that has side effects and no instructions.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>

#include "amdgpu_emit/stages.h"

namespace ferry::amdgpu {
namespace {

void insertEmptyAssembly(llvm::BasicBlock::iterator before, llvm::StringRef constraints) {
  llvm::IRBuilder<> builder(before->getParent(), before);
  builder.CreateCall(llvm::InlineAsm::get(llvm::FunctionType::get(builder.getVoidTy(), false), "", constraints,
                                          /*hasSideEffects=*/true));
}

bool isWmma(const llvm::Instruction& instruction) {
  const auto* call = dyn_cast<llvm::CallInst>(&instruction);
  return call && call->getCalledFunction() && call->getCalledFunction()->getName().starts_with("llvm.amdgcn.wmma");
}

}  // namespace

// MachineSink looks only for stores in the rest of a load's block, and assembly that clobbers memory is one.
void keepLoadsAboveFences(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::BasicBlock& block : function) {
      auto last = llvm::find_if(llvm::reverse(block), llvm::IsaPred<llvm::FenceInst>);
      if (std::any_of(last, block.rend(), llvm::IsaPred<llvm::LoadInst>))
        insertEmptyAssembly(std::next(last->getIterator()), "~{memory}");
    }
  }
}

// The branch stays if there is any assembly to skip.
void keepBranchesAroundWmma(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::BasicBlock& block : function) {
      if (any_of(block, isWmma)) insertEmptyAssembly(block.getFirstInsertionPt(), "");
    }
  }
}

}  // namespace ferry::amdgpu
