// What only libcudart.so.12 exports, or exports in this form. Its _v2 and _v3 names are CUDA 13's plain ones.
#include "libraries/cudart/entry.h"
#include "libraries/cudart/graphs.h"
#include "libraries/cudart/properties.h"

namespace ferry::cudart {

const int kRuntimeVersion = 12090;

namespace {

void addNodeWithPlainEdges(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                           cudaGraphNodeParams* parameters) {
  addNode(node, graph, dependencies, nullptr, count, parameters);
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

}  // namespace

FERRY_EXPORT(cudaGetDeviceProperties_v2,
             Entry<decltype(cudaGetDeviceProperties), getDeviceProperties, Needs::Driver>::call)
FERRY_OLD_CALL(cudaEventElapsedTime_v2, cuEventElapsedTime)

FERRY_OLD_CALL(cudaGraphAddDependencies_v2, cuGraphAddDependencies)
FERRY_OLD_CALL(cudaGraphAddNode, addNodeWithPlainEdges)
FERRY_OLD_CALL(cudaGraphAddNode_v2, addNode)
FERRY_OLD_CALL(cudaGraphGetEdges_v2, cuGraphGetEdges)
FERRY_OLD_CALL(cudaGraphNodeGetDependencies_v2, cuGraphNodeGetDependencies)
FERRY_OLD_CALL(cudaGraphNodeGetDependentNodes_v2, cuGraphNodeGetDependentNodes)
FERRY_OLD_CALL(cudaGraphRemoveDependencies_v2, cuGraphRemoveDependencies)
FERRY_OLD_STREAM_CALL(cudaStreamGetCaptureInfo_v3, cuStreamGetCaptureInfo)
FERRY_OLD_STREAM_CALL(cudaStreamUpdateCaptureDependencies_v2, cuStreamUpdateCaptureDependencies)

FERRY_OLD_CALL(cudaMemAdvise_v2, cuMemAdvise)
FERRY_OLD_STREAM_CALL(cudaMemPrefetchAsync_v2, cuMemPrefetchAsync)
FERRY_OLD_STREAM_CALL(cudaMemcpy3DBatchAsync, copy3DBatch)
FERRY_OLD_STREAM_CALL(cudaMemcpyBatchAsync, copyBatch)

}  // namespace ferry::cudart
