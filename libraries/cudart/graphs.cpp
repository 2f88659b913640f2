// Graphs. Kernel, copy and fill nodes are described differently by the two APIs; the rest is the driver's.
#include "libraries/cudart/graphs.h"

#include "libraries/cudart/context.h"
#include "libraries/cudart/copy_description.h"
#include "libraries/cudart/entry.h"

namespace ferry::cudart {
namespace {

CUDA_KERNEL_NODE_PARAMS kernelNode(const cudaKernelNodeParams* parameters) {
  auto [entry, grid, block, sharedBytes, arguments, extra] = given(parameters);
  return {findFunction(entry), grid.x, grid.y, grid.z, block.x, block.y, block.z, sharedBytes, arguments, extra};
}

template <class To, class From>
To sameLayout(const From* parameters) {
  return convert<To>(given(parameters));
}
constexpr auto fillNode = sameLayout<CUDA_MEMSET_NODE_PARAMS, cudaMemsetParams>;
constexpr auto hostNode = sameLayout<CUDA_HOST_NODE_PARAMS, cudaHostNodeParams>;

CUDA_MEMCPY3D copyNode(const cudaMemcpy3DParms* parameters) { return describeCopy(given(parameters)); }

CUDA_MEMCPY3D copy1DNode(void* target, const void* source, size_t size, cudaMemcpyKind kind) {
  return describeCopy(targetAt(target, 0, kind), sourceAt(source, 0, kind), {size, 1, 1});
}

CUDA_MEMCPY3D toSymbolNode(const void* symbol, const void* source, size_t size, size_t offset, cudaMemcpyKind kind) {
  return copy1DNode(targetSymbol(symbol, size, offset, kind), source, size, kind);
}

CUDA_MEMCPY3D fromSymbolNode(void* target, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  return copy1DNode(target, sourceSymbol(symbol, size, offset, kind), size, kind);
}

CUgraphNodeParams anyNode(const cudaGraphNodeParams* parameters) {
  auto out = convert<CUgraphNodeParams>(given(parameters));
  switch (parameters->type) {
    case cudaGraphNodeTypeKernel:
      out.kernel = convert<CUDA_KERNEL_NODE_PARAMS_v3>(kernelNode(convert<cudaKernelNodeParams*>(&parameters->kernel)));
      break;
    case cudaGraphNodeTypeMemcpy:
      out.memcpy.copyCtx = currentContext();
      out.memcpy.copyParams = describeCopy(parameters->memcpy.copyParams);
      break;
    case cudaGraphNodeTypeMemset: out.memset.ctx = currentContext(); break;
    case cudaGraphNodeTypeConditional: out.conditional.ctx = currentContext(); break;
    default: break;
  }
  return out;
}

// The three calls that take a node's description, from the function that converts it.
template <auto describe, auto addCall, auto setCall, auto updateCall>
struct NodeCalls;

template <class Description, class... Arguments, Description (*describe)(Arguments...), auto addCall, auto setCall,
          auto updateCall>
struct NodeCalls<describe, addCall, setCall, updateCall> {
  static CUresult add(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                      Arguments... arguments) {
    return pass(addCall, describe(arguments...), node, graph, dependencies, count);
  }
  static CUresult set(CUgraphNode node, Arguments... arguments) { return pass(setCall, describe(arguments...), node); }
  static CUresult update(CUgraphExec graph, CUgraphNode node, Arguments... arguments) {
    return pass(updateCall, describe(arguments...), graph, node);
  }

