#include "spirv_emit/module_builder.h"

#include <cstring>

#include "support/error.h"
#include "support/numbers.h"

namespace ferry::spirv {
namespace {

void appendInstruction(Words& words, spv::Op op, const Operands& operands) {
  if (operands.words.size() >= UINT16_MAX) fail(Failure::Unsupported, "a branch has more targets than SPIR-V can hold");
  words.push_back(static_cast<uint32_t>(operands.words.size() + 1) << spv::WordCountShift | static_cast<uint32_t>(op));
  words.insert(words.end(), operands.words.begin(), operands.words.end());
}

}  // namespace

void Operands::add(std::string_view text) {
  size_t start = words.size();
  words.resize(start + text.size() / 4 + 1);
  std::memcpy(&words[start], text.data(), text.size());
}

ModuleBuilder::ModuleBuilder() : openCl_(newId()), capabilities_{spv::Capability::Addresses, spv::Capability::Kernel} {
  add(Section::Imports, spv::Op::OpExtInstImport, {openCl_, "OpenCL.std"});
  add(Section::Imports, spv::Op::OpMemoryModel, {spv::AddressingModel::Physical64, spv::MemoryModel::OpenCL});
  constexpr uint32_t kOpenCl2 = 200000;
  add(Section::Names, spv::Op::OpSource, {spv::SourceLanguage::OpenCL_C, kOpenCl2});
}

void ModuleBuilder::add(Section section, spv::Op op, const Operands& operands) {
  appendInstruction(sections_[static_cast<size_t>(section)], op, operands);
}

void ModuleBuilder::require(spv::Capability capability, std::string_view extension) {
  require(capability);
  extensions_.emplace(extension);
}

Id ModuleBuilder::unique(spv::Op op, Id type, const Operands& operands) {
  Id& id = unique_[Operands(op, type, operands.words).words];
  if (!id) {
    id = newId();
    add(Section::Globals, op, type ? Operands(type, id, operands.words) : Operands(id, operands.words));
  }
  return id;
}

Id ModuleBuilder::type(spv::Op op, const Operands& operands) { return unique(op, 0, operands); }

Id ModuleBuilder::type(ir::Type of) {
  using enum spv::Capability;
  Id& id = types_[of];
  if (id) return id;
  if (of.isVector()) {
    if (of.elements > 4) require(Vector16);
    return id = type(spv::Op::OpTypeVector, {type(of.element()), of.elements});
  }
  if (of == ir::kVoid) return id = type(spv::Op::OpTypeVoid, {});
  if (of == ir::kBool) return id = type(spv::Op::OpTypeBool, {});
  if (of == ir::kSharedPointer) return id = pointerType(spv::StorageClass::Workgroup, type(ir::kI32));
  if (of.isFloat()) {
    if (of != ir::kF32) require(of == ir::kF16 ? Float16 : Float64);
    return id = type(spv::Op::OpTypeFloat, {of.bits()});
  }
  if (of != ir::kI32) require(of == ir::kI8 ? Int8 : of == ir::kI16 ? Int16 : Int64);
  return id = type(spv::Op::OpTypeInt, {of.bits(), 0});
}

Id ModuleBuilder::constant(ir::Type of, uint64_t bits) {
  if (of == ir::kBool) return unique(bits ? spv::Op::OpConstantTrue : spv::Op::OpConstantFalse, type(of), {});
  if (of.isVector()) {
    Words lanes;
    for (unsigned bit = 0; bit < of.bits(); bit += of.element().bits()) {
      lanes.push_back(constant(of.element(), bit < 64 ? bits >> bit & lowBits(of.element().bits()) : 0));
    }
    return unique(spv::Op::OpConstantComposite, type(of), {lanes});
  }
  return unique(spv::Op::OpConstant, type(of), of.bits() == 64 ? Operands(bits, bits >> 32) : Operands(bits));
}

Id ModuleBuilder::builtIn(spv::BuiltIn which) {
  Id& id = builtIns_[which];
  if (id) return id;
  id = interface_.emplace_back(newId());
  add(Section::Globals, spv::Op::OpVariable,
      {pointerType(spv::StorageClass::Input, type(ir::kI64.vector(3))), id, spv::StorageClass::Input});
  add(Section::Decorations, spv::Op::OpDecorate, {id, spv::Decoration::BuiltIn, which});
  add(Section::Decorations, spv::Op::OpDecorate, {id, spv::Decoration::Constant});
  // Intel's compilers know a built-in variable by its imported name.
  const char* name =
      which == spv::BuiltIn::WorkgroupId ? "__spirv_BuiltInWorkgroupId" : "__spirv_BuiltInLocalInvocationId";
  require(spv::Capability::Linkage);
  add(Section::Decorations, spv::Op::OpDecorate,
      {id, spv::Decoration::LinkageAttributes, name, spv::LinkageType::Import});
  return id;
}

Id ModuleBuilder::table(std::span<const uint64_t> entries) {
  Words elements;
  for (uint64_t entry : entries) elements.push_back(constant(ir::kI64, entry));
  const Id array = type(spv::Op::OpTypeArray, {type(ir::kI64), constant(ir::kI32, entries.size())});
  const Id contents = unique(spv::Op::OpConstantComposite, array, {elements});
  const Id pointer = pointerType(spv::StorageClass::UniformConstant, array), variable = newId();
  add(Section::Globals, spv::Op::OpVariable, {pointer, variable, spv::StorageClass::UniformConstant, contents});
  add(Section::Decorations, spv::Op::OpDecorate, {variable, spv::Decoration::Constant});
  add(Section::Decorations, spv::Op::OpDecorate, {variable, spv::Decoration::Alignment, sizeof(uint64_t)});
  return variable;
}

Id ModuleBuilder::helper(const std::string& name, Id result, const Words& parameters) {
  Id& id = helpers_[name];
  if (id) return id;
  id = newId();
  require(spv::Capability::Linkage);
  add(Section::Decorations, spv::Op::OpDecorate,
      {id, spv::Decoration::LinkageAttributes, name, spv::LinkageType::Import});
  add(Section::Declarations, spv::Op::OpFunction,
      {result, id, spv::FunctionControlMask::MaskNone, type(spv::Op::OpTypeFunction, {result, parameters})});
  for (Id parameter : parameters) add(Section::Declarations, spv::Op::OpFunctionParameter, {parameter, newId()});
  add(Section::Declarations, spv::Op::OpFunctionEnd, {});
  return id;
}

Id ModuleBuilder::value(spv::Op op, Id type, const Operands& operands) {
  Id id = newId();
  code(op, {type, id, operands.words});
  return id;
}

Words ModuleBuilder::finish() const {
  // Intel's 2022 compiler rejects some of what 1.4 added.
  constexpr uint32_t kVersion = 0x10300;
  Words words{spv::MagicNumber, kVersion, 0, nextId_, 0};
  for (spv::Capability capability : capabilities_) appendInstruction(words, spv::Op::OpCapability, {capability});
  for (const std::string& extension : extensions_) appendInstruction(words, spv::Op::OpExtension, {extension});
  for (const Words& section : sections_) words.insert(words.end(), section.begin(), section.end());
  return words;
}

}  // namespace ferry::spirv
