#include "frontend/ptx/module_parser.h"

#include <algorithm>

#include "frontend/ptx/body_parser.h"
#include "frontend/ptx/declarations.h"
#include "frontend/ptx/directives.h"
#include "frontend/ptx/function_header.h"
#include "frontend/ptx/limits.h"

namespace ferry::frontend::ptx {
namespace {

class ModuleParser {
 public:
  ModuleParser(Module& module, const Source& source, Diagnostics& diagnostics, const BodyVisitor& visit)
      : lexer_(source.text), module_(module), source_(source), diagnostics_(diagnostics), visit_(visit) {}

  void parse(const Unit& blank) {
    if (!lexer_.at(".version")) {
      fail(Failure::InvalidImage, "{} is not PTX, which starts with .version, nor a fatbin", source_.name);
    }
    for (size_t number = 1; !lexer_.atEnd() && !diagnostics_.full(); ++number) {
      std::string_view text = source_.text.substr(number == 1 ? 0 : lexer_.peek().text.data() - source_.text.data());
      module_.sources.push_back({number == 1 ? source_.name : format("{}, input {}", source_.name, number), text});
      module_.units.push_back(blank);
      try {
        unit().dialect = parseHeader(lexer_, diagnostics_);
      } catch (Fault& fault) {
        return diagnostics_.add(std::move(fault));
      }
      while (!lexer_.atEnd() && !lexer_.at(".version") && !diagnostics_.full()) parseOrRecover();
      linkDeclarationsInBodies();
    }
  }

 private:
  Unit& unit() { return module_.units.back(); }

  void parseOrRecover() {
    try {
      parseTopLevel();
    } catch (Fault& fault) {
      diagnostics_.add(std::move(fault));
      // On to the end of the declaration, or of the body that follows it.
      for (int64_t depth = 0; !lexer_.atEnd();) {
        std::string_view token = lexer_.take();
        depth += (token == "{") - (token == "}");
        if (depth <= 0 && (token == ";" || token == "}")) break;
      }
    }
  }

  void parseTopLevel() {
    if (skipDebugDirective(lexer_)) return;
    if (lexer_.accept(".pragma")) return static_cast<void>(parsePragma(lexer_));
    if (lexer_.accept(".alias")) return parseAlias();
    if (lexer_.accept(";")) return;
    Linkage linkage = parseLinkage(lexer_);
    if (lexer_.at(".entry") || lexer_.at(".func")) return parseFunction(linkage);
    if (!atVariableDeclaration(lexer_)) lexer_.unexpected("a function or a variable");
    parseVariables(linkage);
  }

  Operand resolve(std::string_view name) {
    auto found = unit().names.find(name);
    if (found == unit().names.end()) reject(name, "'{}' is not declared", name);
    return {.kind = found->second.kind, .index = found->second.index, .text = name};
  }

  // The entity's index. It is an earlier one's if the name has been declared, but not defined.
  template <class Entity>
  uint32_t declare(std::vector<Entity>& entities, Operand::Kind kind, const Entity& entity, bool defines) {
    const char* here = lexer_.peek().text.data();
    auto index = static_cast<uint32_t>(entities.size());
    auto [found, isNew] = unit().names.emplace(entity.name, Unit::Entity{kind, index, here});
    if (entity.name.starts_with('%')) unit().isSkimmed = false;  // A skim would take it for a register.
    if (isNew) {
      entities.push_back(entity);
    } else {
      index = found->second.index;
      if (found->second.kind != kind || (defines && entities[index].isDefined()))
        reject(entity.name, "'{}' is defined twice", entity.name);
      if (defines) entities[index] = entity;
    }
    if (isNew || defines) entities[index].definition = index;
    return index;
  }

