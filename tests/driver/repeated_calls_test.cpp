// A call may build on what the one before it found or made. That must never show.
#include <atomic>
#include <thread>
#include <vector>

#include "tests/driver/fixture.h"

namespace ferry::test {
namespace {

TEST_F(Driver, ARepeatedCopyIsCheckedAgain) {
  CUdeviceptr from = zeroed(64), to = zeroed(64);
  ASSERT_OK(cuMemcpyDtoDAsync(to, from, 64, nullptr));
  EXPECT_EQ(cuMemcpyDtoDAsync(to + 1, from, 64, nullptr), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemcpyDtoDAsync(to, from + 1, SIZE_MAX, nullptr), CUDA_ERROR_INVALID_VALUE);
  std::jthread([&] {
    ASSERT_OK(cuCtxSetCurrent(context_));
    ASSERT_OK(cuMemFree(from));
  }).join();
  EXPECT_EQ(cuMemcpyDtoDAsync(to, from, 64, nullptr), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Driver, RecordingAgainMovesTheEventAndNotTheStreamItLeft) {
  CUstream left = newStream(), busy = newStream();
  CUevent event = nullptr;
  ASSERT_OK(cuEventCreate(&event, 0));
  unsigned* go = nullptr;
  ASSERT_OK(cuMemAllocHost(reinterpret_cast<void**>(&go), sizeof *go));
  *go = 0;
  ASSERT_OK(cuEventRecord(event, left));
  ASSERT_OK(cuEventSynchronize(event));
  // This record finishes, and then nothing but the event refers to it.
  CUevent alone = nullptr;
  ASSERT_OK(cuEventCreate(&alone, 0));
  ASSERT_OK(cuEventRecord(alone, busy));
  ASSERT_OK(cuEventSynchronize(alone));

  CUfunction waits = kernel(kWaitForWord);
  ASSERT_OK(launch(waits, reinterpret_cast<CUdeviceptr>(go), 0, busy));
  for (CUevent moved : {alone, event, event}) {
    EXPECT_EQ(cuEventRecord(moved, busy), CUDA_SUCCESS);
    EXPECT_EQ(cuEventQuery(moved), CUDA_ERROR_NOT_READY);
  }
  EXPECT_EQ(cuStreamQuery(left), CUDA_SUCCESS);
  EXPECT_EQ(cuStreamQuery(busy), CUDA_ERROR_NOT_READY);
  std::atomic_ref(*go).store(1);
  ASSERT_OK(cuEventSynchronize(event));
}

TEST_F(Driver, ThreadsMayShareAStreamAndAnEvent) {
  constexpr unsigned kThreads = 4, kLaunches = 500;
  CUstream stream = newStream();
  CUevent event = nullptr;
  ASSERT_OK(cuEventCreate(&event, 0));
  CUdeviceptr count = zeroed(4);
  ASSERT_OK(cuCtxSynchronize());  // The stream does not wait for the legacy one.
  CUfunction adds = kernel("ld.global.u32 %r0, [%d0]; add.u32 %r0, %r0, 1;" + kStore);
  std::vector<std::jthread> threads;
  for (unsigned thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&] {
      for (unsigned i = 0; i < kLaunches; ++i) {
        ASSERT_OK(launch(adds, count, 0, stream));
        ASSERT_OK(cuEventRecord(event, stream));
        if (i % 8 == 0) ASSERT_OK(cuEventSynchronize(event));
      }
    });
  }
  threads.clear();
  ASSERT_OK(cuEventSynchronize(event));
  EXPECT_EQ(wordAt(count), kThreads * kLaunches);
}

TEST_F(Driver, AHandleMayBeDestroyedWhileAnotherThreadUsesIt) {
  for (int round = 0; round < 40; ++round) {
    CUstream stream = newStream();
    CUevent event = nullptr;
    ASSERT_OK(cuEventCreate(&event, 0));
    std::atomic_flag started;
    std::jthread user([&] {
      CUresult result = CUDA_SUCCESS;
      while (result == CUDA_SUCCESS) {
        result = cuEventRecord(event, stream);
        if (!started.test_and_set()) started.notify_one();
      }
      EXPECT_EQ(result, CUDA_ERROR_INVALID_HANDLE);
    });
    started.wait(false);
    EXPECT_EQ(round % 2 ? cuEventDestroy(event) : cuStreamDestroy(stream), CUDA_SUCCESS);
  }
}

// Freeing a context's memory may wait for the whole device, and so for the kernel that this thread is yet to let go.
TEST_F(Driver, ADestroyedContextIsNotLeftToAThreadThatOnceUsedIt) {
  unsigned* go = nullptr;
  ASSERT_OK(cuMemAllocHost(reinterpret_cast<void**>(&go), sizeof *go));
  *go = 1;
  CUfunction waits = kernel(kWaitForWord);
  CUstream held = newStream(), busy = newStream();
  ASSERT_OK(launch(waits, reinterpret_cast<CUdeviceptr>(go), 0, busy));
  ASSERT_OK(cuStreamSynchronize(busy));
  *go = 0;

  CUcontext other = nullptr;
  ASSERT_OK(cuCtxCreate(&other, nullptr, 0, 0));
  CUstream ofOther = newStream();
  CUevent event = nullptr;
  ASSERT_OK(cuEventCreate(&event, 0));
  static std::atomic_flag used, launched;
  ASSERT_OK(cuLaunchHostFunc(held, [](void*) { launched.wait(false); }, nullptr));
  std::jthread user([&] {
    EXPECT_EQ(cuEventRecord(event, ofOther), CUDA_SUCCESS);
    used.test_and_set(), used.notify_one();
    EXPECT_EQ(cuStreamSynchronize(held), CUDA_SUCCESS);
    std::atomic_ref(*go).store(1);
  });
  used.wait(false);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // Only makes it likely that it is in its call by now.
  EXPECT_EQ(cuCtxDestroy(other), CUDA_SUCCESS);
  EXPECT_EQ(launch(waits, reinterpret_cast<CUdeviceptr>(go), 0, busy), CUDA_SUCCESS);
  launched.test_and_set(), launched.notify_one();
  user.join();
  ASSERT_OK(cuStreamSynchronize(busy));
}

}  // namespace
}  // namespace ferry::test
