// Copies and fills.
#include <algorithm>

#include "libraries/cudart/context.h"
#include "libraries/cudart/copy_description.h"
#include "libraries/cudart/entry.h"
#include "libraries/cudart/formats.h"

namespace ferry::cudart {
namespace {

template <auto blocking, auto queued, class... Arguments>
CUresult issue(Ordering stream, Arguments... arguments) {
  return stream ? forward(queued, arguments..., *stream) : forward(blocking, arguments...);
}

CUresult copy(void* target, const void* source, size_t size, cudaMemcpyKind kind, Ordering stream) {
  switch (kind) {
    case cudaMemcpyHostToDevice: return issue<cuMemcpyHtoD, cuMemcpyHtoDAsync>(stream, target, source, size);
    case cudaMemcpyDeviceToHost: return issue<cuMemcpyDtoH, cuMemcpyDtoHAsync>(stream, target, source, size);
    case cudaMemcpyDeviceToDevice: return issue<cuMemcpyDtoD, cuMemcpyDtoDAsync>(stream, target, source, size);
    case cudaMemcpyHostToHost:
    case cudaMemcpyDefault: return issue<cuMemcpy, cuMemcpyAsync>(stream, target, source, size);
  }
  throw cudaErrorInvalidMemcpyDirection;
}

CUresult copyToSymbol(const void* symbol, const void* source, size_t size, size_t offset, cudaMemcpyKind kind,
                      Ordering stream) {
  return copy(targetSymbol(symbol, size, offset, kind), source, size, kind, stream);
}

CUresult copyFromSymbol(void* target, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                        Ordering stream) {
  return copy(target, sourceSymbol(symbol, size, offset, kind), size, kind, stream);
}

CUresult copyPeer(void* target, int targetDevice, const void* source, int sourceDevice, size_t size, Ordering stream) {
  return issue<cuMemcpyPeer, cuMemcpyPeerAsync>(stream, target, primaryContext(targetDevice), source,
                                                primaryContext(sourceDevice), size);
}

CUresult copyBox(const CUDA_MEMCPY3D& box, Ordering stream) {
  if (box.WidthInBytes == 0 || box.Height == 0 || box.Depth == 0) return CUDA_SUCCESS;
  return issue<cuMemcpy3D, cuMemcpy3DAsync>(stream, &box);
}

CUresult copyRows(Place target, Place source, size_t width, size_t height, Ordering stream) {
  for (Place* place : {&target, &source}) {
    if (place->type == CU_MEMORYTYPE_ARRAY || height == 0) continue;
    if (height == 1 && place->pitch == 0) place->pitch = width;
    require(place->pitch >= width, height == 1 ? cudaErrorInvalidValue : cudaErrorInvalidPitchValue);
    place->height = height;
  }
  return copyBox(describeCopy(target, source, {width, height, 1}), stream);
}

CUresult copy2D(void* target, size_t targetPitch, const void* source, size_t sourcePitch, size_t width, size_t height,
                cudaMemcpyKind kind, Ordering stream) {
  return copyRows(targetAt(target, targetPitch, kind), sourceAt(source, sourcePitch, kind), width, height, stream);
}

CUresult copy2DToArray(CUarray target, size_t x, size_t y, const void* source, size_t pitch, size_t width,
                       size_t height, cudaMemcpyKind kind, Ordering stream) {
  return copyRows(targetIn(target, x, y, kind), sourceAt(source, pitch, kind), width, height, stream);
}

CUresult copy2DFromArray(void* target, size_t pitch, CUarray source, size_t x, size_t y, size_t width, size_t height,
                         cudaMemcpyKind kind, Ordering stream) {
  return copyRows(targetAt(target, pitch, kind), sourceIn(source, x, y, kind), width, height, stream);
}

CUresult copy2DArrayToArray(CUarray target, size_t targetX, size_t targetY, CUarray source, size_t sourceX,
                            size_t sourceY, size_t width, size_t height, cudaMemcpyKind kind, Ordering stream) {
  return copyRows(targetIn(target, targetX, targetY, kind), sourceIn(source, sourceX, sourceY, kind), width, height,
                  stream);
}

// One end of a copy that treats an array as its rows laid end to end.
class Run {
 public:
  Run(const Place& start, size_t size) : place_(start) {
    if (start.type != CU_MEMORYTYPE_ARRAY) return;
    CUDA_ARRAY3D_DESCRIPTOR array = describeArray(start.array);
    size_t rows = std::max<size_t>(array.Height, 1);
    rowBytes_ = array.Width * texelBytes(start.array);
    require(start.xBytes < rowBytes_ && start.y < rows && size <= (rows - start.y) * rowBytes_ - start.xBytes);
  }

  size_t leftInRow() const { return rowBytes_ ? rowBytes_ - place_.xBytes : SIZE_MAX; }
  bool hasRowsOf(size_t width) const { return rowBytes_ == 0 || rowBytes_ == width; }

