#include "ir/analysis/control_flow.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace ferry::ir {
namespace {

using Tail = ControlFlow::Tail;

bool lacksTraits(const Block& block, unsigned traits) {
  return std::ranges::none_of(block.instructions,
                              [&](Value each) { return each->has(traits) && !each->has(kTerminator); });
}

// What a thread does alone on its way to a certain trap does not count as work, even if it loops, as it does to report
// a failed assertion.
std::vector<Tail> classifyTails(const Function& function) {
  std::vector<bool> avoidsTrap;
  for (const auto& block : function.blocks) {
    avoidsTrap.push_back(block->terminator()->op == Op::Exit || !lacksTraits(*block, kConvergent));
  }
  markReachable(reversed(function.graph()), avoidsTrap);

  std::vector<Tail> tails(function.blocks.size(), Tail::Works);
  for (const auto& block : function.blocks | std::views::reverse) {
    Tail rest = Tail::Exits;
    for (const Block* next : block->successors) rest = std::min(rest, tails[next->id]);
    tails[block->id] = !avoidsTrap[block->id]                        ? Tail::Traps
                       : lacksTraits(*block, kEffects | kConvergent) ? rest
                                                                     : Tail::Works;
  }
  return tails;
}

// Post-dominators need every block to reach an exit. So a loop that has only early exits keeps one of them, and prefers
// a return to a trap.
Graph withoutEarlyExits(const Function& function, const std::vector<Tail>& tails) {
  const Graph whole = function.graph();
  auto works = [&](uint32_t block) { return tails[block] == Tail::Works; };
  std::vector<bool> keepsAll;
  for (Graph::Nodes successors : whole.lists()) keepsAll.push_back(std::ranges::none_of(successors, works));
  auto pruned = [&] {
    Graph graph;
    for (uint32_t node = 0; node < whole.size(); ++node)
      graph.addNode(whole[node] | std::views::filter([&](uint32_t next) { return keepsAll[node] || works(next); }));
    return graph;
  };
  const Graph graph = pruned();
  std::vector<bool> reachesExit(graph.size());
  for (const Graph all = components(graph); Graph::Nodes component : all.lists()) {
    auto leads = [&](uint32_t node) {
      return graph[node].empty() || std::ranges::any_of(graph[node], [&](uint32_t next) { return reachesExit[next]; });
    };
    if (std::ranges::none_of(component, leads)) {
      auto preference = [&](uint32_t node) {
        bool returns = std::ranges::any_of(whole[node], [&](uint32_t next) { return tails[next] == Tail::Exits; });
        return std::tuple(returns, whole[node].size() != graph[node].size(), node);
      };
      keepsAll[std::ranges::max(component, {}, preference)] = true;
    }
    for (uint32_t node : component) reachesExit[node] = true;
  }
  return pruned();
}

// Rooted at one more node, which follows every exit.
Dominators postDominatorsOf(const Graph& graph) {
  const auto end = static_cast<uint32_t>(graph.size());
  Graph ended;
  for (Graph::Nodes successors : graph.lists()) ended.addNode(successors.empty() ? Graph::Nodes(&end, 1) : successors);
  ended.addNode(Graph::Nodes());
  return {reversed(ended), end};
}

}  // namespace

ControlFlow::ControlFlow(const Function& function)
    : function_(function),
      dominators_(function),
      loops_(function),
      tails_(classifyTails(function)),
      successors_(withoutEarlyExits(function, tails_)),
      postDominators_(postDominatorsOf(withExitsAtLatches())),
      controlDependences_(postDominators_.frontiers()),
      syncDependences_(function.blocks.size()) {
  for (const auto& block : function.blocks) {
    if (block->phis().empty()) continue;
    findSyncDependences(*block, false);
    findSyncDependences(*block, true);
  }
}

