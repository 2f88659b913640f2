// What only libcudart.so.12 exports, or exports in this form. Its _v2 and _v3 names are CUDA 13's plain ones.
#include "libraries/cudart/context.h"
#include "libraries/cudart/entry.h"
#include "libraries/cudart/graphs.h"
#include "libraries/cudart/properties.h"
#include "libraries/cudart/unsupported.h"

namespace ferry::cudart {

const int kRuntimeVersion = 12090;

namespace {

template <auto change>
CUresult changeEdges(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count) {
  return change(graph, from, to, nullptr, count);
}

template <auto list>
CUresult listNeighbours(CUgraphNode node, CUgraphNode* neighbours, size_t* count) {
  return list(node, neighbours, nullptr, count);
}

CUresult listEdges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count) {
  return cuGraphGetEdges(graph, from, to, nullptr, count);
}

void addNodeWithPlainEdges(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                           cudaGraphNodeParams* parameters) {
  addNode(node, graph, dependencies, nullptr, count, parameters);
}

CUresult captureGraph(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                      const CUgraphNode** dependencies, size_t* count) {
  return cuStreamGetCaptureInfo(stream, status, id, graph, dependencies, nullptr, count);
}

CUresult captureStatus(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id) {
  return captureGraph(stream, status, id, nullptr, nullptr, nullptr);
}

CUresult updateCapture(CUstream stream, CUgraphNode* dependencies, size_t count, unsigned flags) {
  return cuStreamUpdateCaptureDependencies(stream, dependencies, nullptr, count, flags);
}

CUmemLocation locationOf(int device) {
  if (device == cudaCpuDeviceId) return {CU_MEM_LOCATION_TYPE_HOST};
  return {CU_MEM_LOCATION_TYPE_DEVICE, device};
}

CUresult advise(CUdeviceptr pointer, size_t size, CUmem_advise advice, int device) {
  return cuMemAdvise(pointer, size, advice, locationOf(device));
}

CUresult prefetch(CUdeviceptr pointer, size_t size, int device, CUstream stream) {
  return cuMemPrefetchAsync(pointer, size, locationOf(device), 0, stream);
}

// The driver no longer says which copy of a batch failed. This value means that the failure is no single copy's.
constexpr size_t kNoSingleCopy = SIZE_MAX;

CUresult copyBatch(CUdeviceptr* targets, CUdeviceptr* sources, size_t* sizes, size_t count,
                   CUmemcpyAttributes* attributes, size_t* firstCopies, size_t attributeCount, size_t* failed,
                   CUstream stream) {
  if (failed) *failed = kNoSingleCopy;
  return cuMemcpyBatchAsync(targets, sources, sizes, count, attributes, firstCopies, attributeCount, stream);
}

CUresult copy3DBatch(size_t count, CUDA_MEMCPY3D_BATCH_OP* copies, size_t* failed, unsigned long long flags,
                     CUstream stream) {
  if (failed) *failed = kNoSingleCopy;
  return cuMemcpy3DBatchAsync(count, copies, flags, stream);
}

// The header no longer declares these forms, so each has the parameters of its function.
template <class Result, class... Parameters>
auto signatureOf(Result (*)(Parameters...)) -> cudaError_t (*)(Parameters...);
template <auto function>
using SignatureOf = std::remove_pointer_t<decltype(signatureOf(function))>;

}  // namespace

#define FERRY_OLD_CALL(name, function) FERRY_EXPORT(name, Entry<SignatureOf<function>, function>::call)
#define FERRY_OLD_STREAM_CALL(name, function) FERRY_STREAM_CALL_AS(name, SignatureOf<function>, function)

FERRY_DEVICE_CALL(cudaGetDeviceProperties, getDeviceProperties)
FERRY_EXPORT(cudaGetDeviceProperties_v2,
             Entry<decltype(cudaGetDeviceProperties), getDeviceProperties, Needs::Driver>::call)
FERRY_OLD_CALL(cudaEventElapsedTime_v2, cuEventElapsedTime)

