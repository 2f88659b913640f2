// Asynchronous calls return while a kernel waits for a flag that the host sets after them.
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <thread>
__global__ void await(volatile int* flag) {
  while (!*flag) {
  }
}
int main() {
  int *flag, *d, word = 0, blocked = 0;
  cudaStream_t busy, other;
  cudaMallocHost(&flag, 4);
  cudaMalloc(&d, 4);
  cudaStreamCreateWithFlags(&busy, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  *flag = 1;
  await<<<1, 1, 0, busy>>>(flag);
  cudaMemsetAsync(d, 0, 4, other);
  cudaDeviceSynchronize();
  auto attempt = [&](const char* what, auto calls) {
    *flag = 0;
    await<<<1, 1, 0, busy>>>(flag);
    std::atomic<bool> returned{false};
    bool late = false;
    std::thread rescue([&] {
      for (int i = 0; i < 200 && !returned; ++i) usleep(10000);
      late = !returned;
      *flag = 1;
    });
    calls();
    returned = true;
    rescue.join();
    cudaDeviceSynchronize();
    printf("%s: %s\n", what, late ? "blocked" : "returned");
    blocked += late;
  };
  attempt("mallocAsync, freeAsync and sync on another stream", [&] {
    void* p;
    cudaMallocAsync(&p, 64, other);
    cudaFreeAsync(p, other);
    cudaStreamSynchronize(other);
  });
  attempt("4 pageable bytes to the device, behind it",
          [&] { cudaMemcpyAsync(d, &word, 4, cudaMemcpyHostToDevice, busy); });
  attempt("one memset and 300 launches behind it", [&] {
    cudaMemsetAsync(d, 0, 4, busy);
    for (int i = 0; i < 300; ++i) await<<<1, 1, 0, busy>>>(flag);
  });
  return blocked != 0;
}
