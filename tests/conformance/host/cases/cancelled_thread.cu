// A thread that is cancelled while it waits for a kernel ends, and the process goes on.
#include <pthread.h>

#include "host.h"

static void* waitForEver(void*) {
  cudaDeviceSynchronize();
  for (;;) pause();
}

int main() {
  volatile int* flag = startSpinning();
  pthread_t waiter;
  pthread_create(&waiter, nullptr, waitForEver, nullptr);
  usleep(100'000);
  pthread_cancel(waiter);
  usleep(100'000);
  *flag = 1;
  void* result = nullptr;
  pthread_join(waiter, &result);
  std::printf("cancelled: %d\n", result == PTHREAD_CANCELED);
  std::printf("result: %d\n", computeAnswer());
}
