// A call waits only for what it must. Each test keeps a kernel running until the calls in question have returned.
#include <atomic>
#include <chrono>
#include <filesystem>
#include <future>
#include <thread>
#include <vector>

#include "tests/driver/fixture.h"

namespace ferry::test {
namespace {

using namespace std::chrono_literals;

class Waiting : public Driver {
 protected:
  void SetUp() override {
    Driver::SetUp();
    ASSERT_OK(cuMemAllocHost(reinterpret_cast<void**>(&go_), sizeof *go_));
    waits_ = kernel(kWaitForWord);
    busy_ = newStream();
    // A first launch or fill may load code, for which NVIDIA's driver waits too.
    release();
    word_ = zeroed(4);
    launchWaiting(busy_);
    ASSERT_OK(cuCtxSynchronize());
  }

  void launchWaiting(CUstream stream) { EXPECT_EQ(launch(waits_, reinterpret_cast<CUdeviceptr>(go_), 0, stream), 0); }
  void release() { std::atomic_ref(*go_).store(1); }
  void block(CUstream stream) {
    std::atomic_ref(*go_).store(0);
    launchWaiting(stream);
  }

  // On another thread of the same context.
  template <class Calls>
  std::future<void> start(Calls calls) {
    return std::async(std::launch::async, [this, calls] {
      ASSERT_OK(cuCtxSetCurrent(context_));
      calls();
    });
  }

  // Lets the kernel go afterwards.
  template <class Calls>
  void expectToReturn(Calls calls) {
    std::future<void> returned = start(calls);
    EXPECT_EQ(returned.wait_for(60s), std::future_status::ready);
    release();
    returned.get();
    ASSERT_OK(cuCtxSynchronize());
  }

  static long threadCount() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

