// Copies and fills. Each call only describes its work; memory/copy.cpp and memory/fill.cpp check and do it.
#include <optional>
#include <tuple>

#include "driver/api/api.h"
#include "driver/api/batches.h"
#include "driver/core/context.h"
#include "driver/images/array.h"
#include "driver/memory/region.h"
#include "driver/memory/sizes.h"
#include "driver/stream/command.h"

namespace ferry::driver {
namespace {

constexpr CUmemorytype kHost = CU_MEMORYTYPE_HOST, kDevice = CU_MEMORYTYPE_DEVICE, kUnified = CU_MEMORYTYPE_UNIFIED;

void copyAndWait(const CUDA_MEMCPY3D& shape) { submit(nullptr, Copy{shape, Completion::Synchronous}); }
void copyInStream(const CUDA_MEMCPY3D& shape, CUstream stream) {
  submit(stream, Copy{shape, Completion::Asynchronous});
}

// Most copies are of consecutive bytes between two of the device's allocations. Unless it is watched, such a copy needs
// no command, and no more checks than these.
void copyInStream(CUmemorytype toType, Address to, CUmemorytype fromType, Address from, size_t bytes, CUstream handle) {
  auto stream = findStream(handle);
  const Device& device = stream->context().device;
  const MemoryMap& memory = memoryMap();
  if (!bytes || commandsAreWatched() || !memory.isAlwaysAccessible(device, to, bytes) ||
      !memory.isAlwaysAccessible(device, from, bytes)) {
    return submit(*stream, Copy{linearCopy(toType, to, fromType, from, bytes), Completion::Asynchronous});
  }
  stream->waitForShorterBacklog();
  stream->onDevice([=](runtime::Queue& queue) { queue.copy(to, from, bytes); });
}

void fillAndWait(const CUDA_MEMSET_NODE_PARAMS& shape) { submit(nullptr, Fill{shape, Completion::Synchronous}); }
void fillInStream(const CUDA_MEMSET_NODE_PARAMS& shape, CUstream stream) { submit(stream, Fill{shape}); }

CUDA_MEMCPY3D peerCopy(CUdeviceptr to, CUcontext toContext, CUdeviceptr from, CUcontext fromContext, size_t bytes) {
  findContextOrCurrent(toContext);
  findContextOrCurrent(fromContext);
  return linearCopy(kDevice, to, kDevice, from, bytes);
}

CUDA_MEMCPY3D asVolume(const CUDA_MEMCPY2D& s) {
  return {.srcXInBytes = s.srcXInBytes,
          .srcY = s.srcY,
          .srcMemoryType = s.srcMemoryType,
          .srcHost = s.srcHost,
          .srcDevice = s.srcDevice,
          .srcArray = s.srcArray,
          .srcPitch = s.srcPitch,
          .dstXInBytes = s.dstXInBytes,
          .dstY = s.dstY,
          .dstMemoryType = s.dstMemoryType,
          .dstHost = s.dstHost,
          .dstDevice = s.dstDevice,
          .dstArray = s.dstArray,
          .dstPitch = s.dstPitch,
          .WidthInBytes = s.WidthInBytes,
          .Height = s.Height,
          .Depth = 1};
}

// An address says which device it is on. The two structures differ only in the contexts, where one has reserved words.
CUDA_MEMCPY3D withoutContexts(CUDA_MEMCPY3D_PEER shape) {
  findContextOrCurrent(std::exchange(shape.srcContext, nullptr));
  findContextOrCurrent(std::exchange(shape.dstContext, nullptr));
  return std::bit_cast<CUDA_MEMCPY3D>(shape);
}

Copy batchedCopy(const CUDA_MEMCPY3D& shape, CUmemcpySrcAccessOrder order, unsigned flags) {
  requireFlags(flags, CU_MEMCPY_FLAG_PREFER_OVERLAP_WITH_COMPUTE);
  require(isWithin(order, CU_MEMCPY_SRC_ACCESS_ORDER_STREAM, CU_MEMCPY_SRC_ACCESS_ORDER_ANY),
          "the access order is unknown");
  if (order != CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL) return {shape};
  return {shape, memoryMap().find(shape.srcDevice) || shape.srcArray ? Completion::Finished : Completion::Asynchronous};
}

// A batch counts in the elements of its arrays, or in bytes if it has none.
size_t elementBytesOf(const CUDA_MEMCPY3D_BATCH_OP& copy) {
  std::optional<size_t> bytes;
  for (const CUmemcpy3DOperand& side : {copy.dst, copy.src}) {
    if (side.type == CU_MEMCPY_OPERAND_TYPE_POINTER) continue;
    require(side.type == CU_MEMCPY_OPERAND_TYPE_ARRAY, "an operand's type is unknown");
    size_t own = find<Array>(side.op.array.array, CUDA_ERROR_INVALID_VALUE)->format.bytes();
    require(own == bytes.value_or(own), "the arrays' elements differ in size");
    bytes = own;
  }
  return bytes.value_or(1);
}

CUDA_MEMCPY3D shapeOf(const CUDA_MEMCPY3D_BATCH_OP& copy) {
  const CUextent3D& size = copy.extent;
  require(size.width && size.height && size.depth, "a copy is empty");
  auto inBytes = [element = elementBytesOf(copy)](size_t count) { return multiplyAdd(count, element, 0); };
  auto fieldsOf = [&](const CUmemcpy3DOperand& side) {
    using Fields = std::tuple<CUmemorytype, CUdeviceptr, size_t, size_t, CUarray, size_t, size_t, size_t>;
    if (side.type == CU_MEMCPY_OPERAND_TYPE_ARRAY) {
      auto [array, offset] = side.op.array;
      return Fields(CU_MEMORYTYPE_ARRAY, 0, 0, 0, array, inBytes(offset.x), offset.y, offset.z);
    }
    auto [address, row, layer, hint] = side.op.ptr;
    return Fields(kUnified, address, inBytes(row ? row : size.width), layer ? layer : size.height, nullptr, 0, 0, 0);
  };
  CUDA_MEMCPY3D s{.WidthInBytes = inBytes(size.width), .Height = size.height, .Depth = size.depth};
  std::tie(s.dstMemoryType, s.dstDevice, s.dstPitch, s.dstHeight, s.dstArray, s.dstXInBytes, s.dstY, s.dstZ) =
      fieldsOf(copy.dst);
  std::tie(s.srcMemoryType, s.srcDevice, s.srcPitch, s.srcHeight, s.srcArray, s.srcXInBytes, s.srcY, s.srcZ) =
      fieldsOf(copy.src);
  return s;
}

// Checks every copy before it queues any. `failed` gets the index of the copy at fault, if one is.
void submitBatch(CUstream stream, size_t count, size_t* failed, const std::function<Copy(size_t)>& copyAt) {
  std::vector<Copy> copies;
  for (size_t i = 0; i < count; ++i) {
    setIfWanted(failed, i);
    check(copies.emplace_back(copyAt(i)));
  }
  setIfWanted(failed, SIZE_MAX);
  for (const Copy& copy : copies) submit(stream, copy);
}

// It is ordered with the work of both contexts, before it and after.
void copyBetween(const CUDA_MEMCPY3D& shape, CUcontext to, CUcontext from) {
  auto stream = findStream(nullptr);
  bool involvesAnother = false;
  for (CUcontext handle : {to, from}) {
    auto context = findContextOrCurrent(handle);
    if (context.get() == &stream->context()) continue;
    context->waitForAllWork();
    involvesAnother = true;
  }
  copyAndWait(shape);
  if (involvesAnother) stream->context().synchronize({stream->tail()});
}

}  // namespace

void api::memcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  copyAndWait(linearCopy(kUnified, to, kUnified, from, bytes));
}

