// After pthread_exit from main, the process ends with its last thread: here one that a host function started.
#include <pthread.h>

#include <thread>

#include "host.h"

static void work() {
  usleep(800'000);
  std::printf("the worker's result: %d\n", computeAnswer());
}

int main() {
  const std::string end = endOfChild([] {
    std::printf("main's result: %d\n", computeAnswer());
    std::atexit([] { std::puts("the exit handler ran"); });
    cudaLaunchHostFunc(nullptr, [](void*) { std::thread(work).detach(); }, nullptr);
    cudaDeviceSynchronize();
    pthread_exit(nullptr);
  });
  std::puts(end.c_str());
}
