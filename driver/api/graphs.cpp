// A graph's structure, its instances, stream capture and user objects. graph_nodes.cpp has what nodes hold.
#include "driver/api/api.h"
#include "driver/graph/conditional.h"
#include "driver/graph/graph_exec.h"
#include "driver/graph/graph_memory.h"
#include "driver/kernel/function.h"
#include "support/files.h"

namespace ferry::driver {
namespace {

// With no output, the program asks only how many there are. An output that is too long is padded with zeros.
template <class T>
void writeList(const std::vector<T>& items, T* output, size_t room) {
  for (size_t i = 0; output && i < room; ++i) output[i] = i < items.size() ? items[i] : T{};
}

void writeNodes(const Dependencies& list, CUgraphNode* nodes, CUgraphEdgeData* edges, size_t* count) {
  size_t room = required(count);
  require(!nodes || room || list.nodes.empty(), "the output has no room");
  require(nodes || !edges, "edge data are asked for without their nodes");
  require(!nodes || edges || std::ranges::all_of(list.edges, isPlain), "some edges have data", CUDA_ERROR_LOSSY_QUERY);
  writeList(list.nodes, nodes, room);
  writeList(list.edges, edges, room);
  *count = nodes ? std::min(room, list.nodes.size()) : list.nodes.size();
}

void writeGraphNodes(CUgraph graph, bool rootsOnly, CUgraphNode* nodes, size_t* count) {
  Dependencies list;
  for (auto found = findGraph(graph); const auto& node : found->nodes()) {
    if (!rootsOnly || node->dependencies.nodes.empty()) list.add(node->handle());
  }
  writeNodes(list, nodes, nullptr, count);
}

using EdgeChange = void (Graph::*)(Node&, Node&, CUgraphEdgeData);

// Changes all of the edges, or none.
void changeEdges(CUgraph handle, const CUgraphNode* from, const CUgraphNode* to, const CUgraphEdgeData* edges,
                 size_t count, EdgeChange change, EdgeChange undo) {
  auto graph = findGraph(handle);
  require(!count || (from && to), "an array is null");
  auto apply = [&](EdgeChange how, size_t i) {
    (*graph.*how)(*graph->node(from[i]), *graph->node(to[i]), edges ? edges[i] : CUgraphEdgeData{});
  };
  size_t done = 0;
  try {
    for (; done < count; ++done) apply(change, done);
  } catch (const Refusal&) {
    while (done--) quietly([&] { apply(undo, done); });
    throw;
  }
}

std::string dotLabelOf(const Command& command) {
  constexpr const char* kNames[] = {
      "KERNEL",       "MEMCPY",           "MEMSET",         "HOST",      "GRAPH",    "EMPTY",        "EVENT_WAIT",
      "EVENT_RECORD", "SEMAPHORE_SIGNAL", "SEMAPHORE_WAIT", "MEM_ALLOC", "MEM_FREE", "BATCH_MEM_OP", "CONDITIONAL"};
  const auto* launch = std::get_if<Launch>(&command);
  return kNames[nodeTypeOf(command)] + (launch ? "\\n" + launch->function->facts.name : "");
}

std::string dotOf(const Graph& graph) {
  std::string text = format("subgraph cluster_{} {{\n", graph.number());
  for (const auto& node : graph.nodes()) {
    text += format("n{} [label=\"{}\"];\n", node->number(), dotLabelOf(node->command()));
    for (CUgraphNode source : node->dependencies.nodes)
      text += format("n{} -> n{};\n", addressOf(source), node->number());
    for (const auto& inner : graphsWithin(node->command())) text += dotOf(*inner);
  }
  return text + "}\n";
}

void checkCaptureMode(CUstreamCaptureMode mode) {
  require(isWithin(mode, CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_RELAXED), "the mode is unknown");
}

std::shared_ptr<UserObject> findUserObject(CUuserObject handle, unsigned count) {
  require(count > 0 && count <= INT32_MAX, "the count is 0 or too large");
  return find<UserObject>(handle, CUDA_ERROR_INVALID_VALUE);
}

bool isHighWaterMark(CUgraphMem_attribute which) {
  require(isWithin(which, CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT, CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH),
          "the attribute is unknown");
  return which == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH || which == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH;
}

}  // namespace

void api::graphCreate(CUgraph* graph, unsigned flags) {
  requireFlags(flags, 0);
  CUgraph& created = required(graph);
  created = Graph::create()->handle();
}

void api::graphDestroy(CUgraph handle) {
  auto graph = findGraph(handle);
  require(!graph->embedded(), "the graph belongs to a node");
  require(!graph->capturing, "a capture is adding to the graph", CUDA_ERROR_ILLEGAL_STATE);
  withdraw(*graph);
}

void api::graphClone(CUgraph* clone, CUgraph original) {
  CUgraph& created = required(clone);
  created = findGraph(original)->clone()->handle();
}

void api::graphConditionalHandleCreate(CUgraphConditionalHandle* handle, CUgraph graph, CUcontext context,
                                       unsigned initial, unsigned flags) {
  CUgraphConditionalHandle& created = required(handle);
  requireFlags(flags, CU_GRAPH_COND_ASSIGN_DEFAULT);
  created = Condition::create(*findGraph(graph), findContext(context), flags ? std::optional(initial) : std::nullopt)
                ->handle();
}

void api::graphNodeFindInClone(CUgraphNode* twin, CUgraphNode original, CUgraph handle) {
  auto clone = findGraph(handle);
  auto found = std::ranges::find(clone->nodes(), findNode(original)->handle(), &Node::original);
  require(found != clone->nodes().end(), "the graph has no copy of the node");
  required(twin) = (*found)->handle();
}

void api::graphDestroyNode(CUgraphNode handle) {
  auto node = findNode(handle);
  node->graph()->remove(*node);
}

void api::graphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  required(type) = nodeTypeOf(findNode(node)->command());
}