  // The place of the next rows, which it then moves past.
  Place take(size_t width, size_t height) {
    Place taken = place_;
    if (rowBytes_) {
      size_t end = place_.xBytes + width * height;
      place_.xBytes = end % rowBytes_;
      place_.y += end / rowBytes_;
    } else {
      taken.pitch = width;
      place_.pointer = static_cast<const char*>(place_.pointer) + width * height;
    }
    return taken;
  }

 private:
  Place place_;
  size_t rowBytes_ = 0;  // Zero for linear memory.
};

void copyRun(const Place& targetStart, const Place& sourceStart, size_t size, Ordering stream) {
  for (Run target(targetStart, size), source(sourceStart, size); size > 0;) {
    size_t width = std::min({size, target.leftInRow(), source.leftInRow()});
    size_t height = target.hasRowsOf(width) && source.hasRowsOf(width) ? size / width : 1;
    check(copyRows(target.take(width, height), source.take(width, height), width, height, stream));
    size -= width * height;
  }
}

void copyToArray(CUarray target, size_t x, size_t y, const void* source, size_t size, cudaMemcpyKind kind,
                 Ordering stream) {
  copyRun(targetIn(target, x, y, kind), sourceAt(source, 0, kind), size, stream);
}

void copyFromArray(void* target, CUarray source, size_t x, size_t y, size_t size, cudaMemcpyKind kind,
                   Ordering stream) {
  copyRun(targetAt(target, 0, kind), sourceIn(source, x, y, kind), size, stream);
}

void copyArrayToArray(CUarray target, size_t targetX, size_t targetY, CUarray source, size_t sourceX, size_t sourceY,
                      size_t size, cudaMemcpyKind kind, Ordering stream) {
  copyRun(targetIn(target, targetX, targetY, kind), sourceIn(source, sourceX, sourceY, kind), size, stream);
}

CUresult copy3D(const cudaMemcpy3DParms* parameters, Ordering stream) {
  return copyBox(describeCopy(given(parameters)), stream);
}

CUresult copy3DPeer(const cudaMemcpy3DPeerParms* parameters, Ordering stream) {
  const cudaMemcpy3DPeerParms& peer = given(parameters);
  auto box = std::bit_cast<CUDA_MEMCPY3D_PEER>(
      describeCopy({peer.srcArray, peer.srcPos, peer.srcPtr, peer.dstArray, peer.dstPos, peer.dstPtr, peer.extent,
                    cudaMemcpyDeviceToDevice}));
  box.srcContext = primaryContext(peer.srcDevice);
  box.dstContext = primaryContext(peer.dstDevice);
  return issue<cuMemcpy3DPeer, cuMemcpy3DPeerAsync>(stream, &box);
}

CUresult fill(void* target, uint8_t value, size_t size, Ordering stream) {
  return size == 0 ? CUDA_SUCCESS : issue<cuMemsetD8, cuMemsetD8Async>(stream, target, value, size);
}

CUresult fill2D(void* target, size_t pitch, uint8_t value, size_t width, size_t height, Ordering stream) {
  if (width == 0 || height == 0) return CUDA_SUCCESS;
  return issue<cuMemsetD2D8, cuMemsetD2D8Async>(stream, target, pitch, value, width, height);
}

void fill3D(cudaPitchedPtr target, uint8_t value, cudaExtent extent, Ordering stream) {
  require(extent.height <= target.ysize || extent.depth <= 1);
  if (extent.height == target.ysize) extent = {extent.width, extent.height * extent.depth, 1};
  for (size_t z = 0; z < extent.depth; ++z) {
    void* slice = static_cast<char*>(target.ptr) + z * target.pitch * target.ysize;
    check(fill2D(slice, target.pitch, value, extent.width, extent.height, stream));
  }
}

}  // namespace

FERRY_COPY(cudaMemcpy, copy)
FERRY_COPY(cudaMemcpy2D, copy2D)
FERRY_COPY(cudaMemcpy2DFromArray, copy2DFromArray)
FERRY_COPY(cudaMemcpy2DToArray, copy2DToArray)
FERRY_COPY(cudaMemcpy3D, copy3D)
FERRY_COPY(cudaMemcpy3DPeer, copy3DPeer)
FERRY_COPY(cudaMemcpyFromArray, copyFromArray)
FERRY_COPY(cudaMemcpyFromSymbol, copyFromSymbol)
FERRY_COPY(cudaMemcpyToArray, copyToArray)
FERRY_COPY(cudaMemcpyToSymbol, copyToSymbol)
FERRY_BLOCKING_COPY(cudaMemcpy2DArrayToArray, copy2DArrayToArray)
FERRY_BLOCKING_COPY(cudaMemcpyArrayToArray, copyArrayToArray)
FERRY_EXPORT(cudaMemcpyPeer, Transfer<decltype(cudaMemcpyPeer), copyPeer>::blockingCopy)
FERRY_EXPORT(cudaMemcpyPeerAsync, Transfer<decltype(cudaMemcpyPeer), copyPeer>::queued)

FERRY_FILL(cudaMemset, fill)
FERRY_FILL(cudaMemset2D, fill2D)
FERRY_FILL(cudaMemset3D, fill3D)

}  // namespace ferry::cudart
