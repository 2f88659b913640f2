// Faults and exits, each in a process of its own.
#include <csignal>
#include <thread>

#include "tests/runtime/fixture.h"

namespace ferry::runtime {
namespace {

using testing::HasSubstr;

TEST(Process, OutlivesAKernelsBadAddress) {
  auto fault = [] {
    Bench bench;
    Address word = bench.allocate(4);
    Bench::launch(*bench.queue, Bench::kernel("add"), {.grid = {64}, .threads = 32}, {0x1000, 0x1000, 32});
    failureOf(Failure::DeviceFault, [&] { bench.queue->synchronize(); });
    std::string again = failureOf(Failure::DeviceFault, [&] { bench.queue->fill(word, 0, 1, 4); });
    std::fputs(again.c_str(), stderr);
  };
  EXPECT_IN_NEW_PROCESS(fault(), HasSubstr("bad address"));
}

TEST(Process, LearnsOfABadAddressByPollingAlone) {
  auto poll = [] {
    Bench bench;
    Bench::launch(*bench.queue, Bench::kernel("add"), {.threads = 32}, {0x1000, 0x1000, 32});
    auto waitByPolling = [&] {
      while (!bench.queue->idle()) std::this_thread::yield();
    };
    std::fputs(failureOf(Failure::DeviceFault, waitByPolling).c_str(), stderr);
  };
  EXPECT_IN_NEW_PROCESS(poll(), HasSubstr("bad address"));
}

TEST(Process, KeepsItsOwnFaults) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto fault = [] {
    device();
    *static_cast<volatile int*>(pointer(0x1000)) = 1;
  };
  EXPECT_EXIT((std::signal(SIGSEGV, SIG_DFL), fault()), testing::KilledBySignal(SIGSEGV), "");
  EXPECT_EXIT((std::signal(SIGSEGV, [](int) { _exit(7); }), fault()), testing::ExitedWithCode(7), "");
}

TEST(Process, EndsWhileAKernelRuns) {
  if (onIntelGpu()) GTEST_SKIP() << "Intel's driver waits for the GPU when it is unloaded";
  auto leaveRunning = [] {
    auto& bench = *new Bench;
    Bench::launch(*bench.queue, Bench::kernel("wait_for_flag"), {}, {bench.allocate(4), addressOf(&bench.flag())});
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    std::fputs("leaving", stderr);
  };
  EXPECT_IN_NEW_PROCESS(leaveRunning(), HasSubstr("leaving"));
}

TEST(Process, MayReleaseEverythingFromAnExitHandler) {
  static Bench* bench;
  static std::unique_ptr<Kernel> add;
  auto work = [] {
    std::atexit([] {
      add.reset();
      delete bench;
      std::fputs("released", stderr);
    });
    bench = new Bench;
    add = device().load(codeOf("add"), kPlainLayout);
    Address word = bench->upload({1});
    Bench::launch(*bench->queue, *add, {}, {word, word, 1});
    bench->queue->synchronize();
  };
  EXPECT_IN_NEW_PROCESS(work(), HasSubstr("released"));
}

}  // namespace
}  // namespace ferry::runtime
