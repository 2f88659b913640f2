// Launches of kernels that are registered as nvcc's code would: the fast path, and errors that no one fetches.
#include <cuda.h>
#include <dlfcn.h>
#include <fatbinary_section.h>

#include <future>
#include <thread>

#include "tests/libraries/device_array.h"
#include "tests/libraries/kernels.h"

extern "C" {
void** __cudaRegisterFatBinary(void*);
void __cudaUnregisterFatBinary(void**);
void __cudaRegisterFunction(void**, const char* stub, char*, const char* name, int, uint3*, uint3*, dim3*, dim3*, int*);
cudaError_t cudaMemcpy_ptds(void*, const void*, size_t, cudaMemcpyKind);
cudaError_t cudaStreamSynchronize_ptsz(cudaStream_t);
}

namespace {

using testing::ElementsAre;

// A module of one kernel, k(int* out), whose stub is at `stub`. The driver takes PTX in place of a fatbin.
class Registered {
 public:
  Registered(const char* stub, const std::string& body)
      : stub_(stub),
        ptx_(
            ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k(.param .u64 out) {\n"
            ".reg .b64 %d; ld.param.u64 %d, [out];\n" +
            body + "\nret; }"),
        wrapper_{FATBINC_MAGIC, FATBINC_VERSION, reinterpret_cast<const unsigned long long*>(ptx_.c_str())},
        module_(__cudaRegisterFatBinary(&wrapper_)) {
    __cudaRegisterFunction(module_, stub, nullptr, "k", -1, nullptr, nullptr, nullptr, nullptr, nullptr);
  }
  Registered(const Registered&) = delete;
  ~Registered() { __cudaUnregisterFatBinary(module_); }

  cudaError_t launch(int* out = nullptr, unsigned threads = 1) const {
    void* arguments[] = {&out};
    return cudaLaunchKernel(stub_, 1, threads, arguments, 0, nullptr);
  }

 private:
  const char* stub_;
  std::string ptx_;
  __fatBinC_Wrapper_t wrapper_;
  void** module_;
};

const char kStubs[2]{};

TEST(RepeatedLaunch, AStubsAddressMayPassToAnotherModule) {
  DeviceArray<int> out({0});
  for (int value : {1, 2}) {
    Registered module(kStubs, "st.global.u32 [%d], " + std::to_string(value) + ";");
    for (int i = 0; i < 2; ++i) ASSERT_OK(module.launch(out.get()));
    EXPECT_THAT(out.read(), ElementsAre(value));
  }
}

TEST(RepeatedLaunch, AThreadThatHasLostItsContextGetsOneAgain) {
  DeviceArray<int> values({0});
  cudaGetLastError();
  launchAddOffset(1, values.get(), 1);
  ASSERT_OK(cuCtxSetCurrent(nullptr));
  launchAddOffset(1, values.get(), 2);
  EXPECT_OK(cudaGetLastError());
  EXPECT_THAT(values.read(), ElementsAre(3));
}

TEST(RepeatedLaunch, StartsAgainAfterTheDriverHasResetTheDevice) {
  Registered module(kStubs, "");
  ASSERT_OK(module.launch());
  ASSERT_OK(cuDevicePrimaryCtxReset(0));
  EXPECT_OK(module.launch());
  EXPECT_OK(cudaDeviceSynchronize());
}

// NVIDIA's runtime forgets these errors, but its kernels load.
class FerryDefersErrors : public testing::Test {
 protected:
  void SetUp() override { cudaGetLastError(); }
  void TearDown() override { cudaGetLastError(); }

