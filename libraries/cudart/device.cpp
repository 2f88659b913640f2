// Versions, devices and their limits, and peers.
#include "libraries/cudart/context.h"
#include "libraries/cudart/entry.h"

namespace ferry::cudart {
namespace {

void getRuntimeVersion(int* version) { given(version) = kRuntimeVersion; }

CUresult enablePeerAccess(int peer, unsigned flags) {
  require(peer != currentDevice(), cudaErrorInvalidDevice);
  return cuCtxEnablePeerAccess(primaryContext(peer), flags);
}

CUresult disablePeerAccess(int peer) { return cuCtxDisablePeerAccess(primaryContext(peer)); }

// These calls only mark a region for a profiler, if one is attached.
cudaError_t markForProfiler() { return cudaSuccess; }

}  // namespace

FERRY_PLAIN_CALL(cudaDriverGetVersion, cuDriverGetVersion)
FERRY_PLAIN_CALL(cudaRuntimeGetVersion, getRuntimeVersion)
FERRY_EXPORT(cudaProfilerStart, markForProfiler)
FERRY_EXPORT(cudaProfilerStop, markForProfiler)

FERRY_DEVICE_CALL(cudaDeviceGetAttribute, cuDeviceGetAttribute)
FERRY_DEVICE_CALL(cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId)
FERRY_DEVICE_CALL(cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId)

FERRY_SYNCHRONIZING_CALL(cudaDeviceSynchronize, cuCtxSynchronize)
FERRY_CALL(cudaDeviceGetLimit, cuCtxGetLimit)
FERRY_CALL(cudaDeviceSetLimit, cuCtxSetLimit)
FERRY_CALL(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig)
FERRY_CALL(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig)
FERRY_CALL(cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig)
FERRY_CALL(cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig)
FERRY_CALL(cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange)
FERRY_CALL(cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache)

FERRY_DEVICE_CALL(cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer)
FERRY_DEVICE_CALL(cudaDeviceGetP2PAttribute, cuDeviceGetP2PAttribute)
FERRY_CALL(cudaDeviceEnablePeerAccess, enablePeerAccess)
FERRY_CALL(cudaDeviceDisablePeerAccess, disablePeerAccess)

}  // namespace ferry::cudart
