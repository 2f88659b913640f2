// The floating-point helpers, built for the host, against the host's own IEEE arithmetic in each rounding direction.
#include "abi/floats.h"

#include <gtest/gtest.h>

#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#pragma STDC FENV_ACCESS ON

extern "C" {
float ferry_add_f32(float, float, unsigned), ferry_mul_f32(float, float, unsigned),
    ferry_div_f32(float, float, unsigned);
float ferry_fma_f32(float, float, float, unsigned), ferry_fma_bf16(float, float, float);
float ferry_sqrt_f32(float, unsigned), ferry_cvt_f32_f64(uint64_t, unsigned);
float ferry_cvt_f32_integer(uint64_t, unsigned, unsigned);
uint64_t ferry_add_f64(uint64_t, uint64_t, unsigned), ferry_mul_f64(uint64_t, uint64_t, unsigned);
uint64_t ferry_div_f64(uint64_t, uint64_t, unsigned), ferry_fma_f64(uint64_t, uint64_t, uint64_t, unsigned);
uint64_t ferry_sqrt_f64(uint64_t, unsigned), ferry_round_f64(uint64_t, unsigned), ferry_truncate_f64(uint64_t);
uint64_t ferry_cvt_f64_f32(float), ferry_cvt_f64_integer(uint64_t, unsigned, unsigned);
unsigned ferry_compare_f64(uint64_t, uint64_t);
float ferry_rcp_approx_f32(float), ferry_ex2_approx_f32(float), ferry_lg2_approx_f32(float);
float ferry_sin_approx_f32(float), ferry_cos_approx_f32(float), ferry_tanh_approx_f32(float);
uint32_t ferry_rcp_approx_ftz_f64(uint32_t), ferry_rsqrt_approx_ftz_f64(uint32_t);
}

namespace {

constexpr int kCases = 100'000;

uint64_t bitsOf(double value) { return std::bit_cast<uint64_t>(value); }
double doubleOf(uint64_t bits) { return std::bit_cast<double>(bits); }

// Draws what breaks arithmetic: runs of ones and zeros, extreme exponents, and values near one another.
class Operands {
 public:
  uint64_t next() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return (state_ ^ state_ >> 32) * 0xd6e8feb86659fd93 ^ state_ >> 29;
  }
  unsigned below(unsigned limit) { return (next() >> 32) % limit; }

  uint64_t pattern() {
    uint64_t run = (~uint64_t{0} >> below(64)) << below(64);
    uint64_t choices[] = {next(), run, ~run, next() & run, next() | run, 0, uint64_t{1} << below(64)};
    return choices[below(std::size(choices))];
  }

  template <class T>
  T real() {
    constexpr int kMantissaBits = std::numeric_limits<T>::digits - 1, kBias = std::numeric_limits<T>::max_exponent - 1;
    int spread = static_cast<int>(below(2 * kMantissaBits)) - kMantissaBits;
    int exponents[] = {0,
                       std::abs(spread),
                       kBias / 2 + spread,
                       kBias,
                       kBias + spread,
                       kBias + spread,
                       2 * kBias + 1 - static_cast<int>(below(3)),
                       static_cast<int>(below(2 * kBias))};
    uint64_t bits =
        uint64_t(exponents[below(std::size(exponents))]) << kMantissaBits | pattern() >> (64 - kMantissaBits);
    return fromBits<T>(bits) * (below(2) ? 1 : -1);
  }

  // Half of the time, one that all but cancels `other`.
  template <class T>
  T against(T other) {
    if (below(2)) return real<T>();
    T nudged = std::nextafter(other, real<T>());
    return -std::ldexp(below(2) ? other : nudged, below(4) ? 0 : static_cast<int>(below(120)) - 60);
  }

 private:
  template <class T>
  static T fromBits(uint64_t bits) {
    return std::bit_cast<T>(static_cast<std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>(bits));
  }

  uint64_t state_ = 1;
};

