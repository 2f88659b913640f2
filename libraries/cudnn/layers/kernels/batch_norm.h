// Batch normalisation. A column is a feature. Each pass that sums has two kernels: one leaves a partial result for each
// slice of the samples, and one, which sees only the wide type, combines those.
#pragma once

#include "libraries/common/kernels/functions.h"
#include "libraries/cudnn/layers/kernels/access.h"

namespace ferry::cudnn::layers {

// The sum of squares is taken about the mean, and so does not cancel.
template <class W>
struct Moments {
  // The pairwise update of Chan, Golub and LeVeque.
  FERRY_DEVICE friend Moments operator+(Moments a, Moments b) {
    if (b.count == 0) return a;
    if (a.count == 0) return b;
    const W count = a.count + b.count, step = b.mean - a.mean, share = b.count / count;
    return {count, a.mean + step * share, a.squares + b.squares + step * step * a.count * share};
  }

  W count, mean, squares;
};

template <class W>
struct GradientSums {
  FERRY_DEVICE friend GradientSums operator+(GradientSums a, GradientSums b) {
    return {a.plain + b.plain, a.weighted + b.weighted};
  }

  W plain, weighted;  // Of dy, and of dy times the normalised x.
};

template <class Partial>
FERRY_DEVICE Partial& partialOf(const BatchNorm& norm, const Column& feature, Size slice) {
  static_assert(sizeof(Partial) <= BatchNorm::kPartialNumbers * alignof(Partial));
  return arrayAt<Partial>(norm.partials)[slice * norm.reduction.kept.count + feature.index];
}

template <class Partial>
FERRY_DEVICE void leavePartial(const BatchNorm& norm, const Column& feature, Partial own) {
  const Partial sum = sumInBlock(own, norm.reduction.columns);
  if (feature.isWriter()) partialOf<Partial>(norm, feature, blockIdx.y) = sum;
}

template <class Partial>
FERRY_DEVICE Partial sumPartials(const BatchNorm& norm, const Column& feature) {
  Partial sum{};
  feature.forEachBelow(norm.slices, [&](unsigned slice) { sum = sum + partialOf<Partial>(norm, feature, slice); });
  return sumInBlock(sum, norm.reduction.columns);
}

// A thread sums about its first element, which is near enough to the mean of the few that it sees.
template <class T, class W = Wide<T>>
FERRY_DEVICE void sliceMoments(const BatchNorm& norm) {
  const Column feature(norm.reduction);
  W count = 0, pivot = 0, sum = 0, squares = 0;
  feature.forEachElement([&](Offsets at) {
    const W x = load<T>(norm.x, at[BatchNorm::X]);
    if (count == 0) pivot = x;
    count += 1;
    sum += x - pivot;
    squares += (x - pivot) * (x - pivot);
  });
  const W shift = sum / count;
  leavePartial(norm, feature, Moments<W>{count, pivot + shift, larger<W>(0, squares - sum * shift)});
}

template <class W>
FERRY_DEVICE void finishMoments(const BatchNorm& norm) {
  const Column feature(norm.reduction);
  const auto [count, mean, squares] = sumPartials<Moments<W>>(norm, feature);
  if (!feature.isWriter()) return;
  const Size at = feature.origin[BatchNorm::Parameter];
  store<W>(norm.mean, at, mean);
  store<W>(norm.spread, at, inverseRoot(squares / count + valueOf<W>(norm.epsilon)));
  if (!norm.runningMean) return;
  store<W>(norm.runningMean, at, mean, norm.parameterBlend);
  store<W>(norm.runningVariance, at, squares / larger<W>(count - 1, 1), norm.parameterBlend);
}

template <class W>
struct Statistics {
  FERRY_DEVICE Statistics(const BatchNorm& norm, const Column& feature)
      : at(feature.origin[BatchNorm::Parameter]), mean(load<W>(norm.mean, at)), spread(load<W>(norm.spread, at)) {}

  FERRY_DEVICE W normalised(W x) const { return (x - mean) * spread; }

  Size at;
  W mean, spread;
};

template <class T, class W = Wide<T>>
FERRY_DEVICE void normalise(const BatchNorm& norm) {
  const Column feature(norm.reduction);
  Statistics<W> statistics(norm, feature);
  if (norm.isInference) statistics.spread = inverseRoot(statistics.spread + valueOf<W>(norm.epsilon));
  const W scale = load<W>(norm.scale, statistics.at), bias = load<W>(norm.bias, statistics.at);
  feature.forEachElement([&](Offsets at) {
    const W y = statistics.normalised(load<T>(norm.x, at[BatchNorm::X])) * scale + bias;
    store<T>(norm.y, at[BatchNorm::Y], clamped(y + loadOrZero<T>(norm.z, at[BatchNorm::Z]), norm.activation),
             norm.blend);
  });
}

template <class T>
FERRY_DEVICE Wide<T> gradientBeforeActivation(const BatchNorm& norm, Offsets at) {
  const bool passes = !norm.y || isInside(load<T>(norm.y, at[BatchNorm::Y]), norm.activation);
  return passes ? load<T>(norm.dy, at[BatchNorm::Dy]) : 0;
}

template <class T, class W = Wide<T>>
FERRY_DEVICE void sliceGradients(const BatchNorm& norm) {
  const Column feature(norm.reduction);
  const Statistics<W> statistics(norm, feature);
  GradientSums<W> sums{};
  feature.forEachElement([&](Offsets at) {
    const W dy = gradientBeforeActivation<T>(norm, at);
    sums = sums + GradientSums<W>{dy, dy * statistics.normalised(load<T>(norm.x, at[BatchNorm::X]))};
  });
  leavePartial(norm, feature, sums);
}

template <class W>
FERRY_DEVICE void finishGradients(const BatchNorm& norm) {
  const Column feature(norm.reduction);
  const auto sums = sumPartials<GradientSums<W>>(norm, feature);
  if (!feature.isWriter()) return;
  arrayAt<GradientSums<W>>(norm.sums)[feature.index] = sums;
  store<W>(norm.biasGradient, feature.origin[BatchNorm::Parameter], sums.plain, norm.parameterBlend);
  store<W>(norm.scaleGradient, feature.origin[BatchNorm::Parameter], sums.weighted, norm.parameterBlend);
}

template <class T, class W = Wide<T>>
FERRY_DEVICE void normaliseBackward(const BatchNorm& norm) {
  const Column feature(norm.reduction);
  if (!feature.exists) return;
  const Statistics<W> statistics(norm, feature);
  const auto sums = arrayAt<GradientSums<W>>(norm.sums)[feature.index];
  const W count = norm.reduction.reduced.count, plain = sums.plain / count, weighted = sums.weighted / count;
  const W factor = load<W>(norm.scale, statistics.at) * statistics.spread;
  feature.forEachElement([&](Offsets at) {
    const W dy = gradientBeforeActivation<T>(norm, at), x = statistics.normalised(load<T>(norm.x, at[BatchNorm::X]));
    if (norm.z) store<T>(norm.z, at[BatchNorm::Z], dy);
    store<T>(norm.dx, at[BatchNorm::Dx], factor * (dy - plain - x * weighted), norm.blend);
  });
}

}  // namespace ferry::cudnn::layers
