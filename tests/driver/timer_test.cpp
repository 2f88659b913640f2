// %globaltimer and %clock64 against the host's clock. The upper bounds are loose, since the machine may be busy.
#include <algorithm>
#include <chrono>
#include <thread>

#include "tests/driver/fixture.h"

namespace ferry::test {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Waits until `counter` has advanced by n. Each thread stores its first and last readings.
std::string waitOn(const std::string& counter) {
  return "mov.u64 %d1, " + counter + "; cvt.u64.u32 %d4, %r0; WAIT: mov.u64 %d2, " + counter + R"(;
    sub.u64 %d3, %d2, %d1; setp.lt.u64 %p0, %d3, %d4; @%p0 bra WAIT;
    mov.u32 %r1, %tid.x; mad.wide.u32 %d0, %r1, 16, %d0; st.global.v2.u64 [%d0], {%d1, %d2};)";
}

class Timer : public Driver {
 protected:
  struct Readings {
    uint64_t first, last;
  };

  static Readings readingsAt(CUdeviceptr address) {
    Readings readings{};
    EXPECT_EQ(cuMemcpyDtoH(&readings, address, sizeof readings), CUDA_SUCCESS);
    return readings;
  }

  // The least of several launches, which leaves out the translation and most of a busy machine's delays.
  static Clock::duration timeOfWait(const std::string& counter, unsigned ticks, unsigned threads) {
    CUfunction function = kernel(waitOn(counter));
    CUdeviceptr out = zeroed(threads * sizeof(Readings));
    Clock::duration least = Clock::duration::max();
    for (int run = 0; run < 4; ++run) {
      Clock::time_point start = Clock::now();
      EXPECT_EQ(launch(function, out, ticks, nullptr, 1, threads), CUDA_SUCCESS);
      EXPECT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);
      least = std::min(least, Clock::now() - start);
    }
    return least;
  }
};

TEST_F(Timer, AllTheWarpsOfABlockWaitAtOnce) {
  Clock::duration taken = timeOfWait("%globaltimer", 100'000'000, 1024);
  EXPECT_GE(taken, 100ms);
  EXPECT_LT(taken, 1s) << "32 warps, one after another, take 3.2 s";
}

TEST_F(Timer, TheClockRunsAtTheReportedRate) {
  int kilohertz = 0;
  ASSERT_OK(cuDeviceGetAttribute(&kilohertz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 0));
  Clock::duration taken = timeOfWait("%clock64", 200U * kilohertz, 1);
  EXPECT_GE(taken, 200ms);
  EXPECT_LT(taken, 390ms);
}

TEST_F(Timer, TwoReadingsOfTheClockDiffer) {
  CUdeviceptr out = zeroed(sizeof(Readings));
  ASSERT_OK(launch(kernel(waitOn("%clock64")), out, 0));
  Readings readings = readingsAt(out);
  EXPECT_GT(readings.last, readings.first);
}

TEST_F(Timer, LaunchesStreamsAndGraphsShareOneOrigin) {
  constexpr unsigned kWait = 2'000'000;
  CUfunction function = kernel(waitOn("%globaltimer"));
  CUdeviceptr out = zeroed(sizeof(Readings));
  CUstream stream = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec exec = nullptr;
  ASSERT_OK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  ASSERT_OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  ASSERT_OK(launch(function, out, kWait, stream));
  ASSERT_OK(cuStreamEndCapture(stream, &graph));
  ASSERT_OK(cuGraphInstantiate(&exec, graph, 0));

  ASSERT_OK(launch(function, out, kWait));
  Readings plain = readingsAt(out);
  std::this_thread::sleep_for(50ms);
  ASSERT_OK(cuGraphLaunch(exec, stream));
  Readings inGraph = readingsAt(out);
  EXPECT_GE(inGraph.first, plain.last + 50'000'000) << "time passes while no kernel runs";

  ASSERT_OK(cuLaunchHostFunc(stream, [](void*) { std::this_thread::sleep_for(50ms); }, nullptr));
  ASSERT_OK(launch(function, out, kWait, stream));
  EXPECT_GE(readingsAt(out).first, inGraph.last + 25'000'000) << "a launch that was held back reads the time anew";
}

size_t threadsOfProcess() { return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task")); }

TEST_F(Timer, NoThreadOutlivesTheLaunch) {
  CUdeviceptr out = zeroed(sizeof(Readings));
  ASSERT_OK(launch(kernel(kStore), out, 0));
  ASSERT_OK(cuCtxSynchronize());
  const size_t before = threadsOfProcess();
  ASSERT_OK(launch(kernel(waitOn("%globaltimer")), out, 1'000'000));
  ASSERT_OK(cuCtxSynchronize());
  for (auto deadline = Clock::now() + 5s; threadsOfProcess() > before && Clock::now() < deadline;)
    std::this_thread::sleep_for(1ms);
  EXPECT_LE(threadsOfProcess(), before);
}

TEST_F(Driver, DISABLED_ExitsDuringAWait) {
  const std::string print = R"(
    mov.u64 %d5, text; cvta.global.u64 %d5, %d5;
    { .param .b64 format; .param .b64 values; .param .b32 count;
      st.param.b64 [format], %d5; st.param.b64 [values], 0; call (count), vprintf, (format, values); })";
  const std::string declarations = R"(.global .b8 text[8] = {119, 97, 105, 116, 101, 100, 10, 0};
    .extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);)";
  ASSERT_OK(launch(kernel(waitOn("%globaltimer") + print, declarations), zeroed(16), 200'000'000));
  context_ = nullptr;  // Leaves the launch to the driver's exit handler.
}

TEST(TimerAtExit, AWaitingKernelFinishes) {
  EXPECT_THAT(runProgram("ExitsDuringAWait"), testing::HasSubstr("waited\n"));
}

}  // namespace
}  // namespace ferry::test
