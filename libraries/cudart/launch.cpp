// Launches, and what can be asked of a kernel or a library.
#include <array>
#include <cstddef>
#include <cstring>
#include <limits>
#include <utility>

#include "libraries/cudart/context.h"
#include "libraries/cudart/entry.h"
#include "libraries/cudart/references.h"

namespace ferry::cudart {
namespace {

// A launch's <<<...>>> is pushed before its arguments are evaluated, and those may launch kernels too. The array is
// fixed because a thread's vector would be gone when the program's static destructors launch.
struct PendingLaunches {
  struct Configuration {
    uint3 grid, block;
    size_t sharedBytes;
    cudaStream_t stream;
  };
  std::array<Configuration, 32> stack;
  size_t depth;
};
thread_local PendingLaunches pending;

cudaError_t pushConfiguration(dim3 grid, dim3 block, size_t sharedBytes, cudaStream_t stream) {
  if (pending.depth == pending.stack.size()) return remember(cudaErrorMemoryAllocation);
  pending.stack[pending.depth++] = {grid, block, sharedBytes, stream};
  return cudaSuccess;
}

cudaError_t popConfiguration(dim3* grid, dim3* block, size_t* sharedBytes, cudaStream_t* stream) {
  if (pending.depth == 0) return remember(cudaErrorMissingConfiguration);
  const auto& top = pending.stack[--pending.depth];
  *grid = top.grid, *block = top.block, *sharedBytes = top.sharedBytes, *stream = top.stream;
  return cudaSuccess;
}

// nvcc's stubs keep this handle and pass it to __cudaLaunchKernel alone, so it can be the stub itself.
cudaError_t getLaunchHandle(const void** handle, const void* entry) {
  *handle = entry;
  return cudaSuccess;
}

// The driver takes a kernel in place of a function, and then picks the stream's context itself.
CUfunction launchable(const void* entry) {
  require(entry, cudaErrorInvalidDeviceFunction);
  CUkernel kernel = findKernel(entry);
  if (auto apply = applyBoundReferences.load()) apply();
  return std::bit_cast<CUfunction>(kernel ? kernel : entry);
}

unsigned narrowSharedBytes(size_t bytes) {
  require(bytes <= std::numeric_limits<unsigned>::max());
  return static_cast<unsigned>(bytes);
}

bool fitsDevice(dim3 grid, dim3 block) {
  const std::pair<uint64_t, CUdevice_attribute> limits[] = {
      {grid.x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
      {grid.y, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y},
      {grid.z, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z},
      {block.x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X},
      {block.y, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y},
      {block.z, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z},
      {uint64_t{block.x} * block.y * block.z, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK}};
  for (auto [value, attribute] : limits) {
    int most;
    check(cuDeviceGetAttribute(&most, attribute, currentDevice()));
    if (value == 0 || value > static_cast<uint64_t>(most)) return false;
  }
  return true;
}

// Before CUDA 13 there is an error of its own for a shape that no kernel could have.
CUresult launchResult(CUresult result, dim3 grid, dim3 block) {
  if (result == CUDA_ERROR_INVALID_VALUE && isBefore13())
    require(fitsDevice(grid, block), cudaErrorInvalidConfiguration);
  return result;
}

CUresult launch(const void* entry, dim3 grid, dim3 block, void** arguments, size_t sharedBytes, CUstream stream) {
  return launchResult(cuLaunchKernel(launchable(entry), grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                     narrowSharedBytes(sharedBytes), stream, arguments, nullptr),
                      grid, block);
}

// A null kernel is the program's mistake, and no failure to load one.
template <auto function, class... Arguments>
cudaError_t enterLaunch(const void* entry, Arguments... arguments) {
  cudaError_t status = enter(Needs::Context, [&] { return function(entry, arguments...); });
  return status == cudaSuccess || !entry ? status : deferIfUntranslated(status);
}

// For a launch that asks for a feature, such as clusters. If only that is refused, the program may do without.
template <auto function, class... Arguments>
cudaError_t enterSpecialLaunch(const void* entry, Arguments... arguments) {
  cudaError_t status = enter(Needs::Context, [&] { return function(entry, arguments...); });
  if (status == cudaSuccess || !entry) return status;
  auto load = [&] { return cuFuncLoad(findFunction(entry)); };
  return status == cudaErrorNotSupported && enter(Needs::Context, load) == cudaSuccess ? status
                                                                                       : deferIfUntranslated(status);
}

bool isDefaultStream(cudaStream_t stream) {
  return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

// The fast path of <<<...>>> is one call of the driver. A cached kernel shows that the driver has started, and a
// default stream makes the driver check the thread's context. If it has none, the general path provides one.
cudaError_t launchKernel(const void* entry, dim3 grid, dim3 block, void** arguments, size_t sharedBytes,
                         cudaStream_t stream) {
  CUkernel kernel = cachedKernel(entry);
  if (kernel && isDefaultStream(stream) && std::in_range<unsigned>(sharedBytes) && !applyBoundReferences.load()) {
    CUresult result = cuLaunchKernel(std::bit_cast<CUfunction>(kernel), grid.x, grid.y, grid.z, block.x, block.y,
                                     block.z, static_cast<unsigned>(sharedBytes), stream, arguments, nullptr);
    if (result == CUDA_SUCCESS) return cudaSuccess;
    if (result != CUDA_ERROR_INVALID_CONTEXT && result != CUDA_ERROR_CONTEXT_IS_DESTROYED) {
      return deferIfUntranslated(enter(Needs::Nothing, [&] { return launchResult(result, grid, block); }));
    }
  }
  return enterLaunch<launch>(entry, grid, block, arguments, sharedBytes, stream);
}

CUresult launchCooperative(const void* entry, dim3 grid, dim3 block, void** arguments, size_t sharedBytes,
                           CUstream stream) {
  return launchResult(cuLaunchCooperativeKernel(launchable(entry), grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                                narrowSharedBytes(sharedBytes), stream, arguments),
                      grid, block);
}

cudaError_t launchCooperativeKernel(const void* entry, dim3 grid, dim3 block, void** arguments, size_t sharedBytes,
                                    cudaStream_t stream) {
  return enterSpecialLaunch<launchCooperative>(entry, grid, block, arguments, sharedBytes, stream);
}

CUlaunchConfig toDriverConfig(const cudaLaunchConfig_t* config) {
  auto [grid, block, sharedBytes, stream, attributes, attributeCount] = given(config);
  return {grid.x,
          grid.y,
          grid.z,
          block.x,
          block.y,
          block.z,
          narrowSharedBytes(sharedBytes),
          stream,
          convert<CUlaunchAttribute*>(attributes),
          attributeCount};
}

CUresult launchConfigured(const void* entry, const cudaLaunchConfig_t* config, void** arguments, bool isPerThread) {
  CUlaunchConfig converted = toDriverConfig(config);
  if (isPerThread) converted.hStream = perThread(converted.hStream);
  return launchResult(cuLaunchKernelEx(&converted, launchable(entry), arguments, nullptr), config->gridDim,
                      config->blockDim);
}

template <bool isPerThread>
cudaError_t launchKernelEx(const cudaLaunchConfig_t* config, const void* entry, void** arguments) {
  return enterSpecialLaunch<launchConfigured>(entry, config, arguments, isPerThread);
}

template <decltype(cudaLaunchKernel) function>
cudaError_t launchPerThread(const void* entry, dim3 grid, dim3 block, void** arguments, size_t sharedBytes,
                            cudaStream_t stream) {
  return function(entry, grid, block, arguments, sharedBytes, perThread(stream));
}

void getFunctionAttributes(cudaFuncAttributes* attributes, CUfunction function) {
  auto get = [&](CUfunction_attribute attribute) {
    int value;
    check(cuFuncGetAttribute(&value, attribute, function));
    return value;
  };
  const cudaFuncAttributes all{
      .sharedSizeBytes = static_cast<size_t>(get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)),
      .constSizeBytes = static_cast<size_t>(get(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)),
      .localSizeBytes = static_cast<size_t>(get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)),
      .maxThreadsPerBlock = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .numRegs = get(CU_FUNC_ATTRIBUTE_NUM_REGS),
      .ptxVersion = get(CU_FUNC_ATTRIBUTE_PTX_VERSION),
      .binaryVersion = get(CU_FUNC_ATTRIBUTE_BINARY_VERSION),
      .cacheModeCA = get(CU_FUNC_ATTRIBUTE_CACHE_MODE_CA),
      .maxDynamicSharedSizeBytes = get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
      .preferredShmemCarveout = get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT),
      .clusterDimMustBeSet = get(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET),
      .requiredClusterWidth = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
      .requiredClusterHeight = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
      .requiredClusterDepth = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH),
      .clusterSchedulingPolicyPreference = get(CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE),
      .nonPortableClusterSizeAllowed = get(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)};
  std::memcpy(&given(attributes), &all, isBefore12() ? offsetof(cudaFuncAttributes, clusterDimMustBeSet) : sizeof all);
}

