// What real applications turned out to need.
#include <dlfcn.h>

#include "tests/driver/fixture.h"

namespace ferry::test {
namespace {

TEST_F(Driver, HasTheInteropNamesThatFfmpegLooksUp) {
  for (const char* name : {"cuGLGetDevices_v2", "cuGraphicsGLRegisterImage"}) {
    auto call = reinterpret_cast<CUresult (*)()>(dlsym(RTLD_DEFAULT, name));
    ASSERT_TRUE(call) << name;
    EXPECT_EQ(call(), CUDA_ERROR_NOT_SUPPORTED);
  }
}

TEST_F(Driver, AStreamHasItsContextAndNoGreenOne) {
  CUstream stream = nullptr;
  ASSERT_OK(cuStreamCreate(&stream, 0));
  CUcontext context = nullptr;
  auto* green = reinterpret_cast<CUgreenCtx>(&context);
  ASSERT_OK(cuStreamGetCtx_v2(stream, &context, &green));
  EXPECT_EQ(context, context_);
  EXPECT_EQ(green, nullptr);
  ASSERT_OK(cuStreamDestroy(stream));
}

TEST_F(Driver, TakesAStrayValueForTheCurrentContextButNotAStaleOne) {
  CUdevice device = -1;
  for (auto stray : {reinterpret_cast<CUcontext>(&device), reinterpret_cast<CUcontext>(8)}) {
    EXPECT_EQ(cuCtxGetDevice_v2(&device, stray), CUDA_SUCCESS);
    EXPECT_EQ(cuCtxSynchronize_v2(stray), CUDA_SUCCESS);
  }
  EXPECT_EQ(device, 0);
  CUcontext stale;
  ASSERT_OK(cuCtxCreate(&stale, nullptr, 0, 0));
  ASSERT_OK(cuCtxDestroy(stale));
  EXPECT_NE(cuCtxSynchronize_v2(stale), CUDA_SUCCESS);
}

}  // namespace
}  // namespace ferry::test