  // Some of the driver's calls also ask for the context in which the node runs.
  template <class Call, class... Handles>
  static CUresult pass(Call call, Description description, Handles... handles) {
    if constexpr (std::is_invocable_v<Call, Handles..., Description*>) {
      return call(handles..., &description);
    } else {
      return call(handles..., &description, currentContext());
    }
  }
};

using AnyNodes = NodeCalls<anyNode, cuGraphAddNode, cuGraphNodeSetParams, cuGraphExecNodeSetParams>;

void getKernelNode(CUgraphNode node, cudaKernelNodeParams* parameters) {
  CUDA_KERNEL_NODE_PARAMS stored{};
  check(cuGraphKernelNodeGetParams(node, &stored));
  if (!stored.func) check(cuKernelGetFunction(&stored.func, stored.kern));
  given(parameters) = {const_cast<void*>(findEntry(stored.func)),
                       {stored.gridDimX, stored.gridDimY, stored.gridDimZ},
                       {stored.blockDimX, stored.blockDimY, stored.blockDimZ},
                       stored.sharedMemBytes,
                       stored.kernelParams,
                       stored.extra};
}

void getCopyNode(CUgraphNode node, cudaMemcpy3DParms* parameters) {
  CUDA_MEMCPY3D stored;
  check(cuGraphMemcpyNodeGetParams(node, &stored));
  given(parameters) = toRuntimeCopy(stored);
}

CUresult createCondition(CUgraphConditionalHandle* handle, CUgraph graph, unsigned initial, unsigned flags) {
  return cuGraphConditionalHandleCreate(handle, graph, currentContext(), initial, flags);
}

CUresult instantiatePerThread(CUgraphExec* executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  CUstream asGiven = given(parameters).hUploadStream;
  if (parameters->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) parameters->hUploadStream = perThread(asGiven);
  CUresult result = cuGraphInstantiateWithParams(executable, graph, parameters);
  parameters->hUploadStream = asGiven;
  return result;
}

}  // namespace

void addNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, const CUgraphEdgeData* edges,
             size_t count, cudaGraphNodeParams* parameters) {
  CUgraphNodeParams converted = anyNode(parameters);
  check(cuGraphAddNode(node, graph, dependencies, edges, count, &converted));
  if (parameters->type == cudaGraphNodeTypeMemAlloc) parameters->alloc.dptr = convert<void*>(converted.alloc.dptr);
  if (parameters->type == cudaGraphNodeTypeConditional) {
    parameters->conditional.phGraph_out = converted.conditional.phGraph_out;
  }
}

FERRY_CALL(cudaGraphCreate, cuGraphCreate)
FERRY_CALL(cudaGraphClone, cuGraphClone)
FERRY_CALL(cudaGraphDestroy, cuGraphDestroy)
FERRY_CALL(cudaGraphDebugDotPrint, cuGraphDebugDotPrint)
FERRY_CALL(cudaGraphGetNodes, cuGraphGetNodes)
FERRY_CALL(cudaGraphGetRootNodes, cuGraphGetRootNodes)
FERRY_CALL(cudaGraphDestroyNode, cuGraphDestroyNode)
FERRY_CALL(cudaGraphNodeFindInClone, cuGraphNodeFindInClone)
FERRY_CALL(cudaGraphNodeGetType, cuGraphNodeGetType)
FERRY_CALL(cudaGraphNodeSetParams, AnyNodes::set)
FERRY_CALL(cudaGraphExecNodeSetParams, AnyNodes::update)
FERRY_CALL(cudaGraphAddEmptyNode, cuGraphAddEmptyNode)
FERRY_CALL(cudaGraphConditionalHandleCreate, createCondition)

