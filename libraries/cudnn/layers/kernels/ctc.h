// Connectionist temporal classification (Graves and others, 2006), in logarithms. A label of L symbols has 2 L + 1
// states: its symbols, with blanks around them. The blank is symbol 0.
#pragma once

#include "libraries/common/kernels/functions.h"
#include "libraries/cudnn/layers/kernels/access.h"

namespace ferry::cudnn::layers {

FERRY_DEVICE Size symbolAt(const Ctc::Sequences& sequences, Size step, Size sample, Size symbol) {
  return step * sequences.strides[0] + sample * sequences.strides[1] + symbol * sequences.strides[2];
}

template <class W>
FERRY_DEVICE W logOfSum(W a, W b) {
  const W high = larger(a, b), low = a > b ? b : a;
  return low == -kInfinity<W> ? high : high + logarithm(1 + exponential(low - high));
}

// One sample. The backward recursion is the forward one with the steps and the states reversed.
template <class W>
struct Lattice {
  FERRY_DEVICE Lattice(const Ctc& ctc, int sample, int labelStart, bool isReversed)
      : ctc(ctc),
        sample(sample),
        isReversed(isReversed),
        label(arrayAt<int>(ctc.labels) + labelStart),
        length(arrayAt<int>(ctc.labelLengths)[sample]),
        steps(arrayAt<int>(ctc.inputLengths)[sample]) {}

  FERRY_DEVICE int states() const { return 2 * length + 1; }

  FERRY_DEVICE int symbolOf(int state) const {
    return state % 2 ? label[isReversed ? length - 1 - state / 2 : state / 2] : 0;
  }

  FERRY_DEVICE W& reached(int step, int state) const {
    const Size row = (Size{sample} * 2 + isReversed) * (ctc.steps + 1) + step;
    return arrayAt<W>(ctc.paths)[row * (2 * ctc.longestLabel + 1) + state];
  }

  FERRY_DEVICE W emission(int step, int state) const {
    const Size at = symbolAt(ctc.probabilities, isReversed ? steps - 1 - step : step, sample, symbolOf(state));
    const W value = load<W>(ctc.probabilities.address, at);
    return ctc.isLogarithmic ? value : logarithm(value);
  }

  // A path stays, advances, or skips the blank between two symbols that differ.
  FERRY_DEVICE W arrivals(int step, int state) const {
    if (step == 0) return state < 2 ? 0 : -kInfinity<W>;
    const int earliest = state >= 2 && symbolOf(state) != symbolOf(state - 2) ? state - 2 : larger(state - 1, 0);
    W sum = -kInfinity<W>;
#pragma unroll 1
    for (int from = earliest; from <= state; ++from)
      sum = logOfSum(sum, reached(step - 1, from) + emission(step - 1, from));
    return sum;
  }

  const Ctc& ctc;
  int sample;
  bool isReversed;
  const int* label;
  int length, steps;
};

template <class Term>
FERRY_DEVICE int sumBelow(int count, Term term) {
  int sum = 0;
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += kBlockThreads) sum += term(i);
  return sumInBlock(sum);
}

// A block takes one sample in one direction. Labels and lengths that are out of range give NaNs.
template <class W>
FERRY_DEVICE void ctcPaths(const Ctc& ctc) {
  const unsigned* lengths = arrayAt<unsigned>(ctc.labelLengths);
  // After a bad length, nothing says where the labels are.
  const bool isFound = sumBelow(blockIdx.x + 1, [&](int i) { return lengths[i] > ctc.labelLimit; }) == 0;
  const int labelStart = sumBelow(isFound ? blockIdx.x : 0, [&](int i) { return lengths[i]; });
  const Lattice<W> lattice(ctc, blockIdx.x, labelStart, blockIdx.y);
  const int *label = lattice.label, length = isFound ? lattice.length : 0, steps = lattice.steps;
  const int strangers = sumBelow(length, [&](int i) { return label[i] < 0 || label[i] >= ctc.symbols; });
  const int repeats = sumBelow(length, [&](int i) { return i > 0 && label[i] == label[i - 1]; });
  const bool fits = length + repeats <= steps;
  const bool isValid = isFound && strangers == 0 && steps >= 0 && steps <= ctc.steps;
#pragma unroll 1
  for (int step = 0; isValid && fits && step <= steps; ++step) {
#pragma unroll 1
    for (int state = threadIdx.x; state < lattice.states(); state += kBlockThreads) {
      lattice.reached(step, state) = lattice.arrivals(step, state);
    }
    __syncthreads();
  }
  if (threadIdx.x != 0 || lattice.isReversed) return;
  // Every whole path would reach the last blank in one more step.
  const W logLikelihood = !isValid ? kNan<W> : fits ? lattice.reached(steps, 2 * length) : -kInfinity<W>;
  arrayAt<int>(ctc.labelStarts)[lattice.sample] = labelStart;
  store<W>(ctc.logLikelihoods, lattice.sample, logLikelihood);
  store<W>(ctc.costs, lattice.sample, isValid && !fits ? 0 : -logLikelihood);
}

// A thread takes one symbol at one step, so that its sum has a fixed order.
template <class W>
FERRY_DEVICE void ctcGradients(const Ctc& ctc) {
  unsigned index = threadNumber();
  const int symbol = takeCoordinate(index, ctc.symbols), sample = takeCoordinate(index, ctc.samples), step = index;
  if (step >= ctc.steps) return;
  const int labelStart = arrayAt<int>(ctc.labelStarts)[sample];
  const Lattice<W> forward(ctc, sample, labelStart, false), backward(ctc, sample, labelStart, true);
  const W logLikelihood = load<W>(ctc.logLikelihoods, sample);
  const bool isImpossible = logLikelihood == -kInfinity<W>;
  if (isImpossible && ctc.skipsImpossible) return;

  W gradient = logLikelihood != logLikelihood ? kNan<W> : 0;
  if (gradient == 0 && !isImpossible && step < forward.steps) {
    // An activation's gradient is that of an unnormalised probability times the probability.
    const W input = load<W>(ctc.probabilities.address, symbolAt(ctc.probabilities, step, sample, symbol));
    const W logFactor = ctc.isLogarithmic ? input : 0;
    gradient = exponential(logFactor);
#pragma unroll 1
    for (int state = 0; state < forward.states(); ++state) {
      if (forward.symbolOf(state) != symbol) continue;
      const W after = backward.reached(forward.steps - 1 - step, forward.states() - 1 - state);
      gradient -= exponential(forward.reached(step, state) + after - logLikelihood + logFactor);
    }
  }
  store<W>(ctc.gradients.address, symbolAt(ctc.gradients, step, sample, symbol), gradient);
}

}  // namespace ferry::cudnn::layers
