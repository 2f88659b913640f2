// Transforms lines in shared memory, by Cooley and Tukey's decimation in frequency. A butterfly writes where it has
// read, so a stage needs only one barrier. The first stage reads global memory and the last writes it, in natural
// order.
#pragma once

#include "libraries/cufft/kernels/butterflies.h"
#include "libraries/cufft/kernels/points.h"

namespace ferry::cufft {

extern FERRY_SHARED __attribute__((aligned(16))) unsigned char sharedPoints[];

template <class R, Form kFrom, Form kTo, bool kIsTwisted>
class BlockOfPass {
 public:
  FERRY_DEVICE explicit BlockOfPass(const Pass& pass) : pass_(pass) {
    const Size first = Size{blockIdx.x} * pass.linesPerBlock;
    lineCount_ = __builtin_elementwise_min(Size{pass.linesPerBlock}, pass.lines.count - first);
    if (threadIdx.x < lineCount_) lines()[threadIdx.x] = locate(pass.lines, first + threadIdx.x);
  }

  template <int... kRadices>
  FERRY_DEVICE void run() const {
#pragma nounroll
    for (int i = 0; i < pass_.stageCount; ++i) {
      __syncthreads();
      runAnyStage<kRadices...>(pass_.stages[i], i == 0, i + 1 == pass_.stageCount);
    }
  }

 private:
  FERRY_DEVICE static Line* lines() {
    FERRY_SHARED static Line located[kBlockThreads];
    return located;
  }

  template <int kRadix, int... kOthers>
  FERRY_DEVICE void runAnyStage(const Stage& stage, bool isFirst, bool isLast) const {
    if (stage.radix == kRadix) return runStage<kRadix>(stage, isFirst, isLast);
    if constexpr (sizeof...(kOthers) > 0) runAnyStage<kOthers...>(stage, isFirst, isLast);
  }

  template <int kRadix>
  FERRY_DEVICE void runStage(const Stage& stage, bool isFirst, bool isLast) const {
#pragma nounroll
    for (unsigned task = threadIdx.x; task < pass_.linesPerBlock * stage.butterflies; task += kBlockThreads) {
      const unsigned slow = Address{2 * task} * stage.reciprocal >> 32, fast = task - slow * stage.fastest;
      const unsigned line = stage.isLineFastest ? fast : slow, index = stage.isLineFastest ? slow : fast;
      if (line >= lineCount_) continue;
      const Butterfly place = globalPointer<Butterfly>(stage.table)[index];
      Point<R>* shared = reinterpret_cast<Point<R>*>(sharedPoints) + (line * pass_.pitch + place.position);

      Complex<R> points[kRadix];
      if (isFirst) {
        const Address start = pass_.from.base + lines()[line].from;
#pragma unroll
        for (int j = 0; j < kRadix; ++j)
          points[j] = read<R, R, unsigned>(pass_.from, kFrom, start, index + j * stage.butterflies, pass_.length);
      } else {
#pragma unroll
        for (int j = 0; j < kRadix; ++j) points[j] = shared[j * stage.step].get();
      }
      butterfly(points);
      if (isLast) {
        const Line located = lines()[line];
#pragma unroll
        for (int j = 0; j < kRadix; ++j) write(located, index + j * stage.butterflies, points[j]);
      } else {
        shared->set(points[0]);
#pragma unroll
        for (int j = 1; j < kRadix; ++j)
          shared[j * stage.step].set(points[j] *
                                     entry<R>(stage.twiddles, unsigned{place.column} + (j - 1) * stage.columns));
      }
    }
  }

  FERRY_DEVICE void write(const Line& line, unsigned index, Complex<R> value) const {
    if (kTo == Form::Hermitian && 2 * index > pass_.length) return;
    if constexpr (kIsTwisted) {
      const Size root = line.mark * index, coarse = root >> pass_.fineBits;
      value =
          value * (entry<R>(pass_.coarseRoots, coarse) * entry<R>(pass_.fineRoots, root - (coarse << pass_.fineBits)));
    }
    writeAs<R, R>(pass_.to.base + line.to + index * pass_.to.stride, kTo, conjugateIf(pass_.to.isConjugated, value));
  }

  const Pass& pass_;
  unsigned lineCount_;
};

}  // namespace ferry::cufft