void api::graphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  writeGraphNodes(graph, false, nodes, count);
}

void api::graphGetRootNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  writeGraphNodes(graph, true, nodes, count);
}

void api::graphGetEdges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* edges, size_t* count) {
  require(!from == !to, "only one end of the edges is asked for");
  Dependencies sources;
  std::vector<CUgraphNode> targets;
  for (auto found = findGraph(graph); const auto& node : found->nodes()) {
    const Dependencies& after = node->dependencies;
    for (size_t i = 0; i < after.nodes.size(); ++i) sources.add(after.nodes[i], after.edges[i]);
    targets.resize(sources.nodes.size(), node->handle());
  }
  writeList(targets, to, required(count));
  writeNodes(sources, from, edges, count);
}

void api::graphGetEdgesV1(CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count) {
  graphGetEdges(graph, from, to, nullptr, count);
}

void api::graphNodeGetDependencies(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* edges, size_t* count) {
  writeNodes(findNode(node)->dependencies, nodes, edges, count);
}

void api::graphNodeGetDependenciesV1(CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  graphNodeGetDependencies(node, nodes, nullptr, count);
}

void api::graphNodeGetDependentNodes(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* edges, size_t* count) {
  writeNodes(findNode(node)->dependents, nodes, edges, count);
}

void api::graphNodeGetDependentNodesV1(CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  graphNodeGetDependentNodes(node, nodes, nullptr, count);
}

void api::graphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                               const CUgraphEdgeData* edges, size_t count) {
  changeEdges(graph, from, to, edges, count, &Graph::connect, &Graph::disconnect);
}

void api::graphAddDependenciesV1(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count) {
  graphAddDependencies(graph, from, to, nullptr, count);
}

void api::graphRemoveDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                  const CUgraphEdgeData* edges, size_t count) {
  changeEdges(graph, from, to, edges, count, &Graph::disconnect, &Graph::connect);
}

void api::graphRemoveDependenciesV1(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count) {
  graphRemoveDependencies(graph, from, to, nullptr, count);
}

void api::graphDebugDotPrint(CUgraph graph, const char* path, unsigned) {
  require(path, "the path is null");
  std::string text = "digraph dot {\n" + dotOf(*findGraph(graph)) + "}\n";
  try {
    writeFile(path, text);
  } catch (const Error& error) {
    refuse(CUDA_ERROR_OPERATING_SYSTEM, error.what());
  }
}

