#pragma once

#include <map>
#include <set>
#include <span>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <string_view>

#include "ir/type.h"
#include "spirv_emit/spirv_emit.h"

namespace ferry::spirv {

using Id = uint32_t;

// An instruction's operands: ids, literals, enumerants and strings.
class Operands {
 public:
  template <class... Parts>
  Operands(const Parts&... parts) {
    (add(parts), ...);
  }

  template <class Word>
    requires std::is_integral_v<Word> || std::is_enum_v<Word>
  void add(Word word) {
    words.push_back(static_cast<uint32_t>(word));
  }
  void add(const Words& more) { words.insert(words.end(), more.begin(), more.end()); }
  void add(std::string_view text);

  Words words;
};

// Owns the ids, types, constants and capabilities of a module with one function.
class ModuleBuilder {
 public:
  enum class Section : uint8_t { Imports, Entry, Names, Decorations, Globals, Declarations, Code, Count };

  ModuleBuilder();

  Id newId() { return nextId_++; }
  void add(Section section, spv::Op op, const Operands& operands);
  void require(spv::Capability capability) { capabilities_.insert(capability); }
  void require(spv::Capability capability, std::string_view extension);

  // A type is made once. So is a constant, whose first operand here is its type.
  Id type(spv::Op op, const Operands& operands);
  Id type(ir::Type type);
  Id pointerType(spv::StorageClass storage, Id pointee) { return type(spv::Op::OpTypePointer, {storage, pointee}); }
  Id constant(ir::Type type, uint64_t bits);
  Id undefined(ir::Type type) { return unique(spv::Op::OpUndef, this->type(type), {}); }

  Id builtIn(spv::BuiltIn which);               // A variable of three i64.
  Id table(std::span<const uint64_t> entries);  // A new read-only array of i64.
  Id helper(const std::string& name, Id result, const Words& parameters);
  Id openCl() const { return openCl_; }
  const Words& interface() const { return interface_; }

  // Instructions of the function.
  void code(spv::Op op, const Operands& operands = {}) { add(Section::Code, op, operands); }
  Id value(spv::Op op, Id type, const Operands& operands);
  size_t codeSize() const { return sections_[static_cast<size_t>(Section::Code)].size(); }
  void patchCode(size_t position, Id id) { sections_[static_cast<size_t>(Section::Code)][position] = id; }

  Words finish() const;

 private:
  Id unique(spv::Op op, Id type, const Operands& operands);

  Id nextId_ = 1;
  Id openCl_;
  std::set<spv::Capability> capabilities_;
  std::set<std::string, std::less<>> extensions_;
  Words sections_[static_cast<size_t>(Section::Count)];
  std::map<Words, Id> unique_;
  std::map<ir::Type, Id> types_;
  std::map<spv::BuiltIn, Id> builtIns_;
  std::map<std::string, Id> helpers_;
  Words interface_;
};

}  // namespace ferry::spirv
