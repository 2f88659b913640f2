#include "driver/core/last_thread.h"

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <thread>

#include "driver/core/process.h"
#include "support/files.h"
#include "support/threads.h"

namespace ferry::driver {
namespace {

constexpr std::chrono::milliseconds kPollInterval{200};

// The link belongs to the main thread. Reading it takes no descriptor, which the application might close meanwhile.
bool mainThreadHasEnded() {
  char target = 0;
  return readlink("/proc/self/exe", &target, 1) < 0 && errno == ENOENT;
}

std::set<std::filesystem::path> listThreads() {
  return {std::filesystem::directory_iterator("/proc/self/task"), std::filesystem::directory_iterator()};
}

// The main thread stays listed, as a zombie. A thread that starts another and ends could be missed by one listing.
bool onlyInternalThreadsRemain() try {
  const std::set<std::filesystem::path> threads = listThreads();
  for (const std::filesystem::path& thread : threads) {
    if (thread.filename() == std::to_string(getpid())) continue;
    if (!readFile(thread / "comm").starts_with(kInternalThreadPrefix)) return false;
  }
  // A thread of the application bears an internal name while it starts others, but only within a call.
  return !someThreadHasState() && listThreads() == threads;
} catch (const std::exception&) {
  return false;  // One has just ended.
}

// No event tells of the end of a thread that never called Ferry, so this polls.
void* awaitApplicationThreads(void*) {
  while (!mainThreadHasEnded() || !onlyInternalThreadsRemain()) std::this_thread::sleep_for(kPollInterval);
  std::exit(EXIT_SUCCESS);
}

void startWatching(void*) {
  const InternalThreadScope scope;
  pthread_t watcher{};
  if (pthread_create(&watcher, nullptr, awaitApplicationThreads, nullptr) == 0) pthread_detach(watcher);
}

}  // namespace

void exitAfterApplicationThreads() {
  // A key's destructor runs when its thread ends, even the main one, but not at exit().
  static pthread_key_t key;
  if (pthread_key_create(&key, startWatching) == 0) pthread_setspecific(key, &key);
}

}  // namespace ferry::driver
