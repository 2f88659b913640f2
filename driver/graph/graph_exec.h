// An instantiated graph: its commands in one order that respects the edges. A launch queues them on one stream.
#pragma once

#include <unordered_map>

#include "driver/graph/graph.h"

namespace ferry::driver {

class GraphExec final : public Handled<CUgraphExec> {
 public:
  // These hold the graph's nodes as they were when it was instantiated.
  struct Plan;
  struct PlannedNode {
    CUgraphNode node;
    Command command;
    std::vector<size_t> after;                    // In the order of the node's edges.
    std::vector<std::shared_ptr<Plan>> children;  // Of a ChildGraph or a Conditional.
    bool enabled = true;
  };

  // Thrown for a graph that cannot be instantiated.
  struct Flaw {
    CUgraphInstantiateResult kind;
    CUgraphNode node;
    const char* message;
  };

  GraphExec(const Graph& graph, uint64_t flags);
  ~GraphExec() override;

  void launch(Stream& stream);

  // Refuses a node that was not in the graph, or is no longer.
  PlannedNode& plannedNode(CUgraphNode node);
  void setCommand(CUgraphNode node, Command command);
  // Takes the commands of a graph of the same shape; or changes nothing, and says why.
  CUgraphExecUpdateResultInfo update(const Graph& graph);

  const uint64_t flags;

 private:
  void index(Plan& plan);
  CUgraphExecUpdateResultInfo update(Plan& plan, const Graph& graph);

  std::shared_ptr<Plan> plan_;
  std::unordered_map<CUgraphNode, PlannedNode*> nodes_;
  std::mutex launchMutex_;
  std::shared_ptr<SyncPoint> lastLaunch_;
  uint64_t lastStream_ = 0;
};

inline std::shared_ptr<GraphExec> findGraphExec(CUgraphExec handle) {
  return find<GraphExec>(handle, CUDA_ERROR_INVALID_VALUE);
}

}  // namespace ferry::driver