class Rounded : public testing::TestWithParam<unsigned> {
 protected:
  template <class Operation>
  auto host(Operation operation) {
    constexpr int kModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    std::fesetround(kModes[rounding]);
    auto result = operation();
    std::fesetround(FE_TONEAREST);
    return result;
  }

  const unsigned rounding = GetParam();
  Operands draw;
};

bool same(double a, double b) { return bitsOf(a) == bitsOf(b) || (std::isnan(a) && std::isnan(b)); }

#define ASSERT_AS_HOST(helper, expression) \
  ASSERT_PRED2(same, helper, host([&] { return expression; })) << std::hexfloat << a << ' ' << b << ' ' << c

TEST_P(Rounded, Single) {
  for (int count = 0; count < kCases; ++count) {
    float a = draw.real<float>(), b = draw.against(a), c = draw.against(a * b);
    ASSERT_AS_HOST(ferry_add_f32(a, b, rounding), a + b);
    ASSERT_AS_HOST(ferry_mul_f32(a, b, rounding), a * b);
    ASSERT_AS_HOST(ferry_div_f32(a, b, rounding), a / b);
    ASSERT_AS_HOST(ferry_fma_f32(a, b, c, rounding), std::fma(a, b, c));
    ASSERT_AS_HOST(ferry_sqrt_f32(a, rounding), std::sqrt(a));
  }
}

TEST_P(Rounded, Double) {
  for (int count = 0; count < kCases; ++count) {
    double a = draw.real<double>(), b = draw.against(a), c = draw.against(a * b), square = b * b;
    ASSERT_AS_HOST(doubleOf(ferry_add_f64(bitsOf(a), bitsOf(b), rounding)), a + b);
    ASSERT_AS_HOST(doubleOf(ferry_mul_f64(bitsOf(a), bitsOf(b), rounding)), a * b);
    ASSERT_AS_HOST(doubleOf(ferry_div_f64(bitsOf(a), bitsOf(b), rounding)), a / b);
    ASSERT_AS_HOST(doubleOf(ferry_div_f64(bitsOf(c), bitsOf(b), rounding)), c / b);
    ASSERT_AS_HOST(doubleOf(ferry_fma_f64(bitsOf(a), bitsOf(b), bitsOf(c), rounding)), std::fma(a, b, c));
    ASSERT_AS_HOST(doubleOf(ferry_sqrt_f64(bitsOf(a), rounding)), std::sqrt(a));
    ASSERT_AS_HOST(doubleOf(ferry_sqrt_f64(bitsOf(square), rounding)), std::sqrt(square));
    ASSERT_AS_HOST(doubleOf(ferry_round_f64(bitsOf(a), rounding)), std::nearbyint(a));
    unsigned ordering = a < b ? kFerryLess : a > b ? kFerryGreater : a == b ? kFerryEqual : kFerryUnordered;
    ASSERT_EQ(ferry_compare_f64(bitsOf(a), bitsOf(b)), ordering);
  }
}

TEST_P(Rounded, Conversions) {
  for (int count = 0; count < kCases; ++count) {
    uint64_t a = draw.pattern();
    float b = draw.real<float>();
    double c = b * doubleOf(bitsOf(1) | draw.pattern() >> 12);
    ASSERT_AS_HOST(ferry_cvt_f32_integer(a, false, rounding), static_cast<float>(static_cast<long double>(a)));
    ASSERT_AS_HOST(ferry_cvt_f32_integer(a, true, rounding), static_cast<float>(static_cast<int64_t>(a)));
    ASSERT_AS_HOST(doubleOf(ferry_cvt_f64_integer(a, true, rounding)), static_cast<double>(static_cast<int64_t>(a)));
    ASSERT_AS_HOST(doubleOf(ferry_cvt_f64_f32(b)), static_cast<double>(b));
    ASSERT_AS_HOST(ferry_cvt_f32_f64(bitsOf(c), rounding), static_cast<float>(c));
    if (c >= -0x1p63 && c < 0x1p64) ASSERT_EQ(ferry_truncate_f64(bitsOf(c)), c < 0 ? int64_t(c) : uint64_t(c));
  }
}

