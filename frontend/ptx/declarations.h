// Declarations of variables and parameters, which read the same in a module, a body and a parameter list.
#pragma once

#include <functional>
#include <optional>

#include "frontend/ptx/lexer.h"
#include "frontend/ptx/module.h"

namespace ferry::frontend::ptx {

// Finds what a name in an initialiser stands for. Throws a Fault if nothing.
using NameResolver = std::function<Operand(std::string_view name)>;

Linkage parseLinkage(Lexer& lexer);
bool atVariableDeclaration(const Lexer& lexer);

// The state space, alignment and type that all the names of a declaration share.
Variable parseVariableType(Lexer& lexer, Linkage linkage);

// A numbered range: stem<3> stands for stem0, stem1 and stem2.
struct NameRange {
  std::string_view stem;
  uint64_t count;

  std::string name(uint64_t number) const { return format("{}{}", stem, number); }
};
// Reads nothing unless one is next.
std::optional<NameRange> parseRange(Lexer& lexer);
// Takes the memory that a range needs, once written out, from `budget`, which is that of parseDeclarator.
void chargeForNames(const NameRange& range, uint64_t& budget);

// One name with its dimensions. `declare` is called before its initialiser is read, which may refer to it.
// `budget` is what initialisers may still take, in bytes.
Variable parseDeclarator(Lexer& lexer, Variable variable, const std::function<void(const Variable&)>& declare,
                         const NameResolver& resolve, uint64_t& budget);

// ( .param .u32 a, .reg .f32 b )
std::vector<Variable> parseParameters(Lexer& lexer);

std::string_view parseName(Lexer& lexer);

}  // namespace ferry::frontend::ptx
