#include "frontend/ptx/body_parser.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <utility>

#include "frontend/ptx/constants.h"
#include "frontend/ptx/declarations.h"
#include "frontend/ptx/limits.h"
#include "frontend/ptx/special_registers.h"

namespace ferry::frontend::ptx {
namespace {

using OperandKind = Operand::Kind;

// What a name stands for. `%r<8>` is one binding, of "%r", with a count.
struct Binding {
  OperandKind kind;
  uint32_t index = 0;
  const Type* type = nullptr;
  uint32_t lanes = 1;
  uint32_t count = 0;
};

// Labels may be used before they are defined, so these wait for their scope's end.
struct PendingLabel {
  std::string_view name;
  uint32_t owner;  // A statement, or a label that lists targets.
  uint32_t operand;
  bool inLabel;
};

struct Scope {
  std::unordered_map<std::string_view, Binding> names, ranges;
  std::unordered_map<std::string_view, uint32_t> labels;
  std::vector<PendingLabel> pending;
};

// The element that x, y, z, w or r, g, b, a selects.
std::optional<uint32_t> laneNamed(std::string_view suffix) {
  size_t position = suffix.size() == 1 ? std::string_view("xyzwrgba").find(suffix) : std::string_view::npos;
  return position == std::string_view::npos ? std::nullopt : std::optional<uint32_t>(position % 4);
}

class BodyParser {
 public:
  BodyParser(Lexer& lexer, const Module& module, const Function& function, Diagnostics& diagnostics, uint64_t& budget,
             bool skims)
      : lexer_(lexer),
        module_(module),
        function_(function),
        diagnostics_(diagnostics),
        budget_(budget),
        skims_(skims) {}

  Body parse() {
    scopes_.emplace_back();
    for (const Variable& result : function_.results) body_.results.push_back(declareParameter(result));
    for (const Variable& parameter : function_.parameters) body_.parameters.push_back(declareParameter(parameter));
    parseScope();
    for (const PendingLabel& use : scopes_.back().pending) {
      diagnostics_.add({use.name, format("'{}' is not declared", use.name)});
      if (!use.inLabel) body_.statements[use.owner].opcode = {};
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
    scopes_.emplace_back();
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
    closeScope();
  }

  void skim() {
    body_.skippedStatements += lexer_.skipPlainInstructions([&](std::string_view name) {
      std::optional<Binding> binding = lookUp(name);
      return binding && (binding->kind == OperandKind::Variable || binding->kind == OperandKind::Function);
    });
  }

  void closeScope() {
    Scope scope = std::move(scopes_.back());
    scopes_.pop_back();
    for (const PendingLabel& use : scope.pending) {
      auto label = scope.labels.find(use.name);
      if (label == scope.labels.end()) {
        scopes_.back().pending.push_back(use);
      } else {
        (use.inLabel ? body_.labels[use.owner].targets : body_.statements[use.owner].operands)[use.operand].index =
            label->second;
      }
    }
  }

  void awaitLabels(const std::vector<Operand>& operands, size_t owner, bool inLabel) {
    for (uint32_t i = 0; i < operands.size(); ++i) {
      if (operands[i].kind != OperandKind::Label) continue;
      scopes_.back().pending.push_back({operands[i].text, static_cast<uint32_t>(owner), i, inLabel});
    }
  }

  void parseStatement() {
    if (lexer_.at(Token::Kind::Directive)) return parseDirective();
    if (lexer_.accept(";")) return;
    Statement statement;
    if (lexer_.accept("@")) statement.guard = parseValue();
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
        statement.operands.push_back(isCall && lexer_.at("(") ? parseList(OperandKind::List, ")") : parseOperand());
      } while (lexer_.accept(","));
    }
    lexer_.expect(";");
    for (Operand& operand : statement.operands) {  // To these, a[3] is the element's address and not its contents.
      bool isElement = operand.kind == OperandKind::Address && !operand.text.starts_with('[');
      if (isElement && (statement.mnemonic() == "mov" || statement.mnemonic() == "cvta"))
        operand = Operand(operand.parts[0]);
    }
    awaitLabels(statement.operands, body_.statements.size(), false);
    body_.statements.push_back(std::move(statement));
  }

