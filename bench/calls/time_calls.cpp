// time_calls CODE, under `ferry run` on a virtual GPU. Ferry and a direct caller take turns at each kind of call. For
// each batch it prints the kind, the side and two times, in microseconds a call: until the work is done, and on the
// calling thread.
#include <cstdio>
#include <ctime>
#include <vector>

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

// In microseconds a call.
struct Times {
  double whole, calling;
};

Times timeBatch(Caller& caller, void (Caller::*call)()) {
  double start = microseconds(CLOCK_MONOTONIC), startOnThread = microseconds(CLOCK_THREAD_CPUTIME_ID);
  for (uint32_t i = 0; i < kCallsInBatch; ++i) (caller.*call)();
  double onThread = microseconds(CLOCK_THREAD_CPUTIME_ID) - startOnThread;
  caller.finishBatch();
  return {(microseconds(CLOCK_MONOTONIC) - start) / kCallsInBatch, onThread / kCallsInBatch};
}

// A batch may leave clean-up to the next, so the first, which inherits the other side's, does not count.
std::vector<Times> takeTurn(Caller& caller, void (Caller::*call)()) {
  timeBatch(caller, call);
  std::vector<Times> batches(kBatchesInTurn - 1);
  for (Times& times : batches) times = timeBatch(caller, call);
  return batches;
}

void timeCalls(const std::string& code) {
  constexpr std::pair<const char*, void (Caller::*)()> kCalls[] = {
      {"launch", &Caller::launch}, {"copy", &Caller::copy}, {"record", &Caller::record}};
  std::unique_ptr<Caller> ferry = callFerry();
  std::unique_ptr<Caller> direct = settings().device == DeviceChoice::AmdSim ? callHip(code) : callLevelZero(code);
  for (auto [name, call] : kCalls) {
    for (uint32_t turn = 0; turn < kTurns; ++turn) {
      for (auto [side, caller] : {std::pair("ferry", ferry.get()), {"direct", direct.get()}}) {
        for (auto [whole, calling] : takeTurn(*caller, call)) std::printf("%s %s %f %f\n", name, side, whole, calling);
      }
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
  if (count != 2) ferry::fail(ferry::Failure::InvalidValue, "usage: time_calls CODE");
  ferry::bench::timeCalls(ferry::readFile(arguments[1]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "time_calls: %s\n", error.what());
  return 1;
}
