// time_calls PTX CODE ROUNDS, under `ferry run` on a virtual GPU. For each kind of call it prints four times, in
// microseconds a call: Ferry's and the direct caller's until the work is done, then theirs on the calling thread.
#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <limits>
#include <vector>

#include "bench/calls/caller.h"
#include "support/error.h"
#include "support/files.h"
#include "support/settings.h"

namespace ferry::bench {
namespace {

// A batch is short, so many of them are cheap.
constexpr uint32_t kTurnsInRound = 6, kBatchesInTurn = 5;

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

// A turn of each side, one straight after the other.
struct Pair {
  Times ours, theirs;
  double ratio() const { return ours.whole / theirs.whole; }
};

struct Comparison {
  const char* name;
  void (Caller::*call)();
  std::vector<Pair> pairs;

  // The machine's speed changes from moment to moment, so only times from the same moment can be compared.
  void printMedian() {
    std::ranges::sort(pairs, {}, &Pair::ratio);
    const auto& [ours, theirs] = pairs[pairs.size() / 2];
    std::printf("%s %f %f %f %f\n", name, ours.whole, theirs.whole, ours.calling, theirs.calling);
  }
};

void timeCalls(const std::string& ptx, const std::string& code, uint32_t rounds) {
  takeTurnsOnOneCore();
  std::unique_ptr<Caller> ferry = callFerry(ptx);
  std::unique_ptr<Caller> direct = settings().device == DeviceChoice::AmdSim ? callHip(code) : callLevelZero(code);
  Comparison comparisons[] = {{"launch", &Caller::launch}, {"copy", &Caller::copy}, {"record", &Caller::record}};
  for (uint32_t round = 0; round < rounds; ++round) {
    for (auto& [name, call, pairs] : comparisons) {
      for (uint32_t turn = 0; turn < kTurnsInRound; ++turn)
        pairs.push_back({takeTurn(*ferry, call), takeTurn(*direct, call)});
    }
  }
  for (Comparison& comparison : comparisons) comparison.printMedian();
  uint32_t batches = rounds * kTurnsInRound * kBatchesInTurn;
  for (Caller* caller : {ferry.get(), direct.get()}) {
    if (caller->copiedCounter() != batches * kCallsInBatch) {
      fail(Failure::Internal, "{} of {} launches were counted", caller->copiedCounter(), batches * kCallsInBatch);
    }
  }
}

}  // namespace
}  // namespace ferry::bench

int main(int count, char** arguments) try {
  if (count != 4) ferry::fail(ferry::Failure::InvalidValue, "usage: time_calls PTX CODE ROUNDS");
  ferry::bench::timeCalls(ferry::readFile(arguments[1]), ferry::readFile(arguments[2]), std::stoul(arguments[3]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "time_calls: %s\n", error.what());
  return 1;
}
