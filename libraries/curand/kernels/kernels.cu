// The kernels, each named GENERATOR_DISTRIBUTION_BYTES.
#include "libraries/common/kernels/access.h"
#include "libraries/curand/arguments.h"
#include "libraries/curand/kernels/functions.h"
#include "libraries/curand/kernels/sources.h"

namespace ferry::curand {

template <class W>
FERRY_DEVICE W fromStandard(const Request& request, W normal) {
  const W value = sizeof(W) == 4 ? W(request.narrowMean + request.narrowDeviation * normal)
                                 : W(request.mean + request.deviation * normal);
  return request.isExponentiated ? exponential(value) : value;
}

// Normal values come in pairs, by Box and Muller's method.
template <Distribution kDistribution, class Value, class Engine>
FERRY_DEVICE void drawSome(const Request& request, Source<Engine>& source, Value* values) {
  if constexpr (kDistribution == Distribution::Bits) {
    *values = source.bits();
  } else if constexpr (kDistribution == Distribution::Uniform) {
    *values = uniform<Value>(source);
  } else if constexpr (kDistribution == Distribution::Poisson) {
    *values = poissonQuantile(request.mean, uniformOf<double>(source.bits()));
  } else {
    const Value radius = __builtin_elementwise_sqrt(-2 * logarithm(uniform<Value>(source)));
    const Complex<Value> direction = onUnitCircle(uniform<Value>(source));
    values[0] = fromStandard(request, radius * direction.im);
    values[1] = fromStandard(request, radius * direction.re);
  }
}

// Each thread has a subsequence.
template <class Engine, Distribution kDistribution, class Value>
FERRY_DEVICE void pseudorandom(const Draws& draws) {
  constexpr int kAtOnce = kDistribution == Distribution::Normal ? 2 : 1;
  constexpr int kValues = Engine::kLeastDraw > kAtOnce ? Engine::kLeastDraw : kAtOnce;
  const Request& request = draws.request;
  const unsigned turn = blockIdx.x * kBlockThreads + threadIdx.x;
  Engine& state = globalPointer<Engine>(draws.states)[(draws.first + turn) % draws.subsequences];
  Engine engine = state;
  for (Size at = Size{turn} * kValues - draws.skipped; at < request.count; at += draws.subsequences * kValues) {
    Engine ahead = engine;
    Source<Engine> source{ahead};
    Value values[kValues];
#pragma unroll
    for (int i = 0; i < kValues; i += kAtOnce) drawSome<kDistribution>(request, source, values + i);
#pragma unroll
    for (int i = 0; i < kValues; ++i) {
      if (at + i >= 0 && at + i < request.count) globalPointer<Value>(request.values)[at + i] = values[i];
    }
    if (at + kValues <= request.count || draws.spendsLast) engine = ahead;
  }
  state = engine;
}

// A distribution's quantile keeps the points evenly spread, as Box and Muller's method would not.
template <Distribution kDistribution, class Value, class Word>
FERRY_DEVICE Value fromCoordinate(const Request& request, Word bits) {
  if constexpr (kDistribution == Distribution::Bits) {
    return bits;
  } else if constexpr (kDistribution == Distribution::Uniform) {
    return middleOf<Value>(bits) +
           (sizeof(Value) > sizeof(Word) ? Value(0x1p-33) : 0);  // NVIDIA's takes the end there.
  } else if constexpr (kDistribution == Distribution::Poisson) {
    return poissonQuantile(request.mean, uniformOf<double>(bits >> (8 * sizeof(Word) - 32)));
  } else {
    const bool isHigh = bits >> (8 * sizeof(Word) - 1);
    const Value distance = normalQuantile(middleOf<Value>(isHigh ? Word(~bits) : bits));
    return fromStandard(request, isHigh ? distance : -distance);
  }
}

// A point is the sum, modulo 2, of the directions that its number's Gray code selects.
template <class Word, Distribution kDistribution, class Value>
FERRY_DEVICE void sobol(const SobolPoints& points) {
  const Request& request = points.request;
  const Size index = Size{blockIdx.x} * kBlockThreads + threadIdx.x;
  if (index >= request.count) return;
  const SobolDimension& dimension = globalPointer<SobolDimension>(points.dimensions)[blockIdx.y];
  const Word number = points.first + index;
  u64 sum = dimension.shift;
  for (Word code = number ^ number >> 1; code; code &= code - 1) sum ^= dimension.directions[__builtin_ctzg(code)];
  globalPointer<Value>(request.values)[blockIdx.y * request.count + index] =
      fromCoordinate<kDistribution, Value>(request, static_cast<Word>(sum >> (64 - 8 * sizeof(Word))));
}

#define FERRY_KERNELS(name, Argument, kernel, Generator)                                     \
  FERRY_KERNEL(name##_uniform_4, Argument, kernel<Generator, Distribution::Uniform, float>)  \
  FERRY_KERNEL(name##_uniform_8, Argument, kernel<Generator, Distribution::Uniform, double>) \
  FERRY_KERNEL(name##_normal_4, Argument, kernel<Generator, Distribution::Normal, float>)    \
  FERRY_KERNEL(name##_normal_8, Argument, kernel<Generator, Distribution::Normal, double>)   \
  FERRY_KERNEL(name##_poisson_4, Argument, kernel<Generator, Distribution::Poisson, u32>)

#define FERRY_PSEUDORANDOM(name, Engine)           \
  FERRY_KERNELS(name, Draws, pseudorandom, Engine) \
  FERRY_KERNEL(name##_bits_4, Draws, pseudorandom<Engine, Distribution::Bits, u32>)

FERRY_PSEUDORANDOM(xorwow, Xorwow)
FERRY_PSEUDORANDOM(mrg, Mrg)
FERRY_PSEUDORANDOM(philox, Philox)
FERRY_KERNELS(sobol32, SobolPoints, sobol, u32)
FERRY_KERNELS(sobol64, SobolPoints, sobol, u64)
FERRY_KERNEL(sobol32_bits_4, SobolPoints, sobol<u32, Distribution::Bits, u32>)
FERRY_KERNEL(sobol64_bits_8, SobolPoints, sobol<u64, Distribution::Bits, u64>)

}  // namespace ferry::curand