  void parseLabel(std::string_view name) {
    Label label{.name = name, .statement = static_cast<uint32_t>(body_.statements.size())};
    if (lexer_.accept(".callprototype")) {
      label.kind = Label::Kind::Prototype;
      if (lexer_.at("(")) parseParameters(lexer_);
      lexer_.expect("_");
      if (lexer_.at("(")) parseParameters(lexer_);
      lexer_.accept(".noreturn");
    } else if (lexer_.at(".branchtargets") || lexer_.at(".calltargets")) {
      label.kind = lexer_.take() == ".calltargets" ? Label::Kind::CallTargets : Label::Kind::BranchTargets;
      do {
        label.targets.push_back(parseOperand());
        auto wanted = label.kind == Label::Kind::CallTargets ? OperandKind::Function : OperandKind::Label;
        if (label.targets.back().kind != wanted) reject(label.targets.back().text, "this cannot be a target");
      } while (lexer_.accept(","));
    }
    if (label.kind != Label::Kind::Code) lexer_.expect(";");
    if (!scopes_.back().labels.emplace(name, body_.labels.size()).second) {
      diagnostics_.add({name, format("the label '{}' is defined twice", name)});
    }
    awaitLabels(label.targets, body_.labels.size(), true);
    body_.labels.push_back(std::move(label));
  }

