// Using CUDA changes nothing that a program can read of its own process.
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <xmmintrin.h>

#include <cfenv>
#include <clocale>
#include <map>

#include "host.h"

using State = std::map<std::string, std::string>;

template <class Value>
static std::string bytesOf(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

static State readState() {
  State state;
  sigset_t blocked;
  sigprocmask(SIG_SETMASK, nullptr, &blocked);
  for (int signal = 1; signal < 32; ++signal) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    state["signal " + std::to_string(signal)] = bytesOf(action.sa_handler) + bytesOf(sigismember(&blocked, signal));
  }
  stack_t alternate;
  sigaltstack(nullptr, &alternate);
  state["the signal stack"] = bytesOf(alternate.ss_sp);
  char name[16] = {};
  prctl(PR_GET_NAME, name);
  state["the thread's name"] = name;
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  state["the affinity"] = bytesOf(cores);
  rlimit stack;
  getrlimit(RLIMIT_STACK, &stack);
  state["the stack's limit"] = bytesOf(stack);
  state["the floating-point mode"] = bytesOf(_mm_getcsr() & ~_MM_EXCEPT_MASK) + bytesOf(std::fegetround());
  state["the locale"] = std::setlocale(LC_ALL, nullptr);
  state["the umask"] = bytesOf(umask(027));
  for (char** variable = environ; *variable; ++variable) state[*variable] = "set";
  for (int descriptor = 3; descriptor < 256; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) == 0) state["inheritable descriptor " + std::to_string(descriptor)] = "open";
  }
  return state;
}

int main() {
  static volatile sig_atomic_t childSignals = 0;
  setenv("FERRY_CACHE_SIZE", "0", true);  // As on a first run. NVIDIA's driver ignores it.
  signal(SIGCHLD, [](int) { childSignals = childSignals + 1; });
  std::fesetround(FE_UPWARD);
  umask(027);
  std::srand(5);
  const int firstRandom = std::rand();
  std::srand(5);
  State before = readState();

  std::printf("result: %d\n", computeAnswer());
  State after = readState();
  for (const auto& [what, value] : before) after.try_emplace(what);
  for (const auto& [what, value] : after) {
    if (before[what] != value) std::printf("changed: %s\n", what.c_str());
  }
  std::printf("rand goes on: %d\n", std::rand() == firstRandom);
  std::printf("signals from children: %d\n", childSignals);
  std::printf("children: %s\n", waitpid(-1, nullptr, WNOHANG | __WALL) < 0 ? "none" : "some");
}
