#include "driver/graph/graph.h"

#include <algorithm>
#include <unordered_map>

#include "driver/core/background.h"
#include "driver/core/process.h"
#include "driver/graph/conditional.h"
#include "driver/graph/graph_memory.h"

namespace ferry::driver {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

// Edges that let a kernel start early are kept, but run as plain ones, which is always allowed.
void checkEdge(const Command& from, const Command& to, CUgraphEdgeData edge) {
  if (isPlain(edge)) return;
  require(std::holds_alternative<Launch>(from) && edge.from_port <= CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER &&
              !edge.to_port && edge.type <= CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC &&
              (!edge.type || std::holds_alternative<Launch>(to)),
          "the edge's data do not suit its nodes");
}

void link(Node& from, Node& to, CUgraphEdgeData edge) {
  to.dependencies.add(from.handle(), edge);
  from.dependents.add(to.handle(), edge);
}

// At any depth.
bool anyNode(const Graph& graph, const std::function<bool(const Node&)>& holds) {
  return std::ranges::any_of(graph.nodes(), [&](const auto& node) {
    auto holdsWithin = [&](const auto& inner) { return anyNode(*inner, holds); };
    return holds(*node) || std::ranges::any_of(graphsWithin(node->command()), holdsWithin);
  });
}

bool contains(const Graph& outer, const Graph& inner) {
  return &outer == &inner || anyNode(outer, [&](const Node& node) {
    return std::ranges::count(graphsWithin(node.command()), &inner, &std::shared_ptr<Graph>::get) != 0;
  });
}

bool knows(const Graph& graph, const std::shared_ptr<Condition>& condition) {
  auto outer = graph.outer.lock();
  return std::ranges::count(graph.conditions, condition) || (outer && knows(*outer, condition));
}

bool hasConditionalNodes(const Graph& graph) {
  return anyNode(graph, [](const Node& node) { return std::holds_alternative<Conditional>(node.command()); });
}

}  // namespace

void UserObject::release(uint64_t count) {
  uint64_t held = references_;
  do {
    require(count <= held, "the object has fewer references than that");
  } while (!references_.compare_exchange_weak(held, held - count));
  if (held > count || !count) return;
  withdraw(*this);
  // On another thread, since the caller may hold locks that the destructor takes.
  if (processState() == CUDA_SUCCESS) runInBackground([destroy = destroy_, data = data_] { destroy(data); });
}

UserReferences::~UserReferences() {
  for (const auto& [object, count] : counts_) quietly([&] { object->release(count); });
}

void UserReferences::addAll(const UserReferences& other) {
  for (const auto& [object, count] : other.counts_) {
    adopt(object, count);
    object->retain(count);
  }
}

void UserReferences::release(const std::shared_ptr<UserObject>& object, uint64_t count) {
  count = std::min(count, counts_[object]);
  counts_[object] -= count;
  object->release(count);
}

Node::~Node() { releaseChildren(); }

std::shared_ptr<Graph> Node::graph() const {
  auto graph = graph_.lock();
  require(graph != nullptr, "the node's graph has been destroyed");
  return graph;
}

void Node::setCommand(Command command) {
  checkCommand(command);
  if (auto* child = std::get_if<ChildGraph>(&command)) {
    if (child->moved) {
      require(!hasConditionalNodes(*child->graph), "a child graph cannot have conditional nodes",
              CUDA_ERROR_NOT_SUPPORTED);
      require(!child->graph->embedded() && !contains(*child->graph, *graph()), "the graph cannot be moved here");
    } else {
      child->graph = child->graph->clone();
    }
  } else if (auto* conditional = std::get_if<Conditional>(&command)) {
    require(knows(*graph(), conditional->condition), "the handle belongs to another graph");
    conditional->condition->hasNode = true;
    for (auto& body : conditional->bodies) bodyList.push_back((body = Graph::create())->handle());
  }
  for (const auto& inner : graphsWithin(command)) inner->outer = graph_;
  // The application may hold pointers into the parameters, which setting an attribute must leave valid.
  auto *fresh = std::get_if<Launch>(&command), *old = std::get_if<Launch>(&command_);
  if (fresh && old && fresh->parameters == old->parameters) fresh->parameters.swap(old->parameters);
  releaseChildren();
  command_ = std::move(command);
}

void Node::releaseChildren() {
  for (const auto& inner : graphsWithin(command_)) withdraw(*inner);
}

std::shared_ptr<Node> Graph::node(CUgraphNode handle) const {
  auto node = findNode(handle);
  require(node->graph().get() == this, "a node belongs to another graph");
  return node;
}

std::shared_ptr<Node> Graph::add(Command command, const Dependencies& after) {
  std::vector<std::shared_ptr<Node>> sources;
  for (size_t i = 0; i < after.nodes.size(); ++i) {
    checkEdge(sources.emplace_back(node(after.nodes[i]))->command(), command, after.edges[i]);
  }
  require(std::set(after.nodes.begin(), after.nodes.end()).size() == sources.size(), "a dependency is listed twice");
  noteMemoryNode(command);
  auto added = std::make_shared<Node>(weak_from_this());
  added->setCommand(std::move(command));
  nodes_.push_back(publish(added, this));
  for (size_t i = 0; i < sources.size(); ++i) link(*sources[i], *added, after.edges[i]);
  return added;
}

void Graph::noteMemoryNode(const Command& command) {
  if (const auto* allocation = std::get_if<AllocateInGraph>(&command)) allocation->memory->owner = handle();
  const auto* release = std::get_if<FreeInGraph>(&command);
  if (!release) return;
  GraphMemory& memory = *release->memory;
  bool own = memory.owner == handle();
  auto freesItToo = [&](const auto& node) {
    const auto* other = std::get_if<FreeInGraph>(&node->command());
    return other && other->memory.get() == &memory;
  };
  require(!memory.freedByOwner && (own ? !memory.freedByOther : std::ranges::none_of(nodes_, freesItToo)),
          "a node frees this memory already");
  (own ? memory.freedByOwner : memory.freedByOther) = true;
}

