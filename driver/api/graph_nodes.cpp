// Each kind of node has calls to add it, to read it, and to change it in a graph or in an instance. All but the
// readers only turn their arguments into a command.
#include <cstring>

#include "driver/api/api.h"
#include "driver/graph/conditional.h"
#include "driver/graph/graph_exec.h"
#include "driver/graph/graph_memory.h"
#include "driver/kernel/function.h"
#include "driver/stream/event.h"

namespace ferry::driver {
namespace {

Launch launchOf(const CUDA_KERNEL_NODE_PARAMS& p) {
  auto context = !p.func && p.ctx ? findContext(p.ctx) : nullptr;
  return prepareLaunch(findFunction(p.func ? p.func : reinterpret_cast<CUfunction>(p.kern), context.get()),
                       {p.gridDimX, p.gridDimY, p.gridDimZ}, {p.blockDimX, p.blockDimY, p.blockDimZ}, p.sharedMemBytes,
                       p.kernelParams, p.extra);
}

// The newer structure begins with the older.
CUDA_KERNEL_NODE_PARAMS widened(const CUDA_KERNEL_NODE_PARAMS_v1& parameters) {
  CUDA_KERNEL_NODE_PARAMS all{};
  std::memcpy(&all, &parameters, sizeof parameters);
  return all;
}

template <class Parameters>
HostCall hostCallOf(const Parameters& parameters) {
  require(parameters.fn, "the function is null");
  return {parameters.fn, parameters.userData};
}

// Also gives the program the address.
template <class Parameters>
AllocateInGraph allocationOf(Parameters& parameters) {
  const CUmemPoolProps& pool = parameters.poolProps;
  require(parameters.bytesize && pool.allocType == CU_MEM_ALLOCATION_TYPE_PINNED,
          "the size is 0, or the type is not pinned");
  require(!pool.handleTypes, "a graph's memory cannot be shared", CUDA_ERROR_NOT_SUPPORTED);
  Device& device = findDevice(pool.location);
  for (const CUmemAccessDesc& wish : requiredArray(parameters.accessDescs, parameters.accessDescCount)) {
    require(&findDevice(wish.location) == &device, "kernels cannot reach another device's memory",
            CUDA_ERROR_INVALID_DEVICE);
  }
  auto memory = GraphMemory::create(device, MemoryKind::Device, parameters.bytesize);
  parameters.dptr = memory->start;
  return {memory};
}

std::shared_ptr<Event> eventOfNode(CUevent handle) { return find<Event>(handle, CUDA_ERROR_INVALID_VALUE); }

Command commandFrom(CUgraphNodeParams& p) {
  require(!p.reserved0[0] && !p.reserved0[1] && !p.reserved0[2] && !p.reserved2, "the reserved fields must be 0");
  switch (p.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: return launchOf(std::bit_cast<CUDA_KERNEL_NODE_PARAMS>(p.kernel));
    case CU_GRAPH_NODE_TYPE_MEMCPY: return Copy{p.memcpy.copyParams};
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return Fill{
          {p.memset.dst, p.memset.pitch, p.memset.value, p.memset.elementSize, p.memset.width, p.memset.height}};
    case CU_GRAPH_NODE_TYPE_HOST: return hostCallOf(p.host);
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return ChildGraph{findGraph(p.graph.graph), p.graph.ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE};
    case CU_GRAPH_NODE_TYPE_EMPTY: return Nothing{};
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return WaitForEvent{eventOfNode(p.eventWait.event)};
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return RecordEvent{eventOfNode(p.eventRecord.event)};
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: return allocationOf(p.alloc);
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return FreeInGraph{GraphMemory::at(p.free.dptr)};
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: return batchOf(std::bit_cast<CUDA_BATCH_MEM_OP_NODE_PARAMS>(p.memOp));
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: return conditionalOf(p.conditional);
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT: refuse(CUDA_ERROR_NOT_SUPPORTED, "Ferry has no external semaphores");
  }
  refuse(CUDA_ERROR_INVALID_VALUE, "the node's type is unknown");
}

Command replacementFrom(CUgraphNodeParams& parameters) {
  require(parameters.type != CU_GRAPH_NODE_TYPE_MEM_ALLOC && parameters.type != CU_GRAPH_NODE_TYPE_MEM_FREE,
          "a memory node cannot be changed", CUDA_ERROR_NOT_SUPPORTED);
  require(parameters.type != CU_GRAPH_NODE_TYPE_CONDITIONAL, "a conditional node cannot be changed",
          CUDA_ERROR_NOT_SUPPORTED);
  return commandFrom(parameters);
}

template <class Kind>
const Kind& commandOf(const Node& node) {
  const auto* command = std::get_if<Kind>(&node.command());
  require(command, "the node is of another type");
  return *command;
}

void checkNotEmpty(const Command& command) {
  const auto* copy = std::get_if<Copy>(&command);
  const auto* fill = std::get_if<Fill>(&command);
  require(!(copy && isEmpty(*copy)) && !(fill && isEmpty(*fill)), "a node cannot be of size 0");
}

// A kernel node's attributes are set apart from its parameters.
void keepAttributes(Command& updated, const Command& old) {
  auto* launch = std::get_if<Launch>(&updated);
  const auto* source = std::get_if<Launch>(&old);
  if (!launch || !source) return;
  launch->cooperative = source->cooperative;
  launch->hints = source->hints;
}

void addNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, const CUgraphEdgeData* edges, size_t count,
             Command command) {
  CUgraphNode& added = required(node);
  checkNotEmpty(command);
  added = findGraph(graph)->add(std::move(command), dependenciesFrom(after, edges, count))->handle();
}

void setInGraph(CUgraphNode handle, Command command) {
  auto node = findNode(handle);
  require(command.index() == node->command().index(), "the node is of another type");
  checkNotEmpty(command);
  keepAttributes(command, node->command());
  node->setCommand(std::move(command));
}

void setInExec(CUgraphExec handle, CUgraphNode node, Command command) {
  auto exec = findGraphExec(handle);
  checkNotEmpty(command);
  keepAttributes(command, exec->plannedNode(node).command);
  exec->setCommand(node, std::move(command));
}

bool& switchOf(GraphExec& exec, CUgraphNode node) {
  GraphExec::PlannedNode& planned = exec.plannedNode(node);
  require(nodeTypeOf(planned.command) <= CU_GRAPH_NODE_TYPE_MEMSET, "only kernels, copies and fills can be disabled");
  return planned.enabled;
}

}  // namespace

