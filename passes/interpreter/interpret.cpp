#include <algorithm>
#include <set>

#include "ir/analysis/dominators.h"
#include "passes/interpreter/bytecode.h"
#include "passes/interpreter/dispatch.h"
#include "passes/interpreter/passes.h"
#include "passes/ssa.h"

namespace ferry::ir::passes {
namespace {

// Blocks in one irreducible loop. A back end takes seconds over so many, and its time grows with their square.
constexpr size_t kManyBlocks = 400;

bool isAnyBarrier(Value instruction) { return instruction->op == Op::Barrier || instruction->op == Op::NamedBarrier; }

bool isTangled(const Function& function) {
  if (function.blocks.size() < kManyBlocks) return false;
  const Graph graph = function.graph();
  const Dominators dominators(graph, 0);
  // Without its back edges, a graph has only its irreducible loops left.
  Graph irreducible;
  for (uint32_t block = 0; block < graph.size(); ++block) {
    irreducible.addNode(graph[block] |
                        std::views::filter([&](uint32_t next) { return !dominators.dominates(next, block); }));
  }
  auto holdsBarrier = [&](uint32_t block) {
    return std::ranges::any_of(function.blocks[block]->instructions, isAnyBarrier);
  };
  const Graph cycles = components(irreducible);
  return std::ranges::any_of(cycles.lists(), [&](Graph::Nodes cycle) {
    return cycle.size() >= kManyBlocks && std::ranges::any_of(cycle, holdsBarrier);
  });
}

// The natural loop with this header, header first; empty if there is none.
NativeLoop naturalLoopAt(Block* header, const Dominators& dominators) {
  NativeLoop loop{header};
  std::set<const Block*> inside{header};
  bool repeats = false;
  for (size_t next = 0; next < loop.size(); ++next) {
    for (Block* from : loop[next]->predecessors) {
      if (!dominators.dominates(header, from)) continue;
      repeats = true;
      if (inside.insert(from).second) loop.push_back(from);
    }
  }
  return repeats ? loop : NativeLoop();
}

bool isArithmetic(Value instruction) {
  const Op op = instruction->op;
  return op == Op::Add || op == Op::Sub || op == Op::Mul || instruction->type.isFloat();
}

// Each native loop adds to the time of compiling, so one that only walks a list is left out. So is one with a switch:
// that is usually a routine's return, in a "loop" of calls that follow each other, and Intel's CPU runtime 2026.2 fails
// to vectorise some of those.
bool staysNative(const NativeLoop& loop) {
  auto has = [&](auto test) {
    return std::ranges::any_of(loop,
                               [&](const Block* block) { return std::ranges::any_of(block->instructions, test); });
  };
  return has(isArithmetic) && !has(involvesOtherThreads) && !has([](Value each) { return each->op == Op::Switch; });
}

// The outermost ones.
std::vector<NativeLoop> findNativeLoops(const Function& function) {
  const Dominators dominators(function);
  std::vector<NativeLoop> loops;
  std::vector<bool> isTaken(function.blocks.size());
  for (const auto& header : function.blocks) {
    if (isTaken[header->id]) continue;
    NativeLoop loop = naturalLoopAt(header.get(), dominators);
    if (!staysNative(loop)) continue;
    for (const Block* block : loop) isTaken[block->id] = true;
    loops.push_back(std::move(loop));
  }
  return loops;
}

}  // namespace

void interpretIfTangled(Function& function) {
  if (!isTangled(function) || function.contains(Op::SharedPointer)) return;  // No register holds that type.
  // The entry stays native, so it must not end in a branch or hold the copies for a phi.
  splitBlock(function, *function.entry(), function.entry()->instructions.size() - 1);
  function.sortBlocks();
  const std::vector<NativeLoop> loops = findNativeLoops(function);
  demoteValues(function);
  if (std::optional<Bytecode> bytecode = assemble(function, loops)) buildDispatchLoop(function, *bytecode, loops);
  promoteVariables(function);
}

}  // namespace ferry::ir::passes
