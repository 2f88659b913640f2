// The calls that libcudart.so.12 and .13 have in one form, and .11.0 in another.
#include "libraries/cudart/entry.h"
#include "libraries/cudart/textures.h"

namespace ferry::cudart {
namespace {

template <bool isPerThread>
CUresult entryPointOfVersion(const char* name, void** address, unsigned version, unsigned long long flags,
                             CUdriverProcAddressQueryResult* found) {
  if (isPerThread && flags == cudaEnableDefault) flags = cudaEnablePerThreadDefaultStream;
  return cuGetProcAddress(name, address, static_cast<int>(version), flags, found);
}

template <bool isPerThread>
CUresult entryPoint(const char* name, void** address, unsigned long long flags, CUdriverProcAddressQueryResult* found) {
  return entryPointOfVersion<isPerThread>(name, address, kRuntimeVersion, flags, found);
}

}  // namespace

FERRY_DEVICE_CALL(cudaGetDriverEntryPoint, entryPoint<false>)
FERRY_DEVICE_CALL(cudaGetDriverEntryPointByVersion, entryPointOfVersion<false>)
FERRY_EXPORT(cudaGetDriverEntryPoint_ptsz,
             Entry<decltype(cudaGetDriverEntryPoint), entryPoint<true>, Needs::Driver>::call)
FERRY_EXPORT(cudaGetDriverEntryPointByVersion_ptsz,
             Entry<decltype(cudaGetDriverEntryPointByVersion), entryPointOfVersion<true>, Needs::Driver>::call)

FERRY_CALL(cudaCreateTextureObject, createTexture)
FERRY_CALL(cudaGetTextureObjectTextureDesc, getSampling)
FERRY_CALL(cudaGraphExecUpdate, cuGraphExecUpdate)
FERRY_CALL(cudaGraphInstantiate, cuGraphInstantiateWithFlags)
FERRY_CALL(cudaGraphKernelNodeGetAttribute, cuGraphKernelNodeGetAttribute)
FERRY_CALL(cudaGraphKernelNodeSetAttribute, cuGraphKernelNodeSetAttribute)
FERRY_STREAM_CALL(cudaStreamGetAttribute, cuStreamGetAttribute)
FERRY_STREAM_CALL(cudaStreamSetAttribute, cuStreamSetAttribute)

}  // namespace ferry::cudart
