// Updating and launching a graph ahead of the device needs no more threads.
#include <cstdio>
#include <filesystem>
__global__ void await(volatile int* flag) {
  while (!*flag) {
  }
}
int main() {
  int* flag;
  cudaMallocHost(&flag, 4);
  *flag = 0;
  cudaStream_t s;
  cudaStreamCreate(&s);
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaGraphExecUpdateResultInfo info;
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  await<<<1, 1, 0, s>>>(flag);
  cudaStreamEndCapture(s, &graph);
  cudaGraphInstantiate(&instance, graph);
  for (int i = 0; i < 500; ++i) cudaGraphExecUpdate(instance, graph, &info), cudaGraphLaunch(instance, s);
  long threads = std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  *flag = 1;
  cudaDeviceSynchronize();
  puts(threads > 400 ? "hundreds of threads" : "a few threads");
  return threads > 400;
}
