#include "libraries/nvml/probe.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <memory>
#include <vector>

#include "support/error.h"
#include "support/files.h"

// glibc's other name for clone. TSan intercepts the usual one, and takes it for a fork.
extern "C" int __clone(int (*)(void*), void* stack, int flags, void* argument, ...);

namespace ferry::nvml {
namespace {

struct Request {
  std::string path;
  int output;
  int error = 0;
};

// Runs in the intermediate process, which shares the program's memory but has its own descriptors.
int spawnAndWait(void* argument) {
  auto& request = *static_cast<Request*>(argument);
  dup2(request.output, kProbeDescriptor);
  if (request.output < kProbeDescriptor) close(request.output);
  fcntl(kProbeDescriptor, F_SETFD, 0);
  closefrom(kProbeDescriptor + 1);

  posix_spawnattr_t attributes;
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  char* words[] = {request.path.data(), nullptr};
  pid_t helper = 0;
  request.error = posix_spawn(&helper, words[0], nullptr, &attributes, words, environ);
  posix_spawnattr_destroy(&attributes);
  if (!request.error) waitpid(helper, nullptr, 0);
  return 0;
}

// The program must get no SIGCHLD, and its wait() must find no child that it did not start. A clone with no exit signal
// is hidden in both ways until it calls exec, so such a clone is the helper's parent. As with vfork, this thread sleeps
// meanwhile, and blocks signals so that no handler of the program runs in the clone.
void runHelper(Request& request) {
  constexpr size_t kStackBytes = 256 << 10;
  auto stack = std::make_unique_for_overwrite<char[]>(kStackBytes);
  sigset_t all, mask;
  sigfillset(&all);
  int cancelState = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelState);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  if (pid_t parent = __clone(spawnAndWait, stack.get() + kStackBytes, CLONE_VM | CLONE_VFORK, &request); parent > 0) {
    waitpid(parent, nullptr, static_cast<int>(__WCLONE));
  } else {
    request.error = errno;
  }
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  pthread_setcancelstate(cancelState, nullptr);
}

// The answer comes in a file in memory. A pipe would stay open in any child that another thread forks.
std::vector<DeviceFacts> askHelper() {
  Request request{installedPath("libexec/ferry/ferry-probe"), memfd_create("ferry-probe", MFD_CLOEXEC)};
  std::unique_ptr<int, decltype([](const int* descriptor) { close(*descriptor); })> owner(&request.output);
  if (request.output < 0) {
    request.error = errno;
  } else {
    runHelper(request);
  }
  if (request.error) fail(Failure::System, "cannot run {}: {}", request.path, std::strerror(request.error));
  std::vector<DeviceFacts> devices;
  DeviceFacts next{};
  while (pread(request.output, &next, sizeof next, static_cast<off_t>(devices.size() * sizeof next)) == sizeof next)
    devices.push_back(next);
  return devices;
}

}  // namespace

// Threads that race each ask, and the first answer stays. A lock could be inherited, held, by a forked child.
std::span<const DeviceFacts> probeDevices() {
  static std::atomic<const std::vector<DeviceFacts>*> known = nullptr;
  const std::vector<DeviceFacts>* first = known;
  if (first) return *first;
  auto found = std::make_unique<std::vector<DeviceFacts>>(askHelper());
  if (found->empty()) return {};
  return known.compare_exchange_strong(first, found.get()) ? *found.release() : *first;
}

}  // namespace ferry::nvml
