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
  friend Loan<Object> borrowObject(uint64_t number, const std::type_info& type);

  uint64_t number_ = 0;
  std::atomic<bool> withdrawn_ = false;
  std::atomic<Visitor::Set> borrowers_ = 0;
  Object* parent_ = nullptr;
  std::unordered_set<Object*> children_;
};

template <class H>
class Handled : public Object {
 public:
  using Handle = H;
  Handle handle() const { return std::bit_cast<Handle>(number()); }
};

// Handles look like pointers.
inline constexpr uint64_t kHandleStep = 16;
uint64_t freshNumber();

// Gives the object its handle. The table then keeps it alive until it, or its parent, is withdrawn.
void publishObject(std::shared_ptr<Object> object, Object* parent, uint64_t number);
void withdraw(Object& object);
void withdrawEverything();
std::shared_ptr<Object> findObject(uint64_t number, const std::type_info& type);
Loan<Object> borrowObject(uint64_t number, const std::type_info& type);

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

inline constexpr char kBadHandle[] = "a handle is null, stale or of another kind";

template <class T>
std::shared_ptr<T> find(typename T::Handle handle, CUresult otherwise = CUDA_ERROR_INVALID_HANDLE) {
  auto object = tryFind<T>(handle);
  require(object != nullptr, kBadHandle, otherwise);
  return object;
}

// For the most frequent calls, which counting references would slow. The object lasts until the program's call returns.
template <class T>
[[gnu::always_inline]] inline T& borrow(typename T::Handle handle, Loans<T>& loans, Visitor& visitor) {
  auto number = std::bit_cast<uint64_t>(handle);
  visitor.use(T::kBorrowedAs, number);
  Loan<T>& loan = loans[number / kHandleStep % loans.size()];
  if (loan.number != number || loan.term != visitor.term()) [[unlikely]] {
    Loan<Object> fresh = borrowObject(number, typeid(T));
    loan = {number, fresh.term, static_cast<T*>(fresh.object)};
  }
  return *loan.object;
}

}  // namespace ferry::driver