void getFunction(CUfunction* result, CUfunction function) { given(result) = function; }

void getKernel(CUkernel* result, const void* entry) {
  CUkernel kernel = findKernel(entry);
  require(kernel, cudaErrorInvalidDeviceFunction);
  given(result) = kernel;
}

CUresult setKernelAttribute(CUkernel kernel, CUfunction_attribute attribute, int value, int device) {
  return cuKernelSetAttribute(attribute, value, kernel, device);
}

}  // namespace

FERRY_EXPORT(__cudaPushCallConfiguration, pushConfiguration)
FERRY_EXPORT(__cudaPopCallConfiguration, popConfiguration)
FERRY_EXPORT(__cudaGetKernel, getLaunchHandle)

#define FERRY_LAUNCH(name, ...) FERRY_EXPORT(name, __VA_ARGS__) FERRY_EXPORT(name##_ptsz, launchPerThread<__VA_ARGS__>)
FERRY_LAUNCH(__cudaLaunchKernel, launchKernel)
FERRY_LAUNCH(cudaLaunchKernel, launchKernel)
FERRY_LAUNCH(cudaLaunchCooperativeKernel, launchCooperativeKernel)
FERRY_EXPORT(cudaLaunchKernelExC, launchKernelEx<false>)
FERRY_EXPORT(cudaLaunchKernelExC_ptsz, launchKernelEx<true>)
FERRY_STREAM_CALL(cudaLaunchHostFunc, cuLaunchHostFunc)

