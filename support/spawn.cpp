#include "support/spawn.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <memory>

// glibc's other name for clone. TSan intercepts the usual one, and takes it for a fork.
extern "C" int __clone(int (*)(void*), void* stack, int flags, void* argument, ...);

namespace ferry {
namespace {

// All that posix_spawn needs, made beforehand: the intermediate process must not allocate.
struct SpawnPlan {
  explicit SpawnPlan(const Spawn& spawn) : spawn(spawn) {
    for (const std::string& word : spawn.command) arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
  }
  SpawnPlan(const SpawnPlan&) = delete;
  ~SpawnPlan() { posix_spawnattr_destroy(&attributes); }

  const Spawn& spawn;
  std::vector<char*> arguments;
  std::vector<int> descriptors = spawn.descriptors;
  posix_spawnattr_t attributes;
  int error = 0;
};

// In two steps, since one's target may be another's source.
bool renumber(std::vector<int>& descriptors) {
  const int count = static_cast<int>(descriptors.size());
  for (int& descriptor : descriptors) {
    descriptor = fcntl(descriptor < 0 ? open("/dev/null", O_RDWR) : descriptor, F_DUPFD, count);
    if (descriptor < 0) return false;
  }
  for (int target = 0; target < count; ++target) dup2(descriptors[target], target);
  closefrom(count);
  return true;
}

// The intermediate process shares the application's memory, but has descriptors of its own.
int runIntermediate(void* argument) {
  auto& plan = *static_cast<SpawnPlan*>(argument);
  pid_t helper = 0;
  plan.error = !renumber(plan.descriptors) ? errno
                                           : posix_spawn(&helper, plan.arguments[0], nullptr, &plan.attributes,
                                                         plan.arguments.data(), plan.spawn.environment);
  if (!plan.error && plan.spawn.awaitExit) waitpid(helper, nullptr, 0);
  return 0;
}

}  // namespace

// A clone with no exit signal is hidden from its parent until it calls exec, so such a clone is the helper's parent. As
// with vfork, this thread sleeps meanwhile, and blocks signals so that no handler of the application runs in the clone.
int spawnHidden(const Spawn& spawn) {
  constexpr size_t kStackBytes = 256 << 10;
  auto stack = std::make_unique_for_overwrite<char[]>(kStackBytes);
  SpawnPlan plan(spawn);
  sigset_t all, mask;
  sigfillset(&all);
  int cancelState = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelState);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  if (pid_t clone = __clone(runIntermediate, stack.get() + kStackBytes, CLONE_VM | CLONE_VFORK, &plan); clone > 0) {
    waitpid(clone, nullptr, static_cast<int>(__WCLONE));
  } else {
    plan.error = errno;
  }
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  pthread_setcancelstate(cancelState, nullptr);
  return plan.error;
}

}  // namespace ferry
