// cuFFT's results. Some are checked against the definition, and all by the inverse transform.
#include <cufft.h>

#include <complex>
#include <numbers>
#include <numeric>
#include <random>

#include "tests/libraries/device_array.h"

namespace {

using Sizes = std::vector<long long>;
using Complex = std::complex<double>;

// As cufftPlanMany takes it. With no extents the points have no gaps.
struct Layout {
  Sizes embedded;
  long long stride = 1, distance = 0;
};

struct Case {
  Sizes lengths;
  long long batches = 1;
  bool isReal = false, isInPlace = false;
  Layout signal = {}, spectrum = {};
};

long long product(const Sizes& sizes) { return std::reduce(sizes.begin(), sizes.end(), 1LL, std::multiplies()); }

Sizes coordinatesOf(long long index, const Sizes& extents) {
  Sizes coordinates(extents.size());
  for (size_t i = extents.size(); i-- > 0; index /= extents[i]) coordinates[i] = index % extents[i];
  return coordinates;
}

// One side of a transform, in a buffer of real numbers.
struct Side {
  Sizes extents;
  int parts;
  Layout layout;

  size_t offsetOf(long long index) const {
    const Sizes coordinates = coordinatesOf(index, extents);
    long long offset = 0;
    for (size_t i = 0; i < extents.size(); ++i) offset = offset * layout.embedded[i] + coordinates[i];
    return (index / product(extents) * layout.distance + offset * layout.stride) * parts;
  }
};

Side sideOf(const Case& test, bool isSpectrum) {
  Side side{test.lengths, test.isReal && !isSpectrum ? 1 : 2, isSpectrum ? test.spectrum : test.signal};
  const long long half = test.lengths.back() / 2 + 1;
  if (test.isReal && isSpectrum) side.extents.back() = half;
  if (side.layout.embedded.empty()) {
    side.layout.embedded = side.extents;
    if (side.parts == 1 && test.isInPlace) side.layout.embedded.back() = 2 * half;
    side.layout.distance = product(side.layout.embedded);
  }
  return side;
}

Complex byDefinition(const std::vector<Complex>& signal, const Sizes& lengths, long long batch,
                     const Sizes& frequency) {
  const long long points = product(lengths);
  Complex sum;
  for (long long index = 0; index < points; ++index) {
    double turns = 0;
    for (long long i = std::ssize(lengths) - 1, rest = index; i >= 0; rest /= lengths[i--])
      turns += static_cast<double>(rest % lengths[i] * frequency[i] % lengths[i]) / static_cast<double>(lengths[i]);
    sum += signal[batch * points + index] * std::polar(1.0, -2 * std::numbers::pi * turns);
  }
  return sum;
}

template <class T>
struct Number;
template <>
struct Number<float> {
  static constexpr cudaDataType kReal = CUDA_R_32F, kComplex = CUDA_C_32F;
  static constexpr double kError = 3e-6;
};
template <>
struct Number<double> {
  static constexpr cudaDataType kReal = CUDA_R_64F, kComplex = CUDA_C_64F;
  static constexpr double kError = 1e-13;
};
template <>
struct Number<_Float16> {
  static constexpr cudaDataType kReal = CUDA_R_16F, kComplex = CUDA_C_16F;
  static constexpr double kError = 1e-2;
};

template <class T>
void execute(Case test, int direction, T* from, T* to) {
  const bool isForward = direction == CUFFT_FORWARD;
  Layout &in = isForward ? test.signal : test.spectrum, &out = isForward ? test.spectrum : test.signal;
  const auto embedded = [](Layout& layout) { return layout.embedded.empty() ? nullptr : layout.embedded.data(); };
  const auto typeOf = [&](bool isSignal) { return test.isReal && isSignal ? Number<T>::kReal : Number<T>::kComplex; };
  cufftHandle plan = 0;
  size_t workBytes = 0;
  ASSERT_OK(cufftCreate(&plan));
  ASSERT_OK(cufftSetAutoAllocation(plan, 0));
  ASSERT_OK(cufftXtMakePlanMany(plan, static_cast<int>(test.lengths.size()), test.lengths.data(), embedded(in),
                                in.stride, in.distance, typeOf(isForward), embedded(out), out.stride, out.distance,
                                typeOf(!isForward), test.batches, &workBytes, Number<T>::kComplex));
  constexpr size_t kGuardBytes = 4096;
  const DeviceArray work(std::vector<char>(workBytes + kGuardBytes, 'x'));
  ASSERT_OK(cufftSetWorkArea(plan, work.get()));
  ASSERT_OK(cufftXtExec(plan, from, to, direction));
  const std::vector<char> used = work.read();
  EXPECT_EQ(std::string(used.end() - kGuardBytes, used.end()), std::string(kGuardBytes, 'x'));
  ASSERT_OK(cufftDestroy(plan));
}

template <class T>
void check(const Case& test) {
  SCOPED_TRACE(testing::PrintToString(
      std::tie(test.lengths, test.batches, test.isReal, test.isInPlace, test.signal.stride, test.spectrum.stride)));
  const Side signalSide = sideOf(test, false), spectrumSide = sideOf(test, true);
  const long long points = product(test.lengths), frequencies = product(spectrumSide.extents);
  const long long count = test.batches * points, spectrumCount = test.batches * frequencies;
  const T gap = 99;
  const std::vector<T> gaps(std::max(signalSide.offsetOf(count - 1), spectrumSide.offsetOf(spectrumCount - 1)) + 16,
                            gap);

  std::mt19937 random(count);
  std::vector<Complex> signal(count);
  std::vector<T> stored = gaps;
  for (long long i = 0; i < count; ++i) {
    T* at = &stored[signalSide.offsetOf(i)];
    std::generate_n(at, signalSide.parts,
                    [&] { return static_cast<T>(std::uniform_real_distribution(-1.0, 1.0)(random)); });
    signal[i] = Complex(at[0], test.isReal ? T{} : at[1]);
  }
  const DeviceArray first(stored), second(gaps);
  const DeviceArray<T>& transformed = test.isInPlace ? first : second;

  execute(test, CUFFT_FORWARD, first.get(), transformed.get());
  const std::vector<T> spectrum = transformed.read();
  for (int sample = 0; sample < 8; ++sample) {
    const long long index = sample ? std::uniform_int_distribution(0LL, spectrumCount - 1)(random) : spectrumCount - 1;
    const T* at = &spectrum[spectrumSide.offsetOf(index)];
    const Complex wanted =
        byDefinition(signal, test.lengths, index / frequencies, coordinatesOf(index, spectrumSide.extents));
    ASSERT_LE(abs(Complex(at[0], at[1]) - wanted), Number<T>::kError * std::sqrt(points)) << index;
  }
  if (!test.isInPlace) {
    EXPECT_TRUE(first.read() == stored);
    EXPECT_GE(std::ranges::count(spectrum, gap), std::ssize(gaps) - 2 * spectrumCount);
  }

  execute(test, CUFFT_INVERSE, transformed.get(), first.get());
  const std::vector<T> restored = first.read();
  for (long long i = 0; i < count; ++i) {
    const T* at = &restored[signalSide.offsetOf(i)];
    ASSERT_LE(abs(Complex(at[0], test.isReal ? T{} : at[1]) / static_cast<double>(points) - signal[i]),
              Number<T>::kError)
        << i;
  }
}

// Complex and real, out of place and in place.
template <class T>
void checkEveryWay(const Sizes& lengths, long long batches) {
  for (bool isReal : {false, true}) {
    for (bool isInPlace : {false, true}) check<T>({lengths, batches, isReal, isInPlace});
  }
}

template <class T>
class Fft : public testing::Test {};
using Precisions = testing::Types<float, double>;
TYPED_TEST_SUITE(Fft, Precisions);

TYPED_TEST(Fft, SmallFactors) {
  for (long long length : {1, 2, 3, 4, 5, 7, 8, 16, 6, 32, 49, 96, 400, 1024, 1215, 2048})
    checkEveryWay<TypeParam>({length}, length % 5 + 1);
}

TYPED_TEST(Fft, MoreLinesThanABlockTakes) {
  checkEveryWay<TypeParam>({2}, 700);
  checkEveryWay<TypeParam>({60}, 150);
  for (long long length : {6, 10, 14, 20, 28, 32}) check<TypeParam>({{length}, 300});  // These have much padding.
}

TYPED_TEST(Fft, FactorsOfElevenAndThirteen) {
  for (long long length : {11, 13, 104, 1573}) checkEveryWay<TypeParam>({length}, 2);
  check<TypeParam>({{121 * 169}});
}

TYPED_TEST(Fft, LargePrimes) {
  for (long long length : {17, 2 * 101, 997}) checkEveryWay<TypeParam>({length}, 3);
  check<TypeParam>({{4099}, 2});
}

TYPED_TEST(Fft, LongerThanSharedMemory) {
  checkEveryWay<TypeParam>({4375}, 2);
  check<TypeParam>({{4096}});
  check<TypeParam>({{6000, 3}, 2});
}

TYPED_TEST(Fft, ThreePasses) { check<TypeParam>({{3 << 19}}); }

TYPED_TEST(Fft, SeveralDimensions) {
  for (const Sizes& lengths : {Sizes{12, 10}, {5, 1}, {1, 9}, {19, 4}, {6, 17}, {4, 6, 15}, {3, 23, 2}})
    checkEveryWay<TypeParam>(lengths, 2);
}

TYPED_TEST(Fft, SeededLayouts) {
  std::mt19937 random(1 + testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
  const auto upTo = [&](long long most) { return std::uniform_int_distribution(1LL, most)(random); };
  for (int round = 0; round < 24; ++round) {
    Case test{Sizes(upTo(3)), upTo(4), upTo(2) == 1};
    for (long long& length : test.lengths) length = std::array{2, 3, 4, 6, 10, 17, 21}[upTo(7) - 1];
    for (bool isSpectrum : {false, true}) {
      Layout layout{sideOf(test, isSpectrum).extents, upTo(3)};
      for (long long& extent : layout.embedded) extent += upTo(3) - 1;
      layout.distance = layout.stride * product(layout.embedded) + upTo(3) - 1;
      if (upTo(3) == 1) layout.stride = test.batches, layout.distance = 1;  // Interleaved.
      (isSpectrum ? test.spectrum : test.signal) = layout;
    }
    check<TypeParam>(test);
  }
}

// The manual asks for the same layout on both sides.
TYPED_TEST(Fft, FerryTransposesInPlace) {
  check<TypeParam>({{20}, 500, false, true, {{20}, 1, 20}, {{20}, 500, 1}});
  check<TypeParam>({{20}, 500, true, true, {{20}, 1, 20}, {{11}, 1, 11}});
}

TEST(FftOfHalves, PowersOfTwo) {
  for (const Sizes& lengths : {Sizes{64}, {8, 16}}) {
    for (bool isReal : {false, true}) check<_Float16>({lengths, 3, isReal});
  }
}

TEST(FftOfHalves, FerryTakesAnyLength) { checkEveryWay<_Float16>({6, 17}, 2); }

}  // namespace