void api::graphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                             const CUDA_KERNEL_NODE_PARAMS* parameters) {
  addNode(node, graph, after, nullptr, count, launchOf(required(parameters)));
}

void api::graphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  setInGraph(node, launchOf(required(parameters)));
}

void api::graphExecKernelNodeSetParams(CUgraphExec exec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  setInExec(exec, node, launchOf(required(parameters)));
}

void api::graphKernelNodeGetParams(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS* parameters) {
  auto node = findNode(handle);
  const auto& launch = commandOf<Launch>(*node);
  node->parameterList.clear();
  for (const abi::Parameter& parameter : launch.function->facts.parameters) {
    node->parameterList.push_back(const_cast<std::byte*>(launch.parameters.data() + parameter.offset));
  }
  required(parameters) = {launch.function->handle(),
                          launch.grid.x,
                          launch.grid.y,
                          launch.grid.z,
                          launch.block.x,
                          launch.block.y,
                          launch.block.z,
                          launch.dynamicSharedBytes,
                          node->parameterList.data(),
                          nullptr,
                          nullptr,
                          launch.function->module->context->handle()};
}

void api::graphAddKernelNodeV1(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                               const CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  addNode(node, graph, after, nullptr, count, launchOf(widened(required(parameters))));
}

void api::graphKernelNodeSetParamsV1(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  setInGraph(node, launchOf(widened(required(parameters))));
}

