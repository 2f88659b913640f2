// A handler that was registered after CUDA had started may use it, also to stop a kernel that is still running.
#include "host.h"

static volatile int* flag;

int main() {
  cudaFree(nullptr);
  std::atexit([] {
    *flag = 1;
    std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    std::printf("result: %d\n", computeAnswer());
  });
  computeAnswer();
  flag = startSpinning();
  cudaLaunchHostFunc(nullptr, [](void*) {}, nullptr);
}
