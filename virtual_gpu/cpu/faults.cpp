#include "virtual_gpu/cpu/faults.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <mutex>
#include <utility>

#include "virtual_gpu/cpu/engine.h"
#include "virtual_gpu/cpu/threads.h"

namespace virtual_cpu {
namespace {

constexpr int kFaultSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};

using Action = struct sigaction;
using Handler = void (*)(int, siginfo_t*, void*);

// An application may save the device's handler as "the one before", and later call or restore it. So each handler
// stands for one of the application's actions for good. A single one, which passed signals to the newest action, would
// close a loop with such a chain. Past this many different actions, the oldest handler is reused.
constexpr size_t kHandlerCount = 64;

struct Displaced {
  int signal = 0;
  Action action{};
};

struct Guards {
  std::mutex mutex;
  unsigned count = 0;
  size_t displacements = 0;
  std::array<Displaced, kHandlerCount> displaced;  // By handler.
};
constinit Guards guards;

// Does what the kernel would have done with `action`. It has applied the mask and the other flags already.
void passOn(const Action& action, int signal, siginfo_t* info, void* context) {
  bool fromProcessor = info->si_code > 0;
  bool handled = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
  if (action.sa_handler == SIG_IGN && !fromProcessor) return;
  if (!handled || action.sa_flags & SA_RESETHAND) std::signal(signal, SIG_DFL);
  if (!handled) {
    if (!fromProcessor) raise(signal);  // A faulting instruction runs again, and so dumps core where it stands.
  } else if (action.sa_flags & SA_SIGINFO) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

[[noreturn]] void loseDeviceAndPark() {
  {
    // Safe although this is a handler: no thread touches the application's addresses while it holds the mutex.
    std::scoped_lock lock(engine().mutex);
    engine().lose();
  }
  for (;;) pause();
}

template <size_t Index>
void onFault(int signal, siginfo_t* info, void* context) {
  // A handler that chains to this one may have had no siginfo to pass.
  siginfo_t unknown{.si_signo = signal};
  if (!info) info = &unknown;
  if (onDeviceThread() && info->si_code > 0) loseDeviceAndPark();
  passOn(guards.displaced[Index].action, signal, info, context);
}

constexpr auto kHandlers = []<size_t... Index>(std::index_sequence<Index...>) {
  return std::array<Handler, kHandlerCount>{onFault<Index>...};
}(std::make_index_sequence<kHandlerCount>());

// Null if `action` is the application's own.
const Displaced* displacedBy(const Action& action) {
  auto found = std::ranges::find(kHandlers, action.sa_sigaction);
  return found == kHandlers.end() ? nullptr : &guards.displaced[found - kHandlers.begin()];
}

bool areSame(const Action& one, const Action& other) {
  if (one.sa_handler != other.sa_handler || one.sa_flags != other.sa_flags) return false;
  for (int signal = 1; signal < NSIG; ++signal) {
    if (sigismember(&one.sa_mask, signal) != sigismember(&other.sa_mask, signal)) return false;
  }
  return true;
}

Action standInFor(int signal, const Action& action) {
  auto found = std::ranges::find_if(guards.displaced, [&](const Displaced& known) {
    return known.signal == signal && areSame(known.action, action);
  });
  if (found == guards.displaced.end()) {
    found = guards.displaced.begin() + guards.displacements++ % kHandlerCount;
    *found = {signal, action};
  }
  Action standIn = action;
  standIn.sa_sigaction = kHandlers[found - guards.displaced.begin()];
  standIn.sa_flags = static_cast<int>(action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
  return standIn;
}

// sigaction cannot compare and swap. So these swap, and act again on whatever the application had put there meanwhile.
void install(int signal) {
  Action found{};
  sigaction(signal, nullptr, &found);
  while (!displacedBy(found)) {
    Action expected = found, standIn = standInFor(signal, found);
    sigaction(signal, &standIn, &found);
    if (areSame(found, expected)) return;
  }
}

void remove(int signal) {
  Action found{};
  sigaction(signal, nullptr, &found);
  const Displaced* displaced = displacedBy(found);
  if (!displaced) return;
  sigaction(signal, &displaced->action, &found);
  if (!displacedBy(found)) sigaction(signal, &found, nullptr);
}

}  // namespace

// Every guard installs, not only the first: the application may have changed a handler since that one did.
FaultGuard::FaultGuard() {
  std::scoped_lock lock(guards.mutex);
  ++guards.count;
  for (int signal : kFaultSignals) install(signal);
}

FaultGuard::~FaultGuard() {
  std::scoped_lock lock(guards.mutex);
  if (--guards.count) return;
  for (int signal : kFaultSignals) remove(signal);
}

}  // namespace virtual_cpu
