#include "frontend/ptx/function_header.h"

#include <algorithm>

#include "frontend/ptx/constants.h"
#include "frontend/ptx/declarations.h"
#include "frontend/ptx/directives.h"

namespace ferry::frontend::ptx {
namespace {

abi::Dim3 parseShape(Lexer& lexer) {
  abi::Dim3 shape;
  for (uint32_t* extent : {&shape.x, &shape.y, &shape.z}) {
    std::string_view where = lexer.peek().text;
    uint64_t value = parseLiteral(lexer);
    if (value == 0 || value > 1 << 20) reject(where, "a block cannot have {} threads along an axis", value);
    *extent = value;
    if (!lexer.accept(",")) break;
  }
  return shape;
}

bool skipHint(Lexer& lexer) {
  for (std::string_view withNumber : {".minnctapersm", ".maxnctapersm", ".maxnreg", ".maxclusterrank", ".local_maxnreg",
                                      ".abi_preserve", ".abi_preserve_control"}) {
    if (!lexer.accept(withNumber)) continue;
    parseLiteral(lexer);
    return true;
  }
  return lexer.accept(".noreturn");
}

// Returns false if none is next.
bool parseTuningDirective(Lexer& lexer, Function& function) {
  std::string_view word = lexer.peek().text;
  auto refuseClusters = [&] {
    function.refusal = {word, format("'{}' asks for clusters of several blocks, which Ferry lacks", word),
                        Failure::Unsupported};
  };
  if (lexer.accept(".maxntid")) {
    function.maxThreads = parseShape(lexer);
  } else if (lexer.accept(".reqntid")) {
    function.requiredThreads = parseShape(lexer);
  } else if (lexer.accept(".noreturn")) {
    function.neverReturns = true;
  } else if (lexer.accept(".pragma")) {
    parsePragma(lexer);
  } else if (lexer.accept(".reqnctapercluster")) {
    function.hasExplicitCluster = true;
    if (parseShape(lexer).volume() > 1) refuseClusters();
  } else if (lexer.accept(".explicitcluster")) {
    function.hasExplicitCluster = true;
  } else if (lexer.accept(".blocksareclusters")) {
    refuseClusters();
  } else {
    return skipHint(lexer);
  }
  return true;
}

void checkFormals(const Function& function) {
  auto inRegister = std::ranges::find(function.parameters, StateSpace::Register, &Variable::space);
  if (function.isKernel && inRegister != function.parameters.end())
    reject(inRegister->name, "a kernel's parameters must be in .param");
  const std::vector<Variable>& sized = function.isKernel ? function.parameters : function.results;
  if (!sized.empty() && sized.back().isUnsized) reject(sized.back().name, "'{}' needs a size", sized.back().name);
}

}  // namespace

Function parseFunctionHeader(Lexer& lexer, Linkage linkage, uint32_t unit) {
  Function function{.isKernel = lexer.take() == ".entry", .linkage = linkage, .unit = unit};
  if (!function.isKernel && lexer.at("(")) function.results = parseParameters(lexer);
  function.name = parseName(lexer);
  if (lexer.at("(")) function.parameters = parseParameters(lexer);
  checkFormals(function);
  while (parseTuningDirective(lexer, function)) continue;

  // Toolkits up to CUDA 4 wrote no semicolon after a function's declaration.
  bool endsAtDirective = !function.isKernel && (lexer.at(Token::Kind::Directive) || lexer.atEnd());
  if (endsAtDirective || lexer.accept(";")) return function;
  if (!lexer.at("{")) lexer.unexpected("'{' or ';'");
  function.body = lexer.rest();
  return function;
}

void skipCallPrototype(Lexer& lexer) {
  if (lexer.at("(")) parseParameters(lexer);
  lexer.expect("_");
  if (lexer.at("(")) parseParameters(lexer);
  while (skipHint(lexer)) continue;
}

}  // namespace ferry::frontend::ptx
