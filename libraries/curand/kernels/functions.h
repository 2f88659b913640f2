// The functions that turn uniform numbers into other distributions.
#pragma once

#include "libraries/common/kernels/functions.h"

namespace ferry::curand {

using namespace libraries;

// cos + i sin of an angle in turns. The nearest quarter turn is exact, and the rest is a Taylor series.
template <class W>
FERRY_DEVICE Complex<W> onUnitCircle(W turns) {
  constexpr int kTerms = sizeof(W) == 4 ? 9 : 17;
  const W quarters = __builtin_elementwise_roundeven(4 * turns), angle = (4 * turns - quarters) * W(1.5707963267948966);
  Complex<W> point{1, 0};
#pragma unroll
  for (int term = kTerms; term > 0; --term) {
    const W factor = angle * (W(1) / term);
    point = {1 - point.im * factor, point.re * factor};
  }
  const int quadrant = static_cast<int>(quarters);
  if (quadrant & 1) point = {-point.im, point.re};
  return quadrant & 2 ? Complex<W>{-point.re, -point.im} : point;
}

// The coefficients start with the constant.
template <class W, class... Rest>
FERRY_DEVICE W polynomial(W x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return W(first);
  } else {
    return W(first) + x * polynomial(x, rest...);
  }
}

// The number that a standard normal variate exceeds with probability `tail`, at most a half. These are the rational
// approximations of Wichura's algorithm AS 241 (1988), good to 16 digits.
template <class W>
FERRY_DEVICE W normalQuantile(W tail) {
  if (const W centre = W(0.5) - tail; centre <= W(0.425)) {
    const W r = W(0.180625) - centre * centre;
    return centre *
           polynomial(r, 3.3871328727963666080, 1.3314166789178437745e2, 1.9715909503065514427e3,
                      1.3731693765509461125e4, 4.5921953931549871457e4, 6.7265770927008700853e4,
                      3.3430575583588128105e4, 2.5090809287301226727e3) /
           polynomial(r, 1.0, 4.2313330701600911252e1, 6.8718700749205790830e2, 5.3941960214247511077e3,
                      2.1213794301586595867e4, 3.9307895800092710610e4, 2.8729085735721942674e4,
                      5.2264952788528545610e3);
  }
  const W depth = __builtin_elementwise_sqrt(-logarithm(tail));
  if (depth <= 5) {
    const W r = depth - W(1.6);
    return polynomial(r, 1.42343711074968357734, 4.63033784615654529590, 5.76949722146069140550, 3.64784832476320460504,
                      1.27045825245236838258, 2.41780725177450611770e-1, 2.27238449892691845833e-2,
                      7.74545014278341407640e-4) /
           polynomial(r, 1.0, 2.05319162663775882187, 1.67638483018380384940, 6.89767334985100004550e-1,
                      1.48103976427480074590e-1, 1.51986665636164571966e-2, 5.47593808499534494600e-4,
                      1.05075007164441684324e-9);
  }
  const W r = depth - 5;
  return polynomial(r, 6.65790464350110377720, 5.46378491116411436990, 1.78482653991729133580,
                    2.96560571828504891230e-1, 2.65321895265761230930e-2, 1.24266094738807843860e-3,
                    2.71155556874348757815e-5, 2.01033439929228813265e-7) /
         polynomial(r, 1.0, 5.99832206555887937690e-1, 1.36929880922735805310e-1, 1.48753612908506148525e-2,
                    7.86869131145613259100e-4, 1.84631831751005468180e-5, 1.42151175831644588870e-7,
                    2.04426310338993978564e-15);
}

// The least count whose cumulative probability reaches `uniform`, which is between 0 and 1. A small mean sums the
// terms. A large one corrects the normal quantile, by the Cornish-Fisher expansion.
FERRY_DEVICE unsigned poissonQuantile(double mean, double uniform) {
  constexpr double kLargeMean = 100;
  if (mean < kLargeMean) {
    unsigned count = 0;
    for (double term = exponential(-mean), rest = uniform - term; rest > 0; rest -= term) term *= mean / ++count;
    return count;
  }
  const double w = __builtin_copysign(normalQuantile(__builtin_fmin(uniform, 1 - uniform)), uniform - 0.5);
  const double square = w * w, deviation = __builtin_sqrt(mean);
  return static_cast<unsigned>(mean + deviation * w + polynomial(square, 1.0 / 3, 1.0 / 6) -
                               w * polynomial(square, 1.0 / 36, 1.0 / 72) / deviation +
                               polynomial(square, -8.0 / 405, 7.0 / 810, 1.0 / 270) / mean);
}

}  // namespace ferry::curand
