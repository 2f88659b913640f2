// Puts loops in the shapes that back ends can vectorise.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "ir/analysis/dominators.h"
#include "passes/hubs.h"
#include "passes/passes.h"
#include "passes/rewrite.h"
#include "passes/ssa.h"

namespace ferry::ir::passes {
namespace {

using Blocks = std::vector<Block*>;

bool isReducible(const Function& function) {
  const Dominators dominators(function);
  for (const auto& block : function.blocks) {
    for (Block* successor : block->successors) {
      if (successor->id <= block->id && !dominators.dominates(successor, block.get())) return false;
    }
  }
  return true;
}

// The cycles of the graph that has only these blocks.
std::vector<Blocks> cyclesAmong(const Blocks& blocks) {
  std::unordered_map<Block*, uint32_t> nodes;
  for (Block* block : blocks) nodes.emplace(block, nodes.size());
  std::vector<Graph::Edge> edges;
  for (uint32_t node = 0; node < blocks.size(); ++node) {
    for (Block* successor : blocks[node]->successors) {
      if (auto found = nodes.find(successor); found != nodes.end()) edges.push_back({node, found->second});
    }
  }
  const Graph graph(blocks.size(), edges);
  std::vector<Blocks> cycles;
  for (const Graph all = components(graph); Graph::Nodes component : all.lists()) {
    if (!isCycle(graph, component)) continue;
    std::ranges::transform(component, std::back_inserter(cycles.emplace_back()),
                           [&](uint32_t node) { return blocks[node]; });
    std::ranges::sort(cycles.back(), {}, &Block::id);
  }
  return cycles;
}

// A hub that switches among the entries. Every edge into one of them gets a block that records its choice.
Hub addHub(Function& function, const Blocks& entries) {
  Variable choice = function.addVariable(kI32);
  Block* hub = function.addBlock();
  Builder builder(function, hub);
  builder.switchOn(builder.read(choice), entries);
  Blocks detours;
  for (size_t index = 0; index < entries.size(); ++index) {
    for (Block* from : std::exchange(entries[index]->predecessors, {hub})) {
      builder.moveTo(detours.emplace_back(function.addBlock()));
      builder.write(choice, index);
      builder.jump(entries[index]);
      std::ranges::replace(from->successors, entries[index], builder.block());
    }
  }
  return {hub, detours};
}

}  // namespace

void makeReducible(Function& function) {
  if (isReducible(function)) return;
  demoteValues(function);
  const size_t variables = function.variables.size();
  std::vector<Hub> hubs;
  // Strongly connected components, from the outside in: a cycle less its header holds the inner ones.
  Blocks all;
  for (const auto& block : function.blocks) all.push_back(block.get());
  for (std::vector<Blocks> pending = cyclesAmong(all); !pending.empty();) {
    Blocks cycle = std::move(pending.back()), entries;
    pending.pop_back();
    auto isOutside = [&](Block* block) { return !std::ranges::binary_search(cycle, block->id, {}, &Block::id); };
    std::ranges::copy_if(cycle, std::back_inserter(entries),
                         [&](Block* block) { return std::ranges::any_of(block->predecessors, isOutside); });
    if (entries.size() > 1) hubs.push_back(addHub(function, entries));
    std::erase_if(cycle, [&](Block* block) { return entries.size() == 1 && block == entries[0]; });
    std::ranges::move(cyclesAmong(cycle), std::back_inserter(pending));
  }
  routeThroughHubs(function, hubs, variables, SIZE_MAX);  // The entries had as many phis already.
  promoteVariables(function);
}

void addLoopExits(Function& function) {
  const Graph graph = function.graph();
  std::vector<bool> needsExit(graph.size()), inComponent(graph.size());
  bool any = false;
  for (const Graph all = components(graph); Graph::Nodes component : all.lists()) {
    if (!isCycle(graph, component)) continue;
    for (uint32_t node : component) inComponent[node] = true;
    auto staysInside = [&](uint32_t node) {
      return std::ranges::all_of(graph[node], [&](uint32_t next) { return inComponent[next]; });
    };
    if (std::ranges::all_of(component, staysInside)) any = needsExit[std::ranges::min(component)] = true;
    for (uint32_t node : component) inComponent[node] = false;
  }
  if (!any) return;
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    if (!instruction->has(kTerminator) || !needsExit[instruction->block->id]) return nullptr;
    Block *out = function.addBlock(), *on = function.addBlock();
    builder.branch(builder.eq(builder.opaque(builder.i32(0)), 0), on, out);
    Builder(function, out).exit();
    builder.moveTo(on);
    return nullptr;
  });
}

}  // namespace ferry::ir::passes
