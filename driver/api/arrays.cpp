// Arrays, mipmapped arrays, and the copies that only they have.
#include "driver/api/api.h"
#include "driver/images/array.h"
#include "driver/memory/region.h"

namespace ferry::driver {
namespace {

template <class T>
std::shared_ptr<T> findInContext(typename T::Handle handle) {
  currentContext();
  return find<T>(handle);
}

// Each of these queries needs a kind of array that cannot be made.
template <class T>
[[noreturn]] void refuseForPlainArray(typename T::Handle handle, std::string_view kind) {
  findInContext<T>(handle);
  refuse(CUDA_ERROR_INVALID_VALUE, format("the array is not {}", kind));
}

// The calls that take an offset into an array copy within its first row.
CUDA_MEMCPY3D intoArray(CUarray to, size_t offset, CUmemorytype fromType, Address from, size_t bytes) {
  CUDA_MEMCPY3D shape = linearCopy(CU_MEMORYTYPE_ARRAY, 0, fromType, from, bytes);
  shape.dstArray = to;
  shape.dstXInBytes = offset;
  return shape;
}

CUDA_MEMCPY3D outOfArray(CUmemorytype toType, Address to, CUarray from, size_t offset, size_t bytes) {
  CUDA_MEMCPY3D shape = linearCopy(toType, to, CU_MEMORYTYPE_ARRAY, 0, bytes);
  shape.srcArray = from;
  shape.srcXInBytes = offset;
  return shape;
}

}  // namespace

void api::arrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  auto [width, height, format, channels] = required(shape);
  CUDA_ARRAY3D_DESCRIPTOR volume{width, height, 0, format, channels};
  array3DCreate(array, &volume);
}

void api::array3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  CUarray& result = required(array);
  result = Array::create(*currentContext(), required(shape))->handle();
}

void api::arrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR* shape, CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR volume = findInContext<Array>(array)->shape;
  required(shape) = {volume.Width, volume.Height, volume.Format, volume.NumChannels};
}

void api::array3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* shape, CUarray array) {
  required(shape) = findInContext<Array>(array)->shape;
}

void api::arrayDestroy(CUarray array) { findInContext<Array>(array)->destroy(); }

void api::arrayGetPlane(CUarray*, CUarray array, unsigned) { refuseForPlainArray<Array>(array, "planar"); }

void api::arrayGetSparseProperties(CUDA_ARRAY_SPARSE_PROPERTIES*, CUarray array) {
  refuseForPlainArray<Array>(array, "sparse");
}

void api::arrayGetMemoryRequirements(CUDA_ARRAY_MEMORY_REQUIREMENTS*, CUarray array, CUdevice) {
  refuseForPlainArray<Array>(array, "waiting to be mapped");
}

void api::mipmappedArrayCreate(CUmipmappedArray* mipmap, const CUDA_ARRAY3D_DESCRIPTOR* shape, unsigned levels) {
  CUmipmappedArray& result = required(mipmap);
  result = MipmappedArray::create(*currentContext(), required(shape), levels)->handle();
}

void api::mipmappedArrayGetLevel(CUarray* array, CUmipmappedArray handle, unsigned level) {
  auto mipmap = findInContext<MipmappedArray>(handle);
  require(level < mipmap->levels.size(), "the array has no such level");
  required(array) = mipmap->levels[level]->handle();
}

void api::mipmappedArrayDestroy(CUmipmappedArray mipmap) { findInContext<MipmappedArray>(mipmap)->destroy(); }

void api::mipmappedArrayGetSparseProperties(CUDA_ARRAY_SPARSE_PROPERTIES*, CUmipmappedArray mipmap) {
  refuseForPlainArray<MipmappedArray>(mipmap, "sparse");
}

void api::mipmappedArrayGetMemoryRequirements(CUDA_ARRAY_MEMORY_REQUIREMENTS*, CUmipmappedArray mipmap, CUdevice) {
  refuseForPlainArray<MipmappedArray>(mipmap, "waiting to be mapped");
}

void api::memcpyHtoA(CUarray to, size_t offset, const void* from, size_t bytes) {
  CUDA_MEMCPY3D shape = intoArray(to, offset, CU_MEMORYTYPE_HOST, addressOf(from), bytes);
  memcpy3D(&shape);
}

void api::memcpyHtoAAsync(CUarray to, size_t offset, const void* from, size_t bytes, CUstream stream) {
  CUDA_MEMCPY3D shape = intoArray(to, offset, CU_MEMORYTYPE_HOST, addressOf(from), bytes);
  memcpy3DAsync(&shape, stream);
}

void api::memcpyDtoA(CUarray to, size_t offset, CUdeviceptr from, size_t bytes) {
  CUDA_MEMCPY3D shape = intoArray(to, offset, CU_MEMORYTYPE_DEVICE, from, bytes);
  memcpy3D(&shape);
}

void api::memcpyAtoH(void* to, CUarray from, size_t offset, size_t bytes) {
  CUDA_MEMCPY3D shape = outOfArray(CU_MEMORYTYPE_HOST, addressOf(to), from, offset, bytes);
  memcpy3D(&shape);
}

void api::memcpyAtoHAsync(void* to, CUarray from, size_t offset, size_t bytes, CUstream stream) {
  CUDA_MEMCPY3D shape = outOfArray(CU_MEMORYTYPE_HOST, addressOf(to), from, offset, bytes);
  memcpy3DAsync(&shape, stream);
}

void api::memcpyAtoD(CUdeviceptr to, CUarray from, size_t offset, size_t bytes) {
  CUDA_MEMCPY3D shape = outOfArray(CU_MEMORYTYPE_DEVICE, to, from, offset, bytes);
  memcpy3D(&shape);
}

void api::memcpyAtoA(CUarray to, size_t toOffset, CUarray from, size_t fromOffset, size_t bytes) {
  CUDA_MEMCPY3D shape = outOfArray(CU_MEMORYTYPE_ARRAY, 0, from, fromOffset, bytes);
  shape.dstArray = to;
  shape.dstXInBytes = toOffset;
  memcpy3D(&shape);
}

}  // namespace ferry::driver
