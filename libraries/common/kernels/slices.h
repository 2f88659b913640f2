// A slice is a stretch of k for each of a tile's rows of one operand. This lays it out in shared memory, and fills
// it.
#pragma once

#include "libraries/common/kernels/access.h"
#include "libraries/common/products/arguments.h"

namespace ferry::libraries {

template <class T>
constexpr int kChunkLength = kChunkBytes / sizeof(T);

// Which index of an operand is contiguous in global memory. A slice keeps that order, so that chunks are copied whole.
enum class Along { Depth, Rows };

// A line is a contiguous row or column. Its chunks are swizzled, so that reading down the lines meets no bank conflict.
// Lines along the rows are swizzled by `kSwizzle` chunks each, which depends on how they are read.
template <class T, Tile kTile, Along kAlong, int kSwizzle>
struct Slice {
  using Element = T;
  static constexpr Along along = kAlong;
  static constexpr unsigned kRows = kTile.side, kDepth = kTile.sliceBytes / sizeof(T), kLength = kRows * kDepth;
  static constexpr unsigned kLineLength = kAlong == Along::Depth ? kDepth : kRows;

  FERRY_DEVICE T* inLine(unsigned line, unsigned index) const {
    constexpr unsigned kChunks = kTile.sliceBytes / kChunkBytes;  // The banks hold 8.
    const unsigned swizzle = kAlong == Along::Depth ? line / (8 / kChunks) % kChunks : line * kSwizzle % 8;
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

// What an absent chunk is copied from. `cp.async` could fill with zeros itself, but translated that is a branch, behind
// which each copy waits for the last. Blocks use different lines of the cache, so that they do not queue for one.
__attribute__((device, aligned(128))) inline char zeroLines[64][128];

// Through the first-level cache: slices of a misaligned matrix share sectors, and an image's windows overlap.
FERRY_DEVICE void copyChunk(void* target, const void* chunk, bool isPresent) {
  using Global = __attribute__((address_space(1))) const char*;
  const Global source = isPresent ? (Global)chunk : (Global)zeroLines[blockIdx.x % 64];
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(sharedAddress(target)), "l"(source) : "memory");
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
      copyChunk(slice.inLine(line, index), kIsAlongDepth ? source.at(row, k) : source.at(k, row), k < endK);
    }
  }

  Source source;
  unsigned rows;
};

// A matrix whose lines are aligned, and whose elements are less than 2^32 apart.
template <class T>
struct Lines {
  FERRY_DEVICE const T* at(unsigned line, unsigned index) const { return origin + (line * pitch + index); }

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
    constexpr unsigned kRows = Slice::kRows, kAtOnce = 4;
    const bool runsDown = rowStride == 1;  // Neighbouring threads take neighbouring elements.
    unsigned row = runsDown ? threadIdx.x % kRows : threadIdx.x / Slice::kDepth;
    unsigned k = runsDown ? threadIdx.x / kRows : threadIdx.x % Slice::kDepth;
    const unsigned rowStep = runsDown ? 0 : kProductThreads / Slice::kDepth;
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
