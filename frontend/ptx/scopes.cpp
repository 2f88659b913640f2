#include "frontend/ptx/scopes.h"

#include <charconv>
#include <ranges>

#include "frontend/ptx/special_registers.h"

namespace ferry::frontend::ptx {

void Scopes::close(Body& body) {
  Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  for (LabelUse& use : scope.unresolved) {
    auto label = scope.labels.find(use.name);
    if (label == scope.labels.end()) {
      useLabel(std::move(use));
      continue;
    }
    auto& operands = use.inTargetList ? body.labels[use.owner].targets : body.statements[use.owner].operands;
    operands[use.operand].index = label->second;
  }
}

void Scopes::bind(std::string_view name, const Binding& binding) {
  if (!scopes_.back().names.emplace(name, binding).second) reject(name, "'{}' is declared twice", name);
}

void Scopes::bindRange(std::string_view stem, uint32_t count, const Binding& first) {
  if (!scopes_.back().ranges.emplace(stem, Range{first, count}).second) reject(stem, "'{}' is declared twice", stem);
}

std::optional<Binding> Scopes::Scope::findInRanges(std::string_view name) const {
  if (ranges.empty()) return std::nullopt;
  // The stem may itself end in digits.
  for (size_t stem = name.find_last_not_of("0123456789") + 1; stem < name.size(); ++stem) {
    auto range = ranges.find(name.substr(0, stem));
    if (range == ranges.end()) continue;
    uint32_t number = 0;
    bool fits = std::from_chars(&name[stem], name.data() + name.size(), number).ec == std::errc();
    if (!fits || number >= range->second.count) continue;
    Binding binding = range->second.first;
    binding.index += number * binding.elements;
    return binding;
  }
  return std::nullopt;
}

std::optional<Binding> Scopes::findInModule(std::string_view name) const {
  const Unit& unit = module_.units[function_.unit];
  auto found = unit.names.find(name);
  // A body does not see what is declared after it, though the unit has that too by the body's second reading.
  if (found == unit.names.end() || found->second.declaredAt > function_.body.data()) return std::nullopt;
  const Unit::Entity& entity = found->second;
  if (entity.kind == Operand::Kind::Function) return Binding{entity.kind, entity.index};
  const Variable& variable = module_.variables[entity.index];
  if (variable.space != StateSpace::Register) return Binding{entity.kind, entity.index, variable.type};
  return Binding{Operand::Kind::Register, entity.index * kMaxElements, variable.type, variable.elements, true};
}

std::optional<Binding> Scopes::lookUp(std::string_view name) const {
  for (const Scope& scope : scopes_ | std::views::reverse) {
    if (auto binding = scope.findInRanges(name)) return binding;
    if (auto found = scope.names.find(name); found != scope.names.end()) return found->second;
  }
  if (auto binding = findInModule(name)) return binding;
  auto special = name.starts_with('%') ? findSpecial(name) : std::nullopt;
  if (!special || (name.starts_with("%ferry_") && !module_.units[function_.unit].isSystemCalls)) return std::nullopt;
  return Binding{Operand::Kind::Special, static_cast<uint32_t>(*special)};
}

}  // namespace ferry::frontend::ptx
