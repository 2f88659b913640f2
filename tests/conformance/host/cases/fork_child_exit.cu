// A forked child that never touches CUDA ends at exit(), having run its atexit handlers.
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>
__global__ void work(float* p) { p[0] += 1; }
static pid_t parent;
int main() {
  int hung = 0, skipped = 0;
  parent = getpid();
  atexit([] {
    if (getpid() != parent) _exit(42);
  });  // Shows that the child's own handlers ran.
  float* p;
  cudaMalloc(&p, 4);
  work<<<1, 1>>>(p);
  cudaDeviceSynchronize();
  std::thread([p] {
    for (;;) {
      for (int k = 0; k < 20; ++k) work<<<1, 32>>>(p);
      cudaDeviceSynchronize();
    }
  }).detach();
  for (int i = 0; i < 30; ++i) {
    pid_t child = fork();
    if (!child) exit(0);
    int status = 0, waited = 0;
    while (!waitpid(child, &status, WNOHANG) && ++waited < 300) usleep(10000);
    if (waited == 300)
      kill(child, SIGKILL), waitpid(child, nullptr, 0), ++hung;
    else if (WEXITSTATUS(status) != 42)
      ++skipped;
  }
  printf("%d children hung, %d skipped their handlers, of 30\n", hung, skipped);
  fflush(stdout);
  _exit(hung || skipped);
}
