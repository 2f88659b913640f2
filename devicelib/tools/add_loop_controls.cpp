// add_loop_controls INPUT.bc OUTPUT.bc
//
// LLVM 22's SPIR-V back end emits OpLoopMerge only for shaders, so OpenCL code loses `#pragma unroll` and `nounroll`.
// This turns those hints into the intrinsic from which the back end selects OpLoopMerge.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsSPIRV.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/SourceMgr.h>

#include <spirv/unified1/spirv.hpp11>

namespace {

spv::LoopControlMask controlOf(const llvm::Loop& loop) {
  using enum spv::LoopControlMask;
  if (findOptionMDForLoop(&loop, "llvm.loop.unroll.disable")) return DontUnroll;
  for (const char* hint : {"llvm.loop.unroll.enable", "llvm.loop.unroll.full", "llvm.loop.unroll.count"}) {
    if (findOptionMDForLoop(&loop, hint)) return Unroll;
  }
  return MaskNone;
}

llvm::Error addLoopControl(const llvm::Loop& loop) {
  spv::LoopControlMask control = controlOf(loop);
  if (control == spv::LoopControlMask::MaskNone) return llvm::Error::success();

  llvm::SmallVector<llvm::BasicBlock*> exits;
  loop.getExitBlocks(exits);
  llvm::Instruction* branch = loop.getHeader()->getTerminator();
  if (exits.empty() || !loop.getLoopLatch() || !isa<llvm::BranchInst>(branch)) {
    return llvm::createStringError("OpLoopMerge cannot describe a loop of " + branch->getFunction()->getName());
  }
  llvm::IRBuilder<> builder(branch);
  builder.CreateIntrinsic(llvm::Intrinsic::spv_loop_merge,
                          {llvm::BlockAddress::get(exits.front()), llvm::BlockAddress::get(loop.getLoopLatch()),
                           builder.getInt32(static_cast<uint32_t>(control))});
  return llvm::Error::success();
}

}  // namespace

int main(int argc, char** argv) {
  llvm::ExitOnError check("add_loop_controls: ");
  if (argc != 3) check(llvm::createStringError("expected INPUT.bc OUTPUT.bc"));

  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module = llvm::parseIRFile(argv[1], problem, context);
  if (!module) check(llvm::createStringError(problem.getMessage()));

  for (llvm::Function& function : *module) {
    if (function.isDeclaration()) continue;
    llvm::LoopInfo loops{llvm::DominatorTree(function)};
    for (const llvm::Loop* loop : loops.getLoopsInPreorder()) check(addLoopControl(*loop));
  }
  check(llvm::writeToOutput(argv[2], [&](llvm::raw_ostream& stream) {
    WriteBitcodeToFile(*module, stream);
    return llvm::Error::success();
  }));
}
