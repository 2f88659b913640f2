// The profiler's calls, which cuda.h does not declare. Programs look them up by name.
#include "tests/driver/fixture.h"

namespace ferry::test {
namespace {

template <class... Arguments>
CUresult callByName(const char* name, Arguments... arguments) {
  void* found = nullptr;
  EXPECT_EQ(cuGetProcAddress(name, &found, CUDA_VERSION, 0, nullptr), CUDA_SUCCESS);
  return found ? reinterpret_cast<CUresult (*)(Arguments...)>(found)(arguments...) : CUDA_ERROR_NOT_FOUND;
}

TEST_F(Driver, MarksForAProfilerNeedOnlyAContext) {
  for (const char* name : {"cuProfilerStop", "cuProfilerStart", "cuProfilerStart", "cuProfilerStop"})
    EXPECT_EQ(callByName(name), CUDA_SUCCESS) << name;
  EXPECT_EQ(callByName("cuProfilerInitialize", "settings", "output", 0), CUDA_ERROR_NOT_SUPPORTED);
  ASSERT_OK(cuCtxPopCurrent(nullptr));
  EXPECT_EQ(callByName("cuProfilerStart"), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(callByName("cuProfilerStop"), CUDA_ERROR_INVALID_CONTEXT);
}

}  // namespace
}  // namespace ferry::test
