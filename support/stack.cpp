#include "support/stack.h"

#include <pthread.h>
#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <utility>

namespace ferry::stack_detail {
namespace {

// Starting a vendor's runtime, the deepest call, takes about 100 KiB.
constexpr size_t kNeededBytes = 512 << 10;
// As much as a thread has by default. Only the pages that are touched cost memory.
constexpr size_t kSpareBytes = 8 << 20;
constexpr size_t kGuardBytes = 64 << 10;

constinit thread_local bool measured = false;

RoomyRange roomyPartOf(const void* bottom, size_t bytes) {
  if (bytes <= kNeededBytes) return {};
  return {reinterpret_cast<uintptr_t>(bottom) + kNeededBytes, bytes - kNeededBytes};
}

RoomyRange measureOwnStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* bottom = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &bottom, &bytes);
  pthread_attr_destroy(&attributes);
  return roomyPartOf(bottom, bytes);
}

void unmapSpare(void* bottom) { munmap(bottom, kSpareBytes); }

// A thread keeps one spare stack between calls, under this key.
pthread_key_t spareKey() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    if (pthread_key_create(&created, unmapSpare) != 0) throw std::bad_alloc();
    return created;
  }();
  return key;
}

// The thread's spare stack, for the time of one call. Calls that are nested in that one stay on it.
class SpareStack {
 public:
  SpareStack() : bottom_(pthread_getspecific(spareKey())) {
    if (!bottom_) {
      constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
      bottom_ = mmap(nullptr, kSpareBytes, PROT_READ | PROT_WRITE, kFlags, -1, 0);
      if (bottom_ == MAP_FAILED) throw std::bad_alloc();
      mprotect(bottom_, kGuardBytes, PROT_NONE);
    }
    pthread_setspecific(spareKey(), nullptr);
    before_ = std::exchange(roomy, roomyPartOf(bottom_, kSpareBytes));
  }
  SpareStack(const SpareStack&) = delete;
  ~SpareStack() {
    roomy = before_;
    if (pthread_getspecific(spareKey()) || pthread_setspecific(spareKey(), bottom_) != 0) unmapSpare(bottom_);
  }

  void* top() const { return static_cast<char*>(bottom_) + kSpareBytes; }

 private:
  void* bottom_;
  RoomyRange before_;
};

// Not swapcontext: that makes two system calls, and ends the chain of frames that exceptions and debuggers follow.
[[gnu::naked, gnu::noinline]] void callOnStack(void* /*argument*/, void (* /*function*/)(void*), void* /*top*/) {
  __asm__(
      "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
      "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
      "mov %rdx, %rsp; call *%rsi\n"
      "leave; .cfi_def_cfa %rsp, 8\n"
      "ret");
}

}  // namespace

void findRoomAndCall(void (*function)(void*), void* argument) {
  if (!std::exchange(measured, true)) roomy = measureOwnStack();
  if (reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - roomy.start < roomy.bytes) return function(argument);
  const SpareStack spare;
  // Called through a pointer, or the compiler would conclude from its body that it cannot throw.
  auto* volatile switchAndCall = callOnStack;
  switchAndCall(argument, function, spare.top());
}

}  // namespace ferry::stack_detail
