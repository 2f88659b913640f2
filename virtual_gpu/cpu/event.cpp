#include "virtual_gpu/cpu/event.h"

#include <algorithm>

#include "virtual_gpu/cpu/engine.h"

namespace virtual_cpu {
namespace {

void createPool(ze_context_handle_t, const ze_event_pool_desc_t* description, uint32_t, ze_device_handle_t*,
                ze_event_pool_handle_t* pool) {
  require(description->count, ZE_RESULT_ERROR_INVALID_SIZE);
  require(!(description->flags & ~ZE_EVENT_POOL_FLAG_HOST_VISIBLE), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  *pool = new _ze_event_pool_handle_t{std::vector<bool>(description->count), description->flags != 0};
}

void destroyPool(ze_event_pool_handle_t pool) {
  std::scoped_lock lock(engine().mutex);
  if (std::ranges::count(pool->taken, true)) engine().violate("an event pool was destroyed before its events");
  delete pool;
}

void createEvent(ze_event_pool_handle_t pool, const ze_event_desc_t* description, ze_event_handle_t* event) {
  std::scoped_lock lock(engine().mutex);
  require(description->index < pool->taken.size() && !pool->taken[description->index],
          ZE_RESULT_ERROR_INVALID_ARGUMENT);
  *event = new _ze_event_handle_t{pool, description->index, description->signal && description->wait};
  pool->taken[description->index] = true;
}

void destroyEvent(ze_event_handle_t event) {
  std::scoped_lock lock(engine().mutex);
  if (event->commands) engine().violate("an event was destroyed while a command refers to it");
  event->pool->taken[event->index] = false;
  delete event;
}

void resetEvent(ze_event_handle_t event) {
  std::scoped_lock lock(engine().mutex);
  if (event->commands) engine().violate("an event was reset while a command refers to it");
  event->signalled = false;
}

void signalEvent(ze_event_handle_t event) {
  std::scoped_lock lock(engine().mutex);
  event->signal();
  engine().progress.notify_all();
}

// Polling is common, so "not ready" is returned and not thrown.
ze_result_t waitForEvent(ze_event_handle_t event, uint64_t nanoseconds) {
  if (!event->pool->hostVisible) return ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT;
  constexpr uint64_t kForever = uint64_t{1} << 62;
  auto settled = [&] { return event->signalled || engine().lost; };
  std::unique_lock lock(engine().mutex);
  if (nanoseconds >= kForever) {
    engine().progress.wait(lock, settled);
  } else if (nanoseconds) {
    engine().progress.wait_for(lock, std::chrono::nanoseconds(nanoseconds), settled);
  }
  return engine().lost ? ZE_RESULT_ERROR_DEVICE_LOST : event->signalled ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

}  // namespace

VIRTUAL_CPU_TABLE(EventPool, event_pool) {
  table.pfnCreate = entry<createPool>;
  table.pfnDestroy = entry<destroyPool>;
}

VIRTUAL_CPU_TABLE(Event, event) {
  table.pfnCreate = entry<createEvent>;
  table.pfnDestroy = entry<destroyEvent>;
  table.pfnHostReset = entry<resetEvent>;
  table.pfnHostSignal = entry<signalEvent>;
  table.pfnHostSynchronize = waitForEvent;
  table.pfnQueryStatus = [](ze_event_handle_t event) { return waitForEvent(event, 0); };
}

}  // namespace virtual_cpu
