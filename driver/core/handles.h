// The objects that a program names by handle. A handle is a number that is never given out twice, so a stale one is
// found out by look-up.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <typeinfo>
#include <unordered_set>

#include "driver/core/process.h"
#include "driver/core/result.h"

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
std::shared_ptr<Object> findObject(uint64_t number, const std::type_info& type);

template <class T>
std::shared_ptr<T> publish(std::shared_ptr<T> object, Object* parent = nullptr) {
  publishObject(object, parent, freshNumber());
  return object;
}

// Null unless the handle names a live T.
template <class T>
std::shared_ptr<T> tryFind(typename T::Handle handle) {
  return std::static_pointer_cast<T>(findObject(std::bit_cast<uint64_t>(handle), typeid(T)));
}

template <class T>
std::shared_ptr<T> find(typename T::Handle handle, CUresult otherwise = CUDA_ERROR_INVALID_HANDLE) {
  auto object = tryFind<T>(handle);
  require(object != nullptr, "a handle is null, stale or of another kind", otherwise);
  return object;
}

}  // namespace ferry::driver
