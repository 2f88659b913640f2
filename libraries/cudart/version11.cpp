// What only libcudart.so.11.0 exports, or exports in this form. It follows CUDA 11.8.
#include <cstddef>
#include <cstring>

#include "libraries/cudart/entry.h"
#include "libraries/cudart/textures.h"
#include "libraries/cudart/unsupported.h"

namespace ferry::cudart {

const int kRuntimeVersion = 11080;

namespace {

// Structures that have grown since.
constexpr size_t kTextureDescriptionBytes = offsetof(cudaTextureDesc, seamlessCubemap);
constexpr size_t kAttributeValueBytes = sizeof(cudaAccessPolicyWindow);

template <class Grown>
Grown widened(const void* old, size_t bytes) {
  Grown grown{};
  require(old);
  std::memcpy(&grown, old, bytes);
  return grown;
}

CUresult createPlainTexture(CUtexObject* object, const cudaResourceDesc* resource, const void* texture,
                            const cudaResourceViewDesc* view) {
  const auto description = widened<cudaTextureDesc>(texture, kTextureDescriptionBytes);
  return createTexture(object, resource, &description, view);
}

void getPlainSampling(void* texture, CUtexObject object) {
  cudaTextureDesc description;
  require(texture);
  getSampling(&description, object);
  std::memcpy(texture, &description, kTextureDescriptionBytes);
}

template <class Handle, auto get>
void getAttribute(Handle handle, CUlaunchAttributeID which, void* output) {
  CUlaunchAttributeValue value{};
  require(output);
  check(get(handle, which, &value));
  std::memcpy(output, &value, kAttributeValueBytes);
}

template <class Handle, auto set>
CUresult setAttribute(Handle handle, CUlaunchAttributeID which, const void* input) {
  const auto value = widened<CUlaunchAttributeValue>(input, kAttributeValueBytes);
  return set(handle, which, &value);
}

constexpr auto getOfNode = getAttribute<CUgraphNode, cuGraphKernelNodeGetAttribute>;
constexpr auto setOfNode = setAttribute<CUgraphNode, cuGraphKernelNodeSetAttribute>;
constexpr auto getOfStream = getAttribute<CUstream, cuStreamGetAttribute>;
constexpr auto setOfStream = setAttribute<CUstream, cuStreamSetAttribute>;

CUresult instantiate(CUgraphExec* instance, CUgraph graph, CUgraphNode* faultyNode, char* log, size_t logBytes) {
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{};
  const CUresult result = cuGraphInstantiateWithParams(instance, graph, &parameters);
  if (faultyNode) *faultyNode = parameters.hErrNode_out;
  if (log && logBytes) *log = '\0';
  return result;
}

CUresult update(CUgraphExec instance, CUgraph graph, CUgraphNode* faultyNode, CUgraphExecUpdateResult* outcome) {
  CUgraphExecUpdateResultInfo information{CU_GRAPH_EXEC_UPDATE_ERROR};
  const CUresult result = cuGraphExecUpdate(instance, graph, &information);
  if (faultyNode) *faultyNode = information.errorNode;
  if (outcome) *outcome = information.result;
  return result;
}

template <bool isPerThread>
CUresult entryPoint(const char* name, void** address, unsigned long long flags) {
  if (isPerThread && flags == cudaEnableDefault) flags = cudaEnablePerThreadDefaultStream;
  check(cuGetProcAddress(name, address, kRuntimeVersion, flags, nullptr));
  return *address ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

}  // namespace

FERRY_OLD_CALL(cudaCreateTextureObject, createPlainTexture)
FERRY_OLD_CALL(cudaCreateTextureObject_v2, createTexture)
FERRY_OLD_CALL(cudaGetTextureObjectTextureDesc, getPlainSampling)
FERRY_OLD_CALL(cudaGetTextureObjectTextureDesc_v2, getSampling)
FERRY_OLD_CALL(cudaGraphExecUpdate, update)
FERRY_OLD_CALL(cudaGraphInstantiate, instantiate)
FERRY_OLD_CALL(cudaGraphKernelNodeGetAttribute, getOfNode)
FERRY_OLD_CALL(cudaGraphKernelNodeSetAttribute, setOfNode)
FERRY_OLD_STREAM_CALL(cudaStreamGetAttribute, getOfStream)
FERRY_OLD_STREAM_CALL(cudaStreamSetAttribute, setOfStream)
FERRY_EXPORT(cudaGetDriverEntryPoint, Entry<SignatureOf<entryPoint<false>>, entryPoint<false>, Needs::Driver>::call)
FERRY_EXPORT(cudaGetDriverEntryPoint_ptsz, Entry<SignatureOf<entryPoint<true>>, entryPoint<true>, Needs::Driver>::call)
FERRY_UNSUPPORTED(cudaProfilerInitialize)

// The code that all versions share has these too. A program for CUDA 11 may use the names for functions of its own,
// which the loader's hooks would then redirect.
__asm__(R"(
.hidden __cudaGetKernel, __cudaLaunchKernel, __cudaLaunchKernel_ptsz, __cudaRegisterUnifiedTable
.hidden cudaDeviceRegisterAsyncNotification, cudaDeviceUnregisterAsyncNotification, cudaInitDevice
.hidden cudaFuncGetName, cudaFuncGetParamInfo, cudaGetKernel, cudaKernelSetAttributeForDevice
.hidden cudaGraphConditionalHandleCreate, cudaGraphExecGetFlags, cudaGraphExecNodeSetParams, cudaGraphNodeSetParams
.hidden cudaGraphInstantiateWithParams, cudaGraphInstantiateWithParams_ptsz
.hidden cudaLibraryEnumerateKernels, cudaLibraryGetGlobal, cudaLibraryGetKernel, cudaLibraryGetKernelCount
.hidden cudaLibraryGetManaged, cudaLibraryGetUnifiedFunction, cudaLibraryLoadData, cudaLibraryLoadFromFile
.hidden cudaLibraryUnload, cudaStreamBeginCaptureToGraph, cudaStreamBeginCaptureToGraph_ptsz
.hidden cudaStreamGetDevice, cudaStreamGetDevice_ptsz, cudaStreamGetId, cudaStreamGetId_ptsz
)");

}  // namespace ferry::cudart
