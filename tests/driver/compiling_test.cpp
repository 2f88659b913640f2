// What a program sees while a kernel is compiled. The cache is keyed by the text, so each test makes a new kernel.
#include <atomic>
#include <chrono>
#include <future>
#include <random>
#include <thread>

#include "tests/driver/fixture.h"

namespace ferry::test {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

double millisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

class Compiling : public Driver {
 protected:
  void SetUp() override {
    Driver::SetUp();
    word_ = zeroed(4);
    ASSERT_OK(cuEventCreate(&start_, 0));
    ASSERT_OK(cuEventCreate(&end_, 0));
    ASSERT_OK(launch(kernel(kStore), word_, 0));
    ASSERT_OK(cuCtxSynchronize());
  }

  // It takes far longer to compile than to run.
  static std::string uncachedBody() {
    std::string body = "mov.u32 %r1, " + std::to_string(std::random_device()()) + ";";
    for (int i = 0; i < 400; ++i) body += "div.u32 %r2, %r1, %r0; mad.lo.u32 %r0, %r0, %r2, %r1; or.b32 %r0, %r0, 1;";
    return body + kStore;
  }

  double elapsed(CUevent from, CUevent to) {
    float milliseconds = 0;
    EXPECT_EQ(cuEventSynchronize(end_), CUDA_SUCCESS);
    EXPECT_EQ(cuEventElapsedTime(&milliseconds, from, to), CUDA_SUCCESS);
    return milliseconds;
  }

  CUdeviceptr word_ = 0;
  CUevent start_ = nullptr, end_ = nullptr;
};

TEST_F(Compiling, EventsLeaveOutTheLoadsAndCompilationsBetweenThem) {
  CUstream other = newStream(CU_STREAM_DEFAULT);
  Clock::time_point began = Clock::now();
  ASSERT_OK(cuEventRecord(start_, nullptr));
  ASSERT_OK(cuMemsetD32Async(word_, 0, 1, nullptr));
  ASSERT_OK(launch(kernel(uncachedBody()), word_, 1));
  ASSERT_OK(launch(kernel(uncachedBody()), word_, 1, other));
  double compiling = millisecondsSince(began);
  ASSERT_OK(cuEventRecord(end_, nullptr));
  double time = elapsed(start_, end_);
  EXPECT_GT(time, 0);
  EXPECT_LT(time, compiling / 2);
  EXPECT_EQ(elapsed(end_, start_), -time);
}

TEST_F(Compiling, EventsKeepTheWorkThatRanMeanwhile) {
  CUstream other = newStream(CU_STREAM_DEFAULT);
  CUfunction fresh = kernel(uncachedBody());
  static std::atomic_flag compiled;
  compiled.clear();
  ASSERT_OK(cuEventRecord(start_, nullptr));
  ASSERT_OK(cuEventSynchronize(start_));
  Clock::time_point began = Clock::now();
  ASSERT_OK(cuLaunchHostFunc(other, [](void*) { compiled.wait(false); }, nullptr));
  EXPECT_EQ(launch(fresh, word_, 1, newStream()), CUDA_SUCCESS);
  double working = millisecondsSince(began);
  compiled.test_and_set(), compiled.notify_one();
  ASSERT_OK(cuEventRecord(end_, nullptr));
  EXPECT_GT(elapsed(start_, end_), working * 0.75);
}

TEST_F(Compiling, AnIdleStreamStaysIdle) {
  ASSERT_OK(cuEventRecord(start_, nullptr));
  ASSERT_OK(cuStreamSynchronize(nullptr));
  for (int round = 0; round < 20; ++round) {
    load(kStore);
    EXPECT_EQ(cuStreamQuery(nullptr), CUDA_SUCCESS);
  }
}

TEST_F(Compiling, AKernelRunsInOneShapeWhileAnotherShapeCompiles) {
  CUfunction function = kernel(uncachedBody());
  CUstream stream = newStream();
  ASSERT_OK(launch(function, word_, 1, stream));
  Clock::time_point began = Clock::now();
  auto compiling = std::async(std::launch::async, [&] { return launch(function, word_, 1, stream, 1, 2); });
  double slowest = 0;
  while (compiling.wait_for(5ms) != std::future_status::ready) {
    Clock::time_point before = Clock::now();
    EXPECT_EQ(launch(function, word_, 1, stream), CUDA_SUCCESS);
    slowest = std::max(slowest, millisecondsSince(before));
  }
  EXPECT_EQ(compiling.get(), CUDA_SUCCESS);
  EXPECT_LT(slowest, millisecondsSince(began) / 2);
}

}  // namespace
}  // namespace ferry::test
