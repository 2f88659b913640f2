#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/MCSubtargetInfo.h>

#include <map>

#include "amdgpu_emit/stages.h"
#include "support/embed.h"
#include "support/error.h"

FERRY_EMBED(char, kReplacements, FERRY_REPLACEMENTS_FILE);

namespace ferry::amdgpu {
namespace {

constexpr char kFeatures[] = "target-features";

// Only the functions that are asked for are read.
std::unique_ptr<llvm::Module> openReplacements(llvm::LLVMContext& context) {
  std::string_view bitcode(+kReplacementsBegin, +kReplacementsEnd);
  return cantFail(llvm::getLazyBitcodeModule(llvm::MemoryBufferRef(bitcode, "replacements"), context));
}

// The name of each helper's replacement.
using Choices = std::map<std::string, std::string>;

Choices choose(const llvm::TargetMachine& machine) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> replacements = openReplacements(context);
  Choices choices;
  for (const llvm::Function& function : *replacements) {
    if (function.isDeclaration() || function.hasLocalLinkage()) continue;
    if (machine.getMCSubtargetInfo()->checkFeatures(function.getFnAttribute(kFeatures).getValueAsString())) {
      choices.emplace(function.getName().split("__").first, function.getName());
    }
  }
  return choices;
}

const Choices& choicesFor(const llvm::TargetMachine& machine) {
  static std::map<std::string, Choices> known;
  auto [entry, isNew] = known.try_emplace(machine.getTargetCPU().str());
  if (isNew) entry->second = choose(machine);
  return entry->second;
}

}  // namespace

void replaceHelpers(llvm::Module& module, const llvm::TargetMachine& machine) {
  std::unique_ptr<llvm::Module> replacements;
  for (const auto& [name, replacement] : choicesFor(machine)) {
    llvm::Function* helper = module.getFunction(name);
    if (!helper) continue;
    if (!replacements) replacements = openReplacements(module.getContext());
    if (helper->getFunctionType() != replacements->getFunction(replacement)->getFunctionType()) {
      fail(Failure::Internal, "{} is not of the same type as devicelib's {}", replacement, name);
    }
    helper->deleteBody();
    helper->setName(replacement);
  }
  if (!replacements) return;

  if (llvm::Linker::linkModules(module, std::move(replacements), llvm::Linker::LinkOnlyNeeded)) {
    fail(Failure::Internal, "cannot link AMD's replacements for devicelib's helpers");
  }
  for (llvm::Function& function : module) function.removeFnAttr(kFeatures);  // They take the machine's.
}

}  // namespace ferry::amdgpu
