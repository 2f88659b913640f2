#include "driver/core/handles.h"

#include <mutex>
#include <shared_mutex>
#include <unordered_map>
#include <vector>

namespace ferry::driver {

class HandleTable {
 public:
  void publish(std::shared_ptr<Object> object, Object* parent, uint64_t number) {
    std::unique_lock lock(mutex_);
    require(!parent || !parent->withdrawn_, "the object's owner has been destroyed", CUDA_ERROR_INVALID_HANDLE);
    object->number_ = number;
    object->parent_ = parent;
    if (parent) parent->children_.insert(object.get());
    objects_.emplace(number, std::move(object));
  }

  void withdraw(Object& object) {
    Removed removed;
    std::unique_lock lock(mutex_);
    if (object.parent_) object.parent_->children_.erase(&object);
    remove(object, removed);
  }

  void withdrawEverything() {
    Removed removed;
    std::unique_lock lock(mutex_);
    while (!objects_.empty()) {
      Object* root = objects_.begin()->second.get();
      while (root->parent_) root = root->parent_;
      remove(*root, removed);
    }
  }

  std::shared_ptr<Object> find(uint64_t number) {
    std::shared_lock lock(mutex_);
    auto found = objects_.find(number);
    return found == objects_.end() ? nullptr : found->second;
  }

 private:
  // Destructors use the table too, so they run once the lock is released.
  using Removed = std::vector<std::shared_ptr<Object>>;

  void remove(Object& object, Removed& removed) {
    if (object.withdrawn_.exchange(true)) return;
    for (Object* child : std::exchange(object.children_, {})) remove(*child, removed);
    object.parent_ = nullptr;
    auto entry = objects_.extract(object.number_);
    if (entry) removed.push_back(std::move(entry.mapped()));
  }

  std::shared_mutex mutex_;
  std::unordered_map<uint64_t, std::shared_ptr<Object>> objects_;
};

uint64_t freshNumber() {
  // Handles look like aligned pointers, and stay clear of the small numbers that name the default streams.
  constexpr uint64_t kFirst = 0x10000, kStep = 16;
  static std::atomic<uint64_t> next = kFirst;
  return next.fetch_add(kStep);
}

void publishObject(std::shared_ptr<Object> object, Object* parent, uint64_t number) {
  immortal<HandleTable>().publish(std::move(object), parent, number);
}

void withdraw(Object& object) { immortal<HandleTable>().withdraw(object); }

void withdrawEverything() { immortal<HandleTable>().withdrawEverything(); }

std::shared_ptr<Object> findObject(uint64_t number, const std::type_info& type) {
  auto& recent = thisThread().objects;
  const std::weak_ptr<Object>* seen = recent.find(number);
  std::shared_ptr<Object> object = seen ? seen->lock() : nullptr;
  if (!object || object->withdrawn()) {
    object = immortal<HandleTable>().find(number);
    if (object) recent.add(number, 1, object);
  }
  if (const Object* found = object.get(); found && typeid(*found) != type) object.reset();
  return object;
}

}  // namespace ferry::driver
