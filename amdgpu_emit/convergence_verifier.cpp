#include "amdgpu_emit/convergence_verifier.h"

#include <llvm/CodeGen/MachineDominators.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachinePostDominators.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/MDBuilder.h>

#include "amdgpu_emit/cross_lane.h"

namespace ferry::amdgpu {
namespace {

using llvm::MachineBasicBlock;
using llvm::MachineInstr;

// Whether `instruction` is the comparison of a ballot. This removes the mark, which must not reach the object file.
bool takeBallotMark(MachineInstr& instruction) {
  if (!instruction.getPCSections()) return false;
  instruction.setPCSections(*instruction.getMF(), nullptr);
  return instruction.isCompare();
}

bool isControlEquivalent(MachineBasicBlock& first, MachineBasicBlock& second) {
  llvm::MachineFunction& function = *first.getParent();
  return llvm::MachineDominatorTree(function).dominates(&first, &second) &&
         llvm::MachinePostDominatorTree(function).dominates(&second, &first);
}

}  // namespace

class ConvergenceVerifier::Check final : public llvm::MachineFunctionPass {
 public:
  Check(ConvergenceVerifier& verifier, llvm::StringRef previousPass)
      : MachineFunctionPass(id), verifier_(verifier), previousPass_(previousPass) {}

  llvm::StringRef getPassName() const override { return "Verify cross-lane instructions"; }

  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(llvm::MachineFunction& function) override {
    verifier_.check(function, previousPass_);
    return false;
  }

 private:
  static inline char id;
  ConvergenceVerifier& verifier_;
  std::string previousPass_;
};

// Of the kinds of metadata, instruction selection carries !pcsections over to the machine instructions.
void ConvergenceVerifier::markBallots(llvm::Module& module) {
  llvm::MDNode* mark = llvm::MDBuilder(module.getContext()).createPCSections({{"ballot", {}}});
  for (llvm::Function& function : module) {
    if (function.getIntrinsicID() != llvm::Intrinsic::amdgcn_ballot) continue;
    for (llvm::User* call : function.users()) {
      cast<llvm::Instruction>(call)->setMetadata(llvm::LLVMContext::MD_pcsections, mark);
    }
  }
}

llvm::Pass* ConvergenceVerifier::createCheck(llvm::StringRef previousPass) { return new Check(*this, previousPass); }

// An instruction is followed by its debug number, which stays with it when it moves and is not given to a copy.
void ConvergenceVerifier::check(llvm::MachineFunction& function, llvm::StringRef previousPass) {
  auto [entry, isFirst] = snapshots_.try_emplace(&function.getFunction());
  const Snapshot& before = entry->second;
  if (!isFirst && before.homes.empty()) return;

  Snapshot now;
  for (MachineBasicBlock& block : function) now.blocks.insert(&block);
  // Passes may merge a block into another, and split one in two.
  auto mayMove = [&](MachineBasicBlock* from, MachineBasicBlock* to) {
    return from == to || !now.blocks.contains(from) || (!before.blocks.contains(to) && isControlEquivalent(*from, *to));
  };

  for (MachineBasicBlock& block : function) {
    for (MachineInstr& instruction : block.instrs()) {
      MachineBasicBlock* home = before.homes.lookup(instruction.peekDebugInstrNum());
      // A number also survives folding: v_readlane of a constant becomes a plain move, which may go anywhere.
      const bool isBallot = isFirst ? takeBallotMark(instruction) : home && instruction.isCompare();
      if (!isBallot && !isCrossLane(instruction)) continue;

      // One that is new must be a replacement, such as an addition that has absorbed a DPP move.
      const bool isInPlace = isFirst || (home ? mayMove(home, &block) : before.blocksWithCrossLane.contains(&block));
      if (!isInPlace && canDiverge(function)) {
        function.getFunction().getContext().emitError(
            "its pass \"" + previousPass + "\" moved the cross-lane instruction " +
            function.getSubtarget().getInstrInfo()->getName(instruction.getOpcode()) + " under other control flow");
      }
      now.homes[instruction.getDebugInstrNum()] = &block;
      now.blocksWithCrossLane.insert(&block);
    }
  }
  entry->second = function.getProperties().hasNoVRegs() ? Snapshot() : std::move(now);
}

}  // namespace ferry::amdgpu
