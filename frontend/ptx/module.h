// The syntax of a PTX module. Names and places are views into its text.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "abi/kernel.h"
#include "frontend/ptx/diagnostics.h"
#include "frontend/ptx/operand.h"

namespace ferry::frontend::ptx {

enum class StateSpace : uint8_t { Register, Global, Const, Shared, Local, Param, Texture, Sampler, Surface };
// From a modifier such as "shared::cta".
std::optional<StateSpace> stateSpaceNamed(std::string_view name);

enum class Linkage : uint8_t { Internal, Extern, Visible, Weak };

// An address in an initialiser.
struct AddressConstant {
  uint64_t offset = 0;  // In the variable that holds it.
  Operand target;       // A Variable or a Function.
  bool generic = false;
  uint8_t firstByte = 0, size = 8;
};

struct Variable {
  std::string_view name;
  StateSpace space = StateSpace::Global;
  Linkage linkage = Linkage::Internal;
  const Type* type = nullptr;
  uint8_t elements = 1;  // Of a vector.
  bool managed = false;
  bool isUnsized = false;  // A function's last parameter, for which `size` is the most that a call may pass.
  uint32_t alignment = 1;
  uint64_t size = 0;
  std::vector<uint8_t> initialBytes;
  std::vector<AddressConstant> addresses;
  uint32_t definition = 0;  // The index of the variable that linking put in its place; often its own.

  bool isDynamicShared() const { return space == StateSpace::Shared && linkage == Linkage::Extern && size == 0; }
  bool isDefined() const { return linkage != Linkage::Extern || isDynamicShared(); }
};

// The sizes of a function's results and parameters, in bytes. At a call, 0 stands for a constant, which fits any.
struct Signature {
  std::vector<uint64_t> results, parameters;
};

// What a body refers to, by index. It is kept, so that layouts and the call graph need not read bodies again.
struct References {
  std::vector<uint32_t> variables;
  std::vector<uint32_t> callees;    // One for each direct call.
  std::vector<uint32_t> addressed;  // Functions whose address it takes.
  std::vector<Signature> indirectCalls;
  uint64_t statements = 0;
  uint64_t localBytes = 0;
};

struct Function {
  std::string_view name;
  bool isKernel = false;
  Linkage linkage = Linkage::Internal;
  std::vector<Variable> results, parameters;  // Each in .param or .reg.
  std::optional<abi::Dim3> maxThreads, requiredThreads;
  bool hasExplicitCluster = false;
  bool neverReturns = false;     // A hint.
  std::optional<Fault> refusal;  // For a directive that is beyond Ferry.
  std::string_view body;         // With its braces; empty for a declaration.
  uint32_t unit = 0;
  // Where the module keeps Body::ownVariables and Body::ownDeclarations.
  uint32_t firstOwnVariable = 0, firstOwnDeclaration = 0;
  References references;
  uint32_t definition = 0;  // As for a variable.

  bool isDefined() const { return !body.empty(); }
};

struct Statement {
  std::string_view opcode;  // With its modifiers.
  std::optional<Operand> guard;
  std::vector<Operand> operands;

  std::string_view mnemonic() const { return opcode.substr(0, opcode.find_first_of(". \t\r\n/#")); }
};

struct Label {
  enum class Kind : uint8_t { Code, BranchTargets, CallTargets, Prototype };

  std::string_view name;
  Kind kind = Kind::Code;
  uint32_t statement = 0;        // The one that a Code label stands before.
  std::vector<Operand> targets;  // Labels or functions.
};

// A function's instructions. Bodies are large and most are never run, so they are parsed again when needed.
struct Body {
  std::vector<Statement> statements;
  std::vector<Label> labels;
  std::vector<Variable> slots;               // In .param or .local.
  std::vector<Operand> results, parameters;  // The function's own, each a Slot, a Register or a Vector.
  std::vector<Variable> ownVariables;        // In .global, .const or .shared.
  std::vector<Function> ownDeclarations;
  std::vector<uint32_t> rolledLoops;  // The statements that follow .pragma "nounroll".
  uint32_t registerCount = 0;
  uint64_t skippedStatements = 0;  // Those that a skim left out.
};

// What a file's header says, such as 87 and 89 for ISA 8.7 and sm_89.
struct Dialect {
  uint32_t version = 0, architecture = 0;

  bool flushesSubnormals() const { return architecture < 20; }
  bool declaresParametersInKernels() const { return version < 14; }
  auto operator<=>(const Dialect&) const = default;
};

// The names that one PTX file declares.
struct Unit {
  struct Entity {
    Operand::Kind kind;  // Variable or Function
    uint32_t index;
    const char* declaredAt;
  };
  std::unordered_map<std::string_view, Entity> names;
  Dialect dialect;
  bool isSystemCalls = false;
  // Whether the first reading of a body leaves out the instructions that can refer to no variable or function.
  bool isSkimmed = false;
};

struct Module {
  std::string text;
  std::deque<std::string> numberedNames;  // Those that a range declares at module scope, which the text lacks.
  std::vector<Source> sources;            // One for each unit.
  std::vector<Unit> units;
  std::vector<Variable> variables;
  std::vector<Function> functions;

  // The definition that an index stands for, once linked.
  uint32_t variableDefinition(uint32_t index) const { return variables[index].definition; }
  uint32_t functionDefinition(uint32_t index) const { return functions[index].definition; }
};

}  // namespace ferry::frontend::ptx