FERRY_OLD_CALL(cudaGraphAddDependencies, changeEdges<cuGraphAddDependencies>)
FERRY_OLD_CALL(cudaGraphAddDependencies_v2, cuGraphAddDependencies)
FERRY_OLD_CALL(cudaGraphAddNode, addNodeWithPlainEdges)
FERRY_OLD_CALL(cudaGraphAddNode_v2, addNode)
FERRY_OLD_CALL(cudaGraphGetEdges, listEdges)
FERRY_OLD_CALL(cudaGraphGetEdges_v2, cuGraphGetEdges)
FERRY_OLD_CALL(cudaGraphNodeGetDependencies, listNeighbours<cuGraphNodeGetDependencies>)
FERRY_OLD_CALL(cudaGraphNodeGetDependencies_v2, cuGraphNodeGetDependencies)
FERRY_OLD_CALL(cudaGraphNodeGetDependentNodes, listNeighbours<cuGraphNodeGetDependentNodes>)
FERRY_OLD_CALL(cudaGraphNodeGetDependentNodes_v2, cuGraphNodeGetDependentNodes)
FERRY_OLD_CALL(cudaGraphRemoveDependencies, changeEdges<cuGraphRemoveDependencies>)
FERRY_OLD_CALL(cudaGraphRemoveDependencies_v2, cuGraphRemoveDependencies)
FERRY_OLD_STREAM_CALL(cudaStreamGetCaptureInfo, captureStatus)
FERRY_OLD_STREAM_CALL(cudaStreamGetCaptureInfo_v2, captureGraph)
FERRY_OLD_STREAM_CALL(cudaStreamGetCaptureInfo_v3, cuStreamGetCaptureInfo)
FERRY_OLD_STREAM_CALL(cudaStreamUpdateCaptureDependencies, updateCapture)
FERRY_OLD_STREAM_CALL(cudaStreamUpdateCaptureDependencies_v2, cuStreamUpdateCaptureDependencies)

FERRY_OLD_CALL(cudaMemAdvise, advise)
FERRY_OLD_CALL(cudaMemAdvise_v2, cuMemAdvise)
FERRY_OLD_STREAM_CALL(cudaMemPrefetchAsync, prefetch)
FERRY_OLD_STREAM_CALL(cudaMemPrefetchAsync_v2, cuMemPrefetchAsync)
FERRY_OLD_STREAM_CALL(cudaMemcpy3DBatchAsync, copy3DBatch)
FERRY_OLD_STREAM_CALL(cudaMemcpyBatchAsync, copyBatch)

FERRY_EXPORT(cudaThreadExit, Entry<decltype(cudaDeviceReset), resetDevice, Needs::Driver>::call)
FERRY_OLD_CALL(cudaThreadGetCacheConfig, cuCtxGetCacheConfig)
FERRY_OLD_CALL(cudaThreadGetLimit, cuCtxGetLimit)
FERRY_OLD_CALL(cudaThreadSetCacheConfig, cuCtxSetCacheConfig)
FERRY_OLD_CALL(cudaThreadSetLimit, cuCtxSetLimit)
FERRY_EXPORT(cudaThreadSynchronize, Entry<decltype(cudaDeviceSynchronize), cuCtxSynchronize>::synchronize)

FERRY_UNSUPPORTED(cudaLaunchCooperativeKernelMultiDevice)
FERRY_UNSUPPORTED(cudaSetDoubleForDevice)
FERRY_UNSUPPORTED(cudaSetDoubleForHost)
FERRY_UNSUPPORTED(cudaSignalExternalSemaphoresAsync_v2)
FERRY_UNSUPPORTED(cudaSignalExternalSemaphoresAsync_v2_ptsz)
FERRY_UNSUPPORTED(cudaWaitExternalSemaphoresAsync_v2)
FERRY_UNSUPPORTED(cudaWaitExternalSemaphoresAsync_v2_ptsz)

}  // namespace ferry::cudart
