#include "frontend/instructions/old_isa.h"

#include <algorithm>

namespace ferry::frontend {
namespace {

using WordList = std::initializer_list<std::string_view>;

bool isAmong(std::string_view word, WordList words) { return std::ranges::count(words, word) > 0; }

// Whether an instruction with these types flushes f32 subnormals on a target before sm_20.
bool flushes(std::string_view mnemonic, const std::vector<const ptx::Type*>& types, uint32_t version) {
  if (mnemonic == "cvt") {
    if (*types.front() == "f16") return false;
    auto isSingle = [](const ptx::Type* type) { return *type == "f32"; };
    auto isWide = [](const ptx::Type* type) { return type->bits == 64; };
    return std::ranges::any_of(types, isSingle) && (version > 14 || std::ranges::none_of(types, isWide));
  }
  return *types.back() == "f32" &&
         isAmong(mnemonic, {"abs", "add", "cos", "div",   "ex2", "fma",  "lg2", "mad",  "max",  "min",
                            "mul", "neg", "rcp", "rsqrt", "set", "setp", "sin", "slct", "sqrt", "sub"});
}

}  // namespace

void addImpliedModifiers(std::string_view mnemonic, std::vector<std::string_view>& modifiers, ptx::Dialect dialect) {
  std::vector<const ptx::Type*> types;
  for (std::string_view modifier : modifiers) {
    if (const ptx::Type* type = ptx::findType(modifier)) types.push_back(type);
  }
  if (!dialect.flushesSubnormals() || types.empty()) return;
  auto lacks = [&](WordList words) { return std::ranges::find_first_of(modifiers, words) == modifiers.end(); };

  // ISA 1.4 made these say how exact they are.
  if (dialect.version < 14 && types.back()->isFloat() && lacks({"approx", "full", "rn", "rz", "rm", "rp"})) {
    if (isAmong(mnemonic, {"div", "rcp", "sqrt"})) modifiers.emplace_back(*types.back() == "f64" ? "rn" : "approx");
    if (isAmong(mnemonic, {"rsqrt", "sin", "cos", "lg2", "ex2"})) modifiers.emplace_back("approx");
  }
  if (lacks({"ftz"}) && flushes(mnemonic, types, dialect.version)) modifiers.emplace_back("ftz");
}

}  // namespace ferry::frontend