void api::graphExecKernelNodeSetParamsV1(CUgraphExec exec, CUgraphNode node,
                                         const CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  setInExec(exec, node, launchOf(widened(required(parameters))));
}

void api::graphKernelNodeGetParamsV1(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  CUDA_KERNEL_NODE_PARAMS all;
  graphKernelNodeGetParams(node, &all);
  std::memcpy(&required(parameters), &all, sizeof *parameters);
}

void api::graphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID which, CUkernelNodeAttrValue* value) {
  Launch launch = commandOf<Launch>(*findNode(node));
  required(value) = launch.hints[which];
  setLaunchAttribute(launch, which, *value);  // Refuses an attribute that kernels do not have.
}

void api::graphKernelNodeSetAttribute(CUgraphNode handle, CUkernelNodeAttrID which,
                                      const CUkernelNodeAttrValue* value) {
  auto node = findNode(handle);
  Launch launch = commandOf<Launch>(*node);
  setLaunchAttribute(launch, which, required(value));
  node->setCommand(std::move(launch));
}

void api::graphKernelNodeCopyAttributes(CUgraphNode to, CUgraphNode from) {
  auto node = findNode(to);
  Command launch = commandOf<Launch>(*node);
  keepAttributes(launch, commandOf<Launch>(*findNode(from)));
  node->setCommand(std::move(launch));
}

void api::graphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                             const CUDA_MEMCPY3D* shape, CUcontext) {
  addNode(node, graph, after, nullptr, count, Copy{required(shape)});
}

void api::graphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* shape) {
  setInGraph(node, Copy{required(shape)});
}

void api::graphExecMemcpyNodeSetParams(CUgraphExec exec, CUgraphNode node, const CUDA_MEMCPY3D* shape, CUcontext) {
  setInExec(exec, node, Copy{required(shape)});
}

void api::graphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* shape) {
  required(shape) = commandOf<Copy>(*findNode(node)).shape;
}

void api::graphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                             const CUDA_MEMSET_NODE_PARAMS* shape, CUcontext) {
  addNode(node, graph, after, nullptr, count, Fill{required(shape)});
}

void api::graphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* shape) {
  setInGraph(node, Fill{required(shape)});
}

void api::graphExecMemsetNodeSetParams(CUgraphExec exec, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* shape,
                                       CUcontext) {
  setInExec(exec, node, Fill{required(shape)});
}

void api::graphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* shape) {
  required(shape) = commandOf<Fill>(*findNode(node)).shape;
}

void api::graphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                           const CUDA_HOST_NODE_PARAMS* parameters) {
  addNode(node, graph, after, nullptr, count, hostCallOf(required(parameters)));
}

void api::graphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* parameters) {
  setInGraph(node, hostCallOf(required(parameters)));
}

void api::graphExecHostNodeSetParams(CUgraphExec exec, CUgraphNode node, const CUDA_HOST_NODE_PARAMS* parameters) {
  setInExec(exec, node, hostCallOf(required(parameters)));
}

void api::graphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* parameters) {
  HostCall call = commandOf<HostCall>(*findNode(node));
  required(parameters) = {call.function, call.data};
}

void api::graphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                 CUgraph child) {
  addNode(node, graph, after, nullptr, count, ChildGraph{findGraph(child)});
}

void api::graphExecChildGraphNodeSetParams(CUgraphExec exec, CUgraphNode node, CUgraph child) {
  setInExec(exec, node, ChildGraph{findGraph(child)});
}

void api::graphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  required(child) = commandOf<ChildGraph>(*findNode(node)).graph->handle();
}

void api::graphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count) {
  addNode(node, graph, after, nullptr, count, Nothing{});
}

void api::graphAddEventRecordNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                  CUevent event) {
  addNode(node, graph, after, nullptr, count, RecordEvent{eventOfNode(event)});
}

void api::graphEventRecordNodeSetEvent(CUgraphNode node, CUevent event) {
  setInGraph(node, RecordEvent{eventOfNode(event)});
}

