// The objects that a program names by handle. A handle is a number that is never given out twice, so a stale one is
// found out by look-up.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <typeinfo>
#include <unordered_set>

#include "driver/process.h"
#include "driver/result.h"

namespace ferry::driver {

class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  uint64_t number() const { return number_; }
  // Queued work may keep an object alive after the program has lost the right to name it.
  bool withdrawn() const { return withdrawn_; }

 private:
  friend class HandleTable;
  uint64_t number_ = 0;
  std::atomic<bool> withdrawn_ = false;
  Object* parent_ = nullptr;
  std::unordered_set<Object*> children_;
};

template <class H>
class Handled : public Object {
 public:
  using Handle = H;
  Handle handle() const { return std::bit_cast<Handle>(number()); }
};

uint64_t freshNumber();

// Gives the object its handle. The table then keeps it alive until it, or its parent, is withdrawn.
void publishObject(std::shared_ptr<Object> object, Object* parent, uint64_t number);
void withdraw(Object& object);
void withdrawEverything();
// What tryFind() does when the thread does not remember a live object of this type.
std::shared_ptr<Object> lookUpObject(uint64_t number, const std::type_info& type);

template <class T>
std::shared_ptr<T> publish(std::shared_ptr<T> object, Object* parent = nullptr) {
  publishObject(object, parent, freshNumber());
  return object;
}

// Null unless the handle names a live T.
template <class T>
[[gnu::always_inline]] inline std::shared_ptr<T> tryFind(typename T::Handle handle) {
  auto number = std::bit_cast<uint64_t>(handle);
  if (const SeenObject* seen = thisThread().objects.find(number); seen && seen->type == &typeid(T)) [[likely]] {
    auto object = std::static_pointer_cast<T>(seen->object.lock());
    if (object && !object->withdrawn()) [[likely]]
      return object;
  }
  return std::static_pointer_cast<T>(lookUpObject(number, typeid(T)));
}

template <class T>
inline std::shared_ptr<T> find(typename T::Handle handle, CUresult otherwise = CUDA_ERROR_INVALID_HANDLE) {
  auto object = tryFind<T>(handle);
  require(object != nullptr, "a handle is null, stale or of another kind", otherwise);
  return object;
}

}  // namespace ferry::driver
