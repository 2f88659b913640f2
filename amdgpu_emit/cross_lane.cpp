// The back end's numbers for opcodes and registers are private to it, so these go by their names.
#include "amdgpu_emit/cross_lane.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

namespace ferry::amdgpu {
namespace {

bool namesCrossLane(llvm::StringRef opcode) {
  constexpr llvm::StringRef kPrefixes[] = {"V_PERMLANE", "V_READLANE", "DS_BPERMUTE", "DS_PERMUTE",
                                           "DS_SWIZZLE", "V_WMMA",     "V_SWMMAC"};
  return opcode.contains("_dpp") || opcode.contains("_DPP") ||
         any_of(kPrefixes, [&](llvm::StringRef prefix) { return opcode.starts_with(prefix); });
}

llvm::MCRegister findRegister(const llvm::TargetRegisterInfo& registers, llvm::StringRef name) {
  for (unsigned number = 1; number < registers.getNumRegs(); ++number) {
    if (registers.getName(number) == name) return number;
  }
  llvm::reportFatalInternalError("the AMDGPU back end has no register " + name);
}

llvm::MCRegister execLow(const llvm::MachineFunction& function) {
  static const llvm::MCRegister exec = findRegister(*function.getSubtarget().getRegisterInfo(), "EXEC_LO");
  return exec;
}

class PinCrossLane final : public llvm::MachineFunctionPass {
 public:
  PinCrossLane() : MachineFunctionPass(id) {}

  llvm::StringRef getPassName() const override { return "Pin cross-lane instructions"; }

  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(llvm::MachineFunction& function) override {
    const llvm::MCRegister exec = execLow(function);
    bool changed = false;
    for (llvm::MachineBasicBlock& block : function) {
      for (llvm::MachineInstr& instruction : block) {
        if (!isCrossLane(instruction) || instruction.isConvergent()) continue;
        instruction.addOperand(llvm::MachineOperand::CreateReg(exec, /*isDef=*/false, /*isImp=*/true));
        changed = true;
      }
    }
    return changed;
  }

 private:
  static inline char id;
};

}  // namespace

bool isCrossLane(const llvm::MachineInstr& instruction) {
  // All subtargets share one table.
  const llvm::TargetInstrInfo& opcodes = *instruction.getMF()->getSubtarget().getInstrInfo();
  static std::vector<std::optional<bool>> known(opcodes.getNumOpcodes());
  std::optional<bool>& answer = known[instruction.getOpcode()];
  if (!answer) answer = namesCrossLane(opcodes.getName(instruction.getOpcode()));
  return *answer;
}

bool canDiverge(const llvm::MachineFunction& function) {
  return function.getRegInfo().isPhysRegModified(execLow(function), /*SkipNoReturnDef=*/true);
}

llvm::Pass* createPinCrossLanePass() { return new PinCrossLane; }

}  // namespace ferry::amdgpu
