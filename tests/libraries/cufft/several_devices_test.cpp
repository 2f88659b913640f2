// Plans over several devices, and where their data lie. With only one device they name it twice.
#include <cufft.h>

#include <complex>
#include <numbers>

#include "tests/libraries/device_array.h"

namespace {

using Point = std::complex<float>;
using Points = std::vector<Point>;
using testing::Pointwise;

MATCHER(IsNear, "") { return abs(std::get<0>(arg) - std::get<1>(arg)) < 0.05; }

Points signalOf(int length, bool isReal = false) {
  Points signal;
  for (int i = 0; i < length; ++i) signal.emplace_back(i * i % 13 - 6, isReal ? 0 : i % 7 - 3);
  return signal;
}

// The forward transform along one axis, whose points lie `stride` apart.
Points byDefinition(const Points& signal, int length, int stride = 1) {
  Points spectrum;
  for (int i = 0; i < std::ssize(signal); ++i) {
    const int frequency = i / stride % length;
    std::complex<double> sum;
    for (int j = 0; j < length; ++j)
      sum += std::complex<double>(signal[i + (j - frequency) * stride]) *
             std::polar(1.0, -2 * std::numbers::pi * j * frequency / length);
    spectrum.emplace_back(sum);
  }
  return spectrum;
}

// From `first` to before `end`, of each row.
Points columnsOf(const Points& matrix, long long width, long long first, long long end) {
  Points part;
  for (int i = 0; i < std::ssize(matrix); ++i) {
    if (i % width >= first && i % width < end) part.push_back(matrix[i]);
  }
  return part;
}

class FftOverDevices : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(cudaGetDeviceCount(&devices[0]));
    --devices[0];
    ASSERT_OK(cufftCreate(&plan));
    ASSERT_OK(cufftXtSetGPUs(plan, 2, devices));
  }

  ~FftOverDevices() override {
    for (cudaLibXtDesc* array : arrays_) EXPECT_OK(cufftXtFree(array));
    EXPECT_OK(cufftDestroy(plan));
  }

  cufftResult make(std::vector<int> lengths, cufftType type, int batches = 1) {
    return cufftMakePlanMany(plan, static_cast<int>(lengths.size()), lengths.data(), nullptr, 1, 0, nullptr, 1, 0, type,
                             batches, workBytes);
  }

  cudaLibXtDesc* allocate(cufftXtSubFormat format, void* values = nullptr) {
    cudaLibXtDesc*& array = arrays_.emplace_back();
    EXPECT_OK(cufftXtMalloc(plan, &array, format));
    if (values) EXPECT_OK(cufftXtMemcpy(plan, array, values, CUFFT_COPY_HOST_TO_DEVICE));
    return array;
  }

  Points read(cudaLibXtDesc* array, size_t points) const {
    Points values(points);
    EXPECT_OK(cufftXtMemcpy(plan, values.data(), array, CUFFT_COPY_DEVICE_TO_HOST));
    return values;
  }

  void expectPart(const cudaLibXtDesc* array, int index, const Points& wanted) const {
    const cudaXtDesc& parts = *array->descriptor;
    cudaPointerAttributes attributes;
    ASSERT_OK(cudaPointerGetAttributes(&attributes, parts.data[index]));
    EXPECT_EQ(attributes.device, devices[index]);
    EXPECT_EQ(parts.GPUs[index], devices[index]);
    Points values(wanted.size());
    ASSERT_GE(parts.size[index], values.size() * sizeof(Point));
    ASSERT_OK(cudaMemcpy(values.data(), parts.data[index], values.size() * sizeof(Point), cudaMemcpyDeviceToHost));
    EXPECT_THAT(values, Pointwise(IsNear(), wanted)) << "part " << index;
  }

  // The first device has the columns before `split`, and the second has the rest.
  void expectParts(const cudaLibXtDesc* array, const Points& matrix, long long width, long long split) const {
    expectPart(array, 0, columnsOf(matrix, width, 0, split));
    expectPart(array, 1, columnsOf(matrix, width, split, width));
  }

  int devices[2] = {};
  cufftHandle plan = -1;
  size_t workBytes[2] = {SIZE_MAX, SIZE_MAX};

 private:
  std::vector<cudaLibXtDesc*> arrays_;
};

TEST_F(FftOverDevices, ALineEndsInStrings) {
  Points signal = signalOf(64);
  const Points spectrum = byDefinition(signal, 64);
  cufftXt1dFactors factors;
  ASSERT_OK(make({64}, CUFFT_C2C));
  EXPECT_LT(workBytes[1], SIZE_MAX);
  ASSERT_OK(cufftXtQueryPlan(plan, &factors, CUFFT_QUERY_1D_FACTORS));
  ASSERT_EQ(factors.stringCount, 2);
  cudaLibXtDesc* natural = allocate(CUFFT_XT_FORMAT_INPLACE, signal.data());
  cudaLibXtDesc* shuffled = allocate(CUFFT_XT_FORMAT_1D_INPUT_SHUFFLED, signal.data());
  expectParts(natural, signal, 64, 32);
  expectParts(shuffled, signal, factors.factor2, factors.factor2 / 2);
  for (cudaLibXtDesc* array : {natural, shuffled}) {
    ASSERT_OK(cufftXtExecDescriptorC2C(plan, array, array, CUFFT_FORWARD));
    EXPECT_EQ(array->subFormat, CUFFT_XT_FORMAT_INPLACE_SHUFFLED);
    expectParts(array, spectrum, factors.factor1, factors.substringLength);
    EXPECT_THAT(read(array, 64), Pointwise(IsNear(), spectrum));
  }
  cudaLibXtDesc* sorted = allocate(CUFFT_XT_FORMAT_INPLACE);
  ASSERT_OK(cufftXtMemcpy(plan, sorted, natural, CUFFT_COPY_DEVICE_TO_DEVICE));
  expectParts(sorted, spectrum, 64, 32);
}

