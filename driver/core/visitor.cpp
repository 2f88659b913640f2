#include "driver/core/visitor.h"

#include <algorithm>
#include <bit>

#include "driver/core/process.h"

namespace ferry::driver {
namespace {

// The list only grows, so it needs no lock, which a forked child might find held.
std::atomic<Visitor*> newestVisitor = nullptr;

}  // namespace

Visitor& Visitor::claim() {
  for (Visitor* visitor = newestVisitor; visitor; visitor = visitor->next_) {
    if (!visitor->claimed_.exchange(true)) return *visitor;
  }
  auto* visitor = new Visitor;
  do {
    if (visitor->next_) visitor->bit_ = std::rotl(visitor->next_->bit_, 1);
  } while (!newestVisitor.compare_exchange_weak(visitor->next_, visitor));
  return *visitor;
}

bool Visitor::anyIsInACall() {
  for (Visitor* visitor = newestVisitor; visitor; visitor = visitor->next_) {
    if (visitor->depth_) return true;
  }
  return false;
}

void Visitor::recall(Set borrowers, uint64_t number, const std::shared_ptr<const void>& object) {
  for (Visitor* visitor = newestVisitor; visitor; visitor = visitor->next_) {
    if (!(visitor->bit_ & borrowers)) continue;
    // A visitor says what it uses and then reads its term, so one of the two sides sees the other.
    ++visitor->term_;
    if (std::ranges::none_of(visitor->inUse_, [&](uint64_t used) { return used == number; })) continue;
    std::lock_guard lock(visitor->keptMutex_);
    visitor->kept_.push_back(object);
    visitor->keeps_ = true;
  }
}

void Visitor::letGo() {
  if (processState() != CUDA_SUCCESS) return;         // Their devices may have gone.
  std::vector<std::shared_ptr<const void>> released;  // Are destroyed after the lock is released.
  std::lock_guard lock(keptMutex_);
  released.swap(kept_);
  keeps_ = false;
}

}  // namespace ferry::driver