void api::graphInstantiateWithParams(CUgraphExec* handle, CUgraph graphHandle,
                                     CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  CUgraphExec& created = required(handle);
  required(parameters).result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
  parameters->hErrNode_out = nullptr;
  auto context = currentContext();
  auto graph = findGraph(graphHandle);
  constexpr uint64_t kKept =
      CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH | CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
  require(!(parameters->flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH), "kernels cannot launch graphs",
          CUDA_ERROR_NOT_SUPPORTED);
  requireFlags(parameters->flags, kKept | CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD);
  require(!graph->isUnique() || !(graph->embedded() || tryFind<GraphExec>(graph->lastInstance)),
          "a graph with memory or conditional nodes can have only one instance", CUDA_ERROR_NOT_SUPPORTED);
  try {
    created = graph->lastInstance =
        publish(std::make_shared<GraphExec>(*graph, parameters->flags & kKept), context.get())->handle();
  } catch (const GraphExec::Flaw& flaw) {
    parameters->result_out = flaw.kind;
    parameters->hErrNode_out = flaw.node;
    refuse(CUDA_ERROR_INVALID_VALUE, flaw.message);
  }
  parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
}

void api::graphInstantiateWithFlags(CUgraphExec* handle, CUgraph graph, unsigned long long flags) {
  require(!(flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD), "an upload needs cuGraphInstantiateWithParams");
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{flags};
  graphInstantiateWithParams(handle, graph, &parameters);
}

void api::graphInstantiate(CUgraphExec* handle, CUgraph graph, CUgraphNode* errorNode, char* log, size_t logBytes) {
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{};
  try {
    graphInstantiateWithParams(handle, graph, &parameters);
  } catch (const std::exception& error) {
    setIfWanted(errorNode, parameters.hErrNode_out);
    if (log) std::snprintf(log, logBytes, "%s", error.what());
    throw;
  }
}

void api::graphExecDestroy(CUgraphExec exec) { withdraw(*findGraphExec(exec)); }

void api::graphExecGetFlags(CUgraphExec exec, cuuint64_t* flags) { required(flags) = findGraphExec(exec)->flags; }

// Instantiation has built the kernels, and there is nothing else to send ahead.
void api::graphUpload(CUgraphExec exec, CUstream stream) {
  findGraphExec(exec);
  refuseIfCapturing(*findStream(stream));
}

void api::graphLaunch(CUgraphExec exec, CUstream handle) {
  auto stream = findStream(handle);
  refuseIfCapturing(*stream);
  findGraphExec(exec)->launch(*stream);
}

void api::graphExecUpdate(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo* info) {
  required(info) = {CU_GRAPH_EXEC_UPDATE_ERROR};
  *info = findGraphExec(exec)->update(*findGraph(graph));
  require(info->result == CU_GRAPH_EXEC_UPDATE_SUCCESS, "the graph differs too much",
          CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
}

void api::graphExecUpdateV1(CUgraphExec exec, CUgraph graph, CUgraphNode* errorNode, CUgraphExecUpdateResult* result) {
  CUgraphExecUpdateResultInfo info = findGraphExec(exec)->update(*findGraph(graph));
  setIfWanted(errorNode, info.errorNode);
  setIfWanted(result, info.result);
  require(info.result == CU_GRAPH_EXEC_UPDATE_SUCCESS, "the graph differs too much",
          CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
}

void api::deviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute which, void* value) {
  GraphMemoryUse use = graphMemoryUse(findDevice(device));
  required(static_cast<uint64_t*>(value)) = isHighWaterMark(which) ? use.mostBytes : use.bytes;
}

void api::deviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute which, void* value) {
  require(isHighWaterMark(which) && required(static_cast<uint64_t*>(value)) == 0,
          "only a high-water mark can be set, and only to 0");
  resetMostGraphMemory(findDevice(device));
}

