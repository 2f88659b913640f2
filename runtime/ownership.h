#pragma once

#include <atomic>
#include <memory>

namespace ferry::runtime {

// Whether the caller's `references` to an object are the only ones, so that it may change the object unseen. No weak
// pointer may refer to it.
template <class T>
bool isUnshared(const std::shared_ptr<T>& object, long references = 1) {
  if (object.use_count() != references) return false;
  // What the former owners did must come first. TSan knows no fences, but a copy orders it too.
#if __has_feature(thread_sanitizer)
  std::shared_ptr<T>(object).reset();
#else
  std::atomic_thread_fence(std::memory_order_acquire);
#endif
  return true;
}

}  // namespace ferry::runtime
