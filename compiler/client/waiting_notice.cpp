#include "compiler/waiting_notice.h"

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "support/log.h"
#include "support/threads.h"

namespace ferry::compiler {
namespace {

using std::chrono::milliseconds;

std::atomic<milliseconds::rep> patienceLeft = 2000;
std::atomic_flag told;

void tellUnlessStopped(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, milliseconds(patienceLeft), [] { return false; });
  if (stop.stop_requested() || told.test_and_set()) return;
  log(LogLevel::Warning, "compiling this program's kernels for the first time; later runs take them from the cache");
}

}  // namespace

WaitingNotice::WaitingNotice() {
  if (told.test() || !isatty(STDERR_FILENO)) return;
  const InternalThreadScope scope;
  timer_ = std::jthread(tellUnlessStopped);
}

WaitingNotice::~WaitingNotice() {
  patienceLeft -= std::chrono::duration_cast<milliseconds>(std::chrono::steady_clock::now() - start_).count();
}

void WaitingNotice::suppress() { told.test_and_set(); }

}  // namespace ferry::compiler
