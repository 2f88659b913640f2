// A graph is commands with edges between them. As in CUDA, one thread at a time may use it.
#pragma once

#include <optional>

#include "driver/stream/command.h"

namespace ferry::driver {

// Calls the program's destructor once the program and all graphs have let go of it.
class UserObject final : public Handled<CUuserObject> {
 public:
  UserObject(CUhostFn destroy, void* data, unsigned references)
      : destroy_(destroy), data_(data), references_(references) {}

  void retain(uint64_t count) { references_ += count; }
  void release(uint64_t count);

 private:
  const CUhostFn destroy_;
  void* const data_;
  std::atomic<uint64_t> references_;
};

// The references that one graph holds. A copy holds as many again.
class UserReferences {
 public:
  UserReferences() = default;
  UserReferences(const UserReferences& other) { addAll(other); }
  UserReferences& operator=(const UserReferences&) = delete;
  ~UserReferences();

  void adopt(const std::shared_ptr<UserObject>& object, uint64_t count) { counts_[object] += count; }
  void addAll(const UserReferences& other);
  void release(const std::shared_ptr<UserObject>& object, uint64_t count);

 private:
  std::map<std::shared_ptr<UserObject>, uint64_t> counts_;
};

class Node final : public Handled<CUgraphNode> {
 public:
  explicit Node(std::weak_ptr<Graph> graph) : graph_(std::move(graph)) {}
  ~Node() override;

  std::shared_ptr<Graph> graph() const;
  const Command& command() const { return command_; }
  // Checks the command, and embeds its graphs.
  void setCommand(Command command);

  // The graph keeps these two in step.
  Dependencies dependencies, dependents;
  CUgraphNode original = nullptr;    // Of a clone.
  std::vector<void*> parameterList;  // What cuGraphKernelNodeGetParams last handed out.
  std::vector<CUgraph> bodyList;     // What cuGraphAddNode handed out for a conditional node.

 private:
  friend class Graph;
  void releaseChildren();

  const std::weak_ptr<Graph> graph_;
  Command command_;
};

class Graph final : public Handled<CUgraph>, public std::enable_shared_from_this<Graph> {
 public:
  static std::shared_ptr<Graph> create() { return publish(std::make_shared<Graph>()); }

  // In the order in which they were added.
  const std::vector<std::shared_ptr<Node>>& nodes() const { return nodes_; }
  // Refuses a node of another graph.
  std::shared_ptr<Node> node(CUgraphNode handle) const;

  std::shared_ptr<Node> add(Command command, const Dependencies& after);
  void remove(Node& node);
  void connect(Node& from, Node& to, CUgraphEdgeData edge);
  void disconnect(Node& from, Node& to, CUgraphEdgeData edge);
  std::shared_ptr<Graph> clone() const;

  // Whether it, or a graph within it, allocates or frees. Much is forbidden then.
  bool hasMemoryNodes() const;
  // Whether it can be neither copied nor instantiated twice.
  bool isUnique() const;
  bool embedded() const { return !outer.expired(); }

  UserReferences userReferences;
  std::vector<std::shared_ptr<Condition>> conditions;
  std::weak_ptr<Graph> outer;  // Whose node owns it, if one does.
  bool capturing = false;      // A capture is adding to it.
  CUgraphExec lastInstance = nullptr;

 private:
  void noteMemoryNode(const Command& command);

  std::vector<std::shared_ptr<Node>> nodes_;
};

// Graph calls answer a bad handle with CUDA_ERROR_INVALID_VALUE.
std::shared_ptr<Graph> findGraph(CUgraph handle);
std::shared_ptr<Node> findNode(CUgraphNode handle);

CUgraphNodeType nodeTypeOf(const Command& command);
// A child graph, or the bodies of a conditional node.
std::span<const std::shared_ptr<Graph>> graphsWithin(const Command& command);

// `edges` may be null.
Dependencies dependenciesFrom(const CUgraphNode* nodes, const CUgraphEdgeData* edges, size_t count);
bool isPlain(CUgraphEdgeData edge);

}  // namespace ferry::driver
