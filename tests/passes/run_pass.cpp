// run_pass TARGET [PASS...] reads IR from standard input, runs the passes, and prints the result. With no arguments it
// lists the passes.
#include <algorithm>
#include <cstdio>

#include "ir/text.h"
#include "ir/verifier.h"
#include "passes/pipeline.h"
#include "support/error.h"
#include "support/files.h"

namespace ferry::ir::passes {
namespace {

void runPasses(std::string_view targetName, std::span<char*> names) {
  const std::optional<abi::Target> target = abi::findTarget(targetName);
  if (!target) fail(Failure::InvalidValue, "there is no target {}", targetName);
  Function function = parse(readFile("/dev/stdin"));
  for (std::string_view name : names) {
    const auto pass = std::ranges::find(pipeline(), name, &Pass::name);
    if (pass == pipeline().end()) fail(Failure::InvalidValue, "there is no pass {}", name);
    // The text need not give its stage, but it must keep the promises that the pass needs.
    function.stage = std::max(function.stage, pass->needs);
    verify(function);
    pass->run(function, *target);
    verify(function);
  }
  std::fputs(toString(function).c_str(), stdout);
}

}  // namespace
}  // namespace ferry::ir::passes

int main(int count, char** arguments) try {
  using namespace ferry::ir::passes;
  if (count > 1) {
    runPasses(arguments[1], {arguments + 2, arguments + count});
  } else {
    for (const Pass& pass : pipeline()) std::puts(std::string(pass.name).c_str());
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "run_pass: %s\n", error.what());
  return 1;
}
