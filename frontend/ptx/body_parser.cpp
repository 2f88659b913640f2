#include "frontend/ptx/body_parser.h"

#include <algorithm>
#include <utility>

#include "frontend/ptx/declarations.h"
#include "frontend/ptx/directives.h"
#include "frontend/ptx/function_header.h"
#include "frontend/ptx/limits.h"
#include "frontend/ptx/operand_parser.h"
#include "frontend/ptx/scopes.h"

namespace ferry::frontend::ptx {
namespace {

using OperandKind = Operand::Kind;

bool isSlot(const Variable& variable) {
  return variable.space == StateSpace::Local || variable.space == StateSpace::Param;
}

class BodyParser {
 public:
  BodyParser(Lexer& lexer, const Module& module, const Function& function, Diagnostics& diagnostics, uint64_t& budget,
             bool skims)
      : lexer_(lexer),
        function_(function),
        dialect_(module.units[function.unit].dialect),
        diagnostics_(diagnostics),
        budget_(budget),
        skims_(skims),
        scopes_(module, function),
        operands_(lexer, scopes_) {}

  Body parse() {
    for (const Variable& result : function_.results) body_.results.push_back(declareParameter(result));
    for (const Variable& parameter : function_.parameters) body_.parameters.push_back(declareParameter(parameter));
    parseScope();
    for (const LabelUse& use : scopes_.unresolvedLabels()) {
      diagnostics_.add({use.where, format("'{}' is not declared", use.name)});
      if (!use.inTargetList) body_.statements[use.owner].opcode = {};
    }
    if (!diagnostics_.empty())
      std::erase_if(body_.statements, [](const Statement& each) { return each.opcode.empty(); });
    return std::move(body_);
  }

 private:
  // Scopes and statements

  void parseScope() {
    Lexer::Nesting nesting(lexer_);
    lexer_.expect("{");
    scopes_.open();
    while (true) {
      if (skims_) skim();
      if (body_.statements.size() + body_.labels.size() + body_.skippedStatements > kMaxStatements)
        reject(function_.name, "the function has more than {} statements, which is Ferry's limit", kMaxStatements);
      if (lexer_.accept("}")) break;
      if (lexer_.atEnd() || diagnostics_.full()) lexer_.unexpected("'}'");
      if (lexer_.at("{")) {
        parseScope();
        continue;
      }
      try {
        parseStatement();
      } catch (Fault& fault) {
        diagnostics_.add(std::move(fault));
        lexer_.skipStatement();
      }
    }
    scopes_.close(body_);
  }

  void skim() {
    body_.skippedStatements += lexer_.skipPlainInstructions([&](std::string_view name) {
      std::optional<Binding> binding = scopes_.lookUp(name);
      return binding && (binding->kind == OperandKind::Variable || binding->kind == OperandKind::Function);
    });
  }

  void parseStatement() {
    if (lexer_.at(Token::Kind::Directive)) return parseDirective();
    if (lexer_.accept(";")) return;
    Statement statement;
    if (lexer_.accept("@")) statement.guard = operands_.parseValue();
    statement.opcode = lexer_.expect(Token::Kind::Word, "an instruction");
    if (!statement.guard && lexer_.accept(":")) return parseLabel(statement.opcode);
    while (lexer_.at(Token::Kind::Directive)) {  // Blanks may stand between modifiers.
      lexer_.take();
      statement.opcode = lexer_.since(statement.opcode);
    }

    bool isCall = statement.mnemonic() == "call";
    if (!lexer_.at(";")) {
      statement.operands.reserve(4);
      do {
        statement.operands.push_back(isCall && lexer_.at("(") ? operands_.parseList() : operands_.parseOperand());
      } while (lexer_.accept(","));
    }
    lexer_.expect(";");
    bool takesAddresses = statement.mnemonic() == "mov" || statement.mnemonic() == "cvta";
    for (uint32_t index = 0; index < statement.operands.size(); ++index) {
      Operand& operand = statement.operands[index];
      // To mov and cvta, a[3] is the element's address and not its contents.
      if (takesAddresses && operand.kind == OperandKind::Address && !operand.text.starts_with('['))
        operand = Operand(operand.parts[0]);
      if (operand.kind == OperandKind::Label)
        scopes_.useLabel({std::string(operand.text), operand.text, false, nextStatement(), index});
    }
    body_.statements.push_back(std::move(statement));
  }

