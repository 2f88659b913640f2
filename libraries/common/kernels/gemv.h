// Products where A is one row. They read each element of B once, kLength at a time, and so need no tiles.
#pragma once

#include "libraries/common/kernels/epilogue.h"

namespace ferry::libraries {

constexpr unsigned kGemvWarps = kProductThreads / 32;

// For a B that is contiguous along k. A warp takes one of its rows.
template <class T, int kLength>
FERRY_DEVICE void gemvAlongDepth(const Product& product) {
  const Share share(product);
  const unsigned lane = threadIdx.x % 32, column = blockIdx.x * kGemvWarps + threadIdx.x / 32;
  if (column >= product.n) return;
  const T* a = originOf<T>(product.a, share.batch);
  const T* b = originOf<T>(product.b, share.batch) + column * product.b.rowStride;
  const Size aStep = kLength > 1 ? 1 : product.a.columnStride, bStep = kLength > 1 ? 1 : product.b.columnStride;
  float sum = 0;
#pragma unroll 4
  for (unsigned k = share.firstK + lane * kLength; k < share.endK; k += 32 * kLength) {
    const auto x = Run<T, kLength>::from(a + k * aStep).template as<float>();
    const auto y = Run<T, kLength>::from(b + k * bStep).template as<float>();
#pragma unroll
    for (int i = 0; i < kLength; ++i) sum += x.at[i] * y.at[i];
  }
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) sum += __nvvm_shfl_sync_bfly_f32(~0u, sum, distance, 31);
  if (lane == 0) Writer<T>(product).template write<1>(0, column, {sum});
}

// For a B that is contiguous along n. A lane takes kLength of its rows, and the warps share k.
template <class T, int kLength>
FERRY_DEVICE void gemvAlongRows(const Product& product) {
  constexpr unsigned kColumns = 32 * kLength;
  alignas(16) static FERRY_SHARED float partials[kGemvWarps][kColumns];
  const Share share(product);
  const unsigned warp = threadIdx.x / 32, first = blockIdx.x * kColumns, inBlock = threadIdx.x % 32 * kLength;
  const T* a = originOf<T>(product.a, share.batch);
  const T* b = originOf<T>(product.b, share.batch) + (first + inBlock) * product.b.rowStride;
  Run<float, kLength> sums{};
#pragma unroll 4
  for (unsigned k = share.firstK + warp; k < (first + inBlock < product.n ? share.endK : 0); k += kGemvWarps) {
    const auto x = static_cast<float>(a[k * product.a.columnStride]);
    const auto y = Run<T, kLength>::from(b + k * product.b.columnStride).template as<float>();
#pragma unroll
    for (int i = 0; i < kLength; ++i) sums.at[i] += x * y.at[i];
  }
  sums.storeTo(&partials[warp][inBlock]);
  __syncthreads();
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < kColumns && first + i < product.n; i += kProductThreads) {
    float sum = 0;
    for (const auto& partial : partials) sum += partial[i];
    Writer<T>(product).template write<1>(0, first + i, {sum});
  }
}

}  // namespace ferry::libraries
