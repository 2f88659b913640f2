// The spatial transformer: affine grids, and bilinear sampling. -1 and 1 are the centres of the outermost pixels.
#pragma once

#include "libraries/common/kernels/functions.h"
#include "libraries/cudnn/layers/kernels/access.h"

namespace ferry::cudnn::layers {

struct GridPoint {
  FERRY_DEVICE GridPoint(const Sampling& sampling, unsigned number) : index(number) {
    column = takeCoordinate(number, sampling.width);
    row = takeCoordinate(number, sampling.height);
    image = number;
  }

  Size index;
  int image, row, column;
};

template <class W>
FERRY_DEVICE W spanning(int coordinate, int size) {
  return size > 1 ? W(2) * coordinate / (size - 1) - 1 : 0;
}

template <class T, class W = Wide<T>>
FERRY_DEVICE void makeGrid(const Sampling& sampling) {
  const GridPoint point(sampling, threadNumber());
  if (point.image >= sampling.images) return;
  const W x = spanning<W>(point.column, sampling.width), y = spanning<W>(point.row, sampling.height);
  for (int axis = 0; axis < 2; ++axis) {
    const auto theta = [&](int i) { return load<T>(sampling.theta, (Size{point.image} * 2 + axis) * 3 + i); };
    store<T>(sampling.grid, point.index * 2 + axis, theta(0) * x + theta(1) * y + theta(2));
  }
}

// A block sums one element of theta's gradient.
template <class T, class W = Wide<T>>
FERRY_DEVICE void makeGridBackward(const Sampling& sampling) {
  unsigned image = blockIdx.x;
  const unsigned term = takeCoordinate(image, 3), axis = takeCoordinate(image, 2);
  const unsigned points = sampling.height * sampling.width;
  W sum = 0;
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < points; i += kBlockThreads) {
    const GridPoint point(sampling, image * points + i);
    const W x = spanning<W>(point.column, sampling.width), y = spanning<W>(point.row, sampling.height);
    sum += load<T>(sampling.gridGradient, point.index * 2 + axis) * (term == 0 ? x : term == 1 ? y : 1);
  }
  sum = sumInBlock(sum);
  if (threadIdx.x == 0) store<T>(sampling.theta, blockIdx.x, sum);
}

// The two pixels on either side of a coordinate.
template <class W>
struct Neighbours {
  FERRY_DEVICE Neighbours(W coordinate, int size)
      : size(size), scale(W(size - 1) / 2), isNan(coordinate != coordinate) {
    const W place = (coordinate + 1) * scale;
    const W bounded = place >= -1 && place < size ? place : -2;  // A NaN too is outside.
    first = static_cast<int>(__builtin_elementwise_floor(bounded));
    fraction = bounded - first;
  }

  FERRY_DEVICE bool has(int side) const { return first + side >= 0 && first + side < size; }
  FERRY_DEVICE W weight(int side) const { return side ? fraction : 1 - fraction; }
  // The weight's derivative by the coordinate.
  FERRY_DEVICE W slope(int side) const { return side ? scale : -scale; }

  int size, first;
  W scale, fraction;
  bool isNan;
};

template <class T, class W = Wide<T>>
struct Footprint {
  FERRY_DEVICE Footprint(const Sampling& sampling, const GridPoint& point)
      : across(load<T>(sampling.grid, point.index * 2), sampling.inputWidth),
        down(load<T>(sampling.grid, point.index * 2 + 1), sampling.inputHeight) {}

  template <class Visit>
  FERRY_DEVICE void forEachCorner(Visit visit) const {
#pragma unroll
    for (int corner = 0; corner < 4; ++corner) {
      if (down.has(corner / 2) && across.has(corner % 2)) visit(corner / 2, corner % 2);
    }
  }

  Neighbours<W> across, down;
};

FERRY_DEVICE Size pixelAt(const Sampling::Images& images, Size image, Size channel, Size row, Size column) {
  return image * images.strides[0] + channel * images.strides[1] + row * images.strides[2] + column * images.strides[3];
}

// A thread takes one point of the grid, in every channel.
template <class T, class W = Wide<T>>
FERRY_DEVICE void sampleForward(const Sampling& sampling) {
  const GridPoint point(sampling, threadNumber());
  if (point.image >= sampling.images) return;
  const Footprint<T> at(sampling, point);
#pragma unroll 1
  for (int channel = 0; channel < sampling.channels; ++channel) {
    W sum = at.across.isNan || at.down.isNan ? kNan<W> : 0;
    at.forEachCorner([&](int i, int j) {
      const Size pixel = pixelAt(sampling.x, point.image, channel, at.down.first + i, at.across.first + j);
      sum += load<T>(sampling.x.address, pixel) * at.down.weight(i) * at.across.weight(j);
    });
    store<T>(sampling.y.address, pixelAt(sampling.y, point.image, channel, point.row, point.column), sum,
             sampling.blend);
  }
}

template <class T, class W = Wide<T>>
FERRY_DEVICE void sampleBackward(const Sampling& sampling) {
  const GridPoint point(sampling, threadNumber());
  if (point.image >= sampling.images) return;
  const Footprint<T> at(sampling, point);
  W acrossSum = 0, downSum = 0;
#pragma unroll 1
  for (int channel = 0; channel < sampling.channels; ++channel) {
    const W dy = load<T>(sampling.y.address, pixelAt(sampling.y, point.image, channel, point.row, point.column));
    at.forEachCorner([&](int i, int j) {
      const int row = at.down.first + i, column = at.across.first + j;
      const W x = load<T>(sampling.x.address, pixelAt(sampling.x, point.image, channel, row, column));
      acrossSum += dy * x * at.down.weight(i) * at.across.slope(j);
      downSum += dy * x * at.down.slope(i) * at.across.weight(j);
      W* dx = arrayAt<W>(sampling.dx.address) + pixelAt(sampling.dx, point.image, channel, row, column);
      const W share = valueOf<W>(sampling.blend.alpha) * dy * at.down.weight(i) * at.across.weight(j);
      __atomic_fetch_add(dx, share, __ATOMIC_RELAXED);
    });
  }
  store<T>(sampling.gridGradient, point.index * 2, acrossSum, sampling.gridBlend);
  store<T>(sampling.gridGradient, point.index * 2 + 1, downSum, sampling.gridBlend);
}

}  // namespace ferry::cudnn::layers
