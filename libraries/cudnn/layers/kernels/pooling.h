// Pooling. The backward pass gathers, so that its sums have a fixed order.
#pragma once

#include "libraries/common/kernels/functions.h"
#include "libraries/cudnn/layers/kernels/access.h"

namespace ferry::cudnn::layers {

struct Voxel {
  FERRY_DEVICE bool operator==(const Voxel& other) const {
    return at[0] == other.at[0] && at[1] == other.at[1] && at[2] == other.at[2];
  }

  int at[Pooling::kRank];
};

struct Box {
  template <class Visit>
  FERRY_DEVICE void forEach(Visit visit) const {
#pragma unroll 1
    for (int i = begin.at[0]; i < end.at[0]; ++i) {
#pragma unroll 1
      for (int j = begin.at[1]; j < end.at[1]; ++j) {
#pragma unroll 1
        for (int k = begin.at[2]; k < end.at[2]; ++k) visit(Voxel{i, j, k});
      }
    }
  }

  Voxel begin, end;
};

// The element that a thread computes, of the input or of the output.
template <class T, class W = Wide<T>>
struct PoolingSite {
  FERRY_DEVICE PoolingSite(const Pooling& pooling, bool isInput) : pooling(pooling) {
    unsigned index = threadNumber();
#pragma unroll
    for (int i = Pooling::kRank - 1; i >= 0; --i) {
      own.at[i] = takeCoordinate(index, isInput ? pooling.axes[i].input : pooling.axes[i].output);
    }
    channel = takeCoordinate(index, pooling.channels);
    image = index;
  }

  FERRY_DEVICE Size offset(const Pooling::Operand& operand, Voxel voxel) const {
    Size sum = image * operand.imageStride + channel * operand.channelStride;
#pragma unroll
    for (int i = 0; i < Pooling::kRank; ++i) sum += Size{voxel.at[i]} * operand.strides[i];
    return sum;
  }

  FERRY_DEVICE W read(const Pooling::Operand& operand, Voxel voxel) const {
    return load<T>(operand.address, offset(operand, voxel));
  }

  // Without the padding.
  FERRY_DEVICE Box windowOf(Voxel output) const {
    Box box;
#pragma unroll
    for (int i = 0; i < Pooling::kRank; ++i) {
      const Pooling::Axis& axis = pooling.axes[i];
      const int first = output.at[i] * axis.step - axis.padding;
      box.begin.at[i] = larger(first, 0);
      box.end.at[i] = __builtin_elementwise_min(first + axis.window, axis.input);
    }
    return box;
  }

  FERRY_DEVICE Box outputsThatSee(Voxel input) const {
    Box box;
#pragma unroll
    for (int i = 0; i < Pooling::kRank; ++i) {
      const Pooling::Axis& axis = pooling.axes[i];
      const int padded = input.at[i] + axis.padding;
      box.begin.at[i] = padded < axis.window ? 0 : (padded - axis.window) / axis.step + 1;
      box.end.at[i] = __builtin_elementwise_min(padded / axis.step + 1, axis.output);
    }
    return box;
  }

  FERRY_DEVICE bool isMaximum() const {
    return pooling.mode == CUDNN_POOLING_MAX || pooling.mode == CUDNN_POOLING_MAX_DETERMINISTIC;
  }

  // The first, if several are equal.
  FERRY_DEVICE Voxel largestIn(const Box& window) const {
    Voxel best = window.begin;
    W largest = read(pooling.x, best);
    window.forEach([&](Voxel voxel) {
      const W x = read(pooling.x, voxel);
      const bool winsByNan = pooling.keepsNans ? x != x && largest == largest : x == x && largest != largest;
      if (x > largest || winsByNan) largest = x, best = voxel;
    });
    return best;
  }

  FERRY_DEVICE W divisorOf(const Box& window) const {
    const bool countsPadding = pooling.mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING;
    W count = 1;
#pragma unroll
    for (int i = 0; i < Pooling::kRank; ++i) {
      count *= countsPadding ? pooling.axes[i].window : window.end.at[i] - window.begin.at[i];
    }
    return count;
  }

  const Pooling& pooling;
  Size image, channel;
  Voxel own;
};

template <class T>
FERRY_DEVICE void poolForward(const Pooling& pooling) {
  if (threadNumber() >= pooling.count) return;
  const PoolingSite<T> site(pooling, false);
  const Box window = site.windowOf(site.own);
  Wide<T> result = 0;
  if (site.isMaximum()) {
    result = site.read(pooling.x, site.largestIn(window));
  } else {
    window.forEach([&](Voxel voxel) { result += site.read(pooling.x, voxel); });
    result /= site.divisorOf(window);
  }
  store<T>(pooling.y.address, site.offset(pooling.y, site.own), result, pooling.blend);
}

template <class T>
FERRY_DEVICE void poolBackward(const Pooling& pooling) {
  if (threadNumber() >= pooling.count) return;
  const PoolingSite<T> site(pooling, true);
  Wide<T> sum = 0;
  site.outputsThatSee(site.own).forEach([&](Voxel output) {
    const Box window = site.windowOf(output);
    if (!site.isMaximum()) {
      sum += site.read(pooling.dy, output) / site.divisorOf(window);
    } else if (!(site.read(pooling.x, site.own) < site.read(pooling.y, output)) && site.largestIn(window) == site.own) {
      sum += site.read(pooling.dy, output);
    }
  });
  store<T>(pooling.dx.address, site.offset(pooling.dx, site.own), sum, pooling.blend);
}

}  // namespace ferry::cudnn::layers
