#pragma once

#include <condition_variable>
#include <utility>
#include <vector>

#include "virtual_gpu/cpu/driver.h"

// The engine's mutex guards both.
struct _ze_event_pool_handle_t {
  std::vector<bool> taken;
  bool hostVisible = false;
};

struct _ze_event_handle_t {
  ze_event_pool_handle_t pool = nullptr;
  uint32_t index = 0;
  bool scoped = false;              // Whether both its signal and a wait for it reach beyond one list's caches.
  const void* signaller = nullptr;  // The list that was last to signal it.
  bool signalled = false;
  unsigned commands = 0;  // The unfinished ones that signal it or wait for it.
  // Of the lists that wait for it. Waking every list at every signal would make a chain of them quadratic.
  std::vector<std::condition_variable*> waiters;

  void signal() {
    signalled = true;
    for (std::condition_variable* list : std::exchange(waiters, {})) list->notify_one();
  }
};
