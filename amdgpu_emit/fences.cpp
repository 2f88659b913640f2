#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>

#include "amdgpu_emit/stages.h"

namespace ferry::amdgpu {

// MachineSink looks only for stores in the rest of a load's block, and empty assembly that clobbers memory is one.
void keepLoadsAboveFences(llvm::Module& module) {
  auto* clobber = llvm::InlineAsm::get(llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), false), "",
                                       "~{memory}", /*hasSideEffects=*/true);
  for (llvm::Function& function : module) {
    for (llvm::BasicBlock& block : function) {
      auto last = llvm::find_if(llvm::reverse(block), llvm::IsaPred<llvm::FenceInst>);
      if (std::any_of(last, block.rend(), llvm::IsaPred<llvm::LoadInst>))
        llvm::IRBuilder<>(last->getNextNode()).CreateCall(clobber);
    }
  }
}

}  // namespace ferry::amdgpu
