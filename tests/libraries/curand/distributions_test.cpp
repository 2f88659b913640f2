// Each of cuRAND's distributions, from each generator, against its cumulative probabilities.
#include <cmath>
#include <functional>

#include "tests/libraries/curand/generator.h"

namespace {

constexpr size_t kCount = 4096;

double normalBelow(double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }

double poissonUpTo(double mean, double count) {
  double sum = 0;
  for (int k = std::max(0, static_cast<int>(mean - 10 * std::sqrt(mean))); k <= count; ++k)
    sum += std::exp(k * std::log(mean) - mean - std::lgamma(k + 1));
  return sum;
}

// Kolmogorov's distance, taken at the last of each run of equal values.
template <class Value>
double distance(std::vector<Value> values, const std::function<double(double)>& upTo) {
  std::ranges::sort(values);
  double most = 0;
  for (size_t i = 0; i < kCount; ++i) {
    if (i + 1 == kCount || values[i] != values[i + 1])
      most = std::max(most, std::abs(upTo(values[i]) - static_cast<double>(i + 1) / kCount));
  }
  return most;
}

class Distributions : public testing::TestWithParam<curandRngType_t> {
 protected:
  const Generator generator{GetParam()};
  // A random sample passes the first in all but one of 100,000 tries. Sobol's points are far more even.
  const double limit = GetParam() < CURAND_RNG_QUASI_DEFAULT ? 2.5 / std::sqrt(kCount) : 3.0 / kCount;
};

INSTANTIATE_TEST_SUITE_P(, Distributions,
                         testing::Values(CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A, CURAND_RNG_PSEUDO_MTGP32,
                                         CURAND_RNG_PSEUDO_MT19937, CURAND_RNG_PSEUDO_PHILOX4_32_10,
                                         CURAND_RNG_QUASI_SCRAMBLED_SOBOL32, CURAND_RNG_QUASI_SOBOL64));

TEST_P(Distributions, Uniform) {
  EXPECT_LT(distance(generator.draw(curandGenerateUniform, kCount), std::identity()), limit);
  EXPECT_LT(distance(generator.draw(curandGenerateUniformDouble, kCount), std::identity()), limit);
}

TEST_P(Distributions, Normal) {
  const auto upTo = [](double x) { return normalBelow((x - 3) / 2); };
  EXPECT_LT(distance(generator.draw(curandGenerateNormal, kCount, 3, 2), upTo), limit);
  EXPECT_LT(distance(generator.draw(curandGenerateNormalDouble, kCount, 3, 2), upTo), limit);
}

TEST_P(Distributions, LogNormal) {
  const auto upTo = [](double x) { return normalBelow((std::log(x) + 1) / 0.5); };
  EXPECT_LT(distance(generator.draw(curandGenerateLogNormal, kCount, -1, 0.5), upTo), limit);
  EXPECT_LT(distance(generator.draw(curandGenerateLogNormalDouble, kCount, -1, 0.5), upTo), limit);
}

TEST_P(Distributions, Poisson) {
  for (double mean : {0.01, 2.5, 99.0, 100.0, 1500.0}) {
    const auto upTo = [&](double count) { return poissonUpTo(mean, count); };
    EXPECT_LT(distance(generator.draw(curandGeneratePoisson, kCount, mean), upTo), limit) << mean;
  }
}

// The first points are 0, 1/2, 3/4 and 1/4. Point 2^k - 1 is 2^-k.
TEST(Quantiles, AreExactFarIntoTheTail) {
  const Generator generator(CURAND_RNG_QUASI_SOBOL64);
  for (int k = 2; k <= 50; k += 3) {
    ASSERT_OK(curandSetGeneratorOffset(generator.get(), (1ULL << k) - 1));
    const double tail = std::ldexp(1, -k) + 0x1p-54;
    EXPECT_NEAR(normalBelow(generator.draw(curandGenerateNormalDouble, 1, 0, 1)[0]) / tail, 1, 1e-13) << k;
  }
}

}  // namespace