  void parseVariables(Linkage linkage) {
    std::string_view space = lexer_.peek().text;
    const Variable common = parseVariableType(lexer_, linkage);
    if (common.space == StateSpace::Param) reject(space, "a .param variable must be declared in a function");
    do {
      if (std::optional<NameRange> range = parseRange(lexer_)) {
        declareRange(*range, common);
      } else {
        parseVariable(common);
      }
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void declareRange(const NameRange& range, Variable variable) {
    chargeForNames(range, budget_);
    for (uint64_t number = 0; number < range.count; ++number) {
      variable.name = module_.numberedNames.emplace_back(range.name(number));
      declare(module_.variables, Operand::Kind::Variable, variable, variable.linkage != Linkage::Extern);
    }
  }

  void parseVariable(const Variable& common) {
    uint32_t index = 0;
    bool defines = common.linkage != Linkage::Extern;
    auto announce = [&](const Variable& variable) {
      index = declare(module_.variables, Operand::Kind::Variable, variable, defines);
    };
    Variable variable =
        parseDeclarator(lexer_, common, announce, [&](std::string_view name) { return resolve(name); }, budget_);
    variable.definition = index;
    if (defines) module_.variables[index] = std::move(variable);
  }

  void parseAlias() {
    Operand alias = resolve(parseName(lexer_));
    lexer_.expect(",");
    Operand original = resolve(parseName(lexer_));
    if (alias.kind != Operand::Kind::Function || module_.functions[alias.index].isDefined()) {
      reject(alias.text, "an alias must be a function that is only declared");
    }
    if (original.kind != Operand::Kind::Function) reject(original.text, "'{}' is not a function", original.text);
    module_.functions[alias.index].definition = original.index;
    lexer_.expect(";");
  }

  void parseFunction(Linkage linkage) {
    const Function header = parseFunctionHeader(lexer_, linkage, module_.units.size() - 1);
    uint32_t index = declare(module_.functions, Operand::Kind::Function, header, header.isDefined());
    if (!header.isDefined()) return;

    Function& function = module_.functions[index];
    function.firstOwnVariable = module_.variables.size();
    function.firstOwnDeclaration = module_.functions.size();
    Body body = parseBody(lexer_, module_, function, diagnostics_, budget_);
    function.body = lexer_.since(function.body);
    if (function.isKernel && function.parameters.empty() && unit().dialect.declaresParametersInKernels()) {
      auto isParameter = [](const Variable& slot) { return slot.space == StateSpace::Param; };
      std::ranges::copy_if(body.slots, std::back_inserter(function.parameters), isParameter);
    }
    for (size_t i = 0; i < body.ownDeclarations.size(); ++i) declaredInBodies_.push_back(module_.functions.size() + i);
    adopt(body.ownVariables, module_.variables);
    adopt(body.ownDeclarations, module_.functions);
    visit_(module_.functions[index], body);
  }

  template <class Entity>
  static void adopt(std::vector<Entity>& from, std::vector<Entity>& to) {
    for (Entity& entity : from) {
      entity.definition = to.size();
      to.push_back(std::move(entity));
    }
  }

  // A function that a body declares is the unit's own of that name, if it has one.
  void linkDeclarationsInBodies() {
    for (uint32_t index : declaredInBodies_) {
      auto found = unit().names.find(module_.functions[index].name);
      if (found != unit().names.end() && found->second.kind == Operand::Kind::Function)
        module_.functions[index].definition = module_.functions[found->second.index].definition;
    }
    declaredInBodies_.clear();
  }

  Lexer lexer_;
  Module& module_;
  const Source& source_;
  Diagnostics& diagnostics_;
  const BodyVisitor& visit_;
  uint64_t budget_ = kMaxInitialBytes;
  std::vector<uint32_t> declaredInBodies_;
};

}  // namespace

void parseUnits(Module& module, const Source& source, const Unit& blank, Diagnostics& diagnostics,
                const BodyVisitor& visit) {
  ModuleParser(module, source, diagnostics, visit).parse(blank);
}

}  // namespace ferry::frontend::ptx
