// Checks that LLVM's machine passes leave every cross-lane instruction and every ballot under the control flow that it
// began with. A move would otherwise be a silent wrong answer.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>

namespace llvm {
class MachineBasicBlock;
class MachineFunction;
}  // namespace llvm

namespace ferry::amdgpu {

// It follows instructions from selection to the end of register allocation. Later passes move nothing across a
// write to EXEC. A violation goes to the context's diagnostic handler.
class ConvergenceVerifier {
 public:
  // A ballot is selected as an ordinary comparison, so it needs a mark. Call this before code generation.
  static void markBallots(llvm::Module& module);

  // A pass that checks what the pass before it did. It refers to this object.
  llvm::Pass* createCheck(llvm::StringRef previousPass);

 private:
  class Check;

  // A function as the last check saw it.
  struct Snapshot {
    llvm::DenseMap<unsigned, llvm::MachineBasicBlock*> homes;  // By the instruction's number.
    llvm::SmallPtrSet<llvm::MachineBasicBlock*, 16> blocks, blocksWithCrossLane;
  };

  void check(llvm::MachineFunction& function, llvm::StringRef previousPass);

  llvm::DenseMap<const llvm::Function*, Snapshot> snapshots_;
};

}  // namespace ferry::amdgpu