void api::memcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  copyInStream(kUnified, to, kUnified, from, bytes, stream);
}

void api::memcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  copyAndWait(linearCopy(kDevice, to, kHost, addressOf(from), bytes));
}

void api::memcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  copyInStream(kDevice, to, kHost, addressOf(from), bytes, stream);
}

void api::memcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  copyAndWait(linearCopy(kHost, addressOf(to), kDevice, from, bytes));
}

void api::memcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  copyInStream(kHost, addressOf(to), kDevice, from, bytes, stream);
}

void api::memcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  copyAndWait(linearCopy(kDevice, to, kDevice, from, bytes));
}

void api::memcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  copyInStream(kDevice, to, kDevice, from, bytes, stream);
}

void api::memcpyPeer(CUdeviceptr to, CUcontext toContext, CUdeviceptr from, CUcontext fromContext, size_t bytes) {
  copyBetween(peerCopy(to, toContext, from, fromContext, bytes), toContext, fromContext);
}

void api::memcpyPeerAsync(CUdeviceptr to, CUcontext toContext, CUdeviceptr from, CUcontext fromContext, size_t bytes,
                          CUstream stream) {
  copyInStream(peerCopy(to, toContext, from, fromContext, bytes), stream);
}

void api::memcpy2D(const CUDA_MEMCPY2D* shape) { copyAndWait(asVolume(required(shape))); }

