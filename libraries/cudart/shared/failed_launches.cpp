#include "libraries/cudart/shared/failed_launches.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

namespace {

struct FailedLaunch {
  std::thread::id thread;
  int error;
  bool wasShown = false;
  bool operator==(const FailedLaunch& other) const { return thread == other.thread && error == other.error; }
};

std::mutex mutex;
// Never destroyed: applications call CUDA from their own destructors.
[[clang::no_destroy]] constinit std::vector<FailedLaunch> failures;
// Every synchronising call asks, so the usual answer takes no lock.
std::atomic<bool> isEmpty = true;

}  // namespace

void ferryAddFailedLaunch(int error) noexcept try {
  FailedLaunch failure{std::this_thread::get_id(), error};
  std::lock_guard lock(mutex);
  if (auto known = std::ranges::find(failures, failure); known != failures.end()) {
    known->wasShown = false;
  } else {
    failures.push_back(failure);
  }
  isEmpty = false;
} catch (const std::exception&) {
  // Out of memory. The launch itself still returns the error.
}

void ferryForgetFailedLaunch(int error) noexcept {
  if (isEmpty) return;
  std::lock_guard lock(mutex);
  std::erase(failures, FailedLaunch{std::this_thread::get_id(), error});
  isEmpty = failures.empty();
}

int ferryShowFailedLaunch() noexcept {
  if (isEmpty) return 0;
  std::lock_guard lock(mutex);
  auto fresh = std::ranges::find(failures, false, &FailedLaunch::wasShown);
  const int error = fresh == failures.end() ? 0 : fresh->error;
  for (FailedLaunch& failure : failures) failure.wasShown = true;
  return error;
}

int ferryTakeFailedLaunch() noexcept {
  if (isEmpty) return 0;
  std::lock_guard lock(mutex);
  int oldest = failures.empty() ? 0 : failures.front().error;
  failures.clear();
  isEmpty = true;
  return oldest;
}
