// A function's declaration, up to its body.
#pragma once

#include "frontend/ptx/lexer.h"
#include "frontend/ptx/module.h"

namespace ferry::frontend::ptx {

// From .entry or .func. It stops at the body's opening brace, or else after the declaration's end.
// The result has a `body`, with the rest of the text, if one follows.
Function parseFunctionHeader(Lexer& lexer, Linkage linkage, uint32_t unit);

// What follows .callprototype, up to the semicolon.
void skipCallPrototype(Lexer& lexer);

}  // namespace ferry::frontend::ptx