void Graph::remove(Node& node) {
  require(!hasMemoryNodes(), "a graph with memory nodes cannot lose nodes", CUDA_ERROR_NOT_SUPPORTED);
  require(!capturing, "a graph cannot lose nodes during its capture", CUDA_ERROR_ILLEGAL_STATE);
  for (CUgraphNode source : node.dependencies.nodes) findNode(source)->dependents.remove(node.handle());
  for (CUgraphNode target : node.dependents.nodes) findNode(target)->dependencies.remove(node.handle());
  withdraw(node);
  std::erase_if(nodes_, [&](const auto& other) { return other.get() == &node; });
}

void Graph::connect(Node& from, Node& to, CUgraphEdgeData edge) {
  require(&from != &to, "a node cannot depend on itself");
  require(!to.dependencies.edgeTo(from.handle()), "the edge exists already");
  checkEdge(from.command(), to.command(), edge);
  link(from, to, edge);
}

void Graph::disconnect(Node& from, Node& to, CUgraphEdgeData edge) {
  require(!hasMemoryNodes(), "a graph with memory nodes cannot lose edges", CUDA_ERROR_NOT_SUPPORTED);
  const CUgraphEdgeData* existing = to.dependencies.edgeTo(from.handle());
  require(existing && std::bit_cast<uint64_t>(*existing) == std::bit_cast<uint64_t>(edge), "there is no such edge");
  to.dependencies.remove(from.handle());
  from.dependents.remove(to.handle());
}

std::shared_ptr<Graph> Graph::clone() const {
  require(!isUnique(), "a graph with memory or conditional nodes cannot be copied", CUDA_ERROR_NOT_SUPPORTED);
  auto copy = create();
  copy->userReferences.addAll(userReferences);
  std::unordered_map<CUgraphNode, Node*> twins;
  for (const auto& node : nodes_) {
    auto twin = copy->nodes_.emplace_back(publish(std::make_shared<Node>(copy), copy.get()));
    twins[twin->original = node->handle()] = twin.get();
    if (const auto* child = std::get_if<ChildGraph>(&node->command())) {
      twin->setCommand(ChildGraph{child->graph});
    } else {
      twin->command_ = node->command();
    }
  }
  for (const auto& node : nodes_) {
    const Dependencies& after = node->dependencies;
    for (size_t i = 0; i < after.nodes.size(); ++i)
      link(*twins[after.nodes[i]], *twins[node->handle()], after.edges[i]);
  }
  return copy;
}

bool Graph::hasMemoryNodes() const {
  return anyNode(*this, [](const Node& node) {
    return std::holds_alternative<AllocateInGraph>(node.command()) ||
           std::holds_alternative<FreeInGraph>(node.command());
  });
}

bool Graph::isUnique() const { return hasMemoryNodes() || hasConditionalNodes(*this); }

std::shared_ptr<Graph> findGraph(CUgraph handle) { return find<Graph>(handle, CUDA_ERROR_INVALID_VALUE); }

std::shared_ptr<Node> findNode(CUgraphNode handle) { return find<Node>(handle, CUDA_ERROR_INVALID_VALUE); }

CUgraphNodeType nodeTypeOf(const Command& command) {
  return std::visit(Overloaded{
                        [](const Nothing&) { return CU_GRAPH_NODE_TYPE_EMPTY; },
                        [](const Launch&) { return CU_GRAPH_NODE_TYPE_KERNEL; },
                        [](const Copy&) { return CU_GRAPH_NODE_TYPE_MEMCPY; },
                        [](const Fill&) { return CU_GRAPH_NODE_TYPE_MEMSET; },
                        [](const HostCall&) { return CU_GRAPH_NODE_TYPE_HOST; },
                        [](const Callback&) { return CU_GRAPH_NODE_TYPE_HOST; },
                        [](const RecordEvent&) { return CU_GRAPH_NODE_TYPE_EVENT_RECORD; },
                        [](const WaitForEvent&) { return CU_GRAPH_NODE_TYPE_WAIT_EVENT; },
                        [](const MemoryOperations&) { return CU_GRAPH_NODE_TYPE_BATCH_MEM_OP; },
                        [](const ChildGraph&) { return CU_GRAPH_NODE_TYPE_GRAPH; },
                        [](const Conditional&) { return CU_GRAPH_NODE_TYPE_CONDITIONAL; },
                        [](const AllocateInGraph&) { return CU_GRAPH_NODE_TYPE_MEM_ALLOC; },
                        [](const FreeInGraph&) { return CU_GRAPH_NODE_TYPE_MEM_FREE; },
                    },
                    command);
}

std::span<const std::shared_ptr<Graph>> graphsWithin(const Command& command) {
  if (const auto* child = std::get_if<ChildGraph>(&command)) return {&child->graph, 1};
  if (const auto* conditional = std::get_if<Conditional>(&command)) return conditional->bodies;
  return {};
}

Dependencies dependenciesFrom(const CUgraphNode* nodes, const CUgraphEdgeData* edges, size_t count) {
  Dependencies dependencies;
  for (CUgraphNode node : requiredArray(nodes, count)) dependencies.add(node, edges ? *edges++ : CUgraphEdgeData{});
  return dependencies;
}

bool isPlain(CUgraphEdgeData edge) { return std::bit_cast<uint64_t>(edge) == 0; }

}  // namespace ferry::driver
