// spirv_to_llvm KERNEL.spv BUILT_INS.bc
//
// Prints a linked SPIR-V module as LLVM IR for the target of BUILT_INS.bc. Each built-in takes the mangled name of the
// overload there that has its type, and keeps its own name if there is none.
#include <llvm/Demangle/Demangle.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/NVPTXAddrSpace.h>
#include <llvm/Support/SourceMgr.h>

#include <cstring>

#include "amdgpu_emit/spirv_reader/reader.h"
#include "support/error.h"
#include "support/files.h"

namespace {

using namespace ferry;

constexpr amdgpu::AddressSpaces kSpaces = {.function = llvm::NVPTXAS::ADDRESS_SPACE_GENERIC,
                                           .crossWorkgroup = llvm::NVPTXAS::ADDRESS_SPACE_GLOBAL,
                                           .uniformConstant = llvm::NVPTXAS::ADDRESS_SPACE_CONST,
                                           .workgroup = llvm::NVPTXAS::ADDRESS_SPACE_SHARED};

void nameAfterOverload(llvm::Function& builtIn, const llvm::Module& library) {
  const std::string prefix = format("__spirv_{}(", amdgpu::builtInName(builtIn).str());
  for (const llvm::Function& overload : library) {
    if (overload.getFunctionType() == builtIn.getFunctionType() &&
        llvm::demangle(overload.getName()).starts_with(prefix)) {
      return builtIn.setName(overload.getName());
    }
  }
}

void print(const std::string& spirvPath, const std::string& libraryPath) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> library = llvm::parseIRFile(libraryPath, problem, context);
  if (!library) fail(Failure::InvalidValue, "{}: {}", libraryPath, problem.getMessage().str());

  const std::string bytes = readFile(spirvPath);
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint32_t));
  llvm::Module module("", context);
  module.setDataLayout(library->getDataLayout());
  amdgpu::readSpirv(words, kSpaces, module);
  for (llvm::Function& function : module) {
    if (!amdgpu::builtInName(function).empty()) nameAfterOverload(function, *library);
  }
  llvm::outs() << module;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) fail(Failure::InvalidValue, "expected KERNEL.spv BUILT_INS.bc");
  print(argv[1], argv[2]);
} catch (const Error& error) {
  llvm::errs() << "spirv_to_llvm: " << error.what() << "\n";
  return 1;
}