// Graphs hold no memory beyond what their nodes name, so there is never any to trim.
void api::deviceGraphMemTrim(CUdevice device) { findDevice(device); }

void api::streamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  checkCaptureMode(mode);
  beginCapture(*findStream(stream), mode, nullptr, {});
}

void api::streamBeginCaptureV1(CUstream stream) { streamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL); }

void api::streamBeginCaptureToGraph(CUstream stream, CUgraph graph, const CUgraphNode* nodes,
                                    const CUgraphEdgeData* edges, size_t count, CUstreamCaptureMode mode) {
  checkCaptureMode(mode);
  beginCapture(*findStream(stream), mode, findGraph(graph), dependenciesFrom(nodes, edges, count));
}

void api::streamEndCapture(CUstream stream, CUgraph* graph) {
  setIfWanted(graph, nullptr);
  setIfWanted(graph, endCapture(*findStream(stream)));
}

void api::streamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                               const CUgraphNode** nodes, const CUgraphEdgeData** edges, size_t* count) {
  require(nodes || !edges, "edge data are asked for without their nodes");
  CaptureInfo info = captureInfo(*findStream(stream));
  required(status) = info.status;
  setIfWanted(id, info.id);
  setIfWanted(graph, info.graph);
  const Dependencies none;
  const Dependencies& after = info.after ? *info.after : none;
  require(!nodes || edges || std::ranges::all_of(after.edges, isPlain), "some edges have data", CUDA_ERROR_LOSSY_QUERY);
  setIfWanted(nodes, after.nodes.data());
  setIfWanted(edges, after.edges.data());
  setIfWanted(count, after.nodes.size());
}

void api::streamGetCaptureInfoV2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                                 const CUgraphNode** nodes, size_t* count) {
  streamGetCaptureInfo(stream, status, id, graph, nodes, nullptr, count);
}

void api::streamGetCaptureInfoV1(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id) {
  streamGetCaptureInfoV2(stream, status, id, nullptr, nullptr, nullptr);
}

void api::streamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  streamGetCaptureInfoV1(stream, status, nullptr);
}

void api::streamUpdateCaptureDependencies(CUstream stream, CUgraphNode* nodes, const CUgraphEdgeData* edges,
                                          size_t count, unsigned flags) {
  requireFlags(flags, CU_STREAM_SET_CAPTURE_DEPENDENCIES);
  updateCaptureDependencies(*findStream(stream), dependenciesFrom(nodes, edges, count),
                            flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES);
}

void api::streamUpdateCaptureDependenciesV1(CUstream stream, CUgraphNode* nodes, size_t count, unsigned flags) {
  streamUpdateCaptureDependencies(stream, nodes, nullptr, count, flags);
}

void api::threadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  checkCaptureMode(required(mode));
  std::swap(*mode, thisThread().captureMode);
}

void api::userObjectCreate(CUuserObject* object, void* data, CUhostFn destroy, unsigned references, unsigned flags) {
  CUuserObject& created = required(object);
  require(flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, "the flags must be CU_USER_OBJECT_NO_DESTRUCTOR_SYNC");
  require(destroy && references > 0 && references <= INT32_MAX,
          "the destructor is null, or the count is 0 or too large");
  created = publish(std::make_shared<UserObject>(destroy, data, references))->handle();
}

void api::userObjectRetain(CUuserObject object, unsigned count) { findUserObject(object, count)->retain(count); }

void api::userObjectRelease(CUuserObject object, unsigned count) { findUserObject(object, count)->release(count); }

void api::graphRetainUserObject(CUgraph graph, CUuserObject handle, unsigned count, unsigned flags) {
  requireFlags(flags, CU_GRAPH_USER_OBJECT_MOVE);
  auto object = findUserObject(handle, count);
  findGraph(graph)->userReferences.adopt(object, count);
  if (flags != CU_GRAPH_USER_OBJECT_MOVE) object->retain(count);
}

void api::graphReleaseUserObject(CUgraph graph, CUuserObject object, unsigned count) {
  findGraph(graph)->userReferences.release(findUserObject(object, count), count);
}

}  // namespace ferry::driver
