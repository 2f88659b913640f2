// Operations on single elements, dropout, and those that sum along some dimensions.
#pragma once

#include "libraries/common/kernels/functions.h"
#include "libraries/cudnn/layers/kernels/access.h"

namespace ferry::cudnn::layers {

FERRY_DEVICE void uploadWords(const Upload& upload) {
  if (threadIdx.x < upload.count) arrayAt<int>(upload.destination)[threadIdx.x] = upload.words[threadIdx.x];
}

template <class W>
FERRY_DEVICE W activated(const Map& map, W x) {
  const W coefficient = valueOf<W>(map.coefficient);
  switch (map.activation) {
    case CUDNN_ACTIVATION_SIGMOID: return sigmoid(x);
    case CUDNN_ACTIVATION_TANH: return hyperbolicTangent(x);
    case CUDNN_ACTIVATION_ELU: return x > 0 ? x : coefficient * exponential<W>(x, 1);
    case CUDNN_ACTIVATION_SWISH: return x * sigmoid(coefficient * x);
    default: return clamped(x, map.clamp);
  }
}

// All but swish still work if the forward pass has overwritten x with y.
template <class W>
FERRY_DEVICE W activationGradient(const Map& map, W dy, W y, W x) {
  const W coefficient = valueOf<W>(map.coefficient);
  switch (map.activation) {
    case CUDNN_ACTIVATION_SIGMOID: return dy * y * (1 - y);
    case CUDNN_ACTIVATION_TANH: return dy * (1 - y * y);
    case CUDNN_ACTIVATION_ELU: return x > 0 ? dy : dy * (y + coefficient);
    case CUDNN_ACTIVATION_SWISH: {
      const W gate = sigmoid(coefficient * x);
      return dy * gate * (1 + coefficient * x * (1 - gate));
    }
    case CUDNN_ACTIVATION_IDENTITY: return dy;
    default: return isInside(x, map.clamp) ? dy : 0;
  }
}

template <class Out, class W = Wide<Out>>
FERRY_DEVICE W mapped(const Map& map, W a, W b, W c) {
  const bool hasNan = a != a || b != b;
  switch (map.operation) {
    case Map::Add: return a + b;
    case Map::Multiply: return a * b;
    case Map::Minimum: return hasNan && map.clamp.keepsNans ? kNan<W> : a < b || b != b ? a : b;
    case Map::Maximum: return hasNan && map.clamp.keepsNans ? kNan<W> : a > b || b != b ? a : b;
    case Map::SquareRoot: return __builtin_elementwise_sqrt(a);
    case Map::Not: return 1 - a;
    case Map::Copy: return a;
    case Map::Fill: return static_cast<W>(fromBits<Out>(map.fillBits));
    case Map::Activate: return activated(map, a);
    case Map::ActivationGradient: break;
  }
  return activationGradient(map, a, b, c);
}

template <class In, class Out, class W = Wide<Out>>
FERRY_DEVICE void mapElements(const Map& map) {
  if (threadNumber() >= map.space.count) return;
  const Offsets at = locate(map.space, threadNumber());
  const W a = valueOf<W>(map.aFactor) * loadOrZero<In>(map.a, at[Map::A]);
  const W b = valueOf<W>(map.bFactor) * loadOrZero<In>(map.b, at[Map::B]);
  store<Out>(map.out, at[Map::Out], mapped<Out>(map, a, b, loadOrZero<In>(map.c, at[Map::C])), map.blend);
}

// The nth output of SplitMix64 (Steele, Lea and Flood), which needs none of those before it.
constexpr RandomWord kSplitMixStep = 0x9e3779b97f4a7c15;
FERRY_DEVICE RandomWord splitMix(RandomWord seed, RandomWord n) {
  RandomWord word = seed + (n + 1) * kSplitMixStep;
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
  word = (word ^ word >> 27) * 0x94d049bb133111eb;
  return word ^ word >> 31;
}

FERRY_DEVICE void drawKey(const DropoutDraw& draw) {
  if (threadIdx.x != 0) return;
  RandomWord& state = *arrayAt<RandomWord>(draw.state);
  *arrayAt<RandomWord>(draw.key) = splitMix(state, 0);
  state += kSplitMixStep;
}

template <class T>
FERRY_DEVICE void applyMask(const DropoutMask& mask) {
  if (threadNumber() >= mask.space.count) return;
  const Offsets at = locate(mask.space, threadNumber());
  const RandomWord word = splitMix(*arrayAt<RandomWord>(mask.key), at[DropoutMask::Position]);
  const bool isKept = static_cast<unsigned>(word >> 40) * 0x1p-24f >= mask.rate;
  const Wide<T> kept = load<T>(mask.in, at[DropoutMask::In]) * valueOf<Wide<T>>(mask.scale);
  store<T>(mask.out, at[DropoutMask::Out], isKept ? kept : 0);
}

template <class T>
FERRY_DEVICE void sumColumns(const Sum& sum) {
  const Column column(sum.reduction);
  Wide<T> total = 0;
  column.forEachElement([&](Offsets at) { total += load<T>(sum.in, at[Sum::In]); });
  total = sumInBlock(total, sum.reduction.columns);
  if (column.isWriter()) store<T>(sum.out, column.origin[Sum::Out], total, sum.blend);
}

template <class T, class W = Wide<T>>
FERRY_DEVICE void softmaxForward(const Softmax& softmax) {
  const Column column(softmax.reduction);
  const auto input = [&](Offsets at) { return load<T>(softmax.in, at[Softmax::In]); };
  W largest = -kInfinity<W>, total = 0;
  column.forEachElement([&](Offsets at) { largest = larger(largest, input(at)); });
  largest = combineInBlock(largest, softmax.reduction.columns, larger<W>);
  column.forEachElement([&](Offsets at) { total += exponential(input(at) - largest); });
  total = sumInBlock(total, softmax.reduction.columns);
  const W logTotal = logarithm(total);
  column.forEachElement([&](Offsets at) {
    const W x = input(at) - largest;
    store<T>(softmax.out, at[Softmax::Out], softmax.isLogarithmic ? x - logTotal : exponential(x) / total,
             softmax.blend);
  });
}

template <class T, class W = Wide<T>>
FERRY_DEVICE void softmaxBackward(const Softmax& softmax) {
  const Column column(softmax.reduction);
  W total = 0;
  column.forEachElement([&](Offsets at) {
    total += load<T>(softmax.dy, at[Softmax::Dy]) * (softmax.isLogarithmic ? 1 : load<T>(softmax.in, at[Softmax::In]));
  });
  total = sumInBlock(total, softmax.reduction.columns);
  column.forEachElement([&](Offsets at) {
    const W y = load<T>(softmax.in, at[Softmax::In]), dy = load<T>(softmax.dy, at[Softmax::Dy]);
    const W dx = softmax.isLogarithmic ? dy - exponential(y) * total : y * (dy - total);
    store<T>(softmax.out, at[Softmax::Out], dx, softmax.blend);
  });
}

}  // namespace ferry::cudnn::layers
