// A program blocks a signal after it has used CUDA, to take it with sigwait. No thread of the driver's takes it first.
#include "host.h"

int main() {
  std::printf("result: %d\n", computeAnswer());
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaLaunchHostFunc(stream, [](void*) {}, nullptr);
  cudaStreamSynchronize(stream);

  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGTERM);
  sigprocmask(SIG_BLOCK, &wanted, nullptr);
  kill(getpid(), SIGTERM);
  usleep(100'000);
  int taken = 0;
  sigwait(&wanted, &taken);
  std::printf("took signal %d\n", taken);
}
