// The calls whose parameters or structures changed in CUDA 12.
#include <cuda.h>

#include "tests/libraries/cudart11/runtime.h"

namespace ferry::test {
namespace {

class Output {
 public:
  Output() { bytes_.fill(kUnwritten); }
  void* start() { return bytes_.data(); }
  size_t written() const {
    return bytes_.rend() - std::find_if(bytes_.rbegin(), bytes_.rend(), [](char c) { return c != kUnwritten; });
  }
  template <class T>
  T at(size_t offset) const {
    return *reinterpret_cast<const T*>(&bytes_[offset]);
  }

 private:
  static constexpr char kUnwritten = 0x5a;
  alignas(8) std::array<char, 2048> bytes_;
};

int attribute(cudaDeviceAttr which) {
  int value = -1;
  EXPECT_EQ(call("cudaDeviceGetAttribute", &value, which, 0), cudaSuccess);
  return value;
}

TEST(Cuda11, HasItsVersionAndNoLaterCall) {
  int version = 0;
  ASSERT_OK(call("cudaRuntimeGetVersion", &version));
  EXPECT_EQ(version, 11080);
  for (const char* name : {"cudaInitDevice", "cudaGetKernel", "cudaGetDeviceProperties_v2", "cudaGraphAddNode"})
    EXPECT_EQ(findInCuda11(name), nullptr) << name;
}

TEST(Cuda11, PropertiesAreShorter) {
  Output properties;
  ASSERT_OK(call("cudaGetDeviceProperties", properties.start(), 0));
  EXPECT_EQ(properties.written(), 728);
  EXPECT_EQ(properties.at<int>(360), attribute(cudaDevAttrComputeCapabilityMajor));
  EXPECT_EQ(properties.at<int>(712), attribute(cudaDevAttrMaxBlocksPerMultiprocessor));
  int device = -1;
  EXPECT_EQ(call("cudaChooseDevice", &device, properties.start()), cudaSuccess);
  EXPECT_EQ(device, 0);
}

TEST(Cuda11, FunctionAttributesAreShorter) {
  module();
  Output attributes;
  ASSERT_OK(call("cudaFuncGetAttributes", attributes.start(), +Module::kFetch));
  EXPECT_LE(attributes.written(), 56);
  EXPECT_EQ(attributes.at<int>(offsetof(cudaFuncAttributes, ptxVersion)), 75);
}

TEST(Cuda11, AttributeValuesAreShorter) {
  cudaStream_t stream = nullptr;
  ASSERT_OK(call("cudaStreamCreate", &stream));
  Output value;
  ASSERT_OK(call("cudaStreamGetAttribute", stream, cudaLaunchAttributeAccessPolicyWindow, value.start()));
  EXPECT_LE(value.written(), sizeof(cudaAccessPolicyWindow));
  EXPECT_EQ(call("cudaStreamSetAttribute", stream, cudaLaunchAttributeAccessPolicyWindow, value.start()), cudaSuccess);
}

TEST(Cuda11, OnlyTheSecondTextureDescriptionHasSeamlessCubemaps) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  const cudaChannelFormatDesc floats{32, 0, 0, 0, cudaChannelFormatKindFloat};
  ASSERT_OK(call("cudaMalloc3DArray", &resource.res.array.array, &floats, cudaExtent{4, 4, 6}, cudaArrayCubemap));
  const cudaTextureDesc wanted{.seamlessCubemap = 1};
  cudaTextureObject_t first = 0, second = 0;
  ASSERT_OK(call("cudaCreateTextureObject", &first, &resource, &wanted, nullptr));
  ASSERT_OK(call("cudaCreateTextureObject_v2", &second, &resource, &wanted, nullptr));
  cudaTextureDesc got{};
  ASSERT_OK(call("cudaGetTextureObjectTextureDesc_v2", &got, first));
  EXPECT_EQ(got.seamlessCubemap, 0);
  ASSERT_OK(call("cudaGetTextureObjectTextureDesc_v2", &got, second));
  EXPECT_EQ(got.seamlessCubemap, 1);
  Output description;
  ASSERT_OK(call("cudaGetTextureObjectTextureDesc", description.start(), second));
  EXPECT_EQ(description.written(), offsetof(cudaTextureDesc, seamlessCubemap));
}

TEST(Cuda11, GraphsReportThroughPointers) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  cudaGraphNode_t node = nullptr;
  char log[16] = {};
  ASSERT_OK(call("cudaGraphCreate", &graph, 0));
  ASSERT_OK(call("cudaGraphAddEmptyNode", &node, graph, nullptr, size_t{0}));
  ASSERT_OK(call("cudaGraphInstantiate", &instance, graph, &node, +log, sizeof log));
  cudaGraphExecUpdateResult result = cudaGraphExecUpdateError;
  ASSERT_OK(call("cudaGraphExecUpdate", instance, graph, &node, &result));
  EXPECT_EQ(result, cudaGraphExecUpdateSuccess);
  ASSERT_OK(call("cudaGraphAddEmptyNode", &node, graph, nullptr, size_t{0}));
  EXPECT_EQ(call("cudaGraphExecUpdate", instance, graph, &node, &result), cudaErrorGraphExecUpdateFailure);
  EXPECT_NE(result, cudaGraphExecUpdateSuccess);
  EXPECT_EQ(call("cudaGetLastError"), cudaErrorGraphExecUpdateFailure);
}

TEST(Cuda11, EntryPointsTakeThreeArguments) {
  CUresult (*getCount)(int*) = nullptr;
  int count = 0;
  ASSERT_OK(call("cudaGetDriverEntryPoint", "cuDeviceGetCount", &getCount, 0ULL, 1 /* is not read */));
  EXPECT_EQ(getCount(&count), CUDA_SUCCESS);
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace ferry::test
