#include "amdgpu_emit/amdgpu_emit.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <algorithm>

#include "amdgpu_emit/code_generator.h"
#include "amdgpu_emit/stages.h"
#include "support/error.h"

namespace ferry::amdgpu {
namespace {

void requireSupported(const std::string& architecture) {
  if (std::ranges::count(abi::kAmdArchitectures, architecture) == 0) {
    fail(Failure::Unsupported, "Ferry cannot compile for {}: it needs an AMD GPU with waves of 32, one of {}",
         architecture, llvm::join(llvm::SmallVector<llvm::StringRef>(llvm::ArrayRef(abi::kAmdArchitectures)), ", "));
  }
}

// Keeps LLVM's first error, which would otherwise end the process. An exception may not pass through LLVM.
class Diagnostics {
 public:
  explicit Diagnostics(llvm::LLVMContext& context) { context.setDiagnosticHandlerCallBack(record, this); }

  void check() const {
    if (!message_.empty()) fail(failure_, "LLVM could not compile the kernel: {}", message_);
  }

 private:
  static void record(const llvm::DiagnosticInfo* diagnostic, void* self) {
    auto& diagnostics = *static_cast<Diagnostics*>(self);
    if (diagnostic->getSeverity() != llvm::DS_Error || !diagnostics.message_.empty()) return;
    llvm::raw_string_ostream stream(diagnostics.message_);
    llvm::DiagnosticPrinterRawOStream printer(stream);
    diagnostic->print(printer);
    if (isa<llvm::DiagnosticInfoResourceLimit>(diagnostic)) diagnostics.failure_ = Failure::OutOfResources;
  }

  Failure failure_ = Failure::CompilerFailed;
  std::string message_;
};

void verify(const llvm::Module& module) {
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(module, &stream)) fail(Failure::Internal, "Ferry made invalid LLVM IR: {}", faults);
}

std::string toText(const llvm::Module& module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

}  // namespace

std::span<const std::string_view> architectures() { return abi::kAmdArchitectures; }

std::string emit(std::span<const uint32_t> spirv, const abi::Target& target, const abi::KernelLayout& layout,
                 const Options& options) {
  std::string relocatable = emitRelocatable(spirv, target, layout, abi::kEntryPoint, options);
  return linkCodeObject({&relocatable, 1});
}

std::string emitRelocatable(std::span<const uint32_t> spirv, const abi::Target& target, const abi::KernelLayout& layout,
                            std::string_view kernelName, const Options& options) {
  requireSupported(target.name);
  llvm::TargetMachine& machine = machineFor(target.name);
  llvm::LLVMContext context;
  context.setDiscardValueNames(!options.dump);
  Diagnostics diagnostics(context);

  llvm::Module module("", context);
  ExecutionModes modes = readForMachine(module, spirv, machine, layout);
  lowerBuiltIns(module);
  replaceHelpers(module, machine);
  relaxLoopHints(module);
  if (options.passes.empty()) fixFrameAddresses(module);
  setAttributes(module, modes);
  if (options.dump) options.dump("input.ll", toText(module));
  verify(module);

  optimise(module, machine, options.passes);
  if (options.passes.empty()) useDirectShuffles(module);
  keepSignedZeros(module);
  keepLoadsAboveFences(module);
  keepBranchesAroundWmma(module);
  breakPhiWebs(module);
  if (llvm::Function* kernel = module.getFunction(abi::kEntryPoint)) kernel->setName(kernelName);
  if (options.dump) {
    options.dump("optimised.ll", toText(module));
    options.dump(
        "s", CodeGenerator().generate(*llvm::CloneModule(module), machine, llvm::CodeGenFileType::AssemblyFile).str());
  }
  llvm::SmallString<0> object = CodeGenerator().generate(module, machine, llvm::CodeGenFileType::ObjectFile);
  diagnostics.check();
  return std::string(object);
}

}  // namespace ferry::amdgpu
