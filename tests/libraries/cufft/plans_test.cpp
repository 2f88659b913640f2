// cuFFT's plans, and what it says to bad arguments.
#include <cufft.h>

#include <cmath>
#include <complex>

#include "tests/libraries/device_array.h"

namespace {

using Point = std::complex<float>;
using testing::Each;
using testing::ElementsAre;

std::vector<Point> impulse(size_t length) {
  std::vector<Point> signal(length);
  signal[0] = 1;
  return signal;
}

MATCHER(IsNearOne, "") { return abs(arg - Point(1)) < 1e-5; }

class FftPlan : public testing::Test {
 protected:
  ~FftPlan() override { cufftDestroy(plan); }

  cufftHandle plan = -1;
  size_t bytes = 0;
};

TEST_F(FftPlan, HasTheLastDimensionInnermost) {
  const DeviceArray signal(std::vector<Point>{1, 1, 1, 0, 0, 0});
  ASSERT_OK(cufftPlan2d(&plan, 2, 3, CUFFT_C2C));
  ASSERT_OK(cufftExecC2C(plan, signal.get(), signal.get(), CUFFT_FORWARD));
  EXPECT_THAT(signal.read(), ElementsAre(3, 0, 0, 3, 0, 0));
}

TEST_F(FftPlan, OfRealsGivesHalfTheSpectrum) {
  const DeviceArray signal(std::vector<float>{1, 0, 0, 0, 0, 0, 0, 0});
  const DeviceArray spectrum(std::vector<Point>(5, 9));
  ASSERT_OK(cufftPlan3d(&plan, 1, 2, 3, CUFFT_R2C));
  ASSERT_OK(cufftExecR2C(plan, signal.get(), spectrum.get()));
  EXPECT_THAT(spectrum.read(), ElementsAre(1, 1, 1, 1, 9));
}

TEST_F(FftPlan, IgnoresStridesWithoutExtents) {
  const DeviceArray signal(std::vector<Point>{1, 0, 2, 0});
  int length = 2;
  ASSERT_OK(cufftPlanMany(&plan, 1, &length, nullptr, 5, 0, nullptr, 0, 7, CUFFT_C2C, 2));
  ASSERT_OK(cufftExecC2C(plan, signal.get(), signal.get(), CUFFT_INVERSE));
  EXPECT_THAT(signal.read(), ElementsAre(1, 1, 2, 2));
}

TEST_F(FftPlan, KeepsANanInItsBatch) {
  const DeviceArray signal(std::vector<float>{NAN, 0, 0, 0, 1, 0, 0, 0});
  const DeviceArray spectrum(std::vector<Point>(6));
  ASSERT_OK(cufftPlan1d(&plan, 4, CUFFT_R2C, 2));
  ASSERT_OK(cufftExecR2C(plan, signal.get(), spectrum.get()));
  const std::vector<Point> result = spectrum.read();
  EXPECT_TRUE(std::isnan(result[1].real()));
  EXPECT_THAT(std::span(result).subspan(3), Each(1));
}

TEST_F(FftPlan, IsCapturedWithoutAllocating) {
  constexpr int kPrime = 131;
  const DeviceArray signal(impulse(kPrime));
  cudaStream_t stream;
  cudaGraph_t graph;
  ASSERT_OK(cudaStreamCreate(&stream));
  ASSERT_OK(cufftPlan1d(&plan, kPrime, CUFFT_C2C, 1));
  ASSERT_OK(cufftSetStream(plan, stream));
  ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  ASSERT_OK(cufftExecC2C(plan, signal.get(), signal.get(), CUFFT_FORWARD));
  ASSERT_OK(cudaStreamEndCapture(stream, &graph));
  EXPECT_EQ(signal.read(), impulse(kPrime));
  cudaGraph_t clone;
  ASSERT_OK(cudaGraphClone(&clone, graph));  // One with allocations cannot be cloned.
  runGraph(clone);
  EXPECT_THAT(signal.read(), Each(IsNearOne()));
  EXPECT_OK(cudaGraphDestroy(graph));
  EXPECT_OK(cudaStreamDestroy(stream));
}

TEST_F(FftPlan, NeedsNoMoreThanItsEstimate) {
  size_t estimate = 0, again = 0;
  ASSERT_OK(cufftEstimate1d(10007, CUFFT_C2C, 3, &estimate));
  ASSERT_OK(cufftCreate(&plan));
  ASSERT_OK(cufftMakePlan1d(plan, 10007, CUFFT_C2C, 3, &bytes));
  ASSERT_OK(cufftGetSize(plan, &again));
  EXPECT_GT(bytes, 0);
  EXPECT_LE(bytes, estimate);
  EXPECT_EQ(again, bytes);
}

TEST_F(FftPlan, RefusesBadProblems) {
  int lengths[] = {4, 4, 4, 4};
  EXPECT_EQ(cufftPlan1d(&plan, 0, CUFFT_C2C, 1), CUFFT_INVALID_SIZE);
  EXPECT_EQ(cufftPlan1d(&plan, -4, CUFFT_C2C, 1), CUFFT_INVALID_SIZE);
  EXPECT_EQ(cufftPlan1d(&plan, 4, CUFFT_C2C, 0), CUFFT_INVALID_SIZE);
  EXPECT_EQ(cufftPlan1d(&plan, 4, static_cast<cufftType>(1), 1), CUFFT_INVALID_TYPE);
  EXPECT_EQ(cufftPlan1d(nullptr, 4, CUFFT_C2C, 1), CUFFT_INVALID_VALUE);
  EXPECT_EQ(cufftPlanMany(&plan, 0, lengths, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 1), CUFFT_INVALID_VALUE);
  EXPECT_EQ(cufftPlanMany(&plan, 4, lengths, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 1), CUFFT_INVALID_VALUE);
  EXPECT_EQ(cufftPlanMany(&plan, 1, lengths, lengths, -1, 4, lengths, 1, 4, CUFFT_C2C, 1), CUFFT_INVALID_VALUE);
}

TEST_F(FftPlan, RefusesBadExecutions) {
  const DeviceArray signal(impulse(16));
  EXPECT_EQ(cufftExecC2C(12345, signal.get(), signal.get(), CUFFT_FORWARD), CUFFT_INVALID_PLAN);
  ASSERT_OK(cufftCreate(&plan));
  EXPECT_EQ(cufftExecC2C(plan, signal.get(), signal.get(), CUFFT_FORWARD), CUFFT_INVALID_PLAN);
  ASSERT_OK(cufftMakePlan1d(plan, 4, CUFFT_C2C, 1, &bytes));
  EXPECT_EQ(cufftMakePlan1d(plan, 4, CUFFT_C2C, 1, &bytes), CUFFT_INVALID_PLAN);
  EXPECT_EQ(cufftExecC2C(plan, signal.get(), signal.get(), 0), CUFFT_INVALID_VALUE);
  EXPECT_EQ(cufftExecC2C(plan, reinterpret_cast<float*>(signal.get()) + 1, signal.get(), CUFFT_FORWARD),
            CUFFT_INVALID_VALUE);
  EXPECT_EQ(signal.read(), impulse(16));
  ASSERT_OK(cufftDestroy(plan));
  EXPECT_EQ(cufftDestroy(plan), CUFFT_INVALID_PLAN);
}

TEST_F(FftPlan, HasOneVersion) {
  int version = 0, major = 0;
  ASSERT_OK(cufftGetVersion(&version));
  ASSERT_OK(cufftGetProperty(MAJOR_VERSION, &major));
  EXPECT_EQ(major, version / 1000);
  EXPECT_EQ(cufftGetProperty(3, &major), CUFFT_INVALID_TYPE);
}

// NVIDIA's runs them, and the device faults.
TEST_F(FftPlan, FerryRefusesNullsAndOtherTypes) {
  const DeviceArray signal(impulse(16));
  ASSERT_OK(cufftPlan1d(&plan, 4, CUFFT_C2C, 1));
  EXPECT_EQ(cufftExecC2C(plan, nullptr, signal.get(), CUFFT_FORWARD), CUFFT_INVALID_VALUE);
  EXPECT_EQ(cufftExecC2C(plan, signal.get(), nullptr, CUFFT_FORWARD), CUFFT_INVALID_VALUE);
  EXPECT_EQ(cufftExecZ2Z(plan, signal.get(), signal.get(), CUFFT_FORWARD), CUFFT_INVALID_TYPE);
  EXPECT_EQ(cufftExecC2R(plan, signal.get(), signal.get()), CUFFT_INVALID_TYPE);
}

TEST_F(FftPlan, FerryReadsOneSpectrumForManyBatches) {
  constexpr int kSide = 64, kHalf = kSide / 2 + 1, kBatches = 8;
  int lengths[] = {kSide, kSide}, halved[] = {kSide, kHalf};
  const DeviceArray spectrum(impulse(kSide * kHalf));
  const DeviceArray signals(std::vector<float>(kSide * kSide * kBatches));
  ASSERT_OK(cufftPlanMany(&plan, 2, lengths, halved, 1, 0, lengths, 1, kSide * kSide, CUFFT_C2R, kBatches));
  ASSERT_OK(cufftExecC2R(plan, spectrum.get(), signals.get()));
  EXPECT_EQ(std::ranges::count(signals.read(), 1), kSide * kSide * kBatches);
}

TEST_F(FftPlan, FerryRefusesSizesThatOverflow) {
  EXPECT_EQ(cufftPlan3d(&plan, INT32_MAX, INT32_MAX, INT32_MAX, CUFFT_C2C), CUFFT_INVALID_SIZE);
  EXPECT_EQ(cufftPlan1d(&plan, INT32_MAX, CUFFT_Z2Z, 1000), CUFFT_ALLOC_FAILED);
}

TEST_F(FftPlan, FerryRefusesCallbacks) {
  ASSERT_OK(cufftCreate(&plan));
  EXPECT_EQ(cufftXtSetCallback(plan, nullptr, 0, nullptr), CUFFT_NOT_SUPPORTED);
}

}  // namespace
