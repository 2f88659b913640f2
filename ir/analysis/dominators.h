#pragma once

#include "ir/function.h"
#include "ir/graph.h"

namespace ferry::ir {

// The dominator tree of a graph; of a reversed graph, the post-dominator tree. The root must reach every node.
class Dominators {
 public:
  Dominators(const Graph& graph, uint32_t root);
  explicit Dominators(const Function& function) : Dominators(function.graph(), 0) {}

  uint32_t parent(uint32_t node) const { return parent_[node]; }  // The root is its own.
  Graph::Nodes children(uint32_t node) const { return children_[node]; }

  uint32_t subtreeSize(uint32_t node) const { return size_[node]; }
  std::vector<uint32_t> subtree(uint32_t node) const;  // All that it dominates, in ascending order.

  // A node dominates itself.
  bool dominates(uint32_t a, uint32_t b) const { return number_[b] - number_[a] < size_[a]; }
  bool dominates(const Block* a, const Block* b) const { return dominates(a->id, b->id); }

  // Each node's dominance frontier; of a reversed graph, the nodes that it is control dependent on.
  Graph frontiers() const;

 private:
  Graph predecessors_, children_;
  std::vector<uint32_t> parent_;
  std::vector<uint32_t> number_, size_;  // In pre-order, a subtree is a run of numbers.
};

}  // namespace ferry::ir
