#include "amdgpu_emit/code_generator.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/PassInfo.h>
#include <llvm/PassRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include <map>

#include "amdgpu_emit/cross_lane.h"
#include "support/error.h"

namespace ferry::amdgpu {
namespace {

std::unique_ptr<llvm::TargetMachine> createMachine(const std::string& architecture) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser();
  const llvm::Triple triple("amdgcn-amd-amdhsa");
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) fail(Failure::CompilerFailed, "this LLVM has no AMDGPU back end: {}", error);
  llvm::TargetOptions options;
  options.MCOptions.AsmVerbose = true;  // Dumps then mark loops, and count registers.
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, architecture, "+wavefrontsize32", options, llvm::Reloc::PIC_, {}, llvm::CodeGenOptLevel::Default));
}

}  // namespace

llvm::TargetMachine& machineFor(const std::string& architecture) {
  static std::map<std::string, std::unique_ptr<llvm::TargetMachine>> machines;
  auto& machine = machines[architecture];
  if (!machine) machine = createMachine(architecture);
  return *machine;
}

bool CodeGenerator::isPass(const llvm::Pass& pass, llvm::StringRef argument) {
  const llvm::PassInfo* info = llvm::PassRegistry::getPassRegistry()->getPassInfo(argument);
  return info && info->getTypeInfo() == pass.getPassID();
}

void CodeGenerator::add(llvm::Pass* pass) {
  // The manager may delete a pass as it takes it.
  const bool endsSelection = isPass(*pass, "finalize-isel");
  llvm::Pass* check =
      dynamic_cast<llvm::MachineFunctionPass*>(pass) ? verifier_.createCheck(pass->getPassName()) : nullptr;
  passes_->add(pass);
  if (check) passes_->add(check);
  // Should that pass be renamed, the verifier reports whatever then moves.
  if (endsSelection) passes_->add(createPinCrossLanePass());
}

llvm::SmallString<0> CodeGenerator::generate(llvm::Module& module, llvm::TargetMachine& machine,
                                             llvm::CodeGenFileType type) {
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  passes_.emplace();
  llvm::scope_exit deletePasses([&] { passes_.reset(); });
  if (machine.addPassesToEmitFile(*this, stream, nullptr, type))
    fail(Failure::Internal, "LLVM cannot emit AMDGPU code");
  ConvergenceVerifier::markBallots(module);
  passes_->run(module);
  return code;
}

}  // namespace ferry::amdgpu
