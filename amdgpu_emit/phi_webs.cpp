#include <llvm/IR/IRBuilder.h>

#include "amdgpu_emit/stages.h"

namespace ferry::amdgpu {
namespace {

// With fewer, the search costs little, and what is known of an integer's bits is worth keeping.
constexpr size_t kManyPhis = 512;

void retype(llvm::PHINode& phi, llvm::Type* type) {
  llvm::IRBuilder<> builder(&phi);
  llvm::PHINode* other = builder.CreatePHI(type, phi.getNumIncomingValues());
  for (auto [value, from] : zip(phi.incoming_values(), phi.blocks())) {
    const int earlier = other->getBasicBlockIndex(from);  // Several edges may come from one block.
    builder.SetInsertPoint(from->getTerminator());
    other->addIncoming(earlier < 0 ? builder.CreateBitCast(value, type) : other->getIncomingValue(earlier), from);
  }
  builder.SetInsertPoint(phi.getParent()->getFirstInsertionPt());
  phi.replaceAllUsesWith(builder.CreateBitCast(other, phi.getType()));
  phi.eraseFromParent();
}

}  // namespace

// A pair of i16 lives in the same register, and ends the search.
void breakPhiWebs(llvm::Module& module) {
  llvm::Type* pair = llvm::FixedVectorType::get(llvm::Type::getInt16Ty(module.getContext()), 2);
  for (llvm::Function& function : module) {
    std::vector<llvm::PHINode*> phis;
    for (llvm::BasicBlock& block : function) {
      for (llvm::PHINode& phi : block.phis()) {
        if (phi.getType()->isIntegerTy(32)) phis.push_back(&phi);
      }
    }
    if (phis.size() < kManyPhis) continue;
    for (llvm::PHINode* phi : phis) retype(*phi, pair);
    // A phi that takes another needs no casts between.
    for (llvm::BasicBlock& block : function) {
      for (llvm::Instruction& each : llvm::make_early_inc_range(block)) {
        auto* inner = isa<llvm::BitCastInst>(each) ? dyn_cast<llvm::BitCastInst>(each.getOperand(0)) : nullptr;
        if (!inner || inner->getSrcTy() != each.getType()) continue;
        each.replaceAllUsesWith(inner->getOperand(0));
        each.eraseFromParent();
      }
    }
  }
}

}  // namespace ferry::amdgpu
