// The directives that declare nothing: the header, hints and debugging information.
#pragma once

#include "frontend/ptx/lexer.h"
#include "frontend/ptx/module.h"

namespace ferry::frontend::ptx {

// .version, .target and perhaps .address_size. A target that is too new is reported without ending the reading.
Dialect parseHeader(Lexer& lexer, Diagnostics& diagnostics);

// What follows .target. Returns the architecture.
uint32_t parseTarget(Lexer& lexer, uint32_t version, Diagnostics& diagnostics);

// What follows .pragma. All of those are hints; returns whether "nounroll" is among them.
bool parsePragma(Lexer& lexer);

// Skips a .file, .loc or .section, if one is next.
bool skipDebugDirective(Lexer& lexer);

}  // namespace ferry::frontend::ptx