// If a loop's only exits are in one arm of a branch, that arm post-dominates the branch: every thread gets there in the
// end. But they do so in different iterations, and lock step reconverges them at the header instead. An imaginary exit
// from each latch of such a loop makes post-dominance hold within one iteration.
Graph ControlFlow::withExitsAtLatches() const {
  std::vector<Graph::Edge> edges;
  for (uint32_t block = 0; block < successors_.size(); ++block) {
    for (uint32_t next : successors_[block]) edges.push_back({block, next});
  }
  for (uint32_t loop = 0; loop < successors_.size(); ++loop) {
    std::optional<uint32_t> exit;
    bool isTestedEachTime = false;
    for (uint32_t block : loops_.blocks(loop)) {
      for (uint32_t next : successors_[block]) {
        if (loops_.contains(loop, next)) continue;
        exit = next;
        isTestedEachTime = isTestedEachTime || runsInEveryIteration(block, loop);
      }
    }
    if (!exit || isTestedEachTime) continue;
    for (const Block* latch : function_.blocks[loop]->predecessors) {
      if (latch->id >= loop) edges.push_back({latch->id, *exit});
    }
  }
  return {successors_.size(), edges};
}

std::vector<uint32_t> ControlFlow::allControlDependences(uint32_t block, uint32_t loop) const {
  std::vector<uint32_t> result;
  std::unordered_set<uint32_t> seen;
  for (size_t next = 0;; block = result[next++]) {
    for (uint32_t branch : controlDependences_[block]) {
      if (loops_.contains(loop, branch) && seen.insert(branch).second) result.push_back(branch);
    }
    if (next == result.size()) return result;
  }
}

bool ControlFlow::runsInEveryIteration(uint32_t block, uint32_t loop) const {
  return std::ranges::all_of(function_.blocks[loop]->predecessors, [&](const Block* from) {
    return from->id < loop || dominators_.dominates(block, from->id);
  });
}

// Walks back from each edge into the join, up to its dominator, `top`. A branch is a sync dependence if it lies on the
// way to several of the edges, and its arms do not reconverge before the join.
//
// Threads that enter a loop do so together, and so do those that go round it, so a header's two kinds of edge are taken
// apart.
void ControlFlow::findSyncDependences(const Block& join, bool byBackEdges) {
  constexpr uint32_t kSeveral = ~0u;
  std::vector<std::pair<const Block*, uint32_t>> pending;
  for (const Block* from : join.predecessors) {
    if ((from->id >= join.id) == byBackEdges) pending.emplace_back(from, from->id);
  }
  if (pending.size() < 2) return;

  // Threads leave a loop at different times, so a walk that enters one covers it all.
  uint32_t top = byBackEdges ? join.id : dominators_.parent(join.id);
  while (!loops_.contains(loops_.innermost(top), join.id)) top = dominators_.parent(top);

  // If all edges but one come straight from the top, only the top decides. That saves a walk, which may be long.
  auto isIndirect = [&](const auto& edge) {
    const Block* from = edge.first;
    while (from->id != top && from->successors.size() == 1 && from->predecessors.size() == 1)
      from = from->predecessors[0];
    return from->id != top;
  };
  if (std::ranges::count_if(pending, isIndirect) <= 1) return syncDependences_[join.id].push_back(top);

  // For each block between the top and the join: the one edge that it leads to, or kSeveral.
  std::unordered_map<uint32_t, uint32_t> edgeReached;
  while (!pending.empty()) {
    auto [block, edge] = pending.back();
    pending.pop_back();
    auto [entry, isNew] = edgeReached.emplace(block->id, edge);
    if (!isNew && (entry->second == edge || entry->second == kSeveral)) continue;
    if (!isNew) entry->second = kSeveral;
    if (block->id == top) continue;
    for (const Block* from : block->predecessors) pending.emplace_back(from, entry->second);
  }

  for (auto [block, edge] : edgeReached) {
    auto isBetween = [&](uint32_t other) { return other != join.id && other != top && edgeReached.contains(other); };
    auto leadsOn = [&](const Block* next) { return next == &join || isBetween(next->id); };
    bool chooses = std::ranges::count_if(function_.blocks[block]->successors, leadsOn) > 1;
    if (edge == kSeveral && chooses && !isBetween(postDominators_.parent(block)))
      syncDependences_[join.id].push_back(block);
  }
}

}  // namespace ferry::ir
