// Texture and surface references.
#include <numeric>

#include "tests/libraries/cudart11/runtime.h"

namespace ferry::test {
namespace {

constexpr cudaChannelFormatDesc kInts{32, 0, 0, 0, cudaChannelFormatKindSigned},
    kFloats{32, 0, 0, 0, cudaChannelFormatKindFloat}, kBytes{8, 0, 0, 0, cudaChannelFormatKindUnsigned};

class References : public testing::Test {
 protected:
  void SetUp() override {
    module_.linear = {.channelDesc = kInts};
    module_.image = {.addressMode = {cudaAddressModeClamp, cudaAddressModeClamp}, .channelDesc = kFloats};
    module_.normalised = {.channelDesc = kBytes};
    ASSERT_OK(call("cudaMalloc", &memory_, size_t{4096}));
    std::array<int, 512> numbers;
    std::iota(numbers.begin(), numbers.end(), 100);
    ASSERT_OK(call("cudaMemcpy", memory_, numbers.data(), sizeof numbers, cudaMemcpyHostToDevice));
  }
  void TearDown() override {
    for (auto* texture : {&module_.linear, &module_.image, &module_.normalised}) call("cudaUnbindTexture", texture);
    call("cudaGetLastError");
  }

  template <class Result, class Argument>
  Result run(const char* kernel, Argument argument) {
    int* out = memory_ + 1000;
    void* arguments[] = {&out, &argument};
    EXPECT_EQ(call("cudaLaunchKernel", kernel, dim3(), dim3(), +arguments, size_t{0}, nullptr), cudaSuccess);
    Result result{};
    EXPECT_EQ(call("cudaMemcpy", &result, out, sizeof result, cudaMemcpyDeviceToHost), cudaSuccess);
    return result;
  }
  int fetch(int x) { return run<int>(Module::kFetch, x); }
  std::array<float, 2> sample(float x) { return run<std::array<float, 2>>(Module::kSample, x); }

  template <class Texel>
  static cudaArray_t rowOf(const cudaChannelFormatDesc& channels, std::array<Texel, 2> texels, unsigned flags = 0) {
    cudaArray_t array = nullptr;
    EXPECT_EQ(call("cudaMallocArray", &array, &channels, texels.size(), size_t{1}, flags), cudaSuccess);
    EXPECT_EQ(
        call("cudaMemcpyToArray", array, size_t{0}, size_t{0}, texels.data(), sizeof texels, cudaMemcpyHostToDevice),
        cudaSuccess);
    return array;
  }

