#include "libraries/cusolver/sparse/matrices.h"

namespace ferry::cusolver::sparse {

IndexList naturalOrder(Index count) {
  IndexList order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

IndexList inverseOf(const IndexList& order) {
  IndexList inverse(order.size());
  for (Index i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

IndexList readOrder(const Memory& memory, const int* order, Index count) {
  const std::vector<int> stored = memory.read(order, count);
  std::vector<bool> isSeen(count);
  for (const int index : stored) {
    requireOfInput(index >= 0 && index < count && !isSeen[index], "a permutation must hold each index once, from 0");
    isSeen[index] = true;
  }
  return {stored.begin(), stored.end()};
}

Pattern graphOf(const Pattern& a) {
  const Csr<double> zeros{a, std::vector<double>(a.entries())}, mirrored = transposeOf(zeros);
  Csr<double> sum = sumOf({&zeros, &mirrored});
  return {sum.columns, std::move(sum.starts), std::move(sum.columnOf)};
}

// Each component is searched twice: the first search ends at a far node, from which the second has narrower levels.
IndexList reverseCuthillMcKee(const Pattern& graph) {
  IndexList order;
  std::vector<bool> isListed(graph.rows());
  const auto degreeOf = [&](Index node) { return graph.entriesOf(node).size(); };
  const auto list = [&](Index node) {
    if (!isListed[node]) order.push_back(node), isListed[node] = true;
  };
  const auto searchFrom = [&](Index root) {
    list(root);
    for (size_t next = order.size() - 1; next < order.size(); ++next) {
      const Index before = std::ssize(order);
      for (const Index entry : graph.entriesOf(order[next])) list(graph.columnOf[entry]);
      std::ranges::sort(order.begin() + before, order.end(), {},
                        [&](Index node) { return std::pair(degreeOf(node), node); });
    }
  };
  for (Index node = 0; node < graph.rows(); ++node) {
    if (isListed[node]) continue;
    const size_t before = order.size();
    searchFrom(node);
    const Index farthest = order.back();
    for (; order.size() > before; order.pop_back()) isListed[order.back()] = false;
    searchFrom(farthest);
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace ferry::cusolver::sparse