TEST_F(FftOverDevices, AVolumeIsDividedByXAndThenByY) {
  constexpr int kX = 33, kY = 35, kZ = 2, kPoints = kX * kY * kZ;
  Points signal = signalOf(kPoints);
  ASSERT_OK(make({kX, kY, kZ}, CUFFT_C2C));
  cudaLibXtDesc* array = allocate(CUFFT_XT_FORMAT_INPLACE, signal.data());
  expectParts(array, signal, kPoints, 17 * kY * kZ);
  ASSERT_OK(cufftXtExecDescriptor(plan, array, array, CUFFT_FORWARD));
  expectParts(array, byDefinition(byDefinition(byDefinition(signal, kZ), kY, kZ), kX, kY * kZ), kY * kZ, 18 * kZ);
  ASSERT_OK(cufftXtExecDescriptor(plan, array, array, CUFFT_INVERSE));
  EXPECT_EQ(array->subFormat, CUFFT_XT_FORMAT_INPLACE);
  for (Point& point : signal) point *= kPoints;
  expectParts(array, signal, kPoints, 17 * kY * kZ);
}

TEST_F(FftOverDevices, RealRowsArePaddedInPlace) {
  const Points signal = signalOf(32 * 32, true);
  std::vector<float> padded(32 * 34);
  for (int i = 0; i < 32 * 32; ++i) padded[i / 32 * 34 + i % 32] = signal[i].real();
  ASSERT_OK(make({32, 32}, CUFFT_R2C));
  cudaLibXtDesc* array = allocate(CUFFT_XT_FORMAT_INPLACE, padded.data());
  ASSERT_OK(cufftXtExecDescriptorR2C(plan, array, array));
  expectParts(array, columnsOf(byDefinition(byDefinition(signal, 32), 32, 32), 32, 0, 17), 17, 9);
}

TEST_F(FftOverDevices, BatchesStayWhole) {
  const Points signal = signalOf(3 * 8, true);
  std::vector<float> reals;
  for (Point point : signal) reals.push_back(point.real());
  ASSERT_OK(make({8}, CUFFT_R2C, 3));
  cudaLibXtDesc *input = allocate(CUFFT_XT_FORMAT_INPUT, reals.data()), *output = allocate(CUFFT_XT_FORMAT_OUTPUT);
  ASSERT_OK(cufftXtExecDescriptorR2C(plan, input, output));
  expectParts(output, columnsOf(byDefinition(signal, 8), 8, 0, 5), 3 * 5, 2 * 5);
}

TEST_F(FftOverDevices, FerryRefusesPaddedLinesOutOfPlace) {
  ASSERT_OK(make({8}, CUFFT_R2C, 3));
  EXPECT_EQ(cufftXtExecDescriptorR2C(plan, allocate(CUFFT_XT_FORMAT_INPLACE), allocate(CUFFT_XT_FORMAT_OUTPUT)),
            CUFFT_NOT_SUPPORTED);
}

TEST_F(FftOverDevices, FerryRefusesWhatItCannotDivide) {
  int length = 8, missing[] = {0, 99};
  EXPECT_EQ(cufftXtSetGPUs(plan, 2, missing), CUFFT_INVALID_DEVICE);
  EXPECT_EQ(cufftXtSetGPUs(plan, 2, nullptr), CUFFT_INVALID_VALUE);
  EXPECT_EQ(make({96}, CUFFT_C2C), CUFFT_INVALID_SIZE);
  EXPECT_EQ(make({64}, CUFFT_R2C), CUFFT_INVALID_SIZE);
  EXPECT_EQ(cufftMakePlanMany(plan, 1, &length, &length, 2, 16, &length, 2, 16, CUFFT_C2C, 4, workBytes),
            CUFFT_NOT_SUPPORTED);
  ASSERT_OK(make({64}, CUFFT_C2C));
  EXPECT_EQ(cufftXtSetGPUs(plan, 2, devices), CUFFT_INVALID_PLAN);
}

TEST_F(FftOverDevices, FerryChecksDescriptors) {
  ASSERT_OK(make({64}, CUFFT_C2C));
  cudaLibXtDesc *array = allocate(CUFFT_XT_FORMAT_INPLACE), *refused = nullptr, own = *array;
  EXPECT_EQ(cufftXtMalloc(plan, &refused, CUFFT_XT_FORMAT_OUTPUT), CUFFT_NOT_SUPPORTED);
  EXPECT_EQ(cufftXtMalloc(plan, &refused, CUFFT_FORMAT_UNDEFINED), CUFFT_INVALID_VALUE);
  EXPECT_EQ(cufftXtExecDescriptorC2C(plan, array, &own, CUFFT_FORWARD), CUFFT_NOT_SUPPORTED);
  EXPECT_EQ(cufftXtExecDescriptorC2C(plan, nullptr, nullptr, CUFFT_FORWARD), CUFFT_INVALID_VALUE);
  EXPECT_EQ(cufftXtExecDescriptorR2C(plan, array, array), CUFFT_INVALID_TYPE);
  EXPECT_EQ(cufftExecC2C(plan, array, array, CUFFT_FORWARD), CUFFT_INVALID_PLAN);
  EXPECT_EQ(cufftXtFree(&own), CUFFT_INVALID_VALUE);
  EXPECT_OK(cufftXtExecDescriptorC2C(plan, &own, &own, CUFFT_FORWARD));
  --array->descriptor->size[1];
  EXPECT_EQ(cufftXtExecDescriptorC2C(plan, array, array, CUFFT_FORWARD), CUFFT_INVALID_VALUE);
}

}  // namespace
