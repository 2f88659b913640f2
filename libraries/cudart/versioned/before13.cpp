// What libcudart.so.11.0 and .12 export, and .13 lacks or has in another form.
#include "libraries/cudart/context.h"
#include "libraries/cudart/entry.h"
#include "libraries/cudart/properties.h"
#include "libraries/cudart/unsupported.h"

namespace ferry::cudart {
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

}  // namespace

FERRY_DEVICE_CALL(cudaGetDeviceProperties, getDeviceProperties)

FERRY_OLD_CALL(cudaGraphAddDependencies, changeEdges<cuGraphAddDependencies>)
FERRY_OLD_CALL(cudaGraphGetEdges, listEdges)
FERRY_OLD_CALL(cudaGraphNodeGetDependencies, listNeighbours<cuGraphNodeGetDependencies>)
FERRY_OLD_CALL(cudaGraphNodeGetDependentNodes, listNeighbours<cuGraphNodeGetDependentNodes>)
FERRY_OLD_CALL(cudaGraphRemoveDependencies, changeEdges<cuGraphRemoveDependencies>)
FERRY_OLD_STREAM_CALL(cudaStreamGetCaptureInfo, captureStatus)
FERRY_OLD_STREAM_CALL(cudaStreamGetCaptureInfo_v2, captureGraph)
FERRY_OLD_STREAM_CALL(cudaStreamUpdateCaptureDependencies, updateCapture)
FERRY_OLD_CALL(cudaMemAdvise, advise)
FERRY_OLD_STREAM_CALL(cudaMemPrefetchAsync, prefetch)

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
