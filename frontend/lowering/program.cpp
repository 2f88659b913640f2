#include "frontend/lowering/program.h"

#include <algorithm>
#include <set>

#include "abi/child_grids.h"
#include "frontend/instructions/check.h"
#include "frontend/lowering/call_site.h"
#include "frontend/ptx/limits.h"
#include "frontend/ptx/linker.h"
#include "frontend/ptx/module_parser.h"
#include "support/numbers.h"

namespace ferry::frontend {
namespace {

using ptx::Operand;
using ptx::StateSpace;

// Whether it has one copy, in the module's allocation, as opposed to one for each block or thread.
bool isInAllocation(const ptx::Variable& variable) {
  return variable.space != StateSpace::Shared && variable.space != StateSpace::Local &&
         variable.space != StateSpace::Register;
}

void noteReferences(const Operand& operand, ptx::References& references) {
  if (operand.kind == Operand::Kind::Variable) references.variables.push_back(operand.index);
  if (operand.kind == Operand::Kind::Function) references.addressed.push_back(operand.index);
  for (const Operand& part : operand.parts) noteReferences(part, references);
}

uint32_t endOf(const std::vector<abi::Parameter>& parameters) {
  return parameters.empty() ? 0 : parameters.back().offset + parameters.back().size;
}

abi::VariableFacts::Kind kindOf(const ptx::Variable& variable) {
  using Kind = abi::VariableFacts::Kind;
  switch (variable.space) {
    case StateSpace::Const: return Kind::Const;
    case StateSpace::Texture: return Kind::Texture;
    case StateSpace::Sampler: return Kind::Sampler;
    case StateSpace::Surface: return Kind::Surface;
    default: return variable.managed ? Kind::Managed : Kind::Global;
  }
}

void noteStatement(const ptx::Module& module, const ptx::Body& body, const ptx::Statement& statement,
                   ptx::References& references) {
  const Operand* callee = nullptr;
  if (statement.mnemonic() == "call") {
    CallSite site(statement.opcode, statement.operands, body);
    if (site.isDirect()) {
      callee = site.target;
      if (!accepts(module.functions[callee->index], site.signature)) {
        ptx::reject(callee->text, "the call does not fit the declaration of '{}'", callee->text);
      }
      references.callees.push_back(callee->index);
    } else {
      references.indirectCalls.push_back(site.signature);
    }
  }
  for (const Operand& operand : statement.operands) {
    if (&operand != callee) noteReferences(operand, references);
  }
}

// Checks a body, and keeps what it refers to. What is only unsupported is left for the kernels that use it,
// unless the module is going to be refused anyway.
void surveyBody(const ptx::Module& module, ptx::Function& function, const ptx::Body& body,
                ptx::Diagnostics& diagnostics) {
  ptx::References& references = function.references;
  references.statements = body.statements.size() + body.skippedStatements;
  for (const ptx::Statement& statement : body.statements) {
    try {
      noteStatement(module, body, statement, references);
      checkStatement(statement, module.units[function.unit].dialect);
    } catch (ptx::Fault& fault) {
      if (fault.failure != Failure::Unsupported || !diagnostics.empty()) diagnostics.add(std::move(fault));
    }
  }
  for (const ptx::Label& label : body.labels) {
    for (const Operand& target : label.targets) noteReferences(target, references);
  }
  for (const ptx::Variable& slot : body.slots) references.localBytes += slot.space == StateSpace::Local ? slot.size : 0;
  std::ranges::sort(references.variables);
  references.variables.erase(std::ranges::unique(references.variables).begin(), references.variables.end());
}

}  // namespace

Program::Program(std::string text, const ParseOptions& options) : syntax_{.text = std::move(text)} {
  read(options);
  layOutVariables();
  findAddressedFunctions();
}

void Program::read(const ParseOptions& options) {
  ptx::Diagnostics diagnostics;
  auto add = [&](const ptx::Source& source, bool isSystemCalls) {
    ptx::Unit blank{.isSystemCalls = isSystemCalls, .isSkimmed = source.text.size() > options.maxCheckedBytes};
    ptx::parseUnits(syntax_, source, blank, diagnostics, [&](ptx::Function& function, const ptx::Body& body) {
      surveyBody(syntax_, function, body, diagnostics);
    });
    ptx::linkUnits(syntax_, diagnostics);
  };
  std::string_view text = syntax_.text;
  add({options.name, text.substr(0, text.find('\0'))}, false);
  // One that Ferry lacks fails only the kernels that call it.
  const auto isRuntimeCall = [&](std::string_view name) {
    return (name.starts_with("cuda") || name.starts_with("__cuda")) &&
           std::ranges::count(syntax_.functions, name, &ptx::Function::name);
  };
  if (diagnostics.empty() && !options.allowUndefined) {
    if (syntax_.units.size() == 1) ptx::defineExternVariables(syntax_);
    if (!options.systemCalls.empty() && !ptx::undefinedNames(syntax_).empty())
      add({"<system calls>", options.systemCalls}, true);
    if (!options.deviceRuntime.empty() && std::ranges::any_of(ptx::undefinedNames(syntax_), isRuntimeCall))
      add({"<device runtime>", options.deviceRuntime}, true);
    for (std::string_view name : ptx::undefinedNames(syntax_)) {
      if (!isRuntimeCall(name)) diagnostics.add({name, format("'{}' is used, but not defined", name)});
    }
  }
  diagnostics.check("the PTX is not valid:", syntax_.sources);
}

void Program::layOutVariables() {
  offsets_.resize(syntax_.variables.size());
  for (bool constants : {true, false}) {
    for (uint32_t index = 0; index < syntax_.variables.size(); ++index) {
      const ptx::Variable& each = syntax_.variables[index];
      if (each.definition != index || !each.isDefined() || !isInAllocation(each)) continue;
      if ((each.space == StateSpace::Const) != constants) continue;
      allocated_.push_back(index);
      offsets_[index] = alignUp(variableBytes_, each.alignment);
      variableBytes_ = offsets_[index] + each.size;
    }
    if (!constants) break;
    if (variableBytes_ > INT32_MAX) fail(Failure::InvalidPtx, "the module has more than 2 GB of constants");
    constBytes_ = variableBytes_;
  }
}

void Program::findAddressedFunctions() {
  std::set<uint32_t> found;
  for (const ptx::Function& each : syntax_.functions) {
    for (uint32_t index : each.references.addressed) found.insert(syntax_.functionDefinition(index));
  }
  for (uint32_t index : allocated_) {
    for (const ptx::AddressConstant& address : syntax_.variables[index].addresses) {
      if (address.target.kind == Operand::Kind::Function)
        found.insert(syntax_.functionDefinition(address.target.index));
    }
  }
  addressed_.assign(found.begin(), found.end());
}

uint64_t Program::functionAddress(uint32_t index) const {
  const uint64_t number = 16 * (uint64_t{syntax_.functionDefinition(index)} + 1);
  if (!function(index).isKernel) return number;
  return number | uint64_t{endOf(layOutParameters(function(index)))} << kFerryParameterBytesShift;
}

std::vector<uint32_t> Program::indirectCallees(const ptx::Signature& call) const {
  std::vector<uint32_t> result;
  for (uint32_t index : addressed_) {
    if (accepts(function(index), call) && function(index).results.size() == call.results.size())
      result.push_back(index);
  }
  return result;
}

std::vector<uint32_t> Program::callees(uint32_t index) const {
  const ptx::References& references = function(index).references;
  std::vector<uint32_t> result;
  for (uint32_t callee : references.callees) result.push_back(syntax_.functionDefinition(callee));
  for (const ptx::Signature& call : references.indirectCalls)
    std::ranges::copy(indirectCallees(call), std::back_inserter(result));
  return result;
}

std::vector<uint32_t> Program::reachableFrom(uint32_t kernel) const {
  std::vector<uint32_t> result{kernel};
  std::set<uint32_t> seen{kernel};
  for (size_t next = 0; next < result.size(); ++next) {
    for (uint32_t callee : callees(result[next])) {
      if (seen.insert(callee).second) result.push_back(callee);
    }
  }
  return result;
}

SharedLayout Program::sharedLayout(uint32_t kernel) const {
  SharedLayout layout;
  for (uint32_t user : reachableFrom(kernel)) {
    for (uint32_t index : function(user).references.variables) {
      const ptx::Variable& each = variable(index);
      if (each.isDynamicShared()) {
        layout.dynamicAlignment = std::max({layout.dynamicAlignment, each.alignment, 16u});
      } else if (each.space == StateSpace::Shared) {
        layout.addresses.emplace(each.definition, 0);
      }
    }
  }
  for (auto& [index, address] : layout.addresses) {
    address = alignUp(layout.bytes, variable(index).alignment);
    if (address + variable(index).size > ptx::kMaxSharedBytes) {
      fail(Failure::InvalidPtx, "kernel '{}' has more than {} bytes of shared memory", function(kernel).name,
           ptx::kMaxSharedBytes);
    }
    layout.bytes = address + variable(index).size;
  }
  return layout;
}

std::vector<abi::Parameter> layOutParameters(const ptx::Function& kernel) {
  std::vector<abi::Parameter> parameters;
  uint32_t end = 0;
  for (const ptx::Variable& parameter : kernel.parameters) {
    parameters.push_back({alignUp(end, parameter.alignment), static_cast<uint32_t>(parameter.size)});
    end = parameters.back().offset + parameters.back().size;
    if (end > abi::kMaxParameterBytes) {
      fail(Failure::InvalidPtx, "the parameters of kernel '{}' take more than {} bytes", kernel.name,
           abi::kMaxParameterBytes);
    }
  }
  return parameters;
}

abi::KernelFacts Program::kernelFacts(uint32_t index) const {
  const ptx::Function& kernel = function(index);
  abi::KernelFacts facts{.name = std::string(kernel.name),
                         .parameters = layOutParameters(kernel),
                         .sharedBytes = sharedLayout(index).bytes,
                         .constBytes = constBytes_,
                         .localBytes = static_cast<uint32_t>(kernel.references.localBytes),
                         .statements = static_cast<uint32_t>(kernel.references.statements),
                         .maxThreads = kernel.maxThreads,
                         .requiredThreads = kernel.requiredThreads,
                         .address = functionAddress(index)};
  facts.parameterBytes = endOf(facts.parameters);
  return facts;
}

abi::VariableFacts Program::variableFacts(uint32_t index, std::vector<abi::Relocation>& relocations) const {
  const ptx::Variable& each = variable(index);
  abi::VariableFacts facts{std::string(each.name), kindOf(each), offsets_[index], each.size, each.initialBytes};
  for (const ptx::AddressConstant& address : each.addresses) {
    const Operand& target = address.target;
    bool isFunction = target.kind == Operand::Kind::Function;
    if (!isFunction && !isInAllocation(variable(target.index))) {
      fail(Failure::InvalidPtx, "the initialiser of '{}' holds the address of '{}', which is not fixed", each.name,
           target.text);
    }
    uint64_t value = (isFunction ? functionAddress(target.index) : variableOffset(target.index)) + target.value;
    if (!isFunction && (address.generic || variable(target.index).space != StateSpace::Const)) {
      relocations.push_back({facts.offset + address.offset, value, address.firstByte, address.size});
      continue;
    }
    for (unsigned byte = 0; byte < address.size; ++byte)
      facts.initialBytes[address.offset + byte] = value >> 8 * (address.firstByte + byte);
  }
  return facts;
}

abi::ModuleFacts Program::facts() const {
  abi::ModuleFacts facts{.ptxVersion = syntax_.units[0].dialect.version,
                         .architecture = syntax_.units[0].dialect.architecture,
                         .variableBytes = variableBytes_};
  for (uint32_t index = 0; index < syntax_.functions.size(); ++index) {
    const ptx::Function& each = syntax_.functions[index];
    if (each.isKernel && each.isDefined() && each.definition == index) facts.kernels.push_back(kernelFacts(index));
  }
  for (uint32_t index : allocated_) {
    facts.variables.push_back(variableFacts(index, facts.relocations));
    facts.variableAlignment = std::max<uint64_t>(facts.variableAlignment, variable(index).alignment);
  }
  return facts;
}

}  // namespace ferry::frontend