  Registered unloadable{kStubs, "} this is not PTX {{"};
  Registered untranslatable{kStubs + 1, "wgmma.fence.sync.aligned;"};
};

TEST_F(FerryDefersErrors, EachSynchronisingCallReturnsAnUnfetchedErrorOnce) {
  DeviceArray<int> array({0});
  cudaEvent_t event;
  ASSERT_OK(cudaEventCreate(&event));
  ASSERT_OK(cudaEventRecord(event));
  int word = 0;
  const std::function<cudaError_t()> calls[] = {
      cudaDeviceSynchronize,
      [] { return cudaStreamSynchronize(nullptr); },
      [] { return cudaStreamSynchronize_ptsz(nullptr); },
      [] { return cudaStreamQuery(nullptr); },
      [&] { return cudaEventSynchronize(event); },
      [&] { return cudaEventQuery(event); },
      [&] { return cudaMemcpy(&word, array.get(), 4, cudaMemcpyDeviceToHost); },
      [&] { return cudaMemcpy_ptds(&word, array.get(), 4, cudaMemcpyDeviceToHost); },
      [&] { return cudaMemcpyFromSymbol(&word, kOffsets, 4); }};
  for (const Registered* module : {&unloadable, &untranslatable}) {
    for (const auto& call : calls) {
      SCOPED_TRACE(&call - calls);
      cudaError_t error = module->launch();
      ASSERT_NE(error, cudaSuccess);
      EXPECT_EQ(call(), error);
      EXPECT_OK(call());
      cudaGetLastError();
    }
  }
  EXPECT_OK(cudaEventDestroy(event));
}

TEST_F(FerryDefersErrors, ALoopThatPollsDoesNotSwallowIt) {
  cudaError_t error = untranslatable.launch();
  while (cudaStreamQuery(nullptr) != cudaSuccess) continue;
  EXPECT_EQ(cudaDeviceSynchronize(), error);
}

TEST(FerryRefusesClusters, AndTheProgramMayDoWithout) {
  Registered module(kStubs, "");
  int* out = nullptr;
  void* arguments[] = {&out};
  cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension, .val = {.clusterDim = {2, 1, 1}}};
  cudaLaunchConfig_t config{.gridDim = 2, .blockDim = 1, .attrs = &cluster, .numAttrs = 1};
  EXPECT_EQ(cudaLaunchKernelExC(&config, kStubs, arguments), cudaErrorNotSupported);
  EXPECT_OK(module.launch());
  EXPECT_OK(cudaDeviceSynchronize());
  cudaGetLastError();
}

TEST_F(FerryDefersErrors, OtherCallsLeaveIt) {
  DeviceArray<int> array({0});
  cudaError_t error = untranslatable.launch();
  ASSERT_EQ(error, cudaErrorNotSupported);
  EXPECT_OK(cudaMemset(array.get(), 0, 4));
  launchAddOffset(1, array.get(), 1);
  EXPECT_EQ(cudaDeviceSynchronize(), error);
  EXPECT_THAT(array.read(), ElementsAre(1));
}

TEST_F(FerryDefersErrors, AFetchedErrorIsNotRepeated) {
  for (auto fetch : {cudaGetLastError, cudaPeekAtLastError}) {
    ASSERT_NE(unloadable.launch(), cudaSuccess);
    EXPECT_NE(fetch(), cudaSuccess);
    EXPECT_OK(cudaDeviceSynchronize());
  }
}

TEST_F(FerryDefersErrors, FetchingALaterErrorOrAnotherThreadsDoesNotCount) {
  cudaError_t error = unloadable.launch();
  std::thread([&] { unloadable.launch(), cudaGetLastError(); }).join();
  ASSERT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
  ASSERT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaDeviceSynchronize(), error);
}

TEST_F(FerryDefersErrors, AnotherThreadOrAnotherVersionOfTheRuntimeGetsIt) {
  cudaError_t error = std::async(std::launch::async, [&] { return unloadable.launch(); }).get();
  EXPECT_EQ(cudaDeviceSynchronize(), error);

  void* older = dlopen("libcudart.so.12", RTLD_NOW | RTLD_LOCAL);
  auto synchronize = reinterpret_cast<cudaError_t (*)()>(dlvsym(older, "cudaDeviceSynchronize", "libcudart.so.12"));
  ASSERT_TRUE(synchronize);
  ASSERT_EQ(unloadable.launch(), error);
  EXPECT_EQ(synchronize(), error);
  EXPECT_OK(cudaDeviceSynchronize());
}

TEST_F(FerryDefersErrors, TheProgramsOwnMistakesAreNotDeferred) {
  void* arguments[] = {nullptr};
  EXPECT_NE(cudaLaunchKernel(nullptr, 1, 1, arguments, 0, nullptr), cudaSuccess);
  launchAddOffset(4096, nullptr, 1);
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
}

}  // namespace
