#include <cuda.h>
#include <gtest/gtest.h>

#include <bit>

#include "tests/matrix/random_program.h"

namespace ferry::matrix_test {
namespace {

// `--gtest_repeat=N --gtest_shuffle` tries other programs in each round.
constexpr uint32_t kPrograms = 12;

class RandomProgram : public testing::TestWithParam<uint32_t> {};

// A zero's sign depends on the order of a sum.
bool areEqual(unsigned index, uint32_t a, uint32_t b) {
  return index >= kFloats && index < kIntegers ? std::bit_cast<float>(a) == std::bit_cast<float>(b) : a == b;
}

TEST_P(RandomProgram, AgreesWithItsModel) {
  const uint32_t round = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  const uint32_t seed = 1 + round * kPrograms + GetParam();
  const Program program = randomProgram(seed);
  CUcontext context{};
  CUmodule module{};
  CUfunction kernel{};
  CUdeviceptr memory{};
  ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
  ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
  ASSERT_EQ(cuCtxSetCurrent(context), CUDA_SUCCESS);
  ASSERT_EQ(cuModuleLoadData(&module, program.ptx.c_str()), CUDA_SUCCESS) << program.ptx;
  ASSERT_EQ(cuModuleGetFunction(&kernel, module, "run"), CUDA_SUCCESS);
  ASSERT_EQ(cuMemAlloc(&memory, sizeof(State)), CUDA_SUCCESS);

  for (uint32_t turns : {0, 1, 3}) {
    State wanted = randomState(seed + turns), got{};
    void* arguments[] = {&memory, &turns};
    ASSERT_EQ(cuMemcpyHtoD(memory, &wanted, sizeof wanted), CUDA_SUCCESS);
    ASSERT_EQ(cuLaunchKernel(kernel, 1, 1, 1, kThreads, 1, 1, 0, nullptr, arguments, nullptr), CUDA_SUCCESS);
    ASSERT_EQ(cuMemcpyDtoH(&got, memory, sizeof got), CUDA_SUCCESS);
    program.model(wanted, turns);
    for (unsigned thread = 0; thread < kThreads; ++thread) {
      for (unsigned index = 0; index < kRegisters; ++index) {
        ASSERT_PRED3(areEqual, index, got.registers[thread][index], wanted.registers[thread][index])
            << "in thread " << thread << " after " << turns << " turns, with seed " << seed << ":\n"
            << program.ptx;
      }
    }
  }
  EXPECT_EQ(cuMemFree(memory), CUDA_SUCCESS);
  EXPECT_EQ(cuModuleUnload(module), CUDA_SUCCESS);
}

INSTANTIATE_TEST_SUITE_P(Matrices, RandomProgram, testing::Range(0U, kPrograms));

}  // namespace
}  // namespace ferry::matrix_test
