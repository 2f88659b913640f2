#include "amdgpu_emit/spirv_reader/module_reader.h"

#include <llvm/IR/Constants.h>

#include "amdgpu_emit/spirv_reader/function_reader.h"
#include "support/error.h"

namespace ferry::amdgpu {
namespace {

using enum spv::Op;

constexpr char kBuiltInPrefix[] = "__spirv_";

[[noreturn]] void refuse(std::string_view what, uint32_t number) {
  fail(Failure::Internal, "the SPIR-V reader does not know {} {}", what, number);
}

}  // namespace

void ModuleReader::read(const Instruction& instruction) {
  switch (instruction.op) {
    case OpCapability:
    case OpExtension:
    case OpMemoryModel:
    case OpSource:
    case OpSourceExtension:
    case OpString:
    case OpMemberName:
    case OpModuleProcessed: return;
    case OpExtInstImport:
      if (instruction.stringAt(0) == "OpenCL.std") return;
      fail(Failure::Internal, "the SPIR-V reader does not know the instruction set {}", instruction.stringAt(0));
    case OpEntryPoint:
      entryPoint_ = instruction[1];
      entryPointName_ = instruction.stringAt(2);
      return;
    case OpExecutionMode: return readExecutionMode(instruction);
    case OpName: annotations_[instruction[0]].name = instruction.stringAt(1); return;
    case OpDecorate: return readDecoration(instruction);
    case OpVariable: return define(instruction, readVariable(instruction));
    default:
      if (instruction.type) return define(instruction, readConstant(instruction));
      entries_[instruction.result].type = readType(instruction);
  }
}

void ModuleReader::readExecutionMode(const Instruction& instruction) {
  switch (spv::ExecutionMode{instruction[1]}) {
    using enum spv::ExecutionMode;
    case LocalSize:
      if (instruction[3] != 1 || instruction[4] != 1) fail(Failure::Internal, "the kernel's work-group is not flat");
      modes_.exactThreads = instruction[2];
      return;
    case MaxWorkgroupSizeINTEL: modes_.maxThreads = instruction[2]; return;
    case DenormFlushToZero:
      if (instruction[2] != 32) refuse("how to flush floats of width", instruction[2]);
      modes_.flushesF32Subnormals = true;
      return;
    // These hold anyway.
    case ContractionOff:
    case DenormPreserve:
    case SignedZeroInfNanPreserve:
    case RoundingModeRTE:
    case SubgroupSize: return;
    default: refuse("execution mode", instruction[1]);
  }
}

void ModuleReader::readDecoration(const Instruction& instruction) {
  Annotations& target = annotations_[instruction[0]];
  switch (spv::Decoration{instruction[1]}) {
    using enum spv::Decoration;
    case Alignment: target.alignment = llvm::Align(instruction[2]); return;
    case BuiltIn: target.builtIn = spv::BuiltIn{instruction[2]}; return;
    case Constant: target.isConstant = true; return;
    case CPacked: target.isPacked = true; return;
    case LinkageAttributes: target.name = instruction.stringAt(2); return;
    case FuncParamAttr:
      target.isByValue |= spv::FunctionParameterAttribute{instruction[2]} == spv::FunctionParameterAttribute::ByVal;
      return;
    // These only permit optimisations.
    case NoSignedWrap:
    case NoUnsignedWrap:
    case FPFastMathMode:
    case Restrict: return;
    default: refuse("decoration", instruction[1]);
  }
}

unsigned ModuleReader::addressSpace(spv::StorageClass storage) const {
  switch (storage) {
    using enum spv::StorageClass;
    case Input:  // Built-in variables, whose addresses never reach the IR.
    case Function: return spaces_.function;
    case CrossWorkgroup: return spaces_.crossWorkgroup;
    case UniformConstant: return spaces_.uniformConstant;
    case Workgroup: return spaces_.workgroup;
    default: refuse("storage class", static_cast<uint32_t>(storage));
  }
}

llvm::Type* ModuleReader::readType(const Instruction& instruction) {
  llvm::LLVMContext& context = module_.getContext();
  auto typesFrom = [&](size_t first) {
    llvm::SmallVector<llvm::Type*> types;
    for (Id id : instruction.operands.subspan(first)) types.push_back(type(id));
    return types;
  };
  switch (instruction.op) {
    case OpTypeVoid: return llvm::Type::getVoidTy(context);
    case OpTypeBool: return llvm::Type::getInt1Ty(context);
    case OpTypeInt: return llvm::Type::getIntNTy(context, instruction[0]);
    case OpTypeFloat:
      if (instruction.operands.size() > 1) refuse("floating-point encoding", instruction[1]);
      if (instruction[0] == 16) return llvm::Type::getHalfTy(context);
      return instruction[0] == 32 ? llvm::Type::getFloatTy(context) : llvm::Type::getDoubleTy(context);
    case OpTypeVector: return llvm::FixedVectorType::get(type(instruction[0]), instruction[1]);
    case OpTypeArray:
      return llvm::ArrayType::get(type(instruction[0]), cast<llvm::ConstantInt>(value(instruction[1]))->getZExtValue());
    case OpTypeStruct: return llvm::StructType::get(context, typesFrom(0), annotations(instruction.result).isPacked);
    case OpTypeFunction: return llvm::FunctionType::get(type(instruction[0]), typesFrom(1), false);
    case OpTypePointer:
      entries_[instruction.result].pointee = type(instruction[1]);
      return llvm::PointerType::get(context, addressSpace(spv::StorageClass{instruction[0]}));
    default: fail(Failure::Internal, "the SPIR-V reader does not know Op{}", instruction.name());
  }
}

llvm::Constant* ModuleReader::readConstant(const Instruction& instruction) {
  llvm::Type* of = type(instruction.type);
  switch (instruction.op) {
    case OpUndef: return llvm::UndefValue::get(of);
    case OpConstantNull:
    case OpConstantFalse: return llvm::Constant::getNullValue(of);
    case OpConstantTrue: return llvm::ConstantInt::getTrue(of);
    case OpConstant: {
      uint64_t words = instruction[0] | (instruction.operands.size() > 1 ? uint64_t{instruction[1]} << 32 : 0);
      llvm::APInt bits = llvm::APInt(64, words).trunc(of->getScalarSizeInBits());
      return llvm::ConstantExpr::getBitCast(llvm::ConstantInt::get(module_.getContext(), bits), of);
    }
    case OpConstantComposite: {
      llvm::SmallVector<llvm::Constant*> parts;
      for (Id part : instruction.operands) parts.push_back(cast<llvm::Constant>(value(part)));
      if (auto* array = dyn_cast<llvm::ArrayType>(of)) return llvm::ConstantArray::get(array, parts);
      if (auto* record = dyn_cast<llvm::StructType>(of)) return llvm::ConstantStruct::get(record, parts);
      return llvm::ConstantVector::get(parts);
    }
    default: fail(Failure::Internal, "the SPIR-V reader does not know Op{}", instruction.name());
  }
}

// Null for a built-in variable: a load from one becomes a call.
llvm::GlobalVariable* ModuleReader::readVariable(const Instruction& instruction) {
  const Annotations notes = annotations(instruction.result);
  if (notes.builtIn) return nullptr;

  const spv::StorageClass storage{instruction[0]};
  llvm::Type* contents = pointee(instruction.type);
  llvm::Constant* initializer = nullptr;
  if (instruction.operands.size() > 1) {
    initializer = cast<llvm::Constant>(value(instruction[1]));
  } else if (storage == spv::StorageClass::Workgroup) {
    initializer = llvm::UndefValue::get(contents);
  }
  auto* variable = new llvm::GlobalVariable(
      module_, contents, notes.isConstant || storage == spv::StorageClass::UniformConstant,
      initializer ? llvm::GlobalValue::InternalLinkage : llvm::GlobalValue::ExternalLinkage, initializer, notes.name,
      nullptr, llvm::GlobalValue::NotThreadLocal, addressSpace(storage));
  variable->setAlignment(notes.alignment);
  return variable;
}

void ModuleReader::declareFunction(std::span<const Instruction> instructions) {
  const Instruction& header = instructions.front();
  auto* signature = cast<llvm::FunctionType>(type(header[1]));
  const bool isKernel = header.result == entryPoint_;
  const bool hasBody = instructions[1 + signature->getNumParams()].op != OpFunctionEnd;
  auto* function = llvm::Function::Create(
      signature, hasBody && !isKernel ? llvm::GlobalValue::InternalLinkage : llvm::GlobalValue::ExternalLinkage,
      isKernel ? entryPointName_ : annotations(header.result).name, module_);
  if (isKernel) function->setCallingConv(llvm::CallingConv::SPIR_KERNEL);
  function->setConvergent();  // SPIR-V does not say. The optimiser drops it from functions that are not.
  function->setDoesNotThrow();
  auto asks = [&](spv::FunctionControlMask control) { return header[0] & static_cast<uint32_t>(control); };
  if (asks(spv::FunctionControlMask::Inline)) function->addFnAttr(llvm::Attribute::AlwaysInline);
  if (asks(spv::FunctionControlMask::DontInline)) function->addFnAttr(llvm::Attribute::NoInline);
  define(header, function);

  for (llvm::Argument& argument : function->args()) {
    const Instruction& parameter = instructions[1 + argument.getArgNo()];
    if (const Annotations notes = annotations(parameter.result); notes.isByValue) {
      llvm::AttrBuilder attributes(module_.getContext());
      argument.addAttrs(attributes.addByValAttr(pointee(parameter.type)).addAlignmentAttr(notes.alignment));
    }
    define(parameter, &argument);
  }
}

llvm::Type* ModuleReader::type(Id id) const {
  if (!entries_[id].type) fail(Failure::Internal, "SPIR-V's %{} is not a type", id);
  return entries_[id].type;
}

llvm::Value* ModuleReader::value(Id id) const {
  if (!entries_[id].value) fail(Failure::Internal, "SPIR-V's %{} has no value where it is used", id);
  return entries_[id].value;
}

void ModuleReader::define(const Instruction& instruction, llvm::Value* value) {
  entries_[instruction.result].value = value;
  entries_[instruction.result].typeId = instruction.type;
}

// LLVM tells overloads apart by adding ".N" to their names.
llvm::Function* ModuleReader::builtIn(const std::string& name, llvm::FunctionType* type) {
  llvm::Function*& function = builtIns_[{name, type}];
  if (!function) {
    function = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, kBuiltInPrefix + name, module_);
    function->setConvergent();
  }
  return function;
}

llvm::StringRef builtInName(const llvm::Function& function) {
  llvm::StringRef name = function.getName();
  return name.consume_front(kBuiltInPrefix) ? name.split('.').first : "";
}

ExecutionModes readSpirv(std::span<const uint32_t> spirv, const AddressSpaces& spaces, llvm::Module& module) {
  const auto [bound, instructions] = parse(spirv);
  ModuleReader reader(module, spaces, bound);

  // A function may be called before it is defined, so all are declared first.
  std::vector<std::span<const Instruction>> functions;
  for (auto next = instructions.begin(); next != instructions.end(); ++next) {
    if (next->op != OpFunction) {
      reader.read(*next);
      continue;
    }
    auto first = next;
    next = std::ranges::find(first, instructions.end(), OpFunctionEnd, &Instruction::op);
    if (next == instructions.end()) fail(Failure::Internal, "the SPIR-V module is cut short in a function");
    reader.declareFunction(functions.emplace_back(first, next + 1));
  }
  for (std::span<const Instruction> function : functions) readBody(reader, function);
  return reader.modes();
}

}  // namespace ferry::amdgpu