#define FERRY_NODE_CALLS(Kind, Form, describe)                                                                     \
  using Kind##Form##Nodes =                                                                                        \
      NodeCalls<describe, cuGraphAdd##Kind##Node, cuGraph##Kind##NodeSetParams, cuGraphExec##Kind##NodeSetParams>; \
  FERRY_CALL(cudaGraphAdd##Kind##Node##Form, Kind##Form##Nodes::add)                                               \
  FERRY_CALL(cudaGraph##Kind##NodeSetParams##Form, Kind##Form##Nodes::set)                                         \
  FERRY_CALL(cudaGraphExec##Kind##NodeSetParams##Form, Kind##Form##Nodes::update)
FERRY_NODE_CALLS(Host, , hostNode)
FERRY_NODE_CALLS(Kernel, , kernelNode)
FERRY_NODE_CALLS(Memcpy, , copyNode)
FERRY_NODE_CALLS(Memcpy, 1D, copy1DNode)
FERRY_NODE_CALLS(Memcpy, FromSymbol, fromSymbolNode)
FERRY_NODE_CALLS(Memcpy, ToSymbol, toSymbolNode)
FERRY_NODE_CALLS(Memset, , fillNode)

FERRY_CALL(cudaGraphHostNodeGetParams, cuGraphHostNodeGetParams)
FERRY_CALL(cudaGraphKernelNodeGetParams, getKernelNode)
FERRY_CALL(cudaGraphMemcpyNodeGetParams, getCopyNode)
FERRY_CALL(cudaGraphMemsetNodeGetParams, cuGraphMemsetNodeGetParams)

FERRY_CALL(cudaGraphKernelNodeCopyAttributes, cuGraphKernelNodeCopyAttributes)

FERRY_CALL(cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode)
FERRY_CALL(cudaGraphChildGraphNodeGetGraph, cuGraphChildGraphNodeGetGraph)
FERRY_CALL(cudaGraphExecChildGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams)

#define FERRY_EVENT_NODE_CALLS(Kind)                                     \
  FERRY_CALL(cudaGraphAdd##Kind##Node, cuGraphAdd##Kind##Node)           \
  FERRY_CALL(cudaGraph##Kind##NodeGetEvent, cuGraph##Kind##NodeGetEvent) \
  FERRY_CALL(cudaGraph##Kind##NodeSetEvent, cuGraph##Kind##NodeSetEvent) \
  FERRY_CALL(cudaGraphExec##Kind##NodeSetEvent, cuGraphExec##Kind##NodeSetEvent)
FERRY_EVENT_NODE_CALLS(EventRecord)
FERRY_EVENT_NODE_CALLS(EventWait)

FERRY_CALL(cudaGraphAddMemAllocNode, cuGraphAddMemAllocNode)
FERRY_CALL(cudaGraphMemAllocNodeGetParams, cuGraphMemAllocNodeGetParams)
FERRY_CALL(cudaGraphAddMemFreeNode, cuGraphAddMemFreeNode)
FERRY_CALL(cudaGraphMemFreeNodeGetParams, cuGraphMemFreeNodeGetParams)
FERRY_CALL(cudaDeviceGetGraphMemAttribute, cuDeviceGetGraphMemAttribute)
FERRY_CALL(cudaDeviceSetGraphMemAttribute, cuDeviceSetGraphMemAttribute)
FERRY_CALL(cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim)

FERRY_CALL(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags)
FERRY_CALL(cudaGraphInstantiateWithParams, cuGraphInstantiateWithParams)
FERRY_EXPORT(cudaGraphInstantiateWithParams_ptsz,
             Entry<decltype(cudaGraphInstantiateWithParams), instantiatePerThread>::call)
FERRY_CALL(cudaGraphExecDestroy, cuGraphExecDestroy)
FERRY_CALL(cudaGraphExecGetFlags, cuGraphExecGetFlags)
FERRY_CALL(cudaGraphNodeGetEnabled, cuGraphNodeGetEnabled)
FERRY_CALL(cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled)
FERRY_STREAM_CALL(cudaGraphLaunch, cuGraphLaunch)
FERRY_STREAM_CALL(cudaGraphUpload, cuGraphUpload)

FERRY_CALL(cudaUserObjectCreate, cuUserObjectCreate)
FERRY_CALL(cudaUserObjectRelease, cuUserObjectRelease)
FERRY_CALL(cudaUserObjectRetain, cuUserObjectRetain)
FERRY_CALL(cudaGraphReleaseUserObject, cuGraphReleaseUserObject)
FERRY_CALL(cudaGraphRetainUserObject, cuGraphRetainUserObject)

}  // namespace ferry::cudart
