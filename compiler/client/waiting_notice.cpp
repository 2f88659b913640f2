#include "compiler/waiting_notice.h"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "support/format.h"
#include "support/log.h"
#include "support/threads.h"

namespace ferry::compiler {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Clock::duration kUntilFirstNotice = 4s, kBetweenNotices = 15s;

// Compiles that overlap count once.
struct Progress {
  std::mutex mutex;
  std::condition_variable_any never;
  bool isSilent = false;
  unsigned running = 0, kernels = 0;
  Clock::time_point counted;
  Clock::duration spent{}, nextNotice = kUntilFirstNotice;

  // It needs the lock.
  void update() {
    const Clock::time_point now = Clock::now();
    if (running) spent += now - counted;
    counted = now;
    if (isSilent || spent < nextNotice) return;
    log(LogLevel::Warning, format("compiling kernels for their first use: {} done in {} s{}", kernels, spent / 1s,
                                  nextNotice == kUntilFirstNotice ? ". Later runs take them from the cache" : ""));
    nextNotice = spent + kBetweenNotices;
    isSilent = !isatty(STDERR_FILENO);
  }
};

Progress& progress() {
  static Progress& instance = *new Progress;  // Never destroyed: exit handlers may launch kernels.
  return instance;
}

void updateUntilStopped(const std::stop_token& stop) {
  Progress& state = progress();
  std::unique_lock lock(state.mutex);
  for (; !state.isSilent && !stop.stop_requested(); state.update())
    state.never.wait_for(lock, stop, state.nextNotice - state.spent, [] { return false; });
}

}  // namespace

WaitingNotice::WaitingNotice(bool endsKernel) : endsKernel_(endsKernel) {
  std::lock_guard lock(progress().mutex);
  progress().update();
  if (!progress().isSilent) {
    const InternalThreadScope scope;
    timer_ = std::jthread(updateUntilStopped);
  }
  ++progress().running;
}

WaitingNotice::~WaitingNotice() {
  std::lock_guard lock(progress().mutex);
  progress().kernels += endsKernel_;
  progress().update();
  --progress().running;
}

void WaitingNotice::suppress() {
  std::lock_guard lock(progress().mutex);
  progress().isSilent = true;
}

}  // namespace ferry::compiler
