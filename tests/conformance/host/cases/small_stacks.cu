// A thread with a small stack, or a coroutine, may make any call, the process's first too.
#include <pthread.h>
#include <ucontext.h>

#include "host.h"

static void compute() { std::printf("result: %d\n", computeAnswer()); }

static void onThread(size_t bytes) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_t thread;
  if (pthread_create(&thread, &attributes, [](void*) -> void* { return compute(), nullptr; }, nullptr)) std::exit(1);
  pthread_join(thread, nullptr);
}

static void inCoroutine() {
  static char stack[64 << 10];
  ucontext_t caller, coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = {stack, 0, sizeof stack};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, compute, 0);
  swapcontext(&caller, &coroutine);
}

int main() {
  for (size_t kib : {32, 64, 128}) std::printf("%zu KiB: %s\n", kib, endOfChild([&] { onThread(kib << 10); }).c_str());
  std::printf("coroutine: %s\n", endOfChild(inCoroutine).c_str());
}