  void parseDirective() {
    if (lexer_.accept(".loc") || lexer_.accept(".file")) return lexer_.skipLine();
    if (lexer_.accept(".pragma")) {
      if (parsePragma(lexer_)) body_.rolledLoops.push_back(body_.statements.size());
      return;
    }
    Linkage linkage = parseLinkage(lexer_);
    if (!atStateSpace(lexer_)) reject(lexer_.peek().text, "'{}' cannot stand in a function", lexer_.peek().text);
    const Variable common = parseVariableType(lexer_, linkage);
    do {
      common.space == StateSpace::Register ? parseRegisters(common) : parseVariable(common);
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  // Declarations

  static void bind(std::unordered_map<std::string_view, Binding>& names, std::string_view name, Binding binding) {
    if (!names.emplace(name, binding).second) reject(name, "'{}' is declared twice", name);
  }

  Binding newRegisters(std::string_view name, const Variable& kind, uint64_t count) {
    if (count > (kMaxRegisters - body_.registerCount) / kind.lanes) {
      reject(name, "the function declares more than {} registers, which is Ferry's limit", kMaxRegisters);
    }
    uint32_t first = std::exchange(body_.registerCount, body_.registerCount + count * kind.lanes);
    return {OperandKind::Register, first, kind.type, kind.lanes, static_cast<uint32_t>(count)};
  }

  void parseRegisters(const Variable& kind) {
    std::string_view name = parseName(lexer_);
    if (!lexer_.accept("<")) return bind(scopes_.back().names, name, newRegisters(name, kind, 1));
    bind(scopes_.back().ranges, name, newRegisters(name, kind, parseLiteral(lexer_)));
    lexer_.expect(">");
  }

  void parseVariable(const Variable& common) {
    bool isSlot = common.space == StateSpace::Local || common.space == StateSpace::Param;
    std::vector<Variable>& list = isSlot ? body_.slots : body_.ownVariables;
    auto declare = [&](const Variable& variable) {
      auto index = static_cast<uint32_t>(list.size() + (isSlot ? 0 : function_.firstOwnVariable));
      bind(scopes_.back().names, variable.name,
           {isSlot ? OperandKind::Slot : OperandKind::Variable, index, variable.type});
      list.push_back(variable);
      if (variable.name.starts_with('%')) skims_ = false;  // A skim would take it for a register.
    };
    auto resolve = [&](std::string_view name) {
      Operand target = resolveName(name);
      if (target.kind != OperandKind::Variable && target.kind != OperandKind::Function)
        reject(name, "'{}' has no fixed address", name);
      return target;
    };
    Variable variable = parseDeclarator(lexer_, common, declare, resolve, budget_);
    if (isSlot && variable.size > abi::kMaxLocalBytes)
      reject(variable.name, "a thread may have {} bytes of local memory at most", abi::kMaxLocalBytes);
    list.back() = std::move(variable);
  }

  Operand declareParameter(const Variable& parameter) {
    Binding binding{OperandKind::Slot, static_cast<uint32_t>(body_.slots.size()), parameter.type};
    if (parameter.space == StateSpace::Register) {
      binding = newRegisters(parameter.name, parameter, 1);
    } else {
      body_.slots.push_back(parameter);
    }
    scopes_.back().names.emplace(parameter.name, binding);
    return {.kind = binding.kind, .index = binding.index, .type = binding.type, .text = parameter.name};
  }

  // Names

  static std::optional<Binding> findInRanges(const Scope& scope, std::string_view name) {
    if (scope.ranges.empty()) return std::nullopt;
    // The stem may itself end in digits.
    for (size_t stem = name.find_last_not_of("0123456789") + 1; stem < name.size(); ++stem) {
      auto range = scope.ranges.find(name.substr(0, stem));
      uint32_t number = 0;
      if (range == scope.ranges.end() ||
          std::from_chars(&name[stem], name.data() + name.size(), number).ec != std::errc())
        continue;
      Binding binding = range->second;
      binding.index += number * binding.lanes;
      if (number < binding.count) return binding;
    }
    return std::nullopt;
  }

  std::optional<Binding> lookUp(std::string_view name) const {
    for (const Scope& scope : scopes_ | std::views::reverse) {
      if (auto binding = findInRanges(scope, name)) return binding;
      if (auto found = scope.names.find(name); found != scope.names.end()) return found->second;
    }
    const Unit& unit = module_.units[function_.unit];
    // What is declared after the body began is not in its sight, on a second reading either.
    if (auto found = unit.names.find(name); found != unit.names.end() && found->first.data() < function_.body.data()) {
      auto [kind, index] = found->second;
      return Binding{kind, index, kind == OperandKind::Variable ? module_.variables[index].type : nullptr};
    }
    auto special = name.starts_with('%') ? findSpecial(name) : std::nullopt;
    if (!special || (name.starts_with("%ferry_") && !unit.isSystemCalls)) return std::nullopt;
    return Binding{OperandKind::Special, static_cast<uint32_t>(*special)};
  }

  // A name that is not declared is taken for a label.
  Operand resolveName(std::string_view word) const {
    size_t dot = word.find('.');
    std::string_view name = word.substr(0, dot), suffix = dot == std::string_view::npos ? "" : word.substr(dot + 1);
    std::optional<Binding> binding = lookUp(name);
    if (!binding) return {.kind = OperandKind::Label, .text = word};
    Operand operand{
        .kind = binding->kind, .index = binding->index, .type = binding->type, .text = word, .suffix = suffix};
    bool hasAxes = operand.kind == OperandKind::Special && Special(operand.index) <= Special::NCtaId;
    if (binding->lanes == 1 && !hasAxes) {
      bool maySelect = operand.kind == OperandKind::Register ||
                       (operand.kind == OperandKind::Special && Special(operand.index) == Special::Newer);
      if (!suffix.empty() && !maySelect) reject(word, "'{}' has no '.{}'", name, suffix);
      return operand;
    }

    uint32_t lanes = hasAxes ? 4 : binding->lanes;
    auto element = [&](uint32_t lane) {
      Operand part = operand;
      part.suffix = {};
      hasAxes ? part.value = lane : part.index += lane;
      return part;
    };
    if (!suffix.empty()) {
      std::optional<uint32_t> lane = laneNamed(suffix);
      if (!lane || *lane >= lanes) reject(word, "'{}' has no '.{}'", name, suffix);
      return element(*lane);
    }
    Operand vector{.kind = OperandKind::Vector, .text = word};
    for (uint32_t lane = 0; lane < lanes; ++lane) vector.parts.push_back(element(lane));
    return vector;
  }

  // Operands

  Operand parseOperand() {
    Operand first = parseTerm();
    if (!lexer_.accept("|")) return first;
    Operand second = parseValue();
    requireDeclared(first);
    return {
        .kind = OperandKind::Pair, .text = lexer_.since(first.text), .parts = {std::move(first), std::move(second)}};
  }

  static void requireDeclared(const Operand& operand) {
    if (operand.kind == OperandKind::Label) reject(operand.text, "'{}' is not declared", operand.text);
  }

  // A term that is not a label.
  Operand parseValue() {
    Operand operand = parseTerm();
    requireDeclared(operand);
    return operand;
  }

  Operand parseTerm() {
    if (++terms_ > kMaxOperands)
      reject(function_.name, "the function has more than {} operands, which is Ferry's limit", kMaxOperands);
    if (lexer_.at("{")) return parseList(OperandKind::Vector, "}");
    if (lexer_.at("[")) return parseAddress();
    if (lexer_.at("!") || lexer_.at("-")) {
      Lexer ahead = lexer_;
      ahead.take();
      if (!atConstant(ahead)) return parsePrefixed();
    }
    if (atConstant(lexer_)) return parseConstant(lexer_);
    std::string_view word = lexer_.expect(Token::Kind::Word, "an operand");
    if (word == "_") return {.kind = OperandKind::Sink, .text = word};
    Operand operand = resolveName(word);
    if (operand.kind != OperandKind::Variable && operand.kind != OperandKind::Slot) return operand;
    if (lexer_.accept("[")) {  // An array's element serves as its address or its contents.
      operand.value = parseInteger(lexer_) * operand.type->bytes();
      lexer_.expect("]");
      return {.kind = OperandKind::Address, .text = lexer_.since(word), .parts = {std::move(operand)}};
    }
    if (lexer_.at("+") || lexer_.at("-")) operand.value = parseInteger(lexer_);
    return operand;
  }

  Operand parsePrefixed() {
    bool inverts = lexer_.take() == "!";
    Operand operand = resolveName(lexer_.expect(Token::Kind::Word, "a register"));
    requireDeclared(operand);
    if (operand.kind != OperandKind::Register) reject(operand.text, "expected a register");
    (inverts ? operand.inverted : operand.negated) = true;
    return operand;
  }

  Operand parseList(OperandKind kind, std::string_view closer) {
    Lexer::Nesting nesting(lexer_);
    Operand list{.kind = kind, .text = lexer_.take()};
    while (!lexer_.accept(closer)) {
      if (!list.parts.empty()) lexer_.expect(",");
      list.parts.push_back(parseValue());
    }
    list.text = lexer_.since(list.text);
    return list;
  }

  Operand parseAddress() {
    Lexer::Nesting nesting(lexer_);
    Operand address{.kind = OperandKind::Address, .text = lexer_.take()};
    address.parts.push_back(parseValue());
    if (lexer_.at("+") || lexer_.at("-")) address.value = parseInteger(lexer_);
    while (lexer_.accept(",")) address.parts.push_back(parseValue());
    lexer_.expect("]");
    address.text = lexer_.since(address.text);
    return address;
  }

  Lexer& lexer_;
  const Module& module_;
  const Function& function_;
  Diagnostics& diagnostics_;
  uint64_t& budget_;
  bool skims_;
  uint32_t terms_ = 0;
  Body body_;
  std::vector<Scope> scopes_;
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
