// Linear memory: allocation, pools, and what can be asked of a pointer.
#include <cstring>
#include <iterator>

#include "libraries/cudart/entry.h"

namespace ferry::cudart {
namespace {

// Unlike the driver, the runtime allows an allocation of no bytes, and gives null for it.
bool isEmptyAllocation(void** pointer, size_t size) {
  given(pointer) = nullptr;
  return size == 0;
}

CUresult allocate(void** pointer, size_t size) {
  return isEmptyAllocation(pointer, size) ? CUDA_SUCCESS : forward(cuMemAlloc, pointer, size);
}

CUresult allocateManaged(void** pointer, size_t size, unsigned flags) {
  return isEmptyAllocation(pointer, size) ? CUDA_SUCCESS : forward(cuMemAllocManaged, pointer, size, flags);
}

CUresult allocateHostWithFlags(void** pointer, size_t size, unsigned flags) {
  return isEmptyAllocation(pointer, size) ? CUDA_SUCCESS : cuMemHostAlloc(pointer, size, flags);
}

CUresult allocateHost(void** pointer, size_t size) {
  return allocateHostWithFlags(pointer, size, cudaHostAllocDefault);
}

CUresult allocatePitched(void** pointer, size_t* pitch, size_t width, size_t height) {
  constexpr unsigned kWidestAccess = 16;
  given(pitch) = 0;
  if (isEmptyAllocation(pointer, width) || height == 0) return CUDA_SUCCESS;
  return forward(cuMemAllocPitch, pointer, pitch, width, height, kWidestAccess);
}

CUresult allocate3D(cudaPitchedPtr* result, cudaExtent extent) {
  size_t rows;
  require(!__builtin_mul_overflow(extent.height, extent.depth, &rows), cudaErrorMemoryAllocation);
  given(result) = {.xsize = extent.width, .ysize = extent.height};
  return allocatePitched(&result->ptr, &result->pitch, extent.width, rows);
}

CUresult freeDevice(CUdeviceptr pointer) { return pointer ? cuMemFree(pointer) : CUDA_SUCCESS; }
CUresult freeHost(void* pointer) { return pointer ? cuMemFreeHost(pointer) : CUDA_SUCCESS; }

void getPointerAttributes(cudaPointerAttributes* result, const void* pointer) {
  cudaPointerAttributes& out = given(result);
  unsigned type = 0, managed = 0;
  CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                  CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                  CU_POINTER_ATTRIBUTE_HOST_POINTER};
  void* values[] = {&type, &managed, &out.device, &out.devicePointer, &out.hostPointer};
  check(cuPointerGetAttributes(std::size(wanted), wanted, values, convert<CUdeviceptr>(pointer)));
  out.type = managed ? cudaMemoryTypeManaged : static_cast<cudaMemoryType>(type);
  if (out.type == cudaMemoryTypeUnregistered) out.device = cudaInvalidDeviceId;
  if (!isBefore13()) std::memset(out.reserved, 0, sizeof out.reserved);  // The older structure ends before this.
}

void getSymbolAddress(CUdeviceptr* address, const void* symbol) { given(address) = findVariable(symbol).address; }
void getSymbolSize(size_t* size, const void* symbol) { given(size) = findVariable(symbol).size; }

}  // namespace

FERRY_CALL(cudaMalloc, allocate)
FERRY_CALL(cudaMalloc3D, allocate3D)
FERRY_CALL(cudaMallocManaged, allocateManaged)
FERRY_CALL(cudaMallocPitch, allocatePitched)
FERRY_CALL(cudaFree, freeDevice)
FERRY_CALL(cudaMemGetInfo, cuMemGetInfo)

FERRY_CALL(cudaMallocHost, allocateHost)
FERRY_CALL(cudaHostAlloc, allocateHostWithFlags)
FERRY_CALL(cudaFreeHost, freeHost)
FERRY_CALL(cudaHostGetDevicePointer, cuMemHostGetDevicePointer)
FERRY_CALL(cudaHostGetFlags, cuMemHostGetFlags)
FERRY_CALL(cudaHostRegister, cuMemHostRegister)
FERRY_CALL(cudaHostUnregister, cuMemHostUnregister)

FERRY_CALL(cudaGetSymbolAddress, getSymbolAddress)
FERRY_CALL(cudaGetSymbolSize, getSymbolSize)
FERRY_CALL(cudaPointerGetAttributes, getPointerAttributes)
FERRY_CALL(cudaMemRangeGetAttribute, cuMemRangeGetAttribute)
FERRY_CALL(cudaMemRangeGetAttributes, cuMemRangeGetAttributes)

FERRY_STREAM_CALL(cudaMallocAsync, cuMemAllocAsync)
FERRY_STREAM_CALL(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync)
FERRY_STREAM_CALL(cudaFreeAsync, cuMemFreeAsync)
FERRY_CALL(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool)
FERRY_CALL(cudaDeviceGetMemPool, cuDeviceGetMemPool)
FERRY_CALL(cudaDeviceSetMemPool, cuDeviceSetMemPool)
FERRY_CALL(cudaMemPoolCreate, cuMemPoolCreate)
FERRY_CALL(cudaMemPoolDestroy, cuMemPoolDestroy)
FERRY_CALL(cudaMemPoolGetAccess, cuMemPoolGetAccess)
FERRY_CALL(cudaMemPoolGetAttribute, cuMemPoolGetAttribute)
FERRY_CALL(cudaMemPoolSetAccess, cuMemPoolSetAccess)
FERRY_CALL(cudaMemPoolSetAttribute, cuMemPoolSetAttribute)
FERRY_CALL(cudaMemPoolTrimTo, cuMemPoolTrimTo)

FERRY_CALL(cudaIpcGetMemHandle, cuIpcGetMemHandle)
FERRY_CALL(cudaIpcOpenMemHandle, cuIpcOpenMemHandle)
FERRY_CALL(cudaIpcCloseMemHandle, cuIpcCloseMemHandle)
FERRY_CALL(cudaMemPoolExportPointer, cuMemPoolExportPointer)
FERRY_CALL(cudaMemPoolExportToShareableHandle, cuMemPoolExportToShareableHandle)
FERRY_CALL(cudaMemPoolImportFromShareableHandle, cuMemPoolImportFromShareableHandle)
FERRY_CALL(cudaMemPoolImportPointer, cuMemPoolImportPointer)

}  // namespace ferry::cudart
