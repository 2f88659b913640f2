// The nested scopes of a function's body: what each name stands for, and where each label is.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "frontend/ptx/module.h"

namespace ferry::frontend::ptx {

// What a name stands for.
struct Binding {
  Operand::Kind kind;
  uint32_t index = 0;
  const Type* type = nullptr;
  uint32_t elements = 1;  // Of a vector register, whose elements have consecutive indices.
  bool atModuleScope = false;
};

// A use of a label, which may come before its definition.
struct LabelUse {
  std::string name;
  std::string_view where;
  bool inTargetList;
  uint32_t owner;  // The index of a statement or, in a list of targets, of the list's own label.
  uint32_t operand;
};

// These throw a Fault for a name that is declared twice.
class Scopes {
 public:
  Scopes(const Module& module, const Function& function) : module_(module), function_(function) { open(); }

  void open() { scopes_.emplace_back(); }
  // Points the uses of the innermost scope's labels at them. The other uses pass to the enclosing scope.
  void close(Body& body);

  void bind(std::string_view name, const Binding& binding);
  // `stem<count>` declares stem0, stem1 and so on, with consecutive indices from that of `first`.
  void bindRange(std::string_view stem, uint32_t count, const Binding& first);
  // Innermost scope first, then the module, then the special registers.
  std::optional<Binding> lookUp(std::string_view name) const;

  // False if the scope has a label of that name already.
  bool defineLabel(std::string_view name, uint32_t index) { return scopes_.back().labels.emplace(name, index).second; }
  void useLabel(LabelUse use) { scopes_.back().unresolved.push_back(std::move(use)); }
  const std::vector<LabelUse>& unresolvedLabels() const { return scopes_.back().unresolved; }

 private:
  struct Range {
    Binding first;
    uint32_t count;
  };
  struct Scope {
    std::unordered_map<std::string_view, Binding> names;
    std::unordered_map<std::string_view, Range> ranges;
    std::unordered_map<std::string_view, uint32_t> labels;
    std::vector<LabelUse> unresolved;

    std::optional<Binding> findInRanges(std::string_view name) const;
  };

  std::optional<Binding> findInModule(std::string_view name) const;

  const Module& module_;
  const Function& function_;
  std::vector<Scope> scopes_;
};

}  // namespace ferry::frontend::ptx
