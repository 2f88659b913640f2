// What the host passes to the kernels of convolutions.
#pragma once

#include "libraries/common/products/arguments.h"

namespace ferry::cudnn::convolution {

using namespace libraries;

constexpr int kPixelsPerThread = 4;  // Of a depthwise convolution.

// Turns an index over four dimensions into an offset below 2^32.
struct Nest {
  Radix radix;
  unsigned strides[4];
};

// A product one of whose operands is an image's windows: a row for each pixel of the result, and a column for each
// channel of each tap of the filter. That matrix is never stored.
struct WindowProduct {
  Product product;
  Nest pixels, taps;
};

// Copies a tensor into the order group, image, pixel, channel. Whatever lies outside the source becomes zero.
struct Packing {
  Address source, target;
  Size groupStride, channelStride, strides[4];  // Of the source. The last is the images'.
  int origin[3], sizes[3];                      // The target's first pixel in the source, and the source's size.
  Radix radix;                                  // Of the target's pixels.
  unsigned groups, pixels, channels, chunks;    // `chunks` hold one pixel's channels.
  Divisor threadsPerPixel;
  bool isInChunks;  // Whether the source can be read so too.
};

}  // namespace ferry::cudnn::convolution
