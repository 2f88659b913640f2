#include "driver/core/process.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "driver/core/background.h"
#include "driver/core/context.h"
#include "driver/core/last_thread.h"
#include "driver/memory/memory.h"
#include "driver/stream/stream.h"
#include "support/settings.h"
#include "support/threads.h"

namespace ferry::driver {
namespace {

// A kernel or a host function may never end, and that must not keep the process from ending.
constexpr std::chrono::seconds kPatienceAtExit{3};

std::atomic<int> vendorBuilds = 0, threadsWithState = 0;

struct Process {
  std::once_flag started;
  CUresult startResult = CUDA_ERROR_UNKNOWN;
  std::vector<std::unique_ptr<Device>> devices;
};

bool everythingIsIdle() {
  if (Activity::any()) return false;
  for (const auto& device : devices()) {
    for (const auto& context : device->contexts()) {
      if (!context->idle()) return false;
    }
  }
  return true;
}

void stopBackgroundWork() {
  stopPolling();
  for (const auto& device : devices()) {
    for (const auto& context : device->contexts()) context->timer->stop();
  }
}

// False if patience has run out.
bool waitAtExit(bool (*isReady)()) {
  const auto deadline = std::chrono::steady_clock::now() + kPatienceAtExit;
  while (!isReady()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

// Then a signal's handler has called exit(), and this thread may hold any lock.
bool exitsFromCall() { return threadState && threadState->inCall; }

// Runs before the vendor libraries' own handlers, which would pull the ground from under running kernels.
void shutDown() noexcept try {
  if (currentState.exchange(CUDA_ERROR_DEINITIALIZED) != CUDA_SUCCESS || exitsFromCall()) return;
  if (!waitAtExit(everythingIsIdle)) return stopBackgroundWork();
  for (const auto& device : devices()) {
    for (const auto& context : device->contexts()) context->close();
  }
  withdrawEverything();
  memoryMap().eraseIf([](const Allocation&) { return true; });
  immortal<Process>().devices.clear();
} catch (...) {
  log(LogLevel::Info, "at exit: " + currentFailure().message);
}

void start(Process& process) {
  for (const std::string& problem : settings().problems) log(LogLevel::Warning, problem);
  const InternalThreadScope scope;  // The vendors' runtimes start threads.
  runtime::Discovery discovery = runtime::discoverDevices(settings().device);
  if (discovery.devices.empty()) {
    std::string message = "no device was found";
    for (const std::string& absence : discovery.absences) message += "\n  " + absence;
    throw Error(Failure::NoDevice, message);
  }
  for (auto& native : discovery.devices) {
    auto ordinal = static_cast<CUdevice>(process.devices.size());
    process.devices.push_back(std::make_unique<Device>(ordinal, std::move(native)));
  }
  std::atexit(shutDown);
  exitAfterApplicationThreads();
  // The devices' threads and queues do not survive a fork.
  pthread_atfork(nullptr, nullptr, [] { currentState = immortal<Process>().startResult = CUDA_ERROR_NOT_INITIALIZED; });
  currentState = CUDA_SUCCESS;
}

void endThread(void*) {
  Activity activity;
  if (processState() == CUDA_SUCCESS) {
    for (const auto& [id, own] : threadState->ownStreams) {
      if (auto stream = own.lock()) quietly([&] { stream->context().retire(*stream); });
    }
  }
  delete std::exchange(threadState, nullptr);
  --threadsWithState;
}

}  // namespace

void initialize() {
  Process& process = immortal<Process>();
  std::call_once(process.started, [&] {
    try {
      start(process);
      process.startResult = CUDA_SUCCESS;
    } catch (...) {
      Outcome outcome = currentFailure();
      log(LogLevel::Error, outcome.message);
      process.startResult = outcome.result;
    }
  });
  require(process.startResult == CUDA_SUCCESS, "the driver could not start", process.startResult);
  require(processState() == CUDA_SUCCESS, "the process is ending", processState());
}

VendorBuild::VendorBuild() { ++vendorBuilds; }

VendorBuild::~VendorBuild() {
  --vendorBuilds;
  static std::once_flag first;
  std::call_once(first, std::atexit, [] {
    if (processState() == CUDA_SUCCESS && !exitsFromCall()) waitAtExit([] { return vendorBuilds == 0; });
  });
}

bool someThreadHasState() { return threadsWithState > 0; }

std::span<const std::unique_ptr<Device>> devices() { return immortal<Process>().devices; }

Device& findDevice(CUdevice ordinal) {
  require(static_cast<size_t>(ordinal) < devices().size(), "there is no such device", CUDA_ERROR_INVALID_DEVICE);
  return *devices()[ordinal];
}

ThreadState& startThread() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, endThread);
    return created;
  }();
  threadState = new ThreadState;
  ++threadsWithState;
  pthread_setspecific(key, threadState);
  return *threadState;
}

}  // namespace ferry::driver