void api::graphExecEventRecordNodeSetEvent(CUgraphExec exec, CUgraphNode node, CUevent event) {
  setInExec(exec, node, RecordEvent{eventOfNode(event)});
}

void api::graphEventRecordNodeGetEvent(CUgraphNode node, CUevent* event) {
  required(event) = commandOf<RecordEvent>(*findNode(node)).event->handle();
}

void api::graphAddEventWaitNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                CUevent event) {
  addNode(node, graph, after, nullptr, count, WaitForEvent{eventOfNode(event)});
}

void api::graphEventWaitNodeSetEvent(CUgraphNode node, CUevent event) {
  setInGraph(node, WaitForEvent{eventOfNode(event)});
}

void api::graphExecEventWaitNodeSetEvent(CUgraphExec exec, CUgraphNode node, CUevent event) {
  setInExec(exec, node, WaitForEvent{eventOfNode(event)});
}

void api::graphEventWaitNodeGetEvent(CUgraphNode node, CUevent* event) {
  required(event) = commandOf<WaitForEvent>(*findNode(node)).event->handle();
}

void api::graphAddBatchMemOpNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                 const CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  addNode(node, graph, after, nullptr, count, batchOf(required(parameters)));
}

void api::graphBatchMemOpNodeSetParams(CUgraphNode node, const CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  setInGraph(node, batchOf(required(parameters)));
}

void api::graphExecBatchMemOpNodeSetParams(CUgraphExec exec, CUgraphNode node,
                                           const CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  setInExec(exec, node, batchOf(required(parameters)));
}

void api::graphBatchMemOpNodeGetParams(CUgraphNode handle, CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  auto node = findNode(handle);
  const auto& batch = commandOf<MemoryOperations>(*node);
  required(parameters) = {batch.context, static_cast<unsigned>(batch.operations.size()),
                          const_cast<CUstreamBatchMemOpParams*>(batch.operations.data())};
}

void api::graphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                               CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  addNode(node, graph, after, nullptr, count, allocationOf(required(parameters)));
}

void api::graphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  auto memory = commandOf<AllocateInGraph>(*findNode(node)).memory;
  required(parameters) = {.bytesize = memory->bytes, .dptr = memory->start};
  parameters->poolProps.allocType =
      memory->kind == MemoryKind::Managed ? CU_MEM_ALLOCATION_TYPE_MANAGED : CU_MEM_ALLOCATION_TYPE_PINNED;
  parameters->poolProps.location = {CU_MEM_LOCATION_TYPE_DEVICE, memory->device.ordinal()};
}

void api::graphAddMemFreeNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              CUdeviceptr address) {
  addNode(node, graph, after, nullptr, count, FreeInGraph{GraphMemory::at(address)});
}

void api::graphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* address) {
  required(address) = commandOf<FreeInGraph>(*findNode(node)).memory->start;
}

void api::graphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, const CUgraphEdgeData* edges,
                       size_t count, CUgraphNodeParams* parameters) {
  addNode(node, graph, after, edges, count, commandFrom(required(parameters)));
  if (parameters->type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
    parameters->conditional.phGraph_out = findNode(*node)->bodyList.data();
}

void api::graphAddNodeV1(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                         CUgraphNodeParams* parameters) {
  graphAddNode(node, graph, after, nullptr, count, parameters);
}

void api::graphNodeSetParams(CUgraphNode node, CUgraphNodeParams* parameters) {
  setInGraph(node, replacementFrom(required(parameters)));
}

void api::graphExecNodeSetParams(CUgraphExec exec, CUgraphNode node, CUgraphNodeParams* parameters) {
  setInExec(exec, node, replacementFrom(required(parameters)));
}

void api::graphNodeSetEnabled(CUgraphExec exec, CUgraphNode node, unsigned enabled) {
  switchOf(*findGraphExec(exec), node) = enabled;
}

void api::graphNodeGetEnabled(CUgraphExec exec, CUgraphNode node, unsigned* enabled) {
  required(enabled) = switchOf(*findGraphExec(exec), node);
}

}  // namespace ferry::driver
