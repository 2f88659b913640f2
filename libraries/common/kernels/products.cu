// The kernels for products of plain matrices. In their names, `d` and `r` say that an operand is read in chunks along
// its depth or its rows, and `e` that it is read by elements.
#include "libraries/common/kernels/gemv.h"
#include "libraries/common/kernels/tiled_product.h"

namespace ferry::libraries {

template <class Math, Along kA, Along kB>
FERRY_DEVICE void gemmByChunks(const Product& product) {
  using T = Math::Input;
  const Size batch = Share(product).batch;
  multiplyTile<Math>(product, chunksOf<T, kA>(product.a, batch, product.m),
                     chunksOf<T, kB>(product.b, batch, product.n));
}

template <class Math>
FERRY_DEVICE void gemmByElements(const Product& product) {
  using Fetcher = ElementFetcher<typename Math::Input>;
  const Size batch = Share(product).batch;
  multiplyTile<Math>(product, Fetcher(product.a, batch, product.m), Fetcher(product.b, batch, product.n));
}

// For batches of matrices that are much smaller than a tile. A block holds several of them, a result to each thread.
template <class T>
FERRY_DEVICE void gemmByThreads(const Product& product) {
  const unsigned index = blockIdx.x * kProductThreads + threadIdx.x;
  if (index >= product.results) return;
  const unsigned column = index % product.n, row = index / product.n % product.m, batch = index / product.n / product.m;
  const T* a = originOf<T>(product.a, batch) + row * product.a.rowStride;
  const T* b = originOf<T>(product.b, batch) + column * product.b.rowStride;
  Wide<T> sum = 0;
#pragma unroll 4
  for (unsigned k = 0; k < product.k; ++k)
    sum += static_cast<Wide<T>>(a[k * product.a.columnStride]) * static_cast<Wide<T>>(b[k * product.b.columnStride]);
  Writer<T>(product, batch).template write<1>(row, column, {sum});
}

// The second pass of a split product. A holds k matrices of partial sums for each batch, which are added in order.
template <class T>
FERRY_DEVICE void addSplits(const Product& product) {
  const unsigned index = blockIdx.x * kProductThreads + threadIdx.x, count = product.m * product.n;
  if (index >= count) return;
  const Wide<T>* partials = originOf<Wide<T>>(product.a, Share(product).batch) + index;
  Wide<T> sum = 0;
#pragma unroll 8
  for (Size split = 0; split < product.k; ++split) sum += partials[split * count];
  Writer<T>(product).template write<1>(index / product.n, index % product.n, {sum});
}

#define KERNEL(name, ...) FERRY_PRODUCT_KERNEL(name, Product, __VA_ARGS__)

#define ALONG_DEPTH(Math) KERNEL(gemm_##Math##_dd, gemmByChunks<Math, Along::Depth, Along::Depth>)
#define ALONG_EITHER(Math)                                                \
  ALONG_DEPTH(Math)                                                       \
  KERNEL(gemm_##Math##_dr, gemmByChunks<Math, Along::Depth, Along::Rows>) \
  KERNEL(gemm_##Math##_rd, gemmByChunks<Math, Along::Rows, Along::Depth>) \
  KERNEL(gemm_##Math##_rr, gemmByChunks<Math, Along::Rows, Along::Rows>)
#define BY_ELEMENTS(Math) KERNEL(gemm_##Math##_ee, gemmByElements<Math>)
#define GEMM(name, layouts) layouts(name##_small) layouts(name##_large) BY_ELEMENTS(name##_small)
#define NARROW_GEMM(name, layouts) GEMM(name, layouts) layouts(name##_plain) BY_ELEMENTS(name##_plain)

#define UNTILED(T) KERNEL(gemm_##T##_batched, gemmByThreads<T>) KERNEL(add_splits_##T, addSplits<T>)
#define GEMV(T)                                            \
  KERNEL(gemv_##T##_d, gemvAlongDepth<T, kChunkLength<T>>) \
  KERNEL(gemv_##T##_r, gemvAlongRows<T, kChunkLength<T>>)  \
  KERNEL(gemv_##T##_de, gemvAlongDepth<T, 1>)              \
  KERNEL(gemv_##T##_re, gemvAlongRows<T, 1>)

// clang-format off
NARROW_GEMM(f16, ALONG_EITHER) GEMV(f16) UNTILED(f16)
NARROW_GEMM(bf16, ALONG_EITHER) GEMV(bf16) UNTILED(bf16)
GEMM(f32, ALONG_EITHER) GEMV(f32) UNTILED(f32)
GEMM(tf32, ALONG_EITHER)
NARROW_GEMM(i8, ALONG_DEPTH) UNTILED(i8)  // `ldmatrix` cannot transpose bytes.
BY_ELEMENTS(f64_small) UNTILED(f64)
// clang-format on

}  // namespace ferry::libraries
