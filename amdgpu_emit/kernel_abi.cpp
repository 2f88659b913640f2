// Makes the entry point an AMDHSA kernel: its address spaces, arguments and attributes.
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

#include "amdgpu_emit/stages.h"
#include "support/error.h"

namespace ferry::amdgpu {
namespace {

namespace Space = llvm::AMDGPUAS;

constexpr unsigned kCodeObjectVersion = 500;  // HIP 5.3 and later load it.
constexpr unsigned kWidestAccess = 16;

constexpr AddressSpaces kAddressSpaces = {.function = Space::PRIVATE_ADDRESS,
                                          .crossWorkgroup = Space::GLOBAL_ADDRESS,
                                          .uniformConstant = Space::CONSTANT_ADDRESS,
                                          .workgroup = Space::LOCAL_ADDRESS};

// Moves `pointer`, and all that is derived from it, to another address space.
void movePointer(llvm::Value& pointer, llvm::PointerType* type) {
  pointer.mutateType(type);
  for (llvm::User* user : pointer.users()) {
    if (isa<llvm::GetElementPtrInst>(user)) {
      movePointer(*user, type);
    } else if (!isa<llvm::LoadInst>(user)) {
      fail(Failure::Internal, "the kernel does more than read its arguments");
    }
  }
}

llvm::Function& findSpirKernel(llvm::Module& module, const abi::KernelLayout& layout) {
  for (llvm::Function& function : module) {
    if (function.getCallingConv() != llvm::CallingConv::SPIR_KERNEL) continue;
    if (function.arg_size() != (layout.sharedArgument ? 2 : 1) ||
        function.getArg(0)->getType()->isPointerTy() == layout.argumentsInMemory) {
      fail(Failure::Internal, "the entry point's arguments are not those of its layout");
    }
    return function;
  }
  fail(Failure::Internal, "the SPIR-V module has no entry point");
}

// The arguments are read in place from the kernarg segment, so that their loads are scalar and nothing is copied.
void defineKernel(llvm::Module& module, const abi::KernelLayout& layout) {
  llvm::LLVMContext& context = module.getContext();
  llvm::Function& old = findSpirKernel(module, layout);
  llvm::Argument& block = *old.getArg(0);
  if (!layout.argumentsInMemory) movePointer(block, llvm::PointerType::get(context, Space::CONSTANT_ADDRESS));

  auto* type = llvm::FunctionType::get(old.getReturnType(), block.getType(), false);
  llvm::Function& kernel = *llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, "", module);
  kernel.splice(kernel.end(), &old);
  kernel.setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
  kernel.setVisibility(llvm::GlobalValue::ProtectedVisibility);
  kernel.setConvergent();
  kernel.setDoesNotThrow();
  block.replaceAllUsesWith(kernel.getArg(0));
  if (!layout.argumentsInMemory) {
    llvm::AttrBuilder attributes(context);
    attributes.addByRefAttr(llvm::ArrayType::get(llvm::Type::getInt8Ty(context), layout.argumentBytes()));
    kernel.addParamAttrs(0, attributes.addAlignmentAttr(kWidestAccess));
  }
  if (layout.sharedArgument) {
    // An empty external array stands for the launch's dynamic LDS.
    auto* empty = llvm::ArrayType::get(llvm::Type::getInt8Ty(context), 0);
    auto* shared = new llvm::GlobalVariable(module, empty, false, llvm::GlobalValue::ExternalLinkage, nullptr, "shared",
                                            nullptr, llvm::GlobalValue::NotThreadLocal, Space::LOCAL_ADDRESS);
    shared->setAlignment(llvm::Align(kWidestAccess));
    old.getArg(1)->replaceAllUsesWith(shared);
  }
  old.eraseFromParent();
  kernel.setName(abi::kEntryPoint);
}

// Each unused input frees the registers that the hardware would preload with it. For hostcall and the heap, HIP would
// also start a thread or a kernel of its own.
void declareUnusedInputs(llvm::Function& function) {
  for (const char* input :
       {"completion-action", "default-queue", "dispatch-id", "dispatch-ptr", "heap-ptr", "hostcall-ptr",
        "implicitarg-ptr", "lds-kernel-id", "multigrid-sync-arg", "queue-ptr", "workitem-id-y", "workitem-id-z"}) {
    function.addFnAttr(format("amdgpu-no-{}", input));
  }
  for (char axis : {'y', 'z'}) {
    if (!function.getParent()->getFunction(format("llvm.amdgcn.workgroup.id.{}", axis))) {
      function.addFnAttr(format("amdgpu-no-workgroup-id-{}", axis));
    }
  }
}

}  // namespace

ExecutionModes readForMachine(llvm::Module& module, std::span<const uint32_t> spirv, const llvm::TargetMachine& machine,
                              const abi::KernelLayout& layout) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  module.addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version", kCodeObjectVersion);
  ExecutionModes modes = readSpirv(spirv, kAddressSpaces, module);
  defineKernel(module, layout);
  return modes;
}

void setAttributes(llvm::Module& module, const ExecutionModes& modes) {
  llvm::Function* kernel = module.getFunction(abi::kEntryPoint);
  for (llvm::GlobalObject& global : module.global_objects()) {
    if (!global.isDeclaration()) {
      if (&global != kernel) global.setLinkage(llvm::GlobalValue::InternalLinkage);
    } else if (!global.use_empty() && !global.getName().starts_with("llvm.") &&
               global.getAddressSpace() != Space::LOCAL_ADDRESS) {
      fail(Failure::Internal, "the SPIR-V module does not define {}", global.getName().str());
    }
  }

  const uint32_t limit = std::min(modes.maxThreads.value_or(abi::kMaxThreadsPerBlock), abi::kMaxThreadsPerBlock);
  std::string threads = format("{},{}", modes.exactThreads.value_or(1), modes.exactThreads.value_or(limit));
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    function.addFnAttr("amdgpu-flat-work-group-size", threads);
    function.addFnAttr("uniform-work-group-size", "true");
    // A function runs in its kernel's mode, and is inlined only if it says the same.
    function.addFnAttr("denormal-fp-math-f32",
                       modes.flushesF32Subnormals ? "preserve-sign,preserve-sign" : "ieee,ieee");
    declareUnusedInputs(function);
  }

  if (modes.exactThreads) {
    llvm::IRBuilder<> builder(module.getContext());
    auto extent = [&](uint32_t size) { return llvm::ConstantAsMetadata::get(builder.getInt32(size)); };
    kernel->setMetadata("reqd_work_group_size",
                        llvm::MDNode::get(module.getContext(), {extent(*modes.exactThreads), extent(1), extent(1)}));
  }
}

}  // namespace ferry::amdgpu