FERRY_CALL(cudaFuncGetAttributes, getFunctionAttributes)
FERRY_CALL(cudaFuncGetName, cuFuncGetName)
FERRY_CALL(cudaFuncGetParamInfo, cuFuncGetParamInfo)
FERRY_CALL(cudaFuncSetAttribute, cuFuncSetAttribute)
FERRY_CALL(cudaFuncSetCacheConfig, cuFuncSetCacheConfig)
FERRY_CALL(cudaFuncSetSharedMemConfig, cuFuncSetSharedMemConfig)
FERRY_CALL(cudaGetFuncBySymbol, getFunction)
FERRY_CALL(cudaGetKernel, getKernel)
FERRY_CALL(cudaKernelSetAttributeForDevice, setKernelAttribute)

FERRY_CALL(cudaOccupancyAvailableDynamicSMemPerBlock, cuOccupancyAvailableDynamicSMemPerBlock)
FERRY_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, cuOccupancyMaxActiveBlocksPerMultiprocessor)
FERRY_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)

FERRY_CALL(cudaLibraryEnumerateKernels, cuLibraryEnumerateKernels)
FERRY_CALL(cudaLibraryGetGlobal, cuLibraryGetGlobal)
FERRY_CALL(cudaLibraryGetKernel, cuLibraryGetKernel)
FERRY_CALL(cudaLibraryGetKernelCount, cuLibraryGetKernelCount)
FERRY_CALL(cudaLibraryGetManaged, cuLibraryGetManaged)
FERRY_CALL(cudaLibraryLoadData, cuLibraryLoadData)
FERRY_CALL(cudaLibraryLoadFromFile, cuLibraryLoadFromFile)
FERRY_CALL(cudaLibraryUnload, cuLibraryUnload)

}  // namespace ferry::cudart
