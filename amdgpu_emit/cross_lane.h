// Machine instructions that move data between lanes: DPP, permlane, readlane, ds_bpermute, ds_swizzle and WMMA. Their
// results depend on which lanes are active, so they must stay under the control flow that they began with.
#pragma once

namespace llvm {
class MachineFunction;
class MachineInstr;
class Pass;
}  // namespace llvm

namespace ferry::amdgpu {

// This goes by the opcode, and not by LLVM's own flags, which have been wrong. It leaves out v_readfirstlane, which
// LLVM itself adds and drops around uniform values.
bool isCrossLane(const llvm::MachineInstr& instruction);

// Whether the function writes EXEC. If not, all its blocks run with the same lanes.
bool canDiverge(const llvm::MachineFunction& function);

// A workaround for LLVM 22.1, which does not mark WMMA as convergent, so that MachineSink moves it into divergent
// branches. This machine pass gives each cross-lane instruction without the mark an implicit use of EXEC_LO: LLVM
// disregards a vector instruction's use of EXEC when it moves one, but respects that.
llvm::Pass* createPinCrossLanePass();

}  // namespace ferry::amdgpu