  Module& module_ = module();
  int* memory_ = nullptr;
};

TEST_F(References, BindToLinearMemory) {
  size_t offset = 1;
  EXPECT_EQ(call("cudaGetTextureAlignmentOffset", &offset, &module_.linear), cudaErrorInvalidTextureBinding);
  ASSERT_OK(call("cudaBindTexture", &offset, &module_.linear, memory_, &kInts, size_t{64}));
  EXPECT_EQ(offset, 0);
  EXPECT_EQ(fetch(3), 103);
  EXPECT_EQ(fetch(16), 0);

  EXPECT_EQ(call("cudaBindTexture", nullptr, &module_.linear, memory_ + 2, &kInts, size_t{64}), cudaErrorInvalidValue);
  ASSERT_OK(call("cudaBindTexture", &offset, &module_.linear, memory_ + 2, &kInts, size_t{64}));
  EXPECT_EQ(offset, 8);
  EXPECT_EQ(fetch(2), 102);
  offset = 0;
  ASSERT_OK(call("cudaGetTextureAlignmentOffset", &offset, &module_.linear));
  EXPECT_EQ(offset, 8);
  ASSERT_OK(call("cudaUnbindTexture", &module_.linear));
  EXPECT_EQ(call("cudaGetTextureAlignmentOffset", &offset, &module_.linear), cudaErrorInvalidTextureBinding);
}

// That is the default of the C++ form.
TEST_F(References, ASizeMayRunPastTheAllocation) {
  ASSERT_OK(call("cudaBindTexture", nullptr, &module_.linear, memory_, &kInts, size_t{UINT_MAX}));
  EXPECT_EQ(fetch(511), 611);
}

TEST_F(References, BindToPitchedMemory) {
  const float texels[] = {1, 2, 3};
  ASSERT_OK(call("cudaMemcpy", memory_, +texels, sizeof texels, cudaMemcpyHostToDevice));
  size_t offset = 1;
  ASSERT_OK(call("cudaBindTexture2D", &offset, &module_.image, memory_, &kFloats, size_t{3}, size_t{2}, size_t{512}));
  EXPECT_EQ(offset, 0);
  EXPECT_EQ(sample(7)[0], 3);
}

TEST_F(References, BindToArrays) {
  module_.image.filterMode = cudaFilterModeLinear;
  ASSERT_OK(call("cudaBindTextureToArray", &module_.image, rowOf<float>(kFloats, {2, 4}), &kFloats));
  ASSERT_OK(call("cudaBindTextureToArray", &module_.normalised, rowOf<uint8_t>(kBytes, {0, 255}), &kBytes));
  EXPECT_THAT(sample(1), testing::ElementsAre(3, 1));
}

TEST_F(References, BindToMipmaps) {
  cudaMipmappedArray_t mipmap = nullptr;
  cudaArray_t level = nullptr;
  const float texels[] = {5, 6};
  ASSERT_OK(call("cudaMallocMipmappedArray", &mipmap, &kFloats, cudaExtent{2, 1, 0}, 1, 0));
  ASSERT_OK(call("cudaGetMipmappedArrayLevel", &level, mipmap, 0));
  ASSERT_OK(call("cudaMemcpyToArray", level, size_t{0}, size_t{0}, +texels, sizeof texels, cudaMemcpyHostToDevice));
  module_.image.normalized = true;
  ASSERT_OK(call("cudaBindTextureToMipmappedArray", &module_.image, mipmap, &kFloats));
  EXPECT_EQ(sample(0.75)[0], 6);
}

TEST_F(References, ALaunchSeesChangesSinceTheBinding) {
  ASSERT_OK(call("cudaBindTextureToArray", &module_.image, rowOf<float>(kFloats, {2, 4}), &kFloats));
  EXPECT_EQ(sample(1)[0], 4);
  module_.image.filterMode = cudaFilterModeLinear;
  EXPECT_EQ(sample(1)[0], 3);
  module_.image.normalized = true;
  EXPECT_EQ(sample(0.25)[0], 2);
}

TEST_F(References, WrongBindingsAreRefused) {
  const cudart::TextureReference unknown{.channelDesc = kInts};
  EXPECT_EQ(call("cudaBindTexture", nullptr, &unknown, memory_, &kInts, size_t{64}), cudaErrorInvalidTexture);
  EXPECT_EQ(call("cudaUnbindTexture", &unknown), cudaErrorInvalidTexture);
  EXPECT_EQ(call("cudaBindTexture", nullptr, &module_.linear, memory_, &kFloats, size_t{64}), cudaErrorInvalidValue);
  EXPECT_EQ(call("cudaBindTextureToArray", &module_.image, rowOf<int>(kInts, {1, 2}), &kFloats), cudaErrorInvalidValue);
}

TEST_F(References, IntegersCannotBeFiltered) {
  module_.linear.filterMode = cudaFilterModeLinear;
  ASSERT_OK(call("cudaBindTexture", nullptr, &module_.linear, memory_, &kInts, size_t{64}));
  int x = 0;
  void* arguments[] = {&memory_, &x};
  EXPECT_EQ(call("cudaLaunchKernel", +Module::kFetch, dim3(), dim3(), +arguments, size_t{0}, nullptr),
            cudaErrorInvalidFilterSetting);
}

TEST_F(References, AreFoundByTheirShadows) {
  const void* found = nullptr;
  ASSERT_OK(call("cudaGetTextureReference", &found, &module_.image));
  EXPECT_EQ(found, &module_.image);
  ASSERT_OK(call("cudaGetSurfaceReference", &found, &module_.surface));
  EXPECT_EQ(found, &module_.surface);
  EXPECT_EQ(call("cudaGetTextureReference", &found, &found), cudaErrorInvalidTexture);
  EXPECT_EQ(call("cudaGetSurfaceReference", &found, &found), cudaErrorInvalidSurface);
}

TEST_F(References, BindSurfaces) {
  cudaArray_t array = rowOf<int>(kInts, {1, 2}, cudaArraySurfaceLoadStore);
  ASSERT_OK(call("cudaBindSurfaceToArray", &module_.surface, array, &kInts));
  run<int>(Module::kStore, 9);
  int texels[2] = {};
  ASSERT_OK(call("cudaMemcpyFromArray", +texels, array, size_t{0}, size_t{0}, sizeof texels, cudaMemcpyDeviceToHost));
  EXPECT_THAT(texels, testing::ElementsAre(9, 2));
}

TEST_F(References, AResetUnbinds) {
  ASSERT_OK(call("cudaBindTexture", nullptr, &module_.linear, memory_, &kInts, size_t{64}));
  ASSERT_OK(call("cudaDeviceReset"));
  SetUp();
  size_t offset = 0;
  EXPECT_EQ(call("cudaGetTextureAlignmentOffset", &offset, &module_.linear), cudaErrorInvalidTextureBinding);
  ASSERT_OK(call("cudaBindTexture", nullptr, &module_.linear, memory_, &kInts, size_t{64}));
  EXPECT_EQ(fetch(1), 101);
}

}  // namespace
}  // namespace ferry::test
