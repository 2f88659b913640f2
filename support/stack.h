// Lets a thread with a small stack call code that needs a large one, as the vendors' libraries do.
#pragma once

#include <cstdint>

namespace ferry {
namespace stack_detail {

// The frame addresses from which this thread has room enough. Empty until its first call.
struct RoomyRange {
  uintptr_t start = 0, bytes = 0;
};
inline constinit thread_local RoomyRange roomy;

void findRoomAndCall(void (*function)(void*), void* argument);

}  // namespace stack_detail

// Calls `work` on this thread: on its own stack if much of that is left, and otherwise on a spare one. A coroutine's
// stack, whose size is unknown, counts as small. Exceptions pass through. Throws std::bad_alloc if no stack can be had.
template <class Work>
[[gnu::always_inline]] inline void withLargeStack(Work work) {
  auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (frame - stack_detail::roomy.start < stack_detail::roomy.bytes) [[likely]] {
    work();
  } else {
    stack_detail::findRoomAndCall([](void* erased) { (*static_cast<Work*>(erased))(); }, &work);
  }
}

}  // namespace ferry
