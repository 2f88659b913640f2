#include "virtual_gpu/cpu/engine.h"

#include <unistd.h>

#include <cstdlib>

#include "virtual_gpu/cpu/loader.h"
#include "virtual_gpu/cpu/opencl.h"

namespace virtual_cpu {
namespace {

constexpr auto kGraceAtExit = std::chrono::milliseconds(200);

pid_t owner;  // A forked child has none of the device's threads, and may have inherited the mutex from one.

void onExit() {
  // The finaliser of Intel's CPU runtime 2026.2 waits for every queue to finish. One never does after a fault, under an
  // endless kernel, or in a forked child. The end of the process frees all that it would.
  cancelFinalisers(cl.library);
  if (getpid() != owner) return;
  std::unique_lock lock(engine().mutex);
  engine().exiting = true;
  engine().progress.wait_for(lock, kGraceAtExit, [] { return engine().lost || !engine().runtimeCalls; });
}

}  // namespace

void Engine::lose() {
  lost = true;
  progress.notify_all();
}

void Engine::violate(const std::string& rule) {
  if (!lost) report(rule);
  lose();
  throw Refusal{ZE_RESULT_ERROR_DEVICE_LOST};
}

Engine& engine() {
  static Engine& instance = *new Engine;  // Never destroyed: its threads outlive main.
  return instance;
}

RuntimeCall::RuntimeCall() {
  std::scoped_lock lock(engine().mutex);
  engine().requireAlive();
  require(!engine().exiting, ZE_RESULT_ERROR_UNINITIALIZED);
  ++engine().runtimeCalls;
}

RuntimeCall::~RuntimeCall() {
  std::scoped_lock lock(engine().mutex);
  if (!--engine().runtimeCalls && engine().exiting) engine().progress.notify_all();
}

void guardExit() {
  owner = getpid();
  std::atexit(onExit);
}

void guardCompilersExit() {
  std::atexit([] { engine().compilerExiting = true; });
}

bool runtimeHasExited() {
  std::scoped_lock lock(engine().mutex);
  return engine().exiting;
}

}  // namespace virtual_cpu