  uint32_t nextStatement() const { return body_.statements.size(); }

  void parseLabel(std::string_view name) {
    Label label{.name = name, .statement = nextStatement()};
    std::vector<LabelUse> uses;
    if (lexer_.accept(".callprototype")) {
      label.kind = Label::Kind::Prototype;
      skipCallPrototype(lexer_);
    } else if (lexer_.at(".branchtargets") || lexer_.at(".calltargets")) {
      label.kind = lexer_.take() == ".calltargets" ? Label::Kind::CallTargets : Label::Kind::BranchTargets;
      uses = parseTargets(label);
    }
    if (label.kind != Label::Kind::Code) lexer_.expect(";");
    if (!scopes_.defineLabel(name, body_.labels.size()))
      diagnostics_.add({name, format("the label '{}' is defined twice", name)});
    for (LabelUse& use : uses) scopes_.useLabel(std::move(use));
    body_.labels.push_back(std::move(label));
  }

  std::vector<LabelUse> parseTargets(Label& list) {
    std::vector<LabelUse> uses;
    const auto wanted = list.kind == Label::Kind::CallTargets ? OperandKind::Function : OperandKind::Label;
    auto add = [&](std::string name, std::string_view where) {
      auto owner = static_cast<uint32_t>(body_.labels.size()), position = static_cast<uint32_t>(list.targets.size());
      if (list.targets.emplace_back(operands_.resolve(name, where)).kind != wanted)
        reject(where, "'{}' cannot be a target", name);
      if (wanted == OperandKind::Label) uses.push_back({std::move(name), where, true, owner, position});
    };
    do {
      if (std::optional<NameRange> range = parseRange(lexer_)) {
        chargeForNames(*range, budget_);
        for (uint64_t number = 0; number < range->count; ++number) add(range->name(number), range->stem);
      } else {
        std::string_view name = parseName(lexer_);
        add(std::string(name), name);
      }
    } while (lexer_.accept(","));
    if (list.targets.empty()) reject(list.name, "the list has no targets");
    return uses;
  }