void api::memcpy2DAsync(const CUDA_MEMCPY2D* shape, CUstream stream) {
  copyInStream(asVolume(required(shape)), stream);
}

void api::memcpy2DUnaligned(const CUDA_MEMCPY2D* shape) { memcpy2D(shape); }

void api::memcpy3D(const CUDA_MEMCPY3D* shape) { copyAndWait(required(shape)); }

void api::memcpy3DAsync(const CUDA_MEMCPY3D* shape, CUstream stream) { copyInStream(required(shape), stream); }

void api::memcpy3DPeer(const CUDA_MEMCPY3D_PEER* shape) {
  const CUDA_MEMCPY3D_PEER& peer = required(shape);
  copyBetween(withoutContexts(peer), peer.dstContext, peer.srcContext);
}

void api::memcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* shape, CUstream stream) {
  copyInStream(withoutContexts(required(shape)), stream);
}

void api::memcpyBatchAsyncV1(CUdeviceptr* to, CUdeviceptr* from, size_t* bytes, size_t count,
                             CUmemcpyAttributes* attributes, size_t* firstCopies, size_t attributeCount, size_t* failed,
                             CUstream stream) {
  setIfWanted(failed, SIZE_MAX);
  checkBatchStream(stream);
  require(to && from && bytes && attributes, "an array is null");
  BatchGroups groups(firstCopies, attributeCount, count);
  submitBatch(stream, count, failed, [&](size_t i) {
    const CUmemcpyAttributes& own = attributes[groups.of(i)];
    return batchedCopy(linearCopy(kUnified, to[i], kUnified, from[i], bytes[i]), own.srcAccessOrder, own.flags);
  });
}

void api::memcpyBatchAsync(CUdeviceptr* to, CUdeviceptr* from, size_t* bytes, size_t count,
                           CUmemcpyAttributes* attributes, size_t* firstCopies, size_t attributeCount,
                           CUstream stream) {
  memcpyBatchAsyncV1(to, from, bytes, count, attributes, firstCopies, attributeCount, nullptr, stream);
}

void api::memcpy3DBatchAsyncV1(size_t count, CUDA_MEMCPY3D_BATCH_OP* copies, size_t* failed, unsigned long long flags,
                               CUstream stream) {
  setIfWanted(failed, SIZE_MAX);
  checkBatchStream(stream);
  requireFlags(flags, 0);
  require(copies && count, "the batch is null or empty");
  submitBatch(stream, count, failed,
              [&](size_t i) { return batchedCopy(shapeOf(copies[i]), copies[i].srcAccessOrder, copies[i].flags); });
}

void api::memcpy3DBatchAsync(size_t count, CUDA_MEMCPY3D_BATCH_OP* copies, unsigned long long flags, CUstream stream) {
  memcpy3DBatchAsyncV1(count, copies, nullptr, flags, stream);
}

void api::memsetD8(CUdeviceptr to, unsigned char value, size_t count) {
  fillAndWait({to, 0, value, sizeof value, count, 1});
}

void api::memsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  fillInStream({to, 0, value, sizeof value, count, 1}, stream);
}

void api::memsetD16(CUdeviceptr to, unsigned short value, size_t count) {
  fillAndWait({to, 0, value, sizeof value, count, 1});
}

void api::memsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  fillInStream({to, 0, value, sizeof value, count, 1}, stream);
}

void api::memsetD32(CUdeviceptr to, unsigned value, size_t count) {
  fillAndWait({to, 0, value, sizeof value, count, 1});
}

void api::memsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  fillInStream({to, 0, value, sizeof value, count, 1}, stream);
}

void api::memsetD2D8(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t rows) {
  fillAndWait({to, pitch, value, sizeof value, width, rows});
}

void api::memsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t rows,
                          CUstream stream) {
  fillInStream({to, pitch, value, sizeof value, width, rows}, stream);
}

void api::memsetD2D16(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t rows) {
  fillAndWait({to, pitch, value, sizeof value, width, rows});
}

void api::memsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t rows,
                           CUstream stream) {
  fillInStream({to, pitch, value, sizeof value, width, rows}, stream);
}

void api::memsetD2D32(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t rows) {
  fillAndWait({to, pitch, value, sizeof value, width, rows});
}

void api::memsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t rows, CUstream stream) {
  fillInStream({to, pitch, value, sizeof value, width, rows}, stream);
}

}  // namespace ferry::driver
