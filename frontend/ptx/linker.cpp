#include "frontend/ptx/linker.h"

#include <algorithm>

namespace ferry::frontend::ptx {
namespace {

bool isExported(const auto& entity) {
  return entity.isDefined() && (entity.linkage == Linkage::Visible || entity.linkage == Linkage::Weak);
}

template <class Entity, class IsWeak>
void linkEntities(std::vector<Entity>& entities, Diagnostics& diagnostics, IsWeak isWeak) {
  std::unordered_map<std::string_view, uint32_t> exported;
  for (uint32_t index = 0; index < entities.size(); ++index) {
    const Entity& entity = entities[index];
    if (!isExported(entity)) continue;
    auto [winner, isFirst] = exported.emplace(entity.name, index);
    if (isFirst || isWeak(entity)) continue;
    if (!isWeak(entities[winner->second])) diagnostics.add({entity.name, format("'{}' is defined twice", entity.name)});
    winner->second = index;
  }
  for (Entity& entity : entities) {
    auto winner = exported.find(entity.name);
    if (winner != exported.end() && (entity.linkage != Linkage::Internal || !entity.isDefined()))
      entity.definition = winner->second;
  }
  // An alias may stand for a declaration.
  for (Entity& entity : entities) entity.definition = entities[entity.definition].definition;
}

}  // namespace

void linkUnits(Module& module, Diagnostics& diagnostics) {
  linkEntities(module.variables, diagnostics,
               [](const Variable& variable) { return variable.linkage == Linkage::Weak; });
  linkEntities(module.functions, diagnostics, [&](const Function& function) {
    return function.linkage == Linkage::Weak || module.units[function.unit].isSystemCalls;
  });
}

void defineExternVariables(Module& module) {
  for (Variable& variable : module.variables) {
    if (!module.variables[variable.definition].isDefined() && variable.size > 0) variable.linkage = Linkage::Visible;
  }
}

std::vector<std::string_view> exportedNames(const Module& module) {
  std::vector<std::string_view> names;
  auto add = [&](const auto& entity) {
    if (isExported(entity)) names.push_back(entity.name);
  };
  std::ranges::for_each(module.variables, add);
  std::ranges::for_each(module.functions, add);
  return names;
}

std::vector<std::string_view> undefinedNames(const Module& module) {
  std::vector<std::string_view> names;
  auto check = [&](const auto& entities, uint32_t index) {
    if (!entities[entities[index].definition].isDefined()) names.push_back(entities[index].name);
  };
  for (const Function& function : module.functions) {
    for (uint32_t index : function.references.variables) check(module.variables, index);
    for (uint32_t index : function.references.callees) check(module.functions, index);
    for (uint32_t index : function.references.addressed) check(module.functions, index);
  }
  for (const Variable& variable : module.variables) {
    for (const AddressConstant& address : variable.addresses) {
      if (address.target.kind == Operand::Kind::Function) {
        check(module.functions, address.target.index);
      } else {
        check(module.variables, address.target.index);
      }
    }
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

}  // namespace ferry::frontend::ptx
