// What the cases share.
#pragma once

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

static __global__ void storeAnswer(int* out) { *out = 42; }
static __global__ void spinUntilSet(volatile int* flag) {
  while (!*flag) {
  }
}

// Allocates, launches and copies. Gives 42, or a negative error code.
inline int computeAnswer() {
  int value = 0, *device = nullptr;
  cudaMalloc(&device, sizeof value);
  storeAnswer<<<1, 1>>>(device);
  cudaError_t error = cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost);
  cudaFree(device);
  return error == cudaSuccess ? value : -error;
}

// Starts a kernel that runs until the flag that this returns is set, and waits until it has begun.
inline volatile int* startSpinning() {
  int* flag = nullptr;
  cudaMallocHost(&flag, sizeof *flag);
  *flag = 1;
  spinUntilSet<<<1, 1>>>(flag);  // So that the second launch has nothing to compile.
  cudaDeviceSynchronize();
  *flag = 0;
  spinUntilSet<<<1, 1>>>(flag);
  cudaStreamQuery(nullptr);
  usleep(100'000);
  return flag;
}

// Runs `body` and then exit(0) in a child process, and says how that ended. One that takes 40 s is killed.
template <class Body>
std::string endOfChild(Body body) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    body();
    std::exit(0);
  }
  int status = 0;
  for (int waited = 0; waitpid(child, &status, WNOHANG) == 0; usleep(10'000)) {
    if (++waited == 4000) kill(child, SIGKILL);
  }
  return WIFEXITED(status) ? "status " + std::to_string(WEXITSTATUS(status))
                           : "signal " + std::to_string(WTERMSIG(status));
}
