// Convolutions as implicit GEMM, and the kernels that serve them.
#include "libraries/common/kernels/tiled_product.h"
#include "libraries/cudnn/convolution/kernels/direct.h"

namespace ferry::cudnn::convolution {

template <class T>
struct Windows {
  FERRY_DEVICE const T* at(unsigned pixel, unsigned tap) const {
    return origin + (offsetOf(pixel, arguments.pixels) + offsetOf(tap, arguments.taps));
  }

  const T* origin;
  const WindowProduct& arguments;
};

template <class T, Along kAlong>
FERRY_DEVICE ChunkFetcher<Windows<T>, kAlong> windowsOf(const WindowProduct& arguments, const Matrix& image, Size group,
                                                        unsigned rows) {
  return {{originOf<T>(image, group), arguments}, rows};
}

// Windows by filters, for a result whose channels are contiguous.
template <class Math>
FERRY_DEVICE void pixelsDown(const WindowProduct& arguments) {
  using T = Math::Input;
  const Product& product = arguments.product;
  const Size group = Share(product).batch;
  multiplyTile<Math>(product, windowsOf<T, Along::Depth>(arguments, product.a, group, product.m),
                     chunksOf<T, Along::Depth>(product.b, group, product.n));
}

// Filters by windows, for a result whose pixels are contiguous; or, along the rows, gradients by windows.
template <class Math, Along kAlong>
FERRY_DEVICE void windowsAcross(const WindowProduct& arguments) {
  using T = Math::Input;
  const Product& product = arguments.product;
  const Size group = Share(product).batch;
  multiplyTile<Math>(product, chunksOf<T, kAlong>(product.a, group, product.m),
                     windowsOf<T, kAlong>(arguments, product.b, group, product.n));
}

// A filter's gradient works out an address for each pixel of a slice, so long slices would spill.
template <class Math>
struct WithShortSlices : Math {};
template <class T>
struct WithShortSlices<MatrixUnits<T, kLargeTile>> : MatrixUnits<T, kShortLargeTile> {};

#define KERNEL(name, ...) FERRY_PRODUCT_KERNEL(name, WindowProduct, __VA_ARGS__)
#define TILED(Math)                                                 \
  KERNEL(convolve_down_##Math, pixelsDown<Math>)                    \
  KERNEL(convolve_across_##Math, windowsAcross<Math, Along::Depth>) \
  KERNEL(filter_gradient_##Math, windowsAcross<WithShortSlices<Math>, Along::Rows>)
#define DIRECT(T)                                      \
  KERNEL(depthwise_##T, depthwise<T>)                  \
  KERNEL(depthwise_gradient_##T, depthwiseGradient<T>) \
  KERNEL(bias_gradient_##T, biasGradient<T>)

// clang-format off
TILED(f16_small) TILED(f16_large) TILED(f16_plain) DIRECT(f16)
TILED(bf16_small) TILED(bf16_large) TILED(bf16_plain) DIRECT(bf16)
TILED(f32_small) TILED(f32_large) TILED(tf32_small) TILED(tf32_large) DIRECT(f32)
TILED(f64_small) DIRECT(f64)

FERRY_PRODUCT_KERNEL(pack_2, Packing, pack<unsigned short>)
FERRY_PRODUCT_KERNEL(pack_4, Packing, pack<unsigned>)
FERRY_PRODUCT_KERNEL(pack_8, Packing, pack<unsigned long>)
// clang-format on

}  // namespace ferry::cudnn::convolution
