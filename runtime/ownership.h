#pragma once

#include <atomic>
#include <memory>

namespace ferry::runtime {

// Whether the caller's `references` to an object are the only ones, so that it may change the object unseen. No weak
// pointer may refer to it.
template <class T>
bool isUnshared(const std::shared_ptr<T>& object, long references = 1) {
  if (object.use_count() != references) return false;
  // Acquires the former owners' writes. TSan does not model fences, so there a change of the count does that.
#if __has_feature(thread_sanitizer)
  std::shared_ptr<T>(object).reset();
#else
  std::atomic_thread_fence(std::memory_order_acquire);
#endif
  return true;
}

}  // namespace ferry::runtime
