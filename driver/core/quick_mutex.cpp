#include "driver/core/quick_mutex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace ferry::driver {

void QuickMutex::sleepUntilTaken() {
  // unlock() has no fence between its store and its load, so once in a long while it misses a new sleeper.
  constexpr timespec kLongestSleep{.tv_nsec = 1'000'000};
  ++sleepers_;
  while (held_.exchange(true)) syscall(SYS_futex, &held_, FUTEX_WAIT_PRIVATE, int{true}, &kLongestSleep);
  --sleepers_;
}

void QuickMutex::wakeOne() { syscall(SYS_futex, &held_, FUTEX_WAKE_PRIVATE, 1); }

}  // namespace ferry::driver
