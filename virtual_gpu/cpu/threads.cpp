#include "virtual_gpu/cpu/threads.h"

#include <sys/prctl.h>

#include <cstring>
#include <memory>

#include "support/threads.h"
#include "virtual_gpu/cpu/engine.h"
#include "virtual_gpu/cpu/faults.h"
#include "virtual_gpu/cpu/loader.h"

namespace virtual_cpu {
namespace {

// A thread inherits its name, so this also marks the workers that the OpenCL runtime starts.
constexpr char kDeviceThreadName[] = "ferry:cpu";
// A thread that waits for a kernel helps to run it, and the runtime counts on a stack as large as its workers'.
constexpr size_t kDeviceStackBytes = 32 << 20;

}  // namespace

bool onDeviceThread() {
  char name[16] = {};
  prctl(PR_GET_NAME, name);
  return std::strcmp(name, kDeviceThreadName) == 0;
}

pthread_t startDeviceThread(std::function<void()> work) {
  auto run = [](void* argument) -> void* {
    (*std::unique_ptr<std::function<void()>>(static_cast<std::function<void()>*>(argument)))();
    return nullptr;
  };
  auto* argument = new std::function(std::move(work));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kDeviceStackBytes);
  pthread_t thread{};
  const ferry::InternalThreadScope inherited(kDeviceThreadName);
  int error = pthread_create(&thread, &attributes, run, argument);
  pthread_attr_destroy(&attributes);
  if (error) delete argument;
  require(!error, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
  return thread;
}

void runOnDeviceThread(const std::function<void()>& work) {
  if (calledByLoader()) return runAsDeviceThread(work);
  struct Outcome {
    bool done = false;
    std::exception_ptr thrown;
  };
  auto outcome = std::make_shared<Outcome>();
  pthread_detach(startDeviceThread([outcome, work] {
    try {
      const RuntimeCall call;
      const FaultGuard guard;
      work();
    } catch (...) {
      outcome->thrown = std::current_exception();
    }
    std::scoped_lock lock(engine().mutex);
    outcome->done = true;
    engine().progress.notify_all();
  }));
  std::unique_lock lock(engine().mutex);
  engine().progress.wait(lock, [&] { return outcome->done || engine().lost; });
  engine().requireAlive();
  if (outcome->thrown) std::rethrow_exception(outcome->thrown);
}

void runAsDeviceThread(const std::function<void()>& work) {
  const ferry::InternalThreadScope scope(kDeviceThreadName);
  const RuntimeCall call;
  work();
}

}  // namespace virtual_cpu
