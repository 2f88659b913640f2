#include <dlfcn.h>

#include "tests/libraries/cudnn_layers/fixture.h"

namespace {

TEST(Cudnn, HasAVersionThatPyTorchTakes) {
  int minor = 0;
  ASSERT_OK(cudnnGetProperty(MINOR_VERSION, &minor));
  EXPECT_GE(minor, 10);
  EXPECT_EQ(cudnnGetVersion() / 100, 900u + minor);
}

TEST(Cudnn, FerrysPartsAreTheSameLibrary) {
  void* part = dlopen("libcudnn_ops.so.9", RTLD_NOW);
  ASSERT_NE(part, nullptr);
  EXPECT_EQ(dlsym(part, "cudnnGetVersion"), dlsym(RTLD_DEFAULT, "cudnnGetVersion"));
  dlclose(part);
}

TEST(Cudnn, FerrysLastErrorNamesItsCallOnce) {
  char message[80];
  cudnnLRNDescriptor_t descriptor;
  EXPECT_EQ(cudnnCreateLRNDescriptor(&descriptor), CUDNN_STATUS_NOT_SUPPORTED);
  cudnnGetLastErrorString(message, sizeof message);
  EXPECT_STREQ(message, "cudnnCreateLRNDescriptor: CUDNN_STATUS_NOT_SUPPORTED");
  cudnnGetLastErrorString(message, sizeof message);
  EXPECT_STREQ(message, "");
  EXPECT_STREQ(cudnnGetErrorString(cudnnCreate(nullptr)), "CUDNN_STATUS_BAD_PARAM");
}

TEST(Cudnn, FerryKeepsATensorsDescriptionThroughBadCalls) {
  const auto owner = MAKE_DESCRIPTOR(Tensor);
  const auto tensor = owner.get();
  size_t bytes = 0;
  EXPECT_EQ(cudnnGetTensorSizeInBytes(tensor, &bytes), CUDNN_STATUS_BAD_PARAM);
  ASSERT_OK(cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NHWC, CUDNN_DATA_HALF, 2, 3, 4, 5));

  const Sizes ones(9, 1), huge(8, INT32_MAX);
  EXPECT_EQ(cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NCHW, CUDNN_DATA_HALF, 2, 0, 4, 5), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(cudnnSetTensorNdDescriptor(tensor, CUDNN_DATA_HALF, 4, ones.data(), nullptr), CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(cudnnSetTensorNdDescriptor(tensor, CUDNN_DATA_HALF, 9, ones.data(), ones.data()),
            CUDNN_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(cudnnSetTensorNdDescriptor(tensor, CUDNN_DATA_HALF, 8, huge.data(), huge.data()),
            CUDNN_STATUS_NOT_SUPPORTED);

  cudnnDataType_t type;
  int rank;
  Sizes sizes(4), strides(4);
  ASSERT_OK(cudnnGetTensorNdDescriptor(tensor, 4, &type, &rank, sizes.data(), strides.data()));
  EXPECT_EQ(sizes, (Sizes{2, 3, 4, 5}));
  EXPECT_EQ(strides, (Sizes{60, 1, 15, 3}));
  ASSERT_OK(cudnnGetTensorSizeInBytes(tensor, &bytes));
  EXPECT_EQ(bytes, 240u);
}

}  // namespace
