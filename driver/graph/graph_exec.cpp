#include "driver/graph/graph_exec.h"

#include <queue>

#include "driver/graph/conditional.h"
#include "driver/graph/graph_memory.h"
#include "driver/kernel/function.h"

namespace ferry::driver {

struct GraphExec::Plan {
  std::vector<PlannedNode> nodes;  // In the order of the graph's nodes.
  std::vector<size_t> order;       // In which they run.
  std::shared_ptr<const UserReferences> userReferences;
};

namespace {

using Plan = GraphExec::Plan;
using PlannedNode = GraphExec::PlannedNode;

// Of the nodes that are ready the oldest goes first, so a captured graph runs in the order of its calls.
std::vector<size_t> runningOrder(const std::vector<PlannedNode>& nodes) {
  std::vector<size_t> waitingFor(nodes.size()), order;
  std::vector<std::vector<size_t>> followers(nodes.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (size_t source : nodes[i].after) followers[source].push_back(i);
    waitingFor[i] = nodes[i].after.size();
    if (!waitingFor[i]) ready.push(i);
  }
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (size_t follower : followers[order.back()]) {
      if (--waitingFor[follower] == 0) ready.push(follower);
    }
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (waitingFor[i])
      throw GraphExec::Flaw{CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE, nodes[i].node, "the graph has a cycle"};
  }
  return order;
}

void checkInBody(const Node& node, const Context& context) {
  const auto* launch = std::get_if<Launch>(&node.command());
  if (launch && launch->function->module->context.get() != &context) {
    throw GraphExec::Flaw{CUDA_GRAPH_INSTANTIATE_MULTIPLE_CTXS_NOT_SUPPORTED, node.handle(),
                          "a conditional node's body has a kernel of another context"};
  }
  if (!isAllowedInBody(node.command())) {
    throw GraphExec::Flaw{CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED, node.handle(),
                          "a conditional node's body cannot have this type of node"};
  }
}

// `bodyContext` is that of the conditional node that the graph lies in, if any.
std::shared_ptr<Plan> planOf(const Graph& graph, const Context* bodyContext = nullptr) {
  if (!std::ranges::all_of(graph.conditions, &Condition::hasNode)) {
    throw GraphExec::Flaw{CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED, nullptr,
                          "a conditional handle has no node"};
  }
  auto plan = std::make_shared<Plan>();
  plan->userReferences = std::make_shared<UserReferences>(graph.userReferences);
  std::unordered_map<CUgraphNode, size_t> indices;
  for (const auto& node : graph.nodes()) indices.emplace(node->handle(), indices.size());
  for (const auto& node : graph.nodes()) {
    PlannedNode& planned = plan->nodes.emplace_back(node->handle(), node->command());
    for (CUgraphNode source : node->dependencies.nodes) planned.after.push_back(indices.at(source));
    if (bodyContext) checkInBody(*node, *bodyContext);
    auto* conditional = std::get_if<Conditional>(&planned.command);
    for (const auto& inner : graphsWithin(node->command()))
      planned.children.push_back(
          planOf(*inner, conditional ? &conditional->condition->bodyStream->context() : bodyContext));
    // The instance must not keep the graphs alive.
    if (conditional) conditional->bodies.clear();
    if (auto* child = std::get_if<ChildGraph>(&planned.command)) child->graph.reset();
  }
  plan->order = runningOrder(plan->nodes);
  return plan;
}

// In the order of running, with the nodes of each child graph in its place.
void forEachNode(const Plan& plan, const std::function<void(const PlannedNode&)>& visit) {
  for (size_t next : plan.order) {
    const PlannedNode& planned = plan.nodes[next];
    if (std::holds_alternative<ChildGraph>(planned.command)) {
      forEachNode(*planned.children[0], visit);
    } else if (planned.enabled) {
      visit(planned);
    }
  }
}

// Those in conditional nodes' bodies too.
void forEachCommand(const Plan& plan, const std::function<void(const Command&)>& visit) {
  forEachNode(plan, [&](const PlannedNode& planned) {
    visit(planned.command);
    for (const auto& body : planned.children) forEachCommand(*body, visit);
  });
}

Branch branchOf(const PlannedNode& conditional) {
  Branch branch(std::get<Conditional>(conditional.command));
  for (const auto& body : conditional.children) {
    branch.beginBody();
    forEachNode(*body, [&](const PlannedNode& planned) {
      if (planned.children.empty()) {
        branch.add(planned.command);
      } else {
        branch.add(branchOf(planned));
      }
    });
  }
  return branch;
}

// Whether the graph's memory is live after a launch, for each piece that the launch allocates or frees.
std::map<GraphMemory*, bool> memoryAfter(const Plan& plan, bool freesOnLaunch) {
  std::map<GraphMemory*, bool> live;
  forEachCommand(plan, [&](const Command& command) {
    if (const auto* allocation = std::get_if<AllocateInGraph>(&command)) {
      require(freesOnLaunch || !allocation->memory->live(), "the memory of the graph's last launch has not been freed");
      live[allocation->memory.get()] = true;
    } else if (const auto* release = std::get_if<FreeInGraph>(&command)) {
      require(live.contains(release->memory.get()) || release->memory->live(),
              "the graph frees memory that is not allocated");
      live[release->memory.get()] = false;
    }
  });
  return live;
}

CUgraphExecUpdateResult compareCommands(const Command& old, const Command& updated) {
  if (old.index() != updated.index()) return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
  if (const auto* launch = std::get_if<Launch>(&old)) {
    const auto& other = std::get<Launch>(updated);
    if (launch->function->module->context != other.function->module->context)
      return CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE;
    if (launch->cooperative != other.cooperative) return CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
  }
  if (const auto* conditional = std::get_if<Conditional>(&old);
      conditional && conditional->type != std::get<Conditional>(updated).type)
    return CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED;
  return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

std::vector<size_t> exitsOf(const Plan& plan) {
  std::vector<bool> followed(plan.nodes.size());
  for (const PlannedNode& planned : plan.nodes) {
    for (size_t source : planned.after) followed[source] = true;
  }
  std::vector<size_t> exits;
  for (size_t i = 0; i < followed.size(); ++i) {
    if (!followed[i]) exits.push_back(i);
  }
  return exits;
}

// What an update would change.
struct Pairing {
  std::vector<std::pair<Plan*, Plan*>> plans;
  std::vector<std::pair<PlannedNode*, PlannedNode*>> nodes;
};

// As the manual has it: the exits are paired in order, and then the dependencies of each pair in order.
CUgraphExecUpdateResultInfo pairUp(Plan& old, Plan& updated, Pairing& pairing) {
  constexpr auto kTopology = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
  constexpr size_t kNone = SIZE_MAX;
  if (old.nodes.size() != updated.nodes.size()) return {kTopology};
  pairing.plans.emplace_back(&old, &updated);
  std::vector<size_t> partnerOfOld(old.nodes.size(), kNone), partnerOfUpdated = partnerOfOld, pending;
  auto pair = [&](size_t oldIndex, size_t updatedIndex) {
    if (partnerOfOld[oldIndex] == kNone && partnerOfUpdated[updatedIndex] == kNone) {
      partnerOfOld[oldIndex] = updatedIndex;
      partnerOfUpdated[updatedIndex] = oldIndex;
      pending.push_back(oldIndex);
    }
    return partnerOfOld[oldIndex] == updatedIndex;
  };

  std::vector<size_t> oldExits = exitsOf(old), updatedExits = exitsOf(updated);
  if (oldExits.size() != updatedExits.size()) return {kTopology, updated.nodes[updatedExits.back()].node};
  for (size_t i = 0; i < oldExits.size(); ++i) pair(oldExits[i], updatedExits[i]);
  for (size_t next = 0; next < pending.size(); ++next) {
    PlannedNode &before = old.nodes[pending[next]], &after = updated.nodes[partnerOfOld[pending[next]]];
    if (before.after.size() != after.after.size()) return {kTopology, after.node};
    for (size_t i = 0; i < before.after.size(); ++i) {
      if (!pair(before.after[i], after.after[i])) return {kTopology, after.node, updated.nodes[after.after[i]].node};
    }
    if (auto result = compareCommands(before.command, after.command)) return {result, after.node};
    if (before.children.size() != after.children.size()) return {CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED, after.node};
    for (size_t i = 0; i < before.children.size(); ++i) {
      if (auto within = pairUp(*before.children[i], *after.children[i], pairing); within.result) return within;
    }
    pairing.nodes.emplace_back(&before, &after);
  }
  return {CU_GRAPH_EXEC_UPDATE_SUCCESS};
}

}  // namespace

GraphExec::GraphExec(const Graph& graph, uint64_t flags) : flags(flags), plan_(planOf(graph)) {
  index(*plan_);
  // A kernel that cannot be translated should fail here, and not halfway through a launch.
  forEachCommand(*plan_, [](const Command& command) {
    if (const auto* launch = std::get_if<Launch>(&command))
      launch->function->build(launch->block, launch->dynamicSharedBytes);
  });
}

GraphExec::~GraphExec() { releaseAfter(lastLaunch_, std::move(plan_)); }

void GraphExec::index(Plan& plan) {
  for (PlannedNode& planned : plan.nodes) {
    nodes_[planned.node] = &planned;
    for (const auto& child : planned.children) index(*child);
  }
}

void GraphExec::launch(Stream& stream) {
  stream.waitForShorterBacklog();
  std::lock_guard lock(launchMutex_);
  auto live = memoryAfter(*plan_, flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
  if (lastLaunch_ && lastStream_ != stream.id) stream.await(lastLaunch_);
  lastStream_ = stream.id;
  try {
    forEachCommand(*plan_, [&](const Command& command) {
      if (const auto* conditional = std::get_if<Conditional>(&command)) conditional->condition->reset(stream);
    });
    forEachNode(*plan_, [&](const PlannedNode& planned) {
      if (planned.children.empty()) {
        run(stream, planned.command);
      } else {
        branchOf(planned).queueOn(stream);
      }
    });
  } catch (...) {
    lastLaunch_ = stream.tail();
    throw;
  }
  lastLaunch_ = stream.record(false);
  for (auto [memory, isLive] : live) memory->setLive(isLive);
}

GraphExec::PlannedNode& GraphExec::plannedNode(CUgraphNode node) {
  findNode(node);
  auto found = nodes_.find(node);
  require(found != nodes_.end(), "the node was not in the graph when it was instantiated");
  return *found->second;
}

void GraphExec::setCommand(CUgraphNode node, Command command) {
  PlannedNode& planned = plannedNode(node);
  require(compareCommands(planned.command, command) == CU_GRAPH_EXEC_UPDATE_SUCCESS,
          "the node's type or context would change");
  checkCommand(command);
  if (const auto* child = std::get_if<ChildGraph>(&command)) {
    require(update(*planned.children[0], *child->graph).result == CU_GRAPH_EXEC_UPDATE_SUCCESS,
            "the graph has another shape", CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  } else {
    planned.command = std::move(command);
  }
}

CUgraphExecUpdateResultInfo GraphExec::update(const Graph& graph) { return update(*plan_, graph); }

CUgraphExecUpdateResultInfo GraphExec::update(Plan& plan, const Graph& graph) try {
  std::shared_ptr<Plan> other = planOf(graph);
  Pairing pairing;
  CUgraphExecUpdateResultInfo info = pairUp(plan, *other, pairing);
  if (info.result != CU_GRAPH_EXEC_UPDATE_SUCCESS) return info;
  std::lock_guard lock(launchMutex_);
  for (auto [old, updated] : pairing.nodes) std::swap(old->command, updated->command);
  for (auto [old, updated] : pairing.plans) std::swap(old->userReferences, updated->userReferences);
  // `other` now holds what the launches so far use.
  releaseAfter(lastLaunch_, std::move(other));
  return info;
} catch (const Flaw& flaw) {
  return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, flaw.node};
}

}  // namespace ferry::driver
