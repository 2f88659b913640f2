// cudaStreamQuery of an idle non-blocking stream returns at once while another thread fills its own stream.
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <thread>
__global__ void await(volatile int* flag) {
  while (!*flag) {
  }
}
int main() {
  int* flag;
  cudaStream_t full, idle;
  cudaMallocHost(&flag, 4);
  *flag = 0;
  cudaStreamCreate(&full);
  cudaStreamCreateWithFlags(&idle, cudaStreamNonBlocking);
  std::atomic<int> queued{0};
  std::atomic<bool> returned{false};
  std::thread filler([&] {
    for (; queued < 17000; ++queued) await<<<1, 1, 0, full>>>(flag);
  });
  for (int before = -1; queued == 0 || queued != before; usleep(500000)) before = queued;  // Until its launches wait.
  std::thread asker([&] {
    cudaStreamQuery(idle);
    returned = true;
  });
  sleep(2);
  bool good = returned;
  *flag = 1;
  filler.join();
  asker.join();
  puts(good ? "returned" : "blocked");
  return !good;
}
