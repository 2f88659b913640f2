// What only libcudart.so.13 exports, or exports in this form.
#include "libraries/cudart/entry.h"
#include "libraries/cudart/graphs.h"
#include "libraries/cudart/properties.h"
#include "libraries/cudart/unsupported.h"

namespace ferry::cudart {

const int kRuntimeVersion = 13000;

FERRY_DEVICE_CALL(cudaGetDeviceProperties, getDeviceProperties)
FERRY_DEVICE_CALL(cudaDeviceGetHostAtomicCapabilities, cuDeviceGetHostAtomicCapabilities)
FERRY_DEVICE_CALL(cudaDeviceGetP2PAtomicCapabilities, cuDeviceGetP2PAtomicCapabilities)

FERRY_CALL(cudaGraphAddDependencies, cuGraphAddDependencies)
FERRY_CALL(cudaGraphAddNode, addNode)
FERRY_CALL(cudaGraphGetEdges, cuGraphGetEdges)
FERRY_CALL(cudaGraphNodeGetDependencies, cuGraphNodeGetDependencies)
FERRY_CALL(cudaGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes)
FERRY_CALL(cudaGraphRemoveDependencies, cuGraphRemoveDependencies)
FERRY_STREAM_CALL(cudaStreamGetCaptureInfo, cuStreamGetCaptureInfo)
FERRY_STREAM_CALL(cudaStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies)

FERRY_CALL(cudaMemAdvise, cuMemAdvise)
FERRY_CALL(cudaMemGetDefaultMemPool, cuMemGetDefaultMemPool)
FERRY_CALL(cudaMemGetMemPool, cuMemGetMemPool)
FERRY_CALL(cudaMemSetMemPool, cuMemSetMemPool)
FERRY_STREAM_CALL(cudaMemDiscardAndPrefetchBatchAsync, cuMemDiscardAndPrefetchBatchAsync)
FERRY_STREAM_CALL(cudaMemDiscardBatchAsync, cuMemDiscardBatchAsync)
FERRY_STREAM_CALL(cudaMemPrefetchAsync, cuMemPrefetchAsync)
FERRY_STREAM_CALL(cudaMemPrefetchBatchAsync, cuMemPrefetchBatchAsync)
FERRY_STREAM_CALL(cudaMemcpy3DBatchAsync, cuMemcpy3DBatchAsync)
FERRY_STREAM_CALL(cudaMemcpyBatchAsync, cuMemcpyBatchAsync)

FERRY_DEVICE_CALL(cudaLogsCurrent, cuLogsCurrent)
FERRY_DEVICE_CALL(cudaLogsDumpToFile, cuLogsDumpToFile)
FERRY_DEVICE_CALL(cudaLogsDumpToMemory, cuLogsDumpToMemory)
FERRY_DEVICE_CALL(cudaLogsRegisterCallback, cuLogsRegisterCallback)
FERRY_DEVICE_CALL(cudaLogsUnregisterCallback, cuLogsUnregisterCallback)

FERRY_UNSUPPORTED(__cudaGetProcAddress)  // In no public header.

}  // namespace ferry::cudart
