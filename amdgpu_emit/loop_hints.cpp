#include <llvm/IR/IRBuilder.h>

#include "amdgpu_emit/stages.h"

namespace ferry::amdgpu {

void relaxLoopHints(llvm::Module& module) {
  llvm::LLVMContext& context = module.getContext();
  llvm::MDNode* hint = llvm::MDNode::get(context, llvm::MDString::get(context, "llvm.loop.unroll.runtime.disable"));
  // A loop's latches share its id, a node whose first operand is itself.
  llvm::DenseMap<llvm::MDNode*, llvm::MDNode*> relaxed;
  for (llvm::Function& function : module) {
    for (llvm::BasicBlock& block : function) {
      llvm::MDNode* loop = block.getTerminator()->getMetadata(llvm::LLVMContext::MD_loop);
      if (!loop) continue;
      llvm::MDNode*& replacement = relaxed[loop];
      if (!replacement) {
        replacement = llvm::MDNode::getDistinct(context, {nullptr, hint});
        replacement->replaceOperandWith(0, replacement);
      }
      block.getTerminator()->setMetadata(llvm::LLVMContext::MD_loop, replacement);
    }
  }
}

}  // namespace ferry::amdgpu
