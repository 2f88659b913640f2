#include "virtual_gpu/rdna/hsa/signal.h"

#include <thread>
#include <vector>

#include "support/threads.h"
#include "virtual_gpu/rdna/device/hardware.h"

namespace rdna {
namespace {

bool meets(int64_t value, hsa_signal_condition_t condition, int64_t operand) {
  switch (condition) {
    case HSA_SIGNAL_CONDITION_EQ: return value == operand;
    case HSA_SIGNAL_CONDITION_NE: return value != operand;
    case HSA_SIGNAL_CONDITION_LT: return value < operand;
    default: return value >= operand;
  }
}

// A waiter may destroy a signal while the thread that set it is still announcing, so signals are reused, never freed.
struct SpareSignals {
  std::mutex mutex;
  std::vector<Signal*> signals;
};

SpareSignals& spareSignals() {
  static auto& spare = *new SpareSignals;
  return spare;
}

}  // namespace

void Signal::store(int64_t value) {
  value_ = value;
  announce();
}

void Signal::add(int64_t amount) {
  value_ += amount;
  announce();
}

void Signal::announce() {
  std::unique_lock(mutex_).unlock();  // A waiter has now either seen the value or gone to sleep.
  changed_.notify_all();
  Watcher::ofCopies().wake();
  Watcher::ofHandlers().wake();
}

int64_t Signal::wait(hsa_signal_condition_t condition, int64_t operand, uint64_t nanoseconds) {
  int64_t seen = 0;
  const auto met = [&] { return meets(seen = value_, condition, operand); };
  std::unique_lock lock(mutex_);
  if (nanoseconds > kForever / 4) {
    changed_.wait(lock, met);
  } else {
    changed_.wait_for(lock, std::chrono::nanoseconds(nanoseconds), met);
  }
  return seen;
}

void Signal::complete(hsa_signal_t handle, uint64_t startTime) {
  if (handle.handle == 0) return;
  Signal& signal = of(handle);
  signal.start_ = startTime;
  signal.end_ = clockTicks();
  signal.add(-1);
}

Watcher& Watcher::ofHandlers() {
  static auto& watcher = *new Watcher;
  return watcher;
}

Watcher& Watcher::ofCopies() {
  static auto& watcher = *new Watcher;
  return watcher;
}

void Watcher::add(Task task) {
  std::call_once(started_, [this] {
    const ferry::InternalThreadScope scope("ferry:rdna");
    std::thread(&Watcher::run, this).detach();
  });
  {
    const std::lock_guard lock(mutex_);
    added_.push_back(std::move(task));
    ++unfinished_;
  }
  wake();
}

void Watcher::wake() {
  if (unfinished_ == 0) return;
  {
    const std::lock_guard lock(mutex_);
    stale_ = true;
  }
  woken_.notify_one();
}

void Watcher::stop() {
  const std::lock_guard working(working_);
  stopped_ = true;
}

void Watcher::run() {
  for (std::list<Task> tasks;;) {
    {
      std::unique_lock lock(mutex_);
      woken_.wait(lock, [this] { return stale_; });
      stale_ = false;
      tasks.splice(tasks.end(), added_);
    }
    const std::lock_guard working(working_);
    if (stopped_) return;
    unfinished_ -= tasks.remove_if([](const Task& task) { return task(); });
  }
}

}  // namespace rdna

using namespace rdna;

hsa_status_t hsa_signal_create(hsa_signal_value_t initial, uint32_t, const hsa_agent_t*, hsa_signal_t* out) {
  return withResources([&] {
    SpareSignals& spare = spareSignals();
    const std::lock_guard lock(spare.mutex);
    if (spare.signals.empty()) spare.signals.push_back(new Signal);
    spare.signals.back()->storeSilently(initial);
    *out = handleOf<hsa_signal_t>(spare.signals.back());
    spare.signals.pop_back();
    return kSuccess;
  });
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t initial, uint32_t, const hsa_agent_t*, uint64_t,
                                   hsa_signal_t* out) {
  return hsa_signal_create(initial, 0, nullptr, out);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t signal) {
  if (signal.handle == 0) return kInvalidArgument;
  const std::lock_guard lock(spareSignals().mutex);
  spareSignals().signals.push_back(&Signal::of(signal));
  return kSuccess;
}

hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t signal) { return Signal::of(signal).load(); }
void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) { Signal::of(signal).store(value); }
void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) { Signal::of(signal).store(value); }
void hsa_signal_silent_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  Signal::of(signal).storeSilently(value);
}
void hsa_signal_add_relaxed(hsa_signal_t signal, hsa_signal_value_t value) { Signal::of(signal).add(value); }
void hsa_signal_subtract_relaxed(hsa_signal_t signal, hsa_signal_value_t value) { Signal::of(signal).add(-value); }

// An active wait sleeps too: the GPU needs the core.
hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition,
                                             hsa_signal_value_t operand, uint64_t timeout, hsa_wait_state_t) {
  return Signal::of(signal).wait(condition, operand, timeout);
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t condition,
                                          hsa_signal_value_t operand, hsa_amd_signal_handler handler, void* data) {
  return withResources([&] {
    Watcher::ofHandlers().add([=] {
      const int64_t value = Signal::of(signal).load();
      return meets(value, condition, operand) && !handler(value, data);
    });
    return kSuccess;
  });
}

hsa_status_t hsa_amd_async_function(void (*callback)(void*), void* data) {
  if (callback == nullptr) return kInvalidArgument;
  return withResources([&] {
    Watcher::ofHandlers().add([=] {
      callback(data);
      return true;
    });
    return kSuccess;
  });
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t, hsa_signal_t signal,
                                                 hsa_amd_profiling_dispatch_time_t* time) {
  std::tie(time->start, time->end) = Signal::of(signal).times();
  return kSuccess;
}

hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t signal, hsa_amd_profiling_async_copy_time_t* time) {
  std::tie(time->start, time->end) = Signal::of(signal).times();
  return kSuccess;
}
