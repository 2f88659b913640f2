// After pthread_exit from main, the process ends with its last thread.
#include <pthread.h>

#include <thread>

#include "host.h"

int main() {
  const std::string end = endOfChild([] {
    std::printf("main's result: %d\n", computeAnswer());
    std::atexit([] { std::puts("the exit handler ran"); });
    std::thread([] {
      usleep(500'000);
      std::printf("the worker's result: %d\n", computeAnswer());
    }).detach();
    pthread_exit(nullptr);
  });
  std::puts(end.c_str());
}
