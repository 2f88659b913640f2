// time_calls PTX CODE, under `ferry run` on a virtual GPU. Ferry and a direct caller take turns at each kind of call.
// For each pair of turns it prints the kind and four times, in microseconds a call: Ferry's and the direct caller's
// until the work is done, then theirs on the calling thread.
#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <limits>

#include "bench/calls/caller.h"
#include "support/error.h"
#include "support/files.h"
#include "support/settings.h"

namespace ferry::bench {
namespace {

// A batch is short, so many of them are cheap.
constexpr uint32_t kTurns = 6, kBatchesInTurn = 5;

double microseconds(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
}

// The virtual GPU's threads inherit this. On two cores a batch's time turns on where they happen to run, and on how
// often they fall asleep. On one, with no thread put ahead for having woken, it is the sum of all the work that was
// done.
void takeTurnsOnOneCore() {
  cpu_set_t cores{};
  CPU_SET(sched_getcpu(), &cores);
  sched_param noPriority{};
  if (sched_setaffinity(0, sizeof cores, &cores) || sched_setscheduler(0, SCHED_BATCH, &noPriority)) {
    fail(Failure::System, "cannot keep to one core: {}", std::strerror(errno));
  }
}

// In microseconds a call.
struct Times {
  double whole = std::numeric_limits<double>::infinity(), calling = whole;
};

// The least of some batches. A batch may leave clean-up to the next, so the first, which inherits the other side's,
// does not count.
Times takeTurn(Caller& caller, void (Caller::*call)()) {
  Times least;
  for (uint32_t batch = 0; batch < kBatchesInTurn; ++batch) {
    double start = microseconds(CLOCK_MONOTONIC), startOnThread = microseconds(CLOCK_THREAD_CPUTIME_ID);
    for (uint32_t i = 0; i < kCallsInBatch; ++i) (caller.*call)();
    double onThread = microseconds(CLOCK_THREAD_CPUTIME_ID) - startOnThread;
    caller.finishBatch();
    if (batch == 0) continue;
    least.whole = std::min(least.whole, (microseconds(CLOCK_MONOTONIC) - start) / kCallsInBatch);
    least.calling = std::min(least.calling, onThread / kCallsInBatch);
  }
  return least;
}

void timeCalls(const std::string& ptx, const std::string& code) {
  constexpr std::pair<const char*, void (Caller::*)()> kCalls[] = {
      {"launch", &Caller::launch}, {"copy", &Caller::copy}, {"record", &Caller::record}};
  takeTurnsOnOneCore();
  std::unique_ptr<Caller> ferry = callFerry(ptx);
  std::unique_ptr<Caller> direct = settings().device == DeviceChoice::AmdSim ? callHip(code) : callLevelZero(code);
  for (auto [name, call] : kCalls) {
    for (uint32_t turn = 0; turn < kTurns; ++turn) {
      Times ours = takeTurn(*ferry, call), theirs = takeTurn(*direct, call);
      std::printf("%s %f %f %f %f\n", name, ours.whole, theirs.whole, ours.calling, theirs.calling);
    }
  }
  constexpr uint32_t kLaunches = kTurns * kBatchesInTurn * kCallsInBatch;
  for (Caller* caller : {ferry.get(), direct.get()}) {
    if (caller->copiedCounter() != kLaunches) {
      fail(Failure::Internal, "{} of {} launches were counted", caller->copiedCounter(), kLaunches);
    }
  }
}

}  // namespace
}  // namespace ferry::bench

int main(int count, char** arguments) try {
  if (count != 3) ferry::fail(ferry::Failure::InvalidValue, "usage: time_calls PTX CODE");
  ferry::bench::timeCalls(ferry::readFile(arguments[1]), ferry::readFile(arguments[2]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "time_calls: %s\n", error.what());
  return 1;
}
