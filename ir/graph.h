// Algorithms on directed graphs whose nodes are numbered from zero. None of them recurses: graphs come from input.
#pragma once

#include <cstdint>
#include <ranges>
#include <span>
#include <vector>

namespace ferry {

// Each node's successors, all in one array: passes make many graphs, and a list for each node would scatter the heap.
class Graph {
 public:
  using Nodes = std::span<const uint32_t>;
  struct Edge {
    uint32_t from, to;
  };

  Graph() = default;
  Graph(size_t nodes, std::span<const Edge> edges);  // Those from one node keep their order.

  template <class Range>
  void addNode(Range&& successors) {
    for (uint32_t next : successors) successors_.push_back(next);
    starts_.push_back(static_cast<uint32_t>(successors_.size()));
  }

  size_t size() const { return starts_.size() - 1; }
  Nodes operator[](size_t node) const {
    return {successors_.data() + starts_[node], starts_[node + 1] - starts_[node]};
  }
  // Each node's successors in turn.
  auto lists() const {
    return std::views::iota(size_t{0}, size()) | std::views::transform([this](size_t node) { return (*this)[node]; });
  }

 private:
  std::vector<uint32_t> starts_{0}, successors_;
};

// A list for each node, where lists must grow in any order.
using NodeLists = std::vector<std::vector<uint32_t>>;

Graph reversed(const Graph& graph);

// Of the nodes that `root` reaches, with each node's first successor as early as may be.
std::vector<uint32_t> reversePostOrder(const Graph& graph, uint32_t root);

// Adds to `marked` all that its nodes reach.
void markReachable(const Graph& graph, std::vector<bool>& marked);

// The nodes of each strongly connected component, which comes after those that it reaches.
Graph components(const Graph& graph);

bool isCycle(const Graph& graph, Graph::Nodes component);

}  // namespace ferry
