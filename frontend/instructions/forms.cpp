// Matches opcodes against the instruction table.
#include "frontend/instructions/forms.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>

#include "frontend/instructions/old_isa.h"
#include "frontend/ptx/lexer.h"

namespace ferry::frontend {
namespace {

std::vector<std::string_view> modifiersOf(std::string_view opcode) {
  std::vector<std::string_view> modifiers;
  for (ptx::Lexer lexer(opcode); !lexer.atEnd();) {  // Blanks and comments may stand between modifiers.
    std::string_view token = lexer.take();
    for (size_t dot = token.find('.'); dot != std::string_view::npos; dot = token.find('.', dot + 1))
      modifiers.push_back(token.substr(dot + 1, token.find('.', dot + 1) - dot - 1));
  }
  return modifiers;
}

const ptx::Type* typeFor(const OperandRule& operand, const Match& match) {
  if (operand.kind != OperandRule::Kind::Typed) return nullptr;
  const ptx::Type* type = operand.type ? operand.type : match.types.at(operand.typeIndex);
  return operand.doubled ? ptx::findType(format("{}{}", type->name[0], 2 * type->bits)) : type;
}

std::optional<Match> tryForm(const Form& form, std::vector<std::string_view> modifiers) {
  Match match{.form = &form};
  for (const ModifierGroup& group : form.groups) {
    auto taken = group.holdsTypes ? std::ranges::find_if(modifiers, ptx::findType)
                                  : std::ranges::find_first_of(modifiers, group.words);
    auto word = taken == modifiers.end() ? group.words.end() : std::ranges::find(group.words, *taken);
    if (word == group.words.end()) {
      if (!group.optional) return std::nullopt;
      match.modifiers.emplace_back();
      continue;
    }
    modifiers.erase(taken);
    match.modifiers.emplace_back(*word);
    if (group.holdsTypes) match.types.push_back(ptx::findType(*word));
    if (*word == "v2" || *word == "v4" || *word == "v8") match.vectorLength = (*word)[1] - '0';
  }
  if (!modifiers.empty()) return std::nullopt;
  for (const OperandRule& operand : form.operands) match.operandTypes.push_back(typeFor(operand, match));
  match.since = architectureNeededBy(match);
  return match;
}

[[noreturn]] void explainMismatch(const ptx::Statement& statement, std::string_view mnemonic) {
  auto refuse = [&](std::string reason) {
    return ptx::Fault{statement.opcode, std::move(reason), Failure::Unsupported};
  };
  const std::vector<std::string_view> modifiers = modifiersOf(statement.opcode);
  for (auto [name, reason] : refusedNames()) {
    if (name.starts_with('.') ? std::ranges::count(modifiers, name.substr(1)) > 0 : name == mnemonic)
      throw refuse(format("'{}' is not supported: {}", statement.opcode, reason));
  }
  if (!std::ranges::count(allForms(), mnemonic, &Form::mnemonic))
    ptx::reject(statement.opcode, "unknown instruction '{}'", mnemonic);

  // Unknown modifiers belong to no instruction; foreign ones do not belong to this one.
  std::vector<std::string_view> unknown = modifiers, foreign = modifiers;
  for (const Form& form : allForms()) {
    for (const ModifierGroup& group : form.groups) {
      auto isInGroup = [&](std::string_view modifier) { return std::ranges::count(group.words, modifier) > 0; };
      std::erase_if(unknown, isInGroup);
      if (form.mnemonic == mnemonic) std::erase_if(foreign, isInGroup);
    }
  }
  // A qualifier with "::" is more likely one that Ferry has not met than a slip of the pen.
  auto isQualified = [](std::string_view modifier) { return modifier.find("::") != modifier.npos; };
  if (!unknown.empty() && std::ranges::none_of(unknown, isQualified))
    ptx::reject(statement.opcode, "unknown modifier '.{}'", unknown[0]);
  if (foreign.empty())
    throw refuse(format("'{}' is not supported: no form of '{}' has just these modifiers", statement.opcode, mnemonic));
  throw refuse(format("'{}' is not supported: '{}' has no '.{}'", statement.opcode, mnemonic, foreign[0]));
}

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

// Cached, since a module has a great many statements and few opcodes.
const std::vector<Match>& matchesOf(const ptx::Statement& statement, ptx::Dialect dialect) {
  using Cache = std::unordered_map<std::string, std::vector<Match>, TextHash, std::equal_to<>>;
  thread_local std::map<ptx::Dialect, Cache> caches;
  Cache& known = caches[dialect];
  if (auto found = known.find(statement.opcode); found != known.end()) return found->second;

  std::string_view mnemonic = statement.mnemonic();
  std::vector<std::string_view> modifiers = modifiersOf(statement.opcode);
  addImpliedModifiers(mnemonic, modifiers, dialect);
  std::vector<Match> matches;
  for (const Form& form : allForms()) {
    if (form.mnemonic != mnemonic) continue;
    if (auto match = tryForm(form, modifiers)) matches.push_back(std::move(*match));
  }
  if (matches.empty()) explainMismatch(statement, mnemonic);
  return known.emplace(statement.opcode, std::move(matches)).first->second;
}

// Ferry has always taken sm_89's instructions whatever the target, so it holds only newer ones to their architecture.
void checkTarget(const ptx::Statement& statement, const Match& match, ptx::Dialect dialect) {
  constexpr unsigned kAlwaysTaken = 89;
  if (match.since <= std::max(dialect.architecture, kAlwaysTaken)) return;
  throw ptx::Fault{
      statement.opcode,
      format("'{}' needs sm_{}, but the module's target is sm_{}", statement.opcode, match.since, dialect.architecture),
      Failure::Unsupported};
}

size_t fewestOperands(const Form& form) { return std::ranges::count(form.operands, false, &OperandRule::optional); }

}  // namespace

const Match& matchStatement(const ptx::Statement& statement, ptx::Dialect dialect) {
  const std::vector<Match>& matches = matchesOf(statement, dialect);
  size_t count = statement.operands.size();
  for (const Match& match : matches) {
    if (count < fewestOperands(*match.form) || count > match.form->operands.size()) continue;
    checkTarget(statement, match, dialect);
    return match;
  }
  size_t fewest = fewestOperands(*matches[0].form), most = matches[0].form->operands.size();
  ptx::reject(statement.opcode, "'{}' takes {} operands, not {}", statement.opcode,
              fewest == most ? format("{}", most) : format("{} to {}", fewest, most), count);
}

}  // namespace ferry::frontend