// Rounding to odd in f64 leaves a second rounding right.
double fmaToOdd(double a, double b, double c) {
  std::feclearexcept(FE_INEXACT);
  double result = std::fma(a, b, c);
  if (!std::fetestexcept(FE_INEXACT)) return result;
  std::fesetround(FE_TOWARDZERO);
  result = doubleOf(bitsOf(std::fma(a, b, c)) | 1);
  std::fesetround(FE_TONEAREST);
  return result;
}

float toBfloat(double value) {
  if (value == 0 || !std::isfinite(value)) return static_cast<float>(value);
  int lastPlace = std::max(std::ilogb(value), -126) - 7;
  auto rounded = static_cast<float>(std::ldexp(std::nearbyint(std::ldexp(value, -lastPlace)), lastPlace));
  return std::bit_cast<float>(std::bit_cast<uint32_t>(rounded) & 0xffff0000);
}

TEST(Bfloat, FmaRoundsOnce) {
  Operands draw;
  for (int count = 0; count < 4 * kCases; ++count) {
    float a = toBfloat(draw.real<float>()), b = toBfloat(draw.real<float>()), c = toBfloat(draw.against(a * b));
    ASSERT_PRED2(same, ferry_fma_bf16(a, b, c), toBfloat(fmaToOdd(a, b, c)))
        << std::hexfloat << a << ' ' << b << ' ' << c;
  }
}

INSTANTIATE_TEST_SUITE_P(Helpers, Rounded, testing::Values(kFerryNearestEven, kFerryTowardZero, kFerryDown, kFerryUp));

TEST(Approximate, StaysWithinTheBoundsOfTheIsa) {
  for (int step = 1; step < kCases; ++step) {
    double fraction = 2.0 * step / kCases - 1;
    auto angle = static_cast<float>(fraction * 100 * std::numbers::pi),
         steep = static_cast<float>(std::pow(2 * fraction, 5));
    ASSERT_NEAR(ferry_sin_approx_f32(angle), std::sin(double{angle}), std::exp2(-20.5)) << angle;
    ASSERT_NEAR(ferry_cos_approx_f32(angle), std::cos(double{angle}), std::exp2(-20.5)) << angle;
    ASSERT_NEAR(ferry_tanh_approx_f32(steep), std::tanh(steep), std::abs(std::tanh(steep)) * 0x1p-11) << steep;

    for (double octaves : {1.0, 127.5}) {
      auto a = static_cast<float>(std::exp2(octaves * fraction));
      double logarithm = std::log2(double{a});
      ASSERT_NEAR(ferry_lg2_approx_f32(a), logarithm, 0x1p-22 * std::max(std::abs(logarithm), 1.0)) << a;
      auto exponent = static_cast<float>(octaves * fraction);
      double power = std::exp2(double{exponent});
      ASSERT_NEAR(ferry_ex2_approx_f32(exponent), power, std::max(0x1p-23 * power, 0x1p-149)) << exponent;
      ASSERT_NEAR(ferry_rcp_approx_f32(a), 1.0 / a, std::max(0x1.1p-24 / a, 0x1p-149)) << a;
    }

    auto upper = static_cast<uint32_t>(bitsOf(std::exp2(1000 * fraction)) >> 32);
    auto whole = [](uint64_t word) { return doubleOf(word << 32); };
    ASSERT_NEAR(whole(ferry_rcp_approx_ftz_f64(upper)) * whole(upper), 1, 0x1.2p-20);
    ASSERT_NEAR(whole(ferry_rsqrt_approx_ftz_f64(upper)) * std::sqrt(whole(upper)), 1, 0x1.2p-20);
  }
}

}  // namespace
