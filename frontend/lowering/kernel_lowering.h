#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "frontend/lowering/cluster_barrier.h"
#include "frontend/lowering/frame.h"
#include "frontend/lowering/inlining.h"
#include "frontend/lowering/program.h"

namespace ferry::frontend {

// Records a FerryKernelError and ends the thread.
void buildTrap(ir::Builder& builder, unsigned error);

// Lowers one kernel, with all that it calls, into one function in variable form.
//
// SPIR-V cannot recurse, and Intel's GPUs lose their 32 lanes at a real call, so no call remains. Most are inlined. A
// function that recurses, or that is too large to copy, becomes a *routine*: there is one copy, which callers jump to
// and which returns by a switch. Around a recursive call, the caller's live variables go on an explicit stack.
class KernelLowering {
 public:
  KernelLowering(const Program& program, uint32_t kernel, const abi::Variant& variant, ir::Function& function);

  // Throws an Error that lists all that cannot be translated.
  void run();
  void checkSize() const;

  const Program& program() const { return program_; }
  const ptx::Function& syntax() const { return program_.function(entry_); }
  uint32_t staticSharedBytes() const { return shared_.bytes; }
  const abi::Variant& variant() const { return variant_; }
  ir::Function& function() const { return function_; }
  ptx::Diagnostics& diagnostics() { return diagnostics_; }
  const ptx::Body& bodyOf(uint32_t function);

  // The builder ends where the callee has returned. The caller is a function or a dispatcher.
  Words call(ir::Builder& builder, uint32_t caller, uint32_t callee, std::span<const ir::Value> arguments);
  // The callee that stands for these candidates, if any does. It takes their arguments, and then the address.
  std::optional<uint32_t> dispatcherFor(const std::vector<uint32_t>& candidates);
  // Builds `call` for the candidate that has this address, and a trap if none has.
  void chooseCallee(ir::Builder& builder, ir::Value address, std::span<const uint32_t> candidates,
                    const std::function<void(uint32_t)>& call) const;

  ir::Value addressOfVariable(ir::Builder& builder, uint32_t index);
  ir::Variable moduleRegister(const ptx::Operand& reg);
  // The local address of a copy of the kernel's parameters, for generic addresses to point into.
  ir::Value parameterCopy(ir::Builder& builder);
  uint32_t parameterBytes() const;

  ir::Variable stackTop();  // A local address. The stack grows upwards.
  ir::Value allocateOnStack(ir::Builder& builder, ir::Value bytes, uint32_t alignment);
  ir::Variable lastClockReading();
  const ClusterBarrier& clusterBarrier();

 private:
  struct Routine {
    ir::Block *entry, *exit;
    std::vector<ir::Variable> arguments, results;
    ir::Variable newReturnSite, returnSite;
    std::vector<ir::Block*> returnSites;
    std::optional<uint32_t> saveArea;  // A slot for callers outside its cycle, of which one at most is waiting.
    ir::Value saveAddress = nullptr;
  };
  struct RoutineCall {
    uint32_t caller, callee;
    ir::Block *from, *to;
  };

  Frame& addFrame(uint32_t function, bool isReentrant);
  Routine& addRoutine(uint32_t number, ir::Variable returnSite, ir::Builder& builder);
  Words addArguments(Routine& routine, uint32_t function, ir::Builder& builder);
  Routine& routineFor(uint32_t function);
  Words callRoutine(ir::Builder& builder, uint32_t caller, uint32_t callee, std::span<const ir::Value> arguments);
  void connectRoutines();
  void endLiveRangesAtEntries();
  std::vector<std::vector<ir::Variable>> variablesToSave() const;  // For each of routineCalls_.
  bool mayReturn(uint32_t routine) const;
  bool recurses(const RoutineCall& call) const;
  ir::Value saveArea(Routine& routine, ir::Slot needed);
  void connectCall(const RoutineCall& call, std::vector<ir::Variable> saved);

  const Program& program_;
  const uint32_t entry_;
  const abi::Variant& variant_;
  ir::Function& function_;
  const SharedLayout shared_;
  const RoutineChoice routineChoice_;
  ptx::Diagnostics diagnostics_;
  ir::Builder prologue_;

  std::map<uint32_t, ptx::Body> bodies_;
  std::deque<Frame> frames_;
  std::map<uint32_t, Routine> routines_;
  std::vector<RoutineCall> routineCalls_;

  // For what is declared in .local or .reg at module scope, which all of a thread's frames share.
  std::map<uint32_t, uint32_t> moduleSlots_;
  std::map<uint32_t, ir::Variable> moduleRegisters_;

  std::optional<uint32_t> stack_, parameterCopy_;  // Slots.
  std::optional<ir::Variable> stackTop_, lastClockReading_;
  std::optional<ClusterBarrier> clusterBarrier_;
};

}  // namespace ferry::frontend
