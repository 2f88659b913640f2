#include "ir/graph.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace ferry {
namespace {

// Visits each node once, over any number of searches.
class DepthFirst {
 public:
  explicit DepthFirst(const Graph& graph) : graph_(graph), seen_(graph.size()) {}

  // What `root` reaches that no earlier search did, in post-order. The next search overwrites it.
  const std::vector<uint32_t>& from(uint32_t root) {
    order_.clear();
    enter(root);
    while (!path_.empty()) {
      auto& [node, remaining] = path_.back();
      if (remaining == 0) {
        order_.push_back(node);
        path_.pop_back();
      } else {
        enter(graph_[node][--remaining]);
      }
    }
    return order_;
  }

  const std::vector<bool>& seen() const { return seen_; }

 private:
  void enter(uint32_t node) {
    if (seen_[node]) return;
    seen_[node] = true;
    path_.emplace_back(node, graph_[node].size());
  }

  const Graph& graph_;
  std::vector<bool> seen_;
  std::vector<std::pair<uint32_t, size_t>> path_;
  std::vector<uint32_t> order_;
};

}  // namespace

Graph::Graph(size_t nodes, std::span<const Edge> edges) : starts_(nodes + 1), successors_(edges.size()) {
  for (Edge edge : edges) ++starts_[edge.from];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (Edge edge : edges | std::views::reverse) successors_[--starts_[edge.from]] = edge.to;
}

Graph reversed(const Graph& graph) {
  std::vector<Graph::Edge> edges;
  for (uint32_t node = 0; node < graph.size(); ++node) {
    for (uint32_t next : graph[node]) edges.push_back({next, node});
  }
  return {graph.size(), edges};
}

std::vector<uint32_t> reversePostOrder(const Graph& graph, uint32_t root) {
  DepthFirst search(graph);
  const std::vector<uint32_t>& order = search.from(root);
  return {order.rbegin(), order.rend()};
}

void markReachable(const Graph& graph, std::vector<bool>& marked) {
  DepthFirst search(graph);
  for (uint32_t node = 0; node < graph.size(); ++node) {
    if (marked[node]) search.from(node);
  }
  marked = search.seen();
}

// Kosaraju's algorithm.
Graph components(const Graph& graph) {
  const Graph backwards = reversed(graph);
  DepthFirst back(backwards), forth(graph);
  std::vector<uint32_t> order;
  for (uint32_t node = 0; node < graph.size(); ++node) std::ranges::copy(back.from(node), std::back_inserter(order));

  Graph result;
  for (uint32_t node : order | std::views::reverse) {
    if (!forth.seen()[node]) result.addNode(forth.from(node));
  }
  return result;
}

bool isCycle(const Graph& graph, Graph::Nodes component) {
  return component.size() > 1 || std::ranges::count(graph[component[0]], component[0]) > 0;
}

}  // namespace ferry