  unsigned* go_ = nullptr;
  CUfunction waits_ = nullptr;
  CUstream busy_ = nullptr;
  CUdeviceptr word_ = 0;
};

TEST_F(Waiting, SmallUploadsReturnAndHaveReadTheirSource) {
  constexpr unsigned kWords = 100;
  CUdeviceptr words = zeroed(sizeof(unsigned) * kWords);
  ASSERT_OK(cuCtxSynchronize());
  block(busy_);
  expectToReturn([&] {
    for (unsigned i = 0; i < kWords; ++i) ASSERT_OK(cuMemcpyHtoDAsync(words + sizeof i * i, &i, sizeof i, busy_));
  });
  for (unsigned i = 0; i < kWords; ++i) EXPECT_EQ(wordAt(words + sizeof i * i), i);
}

TEST_F(Waiting, ACopyThatWaitsHoldsUpNoOtherStream) {
  CUstream blocked = newStream(CU_STREAM_DEFAULT), other = newStream(CU_STREAM_DEFAULT);
  for (size_t bytes : {64, 8 << 20}) {
    CUdeviceptr device = zeroed(bytes);
    std::vector<char> pageable(bytes, 1);
    block(blocked);
    auto copy = start([&] { ASSERT_OK(cuMemcpyDtoHAsync(pageable.data(), device, bytes, blocked)); });
    EXPECT_EQ(copy.wait_for(100ms), std::future_status::timeout);
    expectToReturn([&] {
      EXPECT_EQ(cuStreamQuery(blocked), CUDA_ERROR_NOT_READY);
      ASSERT_OK(cuMemsetD32Async(word_, 7, 1, other));
      ASSERT_OK(cuStreamSynchronize(other));
      ASSERT_OK(cuStreamDestroy(newStream()));
    });
    copy.get();
    EXPECT_THAT(pageable, testing::Each(0));
  }
}

TEST_F(Waiting, AStreamIsIdleAfterACopyThatWaited) {
  std::vector<char> pageable(8 << 20);
  CUdeviceptr device = zeroed(pageable.size());
  for (int round = 0; round < 20; ++round) {
    ASSERT_OK(cuMemcpyDtoH(pageable.data(), device, pageable.size()));
    EXPECT_EQ(cuStreamQuery(nullptr), CUDA_SUCCESS);
  }
}

TEST_F(Waiting, ASynchronousCopyReadsWhatAHostFunctionWrote) {
  unsigned value = 0;
  auto write = [](void* to) {
    std::this_thread::sleep_for(20ms);
    *static_cast<unsigned*>(to) = 5;
  };
  ASSERT_OK(cuLaunchHostFunc(newStream(CU_STREAM_DEFAULT), write, &value));
  ASSERT_OK(cuMemcpyHtoD(word_, &value, sizeof value));
  EXPECT_EQ(wordAt(word_), 5U);
}

TEST_F(Waiting, WorkKeepsItsOrderWhenTheQueueOverflows) {
  constexpr unsigned kSteps = 20000;
  CUfunction counts =
      kernel("ld.global.u32 %r1, [%d0]; setp.eq.u32 %p0, %r1, %r0; add.u32 %r0, %r0, 1; @%p0 " + kStore);
  ASSERT_OK(launch(counts, word_, 0, busy_));
  block(busy_);
  auto filler = start([&] {
    for (unsigned step = 1; step < kSteps; ++step) ASSERT_OK(launch(counts, word_, step, busy_));
  });
  filler.wait_for(1s);
  expectToReturn([&] { EXPECT_EQ(cuStreamQuery(newStream()), CUDA_SUCCESS); });
  filler.get();
  ASSERT_OK(cuStreamSynchronize(busy_));
  EXPECT_EQ(wordAt(word_), kSteps);
}

TEST_F(Waiting, APoolIsTrimmedWithoutWaitingForOtherStreams) {
  CUstream other = newStream();
  block(busy_);
  expectToReturn([&] {
    for (size_t bytes : {64, 16 << 20}) {
      CUdeviceptr memory = 0;
      ASSERT_OK(cuMemAllocAsync(&memory, bytes, other));
      ASSERT_OK(cuMemFreeAsync(memory, other));
      ASSERT_OK(cuStreamSynchronize(other));
    }
  });
}

TEST_F(Waiting, APoolsMemoryIsUsedAgainWhileAKernelRuns) {
  size_t free = 0, total = 0;
  ASSERT_OK(cuMemGetInfo(&free, &total));
  CUstream other = newStream();
  block(busy_);
  expectToReturn([&] {
    for (int round = 0; round < 20; ++round) {
      CUdeviceptr memory = 0;
      ASSERT_OK(cuMemAllocAsync(&memory, total / 10, other));
      ASSERT_OK(round % 2 ? cuMemFreeAsync(memory, other) : cuMemFree(memory));
      ASSERT_OK(cuStreamSynchronize(other));
    }
  });
}

TEST_F(Waiting, IdleStreamsAreDestroyedAtOnce) {
  std::vector<CUstream> streams(10);
  for (CUstream& stream : streams) ASSERT_OK(cuMemsetD32Async(word_, 1, 1, stream = newStream()));
  ASSERT_OK(cuCtxSynchronize());
  block(busy_);
  expectToReturn([&] {
    for (CUstream stream : streams) ASSERT_OK(cuStreamDestroy(stream));
    EXPECT_EQ(cuStreamQuery(busy_), CUDA_ERROR_NOT_READY);
  });
}

TEST_F(Waiting, ACopyOfManySlicesReturns) {
  constexpr size_t kSlices = 1000, kPitch = 16, kSliceBytes = 2 * kPitch;
  CUdeviceptr from = zeroed(kSlices * kSliceBytes), to = zeroed(kSlices * kSliceBytes);
  ASSERT_OK(cuCtxSynchronize());
  block(busy_);
  expectToReturn([&] {
    ASSERT_OK(cuMemsetD32Async(from, 7, kSlices * kSliceBytes / 4, busy_));
    const CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                             .srcDevice = from,
                             .srcPitch = kPitch,
                             .srcHeight = 2,
                             .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                             .dstDevice = to,
                             .dstPitch = kPitch,
                             .dstHeight = 2,
                             .WidthInBytes = 4,
                             .Height = 2,
                             .Depth = kSlices};
    ASSERT_OK(cuMemcpy3DAsync(&copy, busy_));
  });
  std::vector<unsigned> words(kSlices * kSliceBytes / 4);
  ASSERT_OK(cuMemcpyDtoH(words.data(), to, kSlices * kSliceBytes));
  for (size_t i = 0; i < words.size(); ++i) ASSERT_EQ(words[i], i % 4 ? 0U : 7U) << i;
}

TEST_F(Waiting, FinishedUploadsGiveTheirStagingMemoryBack) {
  std::vector<char> pageable(1 << 20);
  CUdeviceptr device = zeroed(pageable.size());
  CUstream other = newStream();
  CUevent done = nullptr;
  ASSERT_OK(cuEventCreate(&done, 0));
  block(busy_);
  expectToReturn([&] {
    ASSERT_OK(cuMemcpyHtoDAsync(word_, pageable.data(), 4, busy_));
    for (int i = 0; i < 64; ++i) ASSERT_OK(cuMemcpyHtoDAsync(device, pageable.data(), pageable.size(), other));
    ASSERT_OK(cuEventRecord(done, other));
    float milliseconds = 0;  // Unlike a query, this call releases nothing.
    while (cuEventElapsedTime(&milliseconds, done, done) == CUDA_ERROR_NOT_READY) std::this_thread::yield();
    ASSERT_OK(cuMemcpyHtoDAsync(word_, pageable.data(), 4, busy_));
  });
}

TEST_F(Waiting, StreamsThatWaitTakeNoThreads) {
  constexpr int kStreams = 100;
  static std::atomic<int> calls;
  calls = 0;
  long before = threadCount();
  CUevent event = nullptr;
  ASSERT_OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  block(busy_);
  ASSERT_OK(cuLaunchHostFunc(busy_, [](void*) {}, nullptr));
  ASSERT_OK(cuEventRecord(event, busy_));
  expectToReturn([&] {
    for (int i = 0; i < kStreams; ++i) {
      CUstream stream = newStream();
      ASSERT_OK(cuStreamWaitEvent(stream, event, 0));
      ASSERT_OK(cuLaunchHostFunc(stream, [](void*) { ++calls; }, nullptr));
      ASSERT_OK(cuStreamDestroy(stream));
    }
    EXPECT_LT(threadCount(), before + kStreams / 4);
    EXPECT_EQ(calls, 0);
  });
  EXPECT_EQ(calls, kStreams);
}

TEST_F(Waiting, LaterRecordsOfAnInterprocessEventDoNotEndAWait) {
  CUevent event = nullptr;
  CUstream waiter = newStream(), idle = newStream();
  ASSERT_OK(cuEventCreate(&event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
  block(busy_);
  ASSERT_OK(cuEventRecord(event, busy_));
  ASSERT_OK(cuStreamWaitEvent(waiter, event, 0));
  expectToReturn([&] {
    for (int count = 0; count < 1500; ++count) ASSERT_OK(cuEventRecord(event, idle));
    ASSERT_OK(cuEventSynchronize(event));
    EXPECT_EQ(cuStreamQuery(waiter), CUDA_ERROR_NOT_READY);
  });
}

}  // namespace
}  // namespace ferry::test
