#include "ir/analysis/dominators.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace ferry::ir {

// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
Dominators::Dominators(const Graph& graph, uint32_t root)
    : predecessors_(reversed(graph)), number_(graph.size()), size_(graph.size(), 1) {
  constexpr uint32_t kUnknown = ~0u;
  const std::vector<uint32_t> order = reversePostOrder(graph, root);
  std::vector<uint32_t> rank(graph.size());
  for (uint32_t i = 0; i < order.size(); ++i) rank[order[i]] = i;

  parent_.assign(graph.size(), kUnknown);
  parent_[root] = root;
  auto commonAncestor = [&](uint32_t a, uint32_t b) {
    while (a != b) {
      uint32_t& later = rank[a] > rank[b] ? a : b;
      later = parent_[later];
    }
    return a;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (uint32_t node : order | std::views::drop(1)) {
      uint32_t parent = kUnknown;
      for (uint32_t predecessor : predecessors_[node] | std::views::reverse) {
        if (parent_[predecessor] == kUnknown) continue;
        parent = parent == kUnknown ? predecessor : commonAncestor(parent, predecessor);
      }
      changed |= std::exchange(parent_[node], parent) != parent;
    }
  }

  std::vector<Graph::Edge> edges;
  for (uint32_t node : order | std::views::drop(1)) edges.push_back({parent_[node], node});
  children_ = {graph.size(), edges};
  for (uint32_t node : order | std::views::drop(1) | std::views::reverse) size_[parent_[node]] += size_[node];
  for (uint32_t node : order) {
    uint32_t next = number_[node] + 1;
    for (uint32_t child : children_[node]) number_[child] = std::exchange(next, next + size_[child]);
  }
}

std::vector<uint32_t> Dominators::subtree(uint32_t node) const {
  std::vector<uint32_t> nodes{node};
  for (size_t next = 0; next < nodes.size(); ++next)
    std::ranges::copy(children(nodes[next]), std::back_inserter(nodes));
  std::ranges::sort(nodes);
  return nodes;
}

Graph Dominators::frontiers() const {
  std::vector<Graph::Edge> edges;
  std::vector<uint32_t> lastJoin(parent_.size(), ~0u);
  for (uint32_t node = 0; node < parent_.size(); ++node) {
    for (uint32_t runner : predecessors_[node]) {
      for (; runner != parent_[node] && std::exchange(lastJoin[runner], node) != node; runner = parent_[runner]) {
        edges.push_back({runner, node});
      }
    }
  }
  return {parent_.size(), edges};
}

}  // namespace ferry::ir
