// Conditional graph nodes. A kernel sets a condition by writing a word of host memory, whose address is the condition's
// handle. The host reads that word when the work before the node has finished, and queues the body that it chooses.
#pragma once

#include "driver/stream/command.h"

namespace ferry::driver {

class Condition final : public Handled<CUgraphConditionalHandle> {
 public:
  static std::shared_ptr<Condition> create(Graph& graph, std::shared_ptr<Context> context,
                                           std::optional<unsigned> initial);
  Condition(std::shared_ptr<Context> context, std::optional<unsigned> initial);

  // Gives it its value for the start of a launch, if it has one.
  void reset(Stream& stream) const;
  unsigned value() const;

  // The bodies run here, while the stream of the launch is held. A graph's launches never overlap.
  const std::shared_ptr<Stream> bodyStream;
  bool hasNode = false;

 private:
  const Buffer word_;
  const std::optional<unsigned> initial_;
};

// The node that takes it makes the bodies.
Conditional conditionalOf(const CUDA_CONDITIONAL_NODE_PARAMS& parameters);
bool isAllowedInBody(const Command& command);

// A conditional node as one launch runs it: later updates of the instance, and later frees, do not reach it.
class Branch {
 public:
  explicit Branch(const Conditional& node) : condition_(node.condition), type_(node.type) {}

  // These add to the latest body.
  void beginBody() { bodies_.emplace_back(); }
  void add(const Command& command);
  void add(Branch inner);

  void queueOn(Stream& stream) &&;

 private:
  using Body = std::vector<std::function<void(Stream&)>>;

  // Returns when the last body that it chooses is queued.
  void steer(Stream& stream) const;

  std::shared_ptr<Condition> condition_;
  CUgraphConditionalNodeType type_;
  std::vector<Body> bodies_;
};

}  // namespace ferry::driver
