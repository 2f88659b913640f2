// A slice is kSliceBytes of k for each of a tile's rows of one operand. This lays it out in shared memory, and fills
// it.
#pragma once

#include "libraries/common/kernels/access.h"
#include "libraries/common/products/arguments.h"

namespace ferry::libraries {

template <class T>
constexpr int kChunkLength = kChunkBytes / sizeof(T);
template <class T>
constexpr int kSliceDepth = kSliceBytes / sizeof(T);

// Which index of an operand is contiguous in global memory. A slice keeps that order, so that chunks are copied whole.
enum class Along { Depth, Rows };

// A line is a contiguous row or column. Its chunks are swizzled, so that reading down the lines meets no bank conflict.
// Lines along the rows are swizzled by `kSwizzle` chunks each, which depends on how they are read.
template <class T, int kRows, Along kAlong, int kSwizzle>
struct Slice {
  using Element = T;
  static constexpr Along along = kAlong;
  static constexpr unsigned kLineLength = kAlong == Along::Depth ? kSliceDepth<T> : kRows;
  static constexpr unsigned kLength = kRows * kSliceDepth<T>;

  FERRY_DEVICE T* inLine(unsigned line, unsigned index) const {
    const unsigned swizzle = kAlong == Along::Depth ? line / 2 % 4 : line * kSwizzle % 8;
    return elements + line * kLineLength + (index ^ swizzle * kChunkLength<T>);
  }
  FERRY_DEVICE T* at(unsigned row, unsigned k) const {
    return kAlong == Along::Depth ? inLine(row, k) : inLine(k, row);
  }

  T* elements;
};

FERRY_DEVICE unsigned sharedAddress(const void* pointer) {
  return reinterpret_cast<Address>((__attribute__((address_space(3))) const char*)pointer);
}

FERRY_DEVICE void commitCopies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int kGroupsLeft>
FERRY_DEVICE void awaitCopies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kGroupsLeft) : "memory");
}

// Where a chunk lies in global memory. One that is not present reads as zeros.
template <class T>
struct Chunk {
  const T* address;
  bool isPresent;
};

// `cp.async` can fill with zeros by itself. But translated, that is a branch, behind which each copy waits for the
// last.
alignas(kChunkBytes) __attribute__((device)) inline char zeroChunk[kChunkBytes];

template <bool kIsReadAgain, class T>
FERRY_DEVICE void copyChunk(T* target, Chunk<T> chunk) {
  using Global = __attribute__((address_space(1))) const char*;
  const Global source = chunk.isPresent ? (Global)chunk.address : (Global)zeroChunk;
  if constexpr (kIsReadAgain) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(sharedAddress(target)), "l"(source) : "memory");
  } else {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(sharedAddress(target)), "l"(source) : "memory");
  }
}

// A fetcher fills slices. This one copies aligned chunks asynchronously, from wherever `source.at(line, index)` says.
// Rows past the end repeat the last, since their sums are not written.
template <class Source, Along kAlong>
struct ChunkFetcher {
  static constexpr Along along = kAlong;

  template <class Slice>
  FERRY_DEVICE void fetch(Slice slice, unsigned firstRow, unsigned firstK, unsigned endK) const {
    using T = Slice::Element;
    constexpr bool kIsAlongDepth = kAlong == Along::Depth;
    constexpr unsigned kThreadsPerLine = Slice::kLineLength / kChunkLength<T>;
    const unsigned index = threadIdx.x % kThreadsPerLine * kChunkLength<T>;
    const unsigned lastRow = kIsAlongDepth ? rows - 1 : (rows - 1) / kChunkLength<T> * kChunkLength<T>;
#pragma unroll
    for (unsigned i = 0; i < Slice::kLength / kChunkLength<T>; i += kProductThreads) {
      const unsigned line = threadIdx.x % kProductThreads / kThreadsPerLine + i / kThreadsPerLine;
      const unsigned row = __builtin_elementwise_min(firstRow + (kIsAlongDepth ? line : index), lastRow);
      const unsigned k = firstK + (kIsAlongDepth ? index : line);
      Chunk<T> chunk = kIsAlongDepth ? source.at(row, k) : source.at(k, row);
      chunk.isPresent &= k < endK;
      copyChunk<Source::kOverlaps>(slice.inLine(line, index), chunk);
    }
  }

  Source source;
  unsigned rows;
};

// A matrix whose lines are aligned, and less than 2^32 elements apart.
template <class T>
struct Lines {
  static constexpr bool kOverlaps = false;  // Whether a block reads the same chunk more than once.

  FERRY_DEVICE Chunk<T> at(unsigned line, unsigned index) const { return {origin + Size{line} * pitch + index, true}; }

  const T* origin;
  unsigned pitch;
};

template <class T, Along kAlong>
FERRY_DEVICE ChunkFetcher<Lines<T>, kAlong> chunksOf(const Matrix& matrix, Size batch, unsigned rows) {
  const unsigned pitch = kAlong == Along::Depth ? matrix.rowStride : matrix.columnStride;
  return {{originOf<T>(matrix, batch), pitch}, rows};
}

// Fetches element by element, and so takes any strides and alignment.
template <class T>
struct ElementFetcher {
  static constexpr Along along = Along::Depth;

  FERRY_DEVICE ElementFetcher(const Matrix& matrix, Size batch, unsigned rows)
      : origin(originOf<T>(matrix, batch)), rowStride(matrix.rowStride), depthStride(matrix.columnStride), rows(rows) {}

  template <class Slice>
  FERRY_DEVICE void fetch(Slice slice, unsigned firstRow, unsigned firstK, unsigned endK) const {
    constexpr unsigned kRows = Slice::kLength / kSliceDepth<T>, kAtOnce = 4;
    const bool runsDown = rowStride == 1;  // Neighbouring threads take neighbouring elements.
    unsigned row = runsDown ? threadIdx.x % kRows : threadIdx.x / kSliceDepth<T>;
    unsigned k = runsDown ? threadIdx.x / kRows : threadIdx.x % kSliceDepth<T>;
    const unsigned rowStep = runsDown ? 0 : kProductThreads / kSliceDepth<T>;
    const unsigned kStep = runsDown ? kProductThreads / kRows : 0;
    const T* next = origin + (firstRow + row) * rowStride + (firstK + k) * depthStride;
#pragma unroll 1
    for (unsigned done = 0; done < Slice::kLength; done += kAtOnce * kProductThreads) {
      T held[kAtOnce];
#pragma unroll
      for (unsigned i = 0; i < kAtOnce; ++i, next += rowStep * rowStride + kStep * depthStride) {
        held[i] = firstRow + row + i * rowStep < rows && firstK + k + i * kStep < endK ? *next : T{};
      }
#pragma unroll
      for (unsigned i = 0; i < kAtOnce; ++i, row += rowStep, k += kStep) *slice.at(row, k) = held[i];
    }
  }

  const T* origin;
  Size rowStride, depthStride;
  unsigned rows;
};

}  // namespace ferry::libraries