  void parseDirective() {
    if (skipDebugDirective(lexer_)) return;
    if (lexer_.at(".target")) return parseInnerTarget();
    if (lexer_.accept(".pragma")) {
      if (parsePragma(lexer_)) body_.rolledLoops.push_back(nextStatement());
      return;
    }
    Linkage linkage = parseLinkage(lexer_);
    if (lexer_.at(".func")) return parseFunctionDeclaration(linkage);
    if (!atVariableDeclaration(lexer_))
      reject(lexer_.peek().text, "'{}' cannot stand in a function", lexer_.peek().text);
    const Variable common = parseVariableType(lexer_, linkage);
    // By a second reading, these are in the function's own list.
    if (common.space == StateSpace::Param && function_.isKernel && !function_.parameters.empty() &&
        dialect_.declaresParametersInKernels())
      return lexer_.skipStatement();
    do {
      if (std::optional<NameRange> range = parseRange(lexer_)) {
        declareRange(*range, common);
      } else if (common.space == StateSpace::Register) {
        std::string_view name = parseName(lexer_);
        scopes_.bind(name, addRegisters(name, common, 1));
      } else {
        parseVariable(common);
      }
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void parseInnerTarget() {
    std::string_view where = lexer_.take();
    Dialect inner{dialect_.version, parseTarget(lexer_, dialect_.version, diagnostics_)};
    if (inner.flushesSubnormals() != dialect_.flushesSubnormals())
      diagnostics_.add({where, "a .target that crosses sm_20 within a module is not supported"});
  }

  // Declarations

  void parseFunctionDeclaration(Linkage linkage) {
    Function declared = parseFunctionHeader(lexer_, linkage, function_.unit);
    if (declared.isDefined()) reject(declared.name, "a function cannot be defined inside another");
    auto index = static_cast<uint32_t>(function_.firstOwnDeclaration + body_.ownDeclarations.size());
    scopes_.bind(declared.name, {OperandKind::Function, index});
    body_.ownDeclarations.push_back(std::move(declared));
  }

  // These two return the binding of the first.
  Binding addRegisters(std::string_view name, const Variable& kind, uint64_t count) {
    if (count > (kMaxRegisters - body_.registerCount) / kind.elements) {
      reject(name, "the function declares more than {} registers, which is Ferry's limit", kMaxRegisters);
    }
    uint32_t first = std::exchange(body_.registerCount, body_.registerCount + count * kind.elements);
    return {OperandKind::Register, first, kind.type, kind.elements};
  }

  Binding addVariables(const Variable& variable, uint64_t count) {
    std::vector<Variable>& list = listFor(variable);
    auto first = static_cast<uint32_t>(list.size());
    list.insert(list.end(), count, variable);
    if (isSlot(variable)) return {OperandKind::Slot, first, variable.type};
    if (variable.name.starts_with('%')) skims_ = false;  // A skim would take it for a register.
    return {OperandKind::Variable, function_.firstOwnVariable + first, variable.type};
  }

  std::vector<Variable>& listFor(const Variable& variable) {
    return isSlot(variable) ? body_.slots : body_.ownVariables;
  }

  void declareRange(const NameRange& range, Variable variable) {
    variable.name = range.stem;
    bool inRegisters = variable.space == StateSpace::Register;
    if (!inRegisters) chargeForNames(range, budget_);
    Binding first = inRegisters ? addRegisters(range.stem, variable, range.count) : addVariables(variable, range.count);
    scopes_.bindRange(range.stem, range.count, first);
  }

  void parseVariable(const Variable& common) {
    auto declare = [&](const Variable& variable) { scopes_.bind(variable.name, addVariables(variable, 1)); };
    auto resolve = [&](std::string_view name) {
      Operand target = operands_.resolve(name, name);
      if (target.kind != OperandKind::Variable && target.kind != OperandKind::Function)
        reject(name, "'{}' has no fixed address", name);
      return target;
    };
    listFor(common).back() = parseDeclarator(lexer_, common, declare, resolve, budget_);
  }

  Operand declareParameter(const Variable& parameter) {
    bool inRegister = parameter.space == StateSpace::Register;
    scopes_.bind(parameter.name, inRegister ? addRegisters(parameter.name, parameter, 1) : addVariables(parameter, 1));
    return operands_.resolve(parameter.name, parameter.name);
  }

  Lexer& lexer_;
  const Function& function_;
  const Dialect dialect_;
  Diagnostics& diagnostics_;
  uint64_t& budget_;
  bool skims_;
  Body body_;
  Scopes scopes_;
  OperandParser operands_;
};

}  // namespace

Body parseBody(Lexer& lexer, const Module& module, const Function& function, Diagnostics& diagnostics,
               uint64_t& initialiserBudget) {
  return BodyParser(lexer, module, function, diagnostics, initialiserBudget, module.units[function.unit].isSkimmed)
      .parse();
}

Body parseBody(const Module& module, const Function& function) {
  Lexer lexer(function.body);
  Diagnostics diagnostics;
  uint64_t budget = kMaxInitialBytes;
  Body body;
  try {
    body = BodyParser(lexer, module, function, diagnostics, budget, false).parse();
  } catch (Fault& fault) {
    diagnostics.add(std::move(fault));
  }
  diagnostics.check("the PTX is not valid:", module.sources);
  return body;
}

}  // namespace ferry::frontend::ptx
