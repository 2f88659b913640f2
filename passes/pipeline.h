// The passes, in the order in which they take a kernel from the front end to the emitter.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "abi/target.h"
#include "ir/function.h"

namespace ferry::ir::passes {

struct Pass {
  std::string_view name;  // In dumps, and of its test in tests/passes.
  void (*body)(Function&, const abi::Target&);
  Stage needs;           // The function must have reached this stage.
  Stage leaves = needs;  // Afterwards it has reached this one.
  bool (*suits)(const abi::Target&) = [](const abi::Target&) { return true; };

  void run(Function& function, const abi::Target& target) const;
};

// A pass may stand in it more than once.
std::span<const Pass> pipeline();

// Sees the IR after each pass, which is then verified too.
using Observer = std::function<void(std::string_view pass, const Function&)>;

// Runs the passes that suit the target, and verifies the result.
void runPipeline(Function& function, const abi::Target& target, const Observer& observer = {});

}  // namespace ferry::ir::passes
