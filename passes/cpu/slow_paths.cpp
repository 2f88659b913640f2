// nvcc marks the loop in each slow path of its maths functions `nounroll`, so that is where this pass looks.
#include <algorithm>

#include "ir/analysis/uniformity.h"
#include "passes/cpu/passes.h"
#include "passes/cpu/regions.h"
#include "passes/rewrite.h"
#include "passes/ssa.h"

namespace ferry::ir::passes {
namespace {

// The slow path: the blocks that run only if the nearest branch before the loop goes the loop's way.
Region pathAround(const ControlFlow& control, uint32_t loop) {
  const Function& function = control.function();
  auto isBranchedTo = [&](uint32_t id) {
    const std::vector<Block*>& from = function.blocks[id]->predecessors;
    return from.size() == 1 && from[0]->successors.size() > 1;
  };
  uint32_t first = loop;
  while (first != 0 && !isBranchedTo(first)) first = control.dominators().parent(first);
  if (first == 0 || control.loops().innermost(first) != control.loops().parent(loop)) return {};
  return regionOf(function, control.dominators().subtree(first));
}

bool isWorthSkipping(const Region& path, const Loops& loops) {
  constexpr size_t kFewestInstructions = 24;
  size_t instructions = 0;
  for (Block* block : path) {
    if (loops.innermost(block->id) == loops.innermost(path[0]->id)) instructions += block->instructions.size();
  }
  return instructions >= kFewestInstructions;
}

// The xor of all that a block of the path gives to the phis after the path.
Value digestOf(Builder& builder, const Block* block, const Region& path) {
  Value bits = builder.i32(0);
  for (const Block* next : block->successors) {
    if (std::ranges::count(path, next)) continue;
    for (Value phi : next->phis()) {
      Value result = phi->operands[next->edgeFrom(block)];
      if (result->block && !result->type.isVector() && result->type != kBool)
        bits = builder.bitXor(bits, builder.resize(kI32, builder.asInteger(result)));
    }
  }
  return bits;
}

Variable digestResults(Function& function, const Region& path) {
  const Variable digest = function.addVariable(kI32);
  for (Block* block : path)
    beforeEnd(function, block, [&](Builder& builder) { builder.write(digest, digestOf(builder, block, path)); });
  return digest;
}

}  // namespace

void guardSlowPaths(Function& function) {
  if (!function.contains(Op::NoUnroll)) return;
  const ControlFlow control(function);
  const Uniformity uniformity(control);
  std::vector<bool> claimed(function.blocks.size());
  std::vector<std::pair<Region, Variable>> paths;
  for (uint32_t loop : control.loops().noUnrollLoops()) {
    const Region path = uniformity.ofLoop(loop) == Divergence::Uniform ? pathAround(control, loop) : Region{};
    if (path.empty() || uniformity.ofBranch(path[0]->predecessors[0]->id) != Divergence::PerLane) continue;
    if (isWorthSkipping(path, control.loops()) && canRegroupLanes(path) && claim(path, claimed))
      paths.emplace_back(path, Variable{});
  }
  if (paths.empty()) return;

  for (auto& [path, digest] : paths) digest = digestResults(function, path);
  demoteValues(function);
  // The loop's condition is always false, but depends on the path's results: or LLVM would sink their work out of it.
  for (const auto& [path, digest] : paths) {
    Builder latch(function, function.addBlock());
    Block* onward = divertExits(function, path, latch.block());
    latch.branch(latch.ne(latch.bitAnd(latch.read(digest), latch.opaqueZero()), 0), path[0], onward);
  }
  promoteVariables(function);
}

}  // namespace ferry::ir::passes
