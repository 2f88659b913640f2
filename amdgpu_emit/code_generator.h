// LLVM's code generator for AMDGPU, with the passes that Ferry adds to it.
#pragma once

#include <llvm/ADT/SmallString.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Target/TargetMachine.h>

#include <optional>

#include "amdgpu_emit/convergence_verifier.h"

namespace ferry::amdgpu {

// One for each architecture, kept for the life of the process: it takes longer to set up than a small kernel to
// compile.
llvm::TargetMachine& machineFor(const std::string& architecture);

// Good for one module.
class CodeGenerator : llvm::legacy::PassManagerBase {
 public:
  // This changes the module. LLVM's errors go to the diagnostic handler of its context.
  llvm::SmallString<0> generate(llvm::Module& module, llvm::TargetMachine& machine, llvm::CodeGenFileType type);

 protected:
  // The machine calls this for each pass of its pipeline, in order.
  void add(llvm::Pass* pass) override;
  // `argument` is the pass's name on llc's command line.
  static bool isPass(const llvm::Pass& pass, llvm::StringRef argument);

 private:
  ConvergenceVerifier verifier_;
  std::optional<llvm::legacy::PassManager> passes_;  // Only within `generate`: they refer to its module and stream.
};

}  // namespace ferry::amdgpu
