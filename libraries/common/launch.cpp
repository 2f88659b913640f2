#include "libraries/common/launch.h"

namespace ferry::libraries {
namespace {

CUcontext currentContext() {
  CUcontext context = nullptr;
  check(cuCtxGetCurrent(&context), Cause::NotInitialized);
  return context;
}

// More than 48 KiB must be asked for.
void allowSharedBytes(CUkernel kernel, unsigned bytes) {
  constexpr unsigned kWithoutAsking = 48 << 10;
  if (bytes <= kWithoutAsking) return;
  CUdevice device = 0;
  check(cuCtxGetDevice(&device));
  check(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(bytes), kernel, device));
}

}  // namespace

// Threads that race each load it, and the first to finish wins.
CUkernel KernelSet::find(const std::string& name) {
  if (!library_) {
    CUlibrary loaded = nullptr, none = nullptr;
    check(cuLibraryLoadData(&loaded, ptx_, nullptr, nullptr, 0, nullptr, nullptr, 0));
    if (!library_.compare_exchange_strong(none, loaded)) cuLibraryUnload(loaded);
  }
  CUkernel kernel = nullptr;
  const CUresult result = cuLibraryGetKernel(&kernel, library_, name.c_str());
  if (result == CUDA_ERROR_NOT_FOUND) return nullptr;
  check(result);
  return kernel;
}

void launchKernel(CUkernel kernel, const LaunchShape& shape, CUstream stream, const void* argument) {
  const auto& [grid, block, sharedBytes] = shape;
  if (grid.volume() == 0) return;
  allowSharedBytes(kernel, sharedBytes);
  void* arguments[] = {const_cast<void*>(argument)};
  check(cuLaunchKernel(reinterpret_cast<CUfunction>(kernel), grid.x, grid.y, grid.z, block.x, block.y, block.z,
                       sharedBytes, stream, arguments, nullptr));
}

CUcontext implicitContext() {
  check(cuInit(0), Cause::NotInitialized);
  CUcontext context = currentContext();
  if (context) return context;
  check(cuDevicePrimaryCtxRetain(&context, 0), Cause::NotInitialized);
  check(cuCtxSetCurrent(context), Cause::NotInitialized);
  return context;
}

void bindContextIfNone(CUcontext context) {
  if (!currentContext()) check(cuCtxSetCurrent(context), Cause::NotInitialized);
}

bool isCapturing(CUstream stream) {
  CUstreamCaptureStatus status{};
  check(cuStreamIsCapturing(stream, &status));
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

size_t bytesOf(std::initializer_list<Size> factors) {
  size_t product = 1;
  for (Size factor : factors) require(!__builtin_mul_overflow(product, factor, &product), Cause::OutOfMemory);
  return product;
}

Scratch::Scratch(CUstream stream, size_t bytes, CUdeviceptr workspace, size_t workspaceBytes)
    : address_(workspace), stream_(stream), isAllocated_(bytes > workspaceBytes) {
  if (isAllocated_) check(cuMemAllocAsync(&address_, bytes, stream_));
}

Scratch::~Scratch() {
  if (isAllocated_) cuMemFreeAsync(address_, stream_);
}

}  // namespace ferry::libraries
