// A program's own uses of signals work beside CUDA, also while a kernel runs.
#include <sys/mman.h>
#include <sys/time.h>

#include "host.h"

// As a garbage collector does: the handler opens the page, and the access runs again.
static void catchOwnFault() {
  static void* page = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* info, void*) { mprotect(info->si_addr, 1, PROT_READ | PROT_WRITE); };
  sigaction(SIGSEGV, &action, nullptr);
  volatile int* flag = startSpinning();
  *static_cast<volatile int*>(page) = 1;
  *flag = 1;
  std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

// A timer's signal interrupts every system call.
static void workUnderTimer() {
  setenv("FERRY_CACHE_SIZE", "0", true);
  struct sigaction action = {};
  action.sa_handler = [](int) {};
  sigaction(SIGALRM, &action, nullptr);
  const itimerval often{{0, 500}, {0, 500}};
  setitimer(ITIMER_REAL, &often, nullptr);
  std::printf("result: %d\n", computeAnswer());
}

static void ignoreChildren() {
  setenv("FERRY_CACHE_SIZE", "0", true);
  signal(SIGCHLD, SIG_IGN);
  std::printf("result: %d\n", computeAnswer());
}

static void crashDuringKernel() {
  startSpinning();
  *reinterpret_cast<volatile int*>(16) = 0;
}

int main() {
  std::printf("its own fault: %s\n", endOfChild(catchOwnFault).c_str());
  std::printf("a timer: %s\n", endOfChild(workUnderTimer).c_str());
  std::printf("SIGCHLD ignored: %s\n", endOfChild(ignoreChildren).c_str());
  std::printf("a crash: %s\n", endOfChild(crashDuringKernel).c_str());
}
