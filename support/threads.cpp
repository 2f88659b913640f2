#include "support/threads.h"

#include <pthread.h>
#include <sys/prctl.h>

namespace ferry {

InternalThreadScope::InternalThreadScope(const char* name) {
  sigset_t blocked;
  sigfillset(&blocked);
  // A fault that is blocked ends the process, without the application's crash handler.
  for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&blocked, signal);
  pthread_sigmask(SIG_SETMASK, &blocked, &ownMask_);
  prctl(PR_GET_NAME, ownName_);
  prctl(PR_SET_NAME, name);
  std::fegetenv(&ownMode_);
  std::fesetenv(FE_DFL_ENV);
}

InternalThreadScope::~InternalThreadScope() {
  std::fesetenv(&ownMode_);
  prctl(PR_SET_NAME, ownName_);
  pthread_sigmask(SIG_SETMASK, &ownMask_, nullptr);
}

}  // namespace ferry
