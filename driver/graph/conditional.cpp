#include "driver/graph/conditional.h"

#include "driver/core/context.h"
#include "driver/graph/graph.h"

namespace ferry::driver {

std::shared_ptr<Condition> Condition::create(Graph& graph, std::shared_ptr<Context> context,
                                             std::optional<unsigned> initial) {
  auto condition = std::make_shared<Condition>(std::move(context), initial);
  publishObject(condition, &graph, condition->word_.start);
  return graph.conditions.emplace_back(std::move(condition));
}

Condition::Condition(std::shared_ptr<Context> context, std::optional<unsigned> initial)
    : bodyStream(std::make_shared<Stream>(context, CU_STREAM_NON_BLOCKING, kLeastPriority)),
      word_(context->device, MemoryKind::Host, sizeof(unsigned)),
      initial_(initial) {
  *pointerTo<unsigned>(word_.start) = 0;
}

void Condition::reset(Stream& stream) const {
  if (!initial_) return;
  stream.onDevice([word = word_.start, value = *initial_](runtime::Queue& queue) {
    queue.fill(word, value, sizeof value, sizeof value);
  });
}

unsigned Condition::value() const { return std::atomic_ref(*pointerTo<unsigned>(word_.start)); }

Conditional conditionalOf(const CUDA_CONDITIONAL_NODE_PARAMS& parameters) {
  constexpr unsigned kMostBodies[] = {2, 1, 1 << 20};  // In the order of the types.
  require(isWithin(parameters.type, CU_GRAPH_COND_TYPE_IF, CU_GRAPH_COND_TYPE_SWITCH), "the type is unknown");
  require(parameters.size && parameters.size <= kMostBodies[parameters.type], "the node cannot have that many bodies");
  Conditional node{find<Condition>(parameters.handle, CUDA_ERROR_INVALID_VALUE), parameters.type};
  require(!node.condition->hasNode, "the handle has a node already");
  require(node.condition->bodyStream->context().handle() == parameters.ctx, "the handle belongs to another context");
  node.bodies.resize(parameters.size);
  return node;
}

bool isAllowedInBody(const Command& command) {
  constexpr CUgraphNodeType kAllowed[] = {CU_GRAPH_NODE_TYPE_KERNEL, CU_GRAPH_NODE_TYPE_MEMCPY,
                                          CU_GRAPH_NODE_TYPE_MEMSET, CU_GRAPH_NODE_TYPE_GRAPH,
                                          CU_GRAPH_NODE_TYPE_EMPTY,  CU_GRAPH_NODE_TYPE_CONDITIONAL};
  return std::ranges::count(kAllowed, nodeTypeOf(command));
}

void Branch::add(const Command& command) {
  const Device& device = condition_->bodyStream->context().device;
  if (const auto* copy = std::get_if<Copy>(&command)) {
    bodies_.back().push_back(bindMemory(*copy, device));
  } else if (const auto* fill = std::get_if<Fill>(&command)) {
    bodies_.back().push_back(bindMemory(*fill, device));
  } else {
    bodies_.back().emplace_back([command](Stream& stream) { run(stream, command); });
  }
}

void Branch::add(Branch inner) {
  bodies_.back().emplace_back([inner = std::move(inner)](Stream& stream) { inner.steer(stream); });
}

void Branch::queueOn(Stream& stream) && {
  require(&stream.context() == &condition_->bodyStream->context(), "the conditional node belongs to another context",
          CUDA_ERROR_INVALID_HANDLE);
  stream.onHost([branch = std::move(*this)] {
    Stream& bodyStream = *branch.condition_->bodyStream;
    bodyStream.context().faultOnFailure([&] { branch.steer(bodyStream); });
    bodyStream.tail()->wait();
  });
}

void Branch::steer(Stream& stream) const {
  Context& context = stream.context();
  do {
    stream.tail()->wait();
    context.readStatus();
    if (context.failed() || processState() != CUDA_SUCCESS) return;
    unsigned value = condition_->value();
    size_t chosen = type_ == CU_GRAPH_COND_TYPE_SWITCH ? value : value == 0;
    if (chosen >= bodies_.size()) return;
    for (const auto& action : bodies_[chosen]) action(stream);
  } while (type_ == CU_GRAPH_COND_TYPE_WHILE);
}

}  // namespace ferry::driver
