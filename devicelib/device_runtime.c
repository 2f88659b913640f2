// The CUDA runtime that kernels call, in place of NVIDIA's libcudadevrt. Like system_calls.c, it is compiled to PTX.
//
// The driver runs a grid's children one at a time, in the order of their launches, and its tail launches last. That
// satisfies every stream and event, so those need no state.
#include <driver_types.h>

#include "abi/child_grids.h"
#include "devicelib/driver_address.h"

DRIVER_ADDRESS(children, struct FerryChildren)

void* malloc(Word bytes);
void free(void* pointer);

// Each call has its name from CUDA 12 on, and that of CUDA 11.
#define CALL(Result, name, parameters, ...) \
  Result __cudaCDP2##name parameters __VA_ARGS__ Result cuda##name parameters __VA_ARGS__
// The default stream of a block or of a thread is all one here.
#define STREAM_CALL(name, parameters, ...) \
  CALL(cudaError_t, name, parameters, __VA_ARGS__) CALL(cudaError_t, name##_ptsz, parameters, __VA_ARGS__)

// Each thread has its own, which starts as 0.
__asm__(".reg .b32 %last_error;");

LOCAL cudaError_t lastError(void) {
  cudaError_t error;
  __asm__ volatile("mov.b32 %0, %%last_error;" : "=r"(error));
  return error;
}

LOCAL cudaError_t setLastError(cudaError_t error) {
  __asm__ volatile("mov.b32 %%last_error, %0;" : : "r"(error));
  return error;
}

#define REQUIRE(condition) \
  if (!(condition)) return setLastError(cudaErrorInvalidValue)

CALL(cudaError_t, PeekAtLastError, (void), { return lastError(); })
CALL(cudaError_t, GetLastError, (void), {
  const cudaError_t error = lastError();
  setLastError(cudaSuccess);
  return error;
})

// The errors that these calls give.
#define ERRORS(X)                                                    \
  X(cudaSuccess, "no error")                                         \
  X(cudaErrorInvalidValue, "invalid argument")                       \
  X(cudaErrorMemoryAllocation, "out of memory")                      \
  X(cudaErrorInvalidConfiguration, "invalid configuration argument") \
  X(cudaErrorInvalidDevice, "invalid device ordinal")                \
  X(cudaErrorLaunchPendingCountExceeded,                             \
    "launch failed because launch would exceed cudaLimitDevRuntimePendingLaunchCount")
#define NAME_OF(code, text) error == code ? #code:
#define TEXT_OF(code, text) error == code ? text:
CALL(const char*, GetErrorName, (cudaError_t error), { return ERRORS(NAME_OF) "unrecognized error code"; })
CALL(const char*, GetErrorString, (cudaError_t error), { return ERRORS(TEXT_OF) "unrecognized error code"; })

// Queries

#define ANSWER(output, value) \
  REQUIRE(output);            \
  *output = value;            \
  return cudaSuccess

LOCAL int attribute(enum cudaDeviceAttr which) { return children()->facts.attributes[which]; }

CALL(cudaError_t, GetDevice, (int* device), { ANSWER(device, children()->facts.ordinal); })
CALL(cudaError_t, GetDeviceCount, (int* count), { ANSWER(count, children()->facts.deviceCount); })
CALL(cudaError_t, RuntimeGetVersion, (int* version), { ANSWER(version, children()->facts.version); })
CALL(cudaError_t, DeviceGetCacheConfig, (enum cudaFuncCache * cache), { ANSWER(cache, cudaFuncCachePreferNone); })
CALL(cudaError_t, DeviceGetSharedMemConfig, (enum cudaSharedMemConfig * banks),
     { ANSWER(banks, cudaSharedMemBankSizeFourByte); })
CALL(cudaError_t, DeviceGetLimit, (Word * value, enum cudaLimit which), {
  REQUIRE((unsigned)which < kFerryLimitCount);
  ANSWER(value, children()->facts.limits[which]);
})
CALL(cudaError_t, DeviceGetAttribute, (int* value, enum cudaDeviceAttr which, int device), {
  if (device != children()->facts.ordinal) return setLastError(cudaErrorInvalidDevice);
  REQUIRE(which > 0 && (int)which < children()->facts.attributeCount);
  ANSWER(value, attribute(which));
})

// An upper bound: the kernel's own needs are not known here.
LOCAL cudaError_t estimateOccupancy(int* blocks, int threads, Word sharedBytes) {
  REQUIRE(threads > 0);
  const int byThreads = attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / ((threads + 31) & -32);
  const int byShared = (int)((Word)attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / (sharedBytes ?: 1));
  const int most = __builtin_elementwise_min(byThreads, attribute(cudaDevAttrMaxBlocksPerMultiprocessor));
  ANSWER(blocks, __builtin_elementwise_min(most, byShared));
}
CALL(cudaError_t, OccupancyMaxActiveBlocksPerMultiprocessor, (int* blocks, const void*, int threads, Word sharedBytes),
     { return estimateOccupancy(blocks, threads, sharedBytes); })
CALL(cudaError_t, OccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
     (int* blocks, const void*, int threads, Word sharedBytes, unsigned),
     { return estimateOccupancy(blocks, threads, sharedBytes); })

// Streams and events

enum { kTailStream = 3, kAnyOtherHandle = 16 };

CALL(cudaError_t, StreamCreateWithFlags, (Word * stream, unsigned flags), {
  REQUIRE(flags <= cudaStreamNonBlocking);
  ANSWER(stream, kAnyOtherHandle);
})
CALL(cudaError_t, EventCreateWithFlags, (Word * event, unsigned flags), {
  REQUIRE(flags == cudaEventDisableTiming);
  ANSWER(event, kAnyOtherHandle);
})
CALL(cudaError_t, StreamDestroy, (Word), { return cudaSuccess; })
CALL(cudaError_t, EventDestroy, (Word), { return cudaSuccess; })

// The tail stream takes no events.
LOCAL cudaError_t useEventIn(Word stream, unsigned flags) {
  REQUIRE(stream != kTailStream && !flags);
  return cudaSuccess;
}
STREAM_CALL(EventRecord, (Word, Word stream), { return useEventIn(stream, 0); })
STREAM_CALL(EventRecordWithFlags, (Word, Word stream, unsigned flags), { return useEventIn(stream, flags); })
STREAM_CALL(StreamWaitEvent, (Word stream, Word, unsigned flags), { return useEventIn(stream, flags); })

// Launches

typedef GLOBAL struct FerryChild* Child;

// No room comes free until the grid has ended, so a lack of it is not an error that the thread could wait out.
LOCAL Child reserve(Word followingBytes) {
  const Word bytes = sizeof(struct FerryChild) + (followingBytes + 63) / 64 * 64;
  const Word offset = __atomic_fetch_add(&children()->usedBytes, bytes, __ATOMIC_RELAXED);
  if (followingBytes > children()->capacity || offset + bytes > children()->capacity) exitWith(kFerryTooManyChildren);
  const Child child = (Child)((GLOBAL char*)(children() + 1) + offset);
  child->bytes = (unsigned)bytes;
  child->order = 0;
  return child;
}

LOCAL cudaError_t submit(Child child, Word stream) {
  child->isTail = stream == kTailStream;
  child->order = __atomic_add_fetch(&children()->launched, 1, __ATOMIC_RELAXED);
  return cudaSuccess;
}

LOCAL void* describeGrid(Child child, Word kernel, dim3 grid, dim3 block, unsigned sharedBytes) {
  child->kernel = kernel;
  child->grid[0] = grid.x, child->grid[1] = grid.y, child->grid[2] = grid.z;
  child->block[0] = block.x, child->block[1] = block.y, child->block[2] = block.z;
  child->sharedBytes = sharedBytes;
  return (void*)(child + 1);
}

LOCAL cudaError_t launch(Child child, Word stream) {
  int fits =
      (Word)child->block[0] * child->block[1] * child->block[2] <= (Word)attribute(cudaDevAttrMaxThreadsPerBlock);
  for (int axis = 0; axis < 3; ++axis) {
    fits &= child->grid[axis] - 1 < (unsigned)attribute(cudaDevAttrMaxGridDimX + axis);
    fits &= child->block[axis] - 1 < (unsigned)attribute(cudaDevAttrMaxBlockDimX + axis);
  }
  fits &= child->sharedBytes <= (unsigned)attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  if (!fits) return setLastError(cudaErrorInvalidConfiguration);
  return submit(child, stream);
}

CALL(void*, GetParameterBufferV2, (Word kernel, dim3 grid, dim3 block, unsigned sharedBytes),
     { return describeGrid(reserve(kernel >> kFerryParameterBytesShift), kernel, grid, block, sharedBytes); })
STREAM_CALL(LaunchDeviceV2, (Word parameters, Word stream), {
  REQUIRE(parameters);
  return launch((Child)parameters - 1, stream);
})

CALL(void*, GetParameterBuffer, (Word, Word bytes), { return (void*)(reserve(bytes) + 1); })
STREAM_CALL(LaunchDevice, (Word kernel, Word parameters, dim3 grid, dim3 block, unsigned sharedBytes, Word stream), {
  const Child child = parameters ? (Child)parameters - 1 : reserve(0);
  describeGrid(child, kernel, grid, block, sharedBytes);
  return launch(child, stream);
})

// Memory

CALL(cudaError_t, Malloc, (void** pointer, Word bytes), {
  REQUIRE(pointer);
  *pointer = malloc(bytes);
  return *pointer ? cudaSuccess : setLastError(cudaErrorMemoryAllocation);
})
CALL(cudaError_t, Free, (void* pointer), {
  free(pointer);
  return cudaSuccess;
})

typedef struct FerryRows Rows;
typedef struct cudaExtent Extent;

LOCAL cudaError_t transfer(Rows to, Rows from, Extent extent, Word stream) {
  const Word kThreads = 256, kMostBlocks = 256, lines = extent.height * extent.depth;
  if (!extent.width || !lines) return cudaSuccess;
  const dim3 grid = {(unsigned)__builtin_elementwise_min((extent.width - 1) / kThreads + 1, kMostBlocks),
                     (unsigned)__builtin_elementwise_min(lines, kMostBlocks), 1};
  const Child child = reserve(sizeof(struct FerryTransfer));
  describeGrid(child, kFerryTransferKernel, grid, (dim3){kThreads, 1, 1}, 0);
  *(GLOBAL struct FerryTransfer*)(child + 1) = (struct FerryTransfer){to, from, extent.width, extent.height, lines};
  return submit(child, stream);
}

LOCAL cudaError_t fill(Rows to, int value, Extent extent, Word stream) {
  REQUIRE(extent.width <= to.pitch);
  return transfer(to, (Rows){(unsigned char)value, 0, 0}, extent, stream);
}

LOCAL cudaError_t copy(Rows to, Rows from, Extent extent, enum cudaMemcpyKind kind, Word stream) {
  REQUIRE(extent.width <= to.pitch && extent.width <= from.pitch);
  REQUIRE(kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault);
  return transfer(to, from, extent, stream);
}

LOCAL Rows rowsAt(struct cudaPitchedPtr rows, struct cudaPos at) {
  return (Rows){(Word)rows.ptr + at.x + (at.y + at.z * rows.ysize) * rows.pitch, rows.pitch, rows.ysize};
}

STREAM_CALL(MemsetAsync, (Word to, int value, Word bytes, Word stream),
            { return fill((Rows){to, bytes, 1}, value, (Extent){bytes, 1, 1}, stream); })
STREAM_CALL(Memset2DAsync, (Word to, Word pitch, int value, Word width, Word height, Word stream),
            { return fill((Rows){to, pitch, height}, value, (Extent){width, height, 1}, stream); })
STREAM_CALL(Memset3DAsync, (struct cudaPitchedPtr to, int value, Extent extent, Word stream),
            { return fill((Rows){(Word)to.ptr, to.pitch, to.ysize}, value, extent, stream); })

STREAM_CALL(MemcpyAsync, (Word to, Word from, Word bytes, enum cudaMemcpyKind kind, Word stream),
            { return copy((Rows){to, bytes, 1}, (Rows){from, bytes, 1}, (Extent){bytes, 1, 1}, kind, stream); })
STREAM_CALL(Memcpy2DAsync,
            (Word to, Word toPitch, Word from, Word fromPitch, Word width, Word height, enum cudaMemcpyKind kind,
             Word stream),
            {
              return copy((Rows){to, toPitch, height}, (Rows){from, fromPitch, height}, (Extent){width, height, 1},
                          kind, stream);
            })
STREAM_CALL(Memcpy3DAsync, (const struct cudaMemcpy3DParms* shape, Word stream), {
  REQUIRE(shape && !shape->srcArray && !shape->dstArray);
  return copy(rowsAt(shape->dstPtr, shape->dstPos), rowsAt(shape->srcPtr, shape->srcPos), shape->extent, shape->kind,
              stream);
})
