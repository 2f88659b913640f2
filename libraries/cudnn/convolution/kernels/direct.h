// The parts of convolutions that need no tiles. In a depthwise one, each channel has a filter of its own.
#pragma once

#include "libraries/common/kernels/epilogue.h"
#include "libraries/common/kernels/slices.h"
#include "libraries/cudnn/convolution/arguments.h"

namespace ferry::cudnn::convolution {

FERRY_DEVICE unsigned offsetOf(unsigned index, const Nest& nest) {
  const Digits digits(index, nest.radix);
  unsigned offset = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) offset += digits.at[i] * nest.strides[i];
  return offset;
}

template <class T>
FERRY_DEVICE void pack(const Packing& packing) {
  constexpr int kLength = kChunkLength<T>;
  const unsigned thread = blockIdx.x * kProductThreads + threadIdx.x, lanes = packing.threadsPerPixel.value;
  const unsigned pixel = quotient(thread, packing.threadsPerPixel);
  if (pixel >= packing.pixels) return;
  const Digits digits(pixel, packing.radix);
  Size offset = digits.at[3] * packing.strides[3];
  bool isInside = true;
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    const unsigned position = digits.at[i] + packing.origin[i];
    isInside &= position < packing.sizes[i];
    offset += position * packing.strides[i];
  }
#pragma unroll 1
  for (Size group = blockIdx.z; group < packing.groups; group += gridDim.z) {
#pragma unroll 1
    for (unsigned chunk = blockIdx.y * lanes + thread - pixel * lanes; chunk < packing.chunks;
         chunk += gridDim.y * lanes) {
      const unsigned channel = chunk * kLength;
      const T* source =
          globalPointer<T>(packing.source) + offset + group * packing.groupStride + channel * packing.channelStride;
      Run<T, kLength> values{};
      if (isInside && packing.isInChunks) {
        values = Run<T, kLength>::from(source);
      } else if (isInside) {
#pragma unroll
        for (int i = 0; i < kLength; ++i)
          values.at[i] = channel + i < packing.channels ? source[i * packing.channelStride] : 0;
      }
      values.storeTo(globalPointer<T>(packing.target) +
                     ((group * packing.pixels + pixel) * packing.chunks + chunk) * kLength);
    }
  }
}

template <class T>
using Channels = Run<Wide<T>, kRunLength>;

template <class T>
FERRY_DEVICE Channels<T> channelsAt(const T* address) {
  return Run<T, kRunLength>::from(address).template as<Wide<T>>();
}

template <class T>
FERRY_DEVICE void addProducts(Channels<T>& sums, const Channels<T>& a, const Channels<T>& b) {
#pragma unroll
  for (int i = 0; i < kRunLength; ++i) sums.at[i] += a.at[i] * b.at[i];
}

// A thread's part of a depthwise result: a run of channels, in kRows neighbouring rows.
template <class T, int kRows>
struct Patch {
  FERRY_DEVICE explicit Patch(const Product& product) {
    const unsigned runs = (product.n + kRunLength - 1) / kRunLength,
                   thread = blockIdx.x * kProductThreads + threadIdx.x;
    pitch = runs * kRunLength;
    row = thread / runs * kRows;
    channel = thread % runs * kRunLength;
  }

  // The sums go through shared memory so that the loops can stay rolled.
  FERRY_DEVICE void write(const Product& product) const {
    static FERRY_SHARED Channels<T> staged[kRows][kProductThreads];
#pragma unroll
    for (int i = 0; i < kRows; ++i) sums[i].storeTo(staged[i][threadIdx.x].at);
    const Writer<T> writer(product);
#pragma unroll 1
    for (unsigned i = 0; i < kRows && row + i < product.m; ++i) {
      const Wide<T>* values = staged[i][threadIdx.x].at;
      if (product.epilogue.isInRuns) {
        writer.write(row + i, channel, Channels<T>::from(values));
        continue;
      }
#pragma unroll 1
      for (unsigned j = 0; j < kRunLength && channel + j < product.n; ++j) {
        writer.template write<1>(row + i, channel + j, {values[j]});
      }
    }
  }

  unsigned row, channel;
  unsigned pitch;  // The channels, with their padding.
  Channels<T> sums[kRows] = {};
};

// A is the image and B the filter. The result has a row for each pixel, and k counts the taps.
template <class T>
FERRY_DEVICE void depthwise(const WindowProduct& arguments) {
  const Product& product = arguments.product;
  Patch<T, kPixelsPerThread> patch(product);
  if (patch.row >= product.m) return;
  const T* windows[kPixelsPerThread];
#pragma unroll
  for (unsigned i = 0; i < kPixelsPerThread; ++i) {
    const unsigned pixel = __builtin_elementwise_min(patch.row + i, product.m - 1);
    windows[i] = originOf<T>(product.a, 0) + patch.channel + offsetOf(pixel, arguments.pixels);
  }
  const T* filter = originOf<T>(product.b, 0) + patch.channel;
#pragma unroll 1
  for (unsigned tap = 0; tap < product.k * patch.pitch; tap += patch.pitch) {
    const Channels<T> weights = channelsAt(filter + tap);
    const unsigned offset = offsetOf(tap, arguments.taps);
#pragma unroll
    for (int i = 0; i < kPixelsPerThread; ++i) addProducts<T>(patch.sums[i], channelsAt(windows[i] + offset), weights);
  }
  patch.write(product);
}

// A is the image and B the result's gradient. The filter's gradient has a row for each tap, and k counts the pixels.
template <class T>
FERRY_DEVICE void depthwiseGradient(const WindowProduct& arguments) {
  const Product& product = arguments.product;
  const Share share(product);
  Patch<T, 1> patch(product);
  if (patch.row >= product.m) return;
  const T* image = originOf<T>(product.a, 0) + offsetOf(patch.row * patch.pitch + patch.channel, arguments.taps);
  const T* gradient = originOf<T>(product.b, 0) + patch.channel;
#pragma unroll 2
  for (unsigned pixel = share.firstK; pixel < share.endK; ++pixel) {
    addProducts<T>(patch.sums[0], channelsAt(image + offsetOf(pixel, arguments.pixels)),
                   channelsAt(gradient + pixel * product.b.columnStride));
  }
  patch.write(product);
}

// A block adds up one of B's channels, over k pixels.
template <class T>
FERRY_DEVICE void biasGradient(const WindowProduct& arguments) {
  static FERRY_SHARED Wide<T> partials[kProductThreads];
  const Product& product = arguments.product;
  const Share share(product);
  const T* channel = originOf<T>(product.b, 0) + blockIdx.x * product.b.rowStride;
  Wide<T> sum = 0;
  for (unsigned pixel = share.firstK + threadIdx.x; pixel < share.endK; pixel += kProductThreads) {
    sum += static_cast<Wide<T>>(channel[offsetOf(pixel, arguments.pixels)]);
  }
  partials[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
#pragma unroll 4
  for (int other = 1; other < kProductThreads; ++other) sum += partials[other];
  Writer<T>(product).template write<1>(0, blockIdx.x, {sum});
}

}  // namespace ferry::cudnn::convolution
