// The order of grids that kernels launch: in streams, after events, and at the tail. Each grid appends its mark.
// nvcc: -rdc=true -lcudadevrt
#include <cstdio>

struct Log {
  unsigned count;
  char marks[60];
};

__global__ void mark(Log* log, char letter) { log->marks[atomicAdd(&log->count, 1)] = letter; }

// A grid is not complete until its descendants are.
__global__ void descend(Log* log, char letter, int depth) {
  log->marks[atomicAdd(&log->count, 1)] = letter;
  if (depth == 0) return;
  mark<<<1, 1, 0, cudaStreamTailLaunch>>>(log, 'A' + depth);
  descend<<<1, 1>>>(log, letter + 1, depth - 1);
}

__global__ void inStreams(Log* log) {
  mark<<<1, 1, 0, cudaStreamTailLaunch>>>(log, 'y');
  descend<<<1, 1, 0, cudaStreamTailLaunch>>>(log, 'p', 1);
  mark<<<1, 1, 0, cudaStreamTailLaunch>>>(log, 'z');
  cudaStream_t first, second;
  cudaEvent_t event;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  descend<<<1, 1, 0, first>>>(log, 'a', 2);
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(second, event);
  mark<<<1, 1, 0, second>>>(log, 'x');
  cudaEventDestroy(event);
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
}

// A block's threads share its null stream, so a barrier orders their launches.
__global__ void inTurn(Log* log) {
  for (int turn = blockDim.x - 1; turn >= 0; turn -= 13) {
    if (threadIdx.x == turn) mark<<<1, 1>>>(log, '0' + turn % 10);
    __syncthreads();
  }
}

// The argument's own launch comes first.
__device__ __noinline__ char afterLaunching(Log* log) {
  mark<<<1, 1>>>(log, '1');
  return '2';
}
__global__ void nested(Log* log) { mark<<<1, 1>>>(log, afterLaunching(log)); }

__global__ void countDown(unsigned* steps, int left) {
  ++*steps;
  if (left) countDown<<<1, 1, 0, cudaStreamTailLaunch>>>(steps, left - 1);
}

__global__ void add(unsigned* sum, unsigned amount) { atomicAdd(sum, amount); }
__global__ void fanOut(unsigned* sum) { add<<<2, 3, 0, cudaStreamFireAndForget>>>(sum, blockIdx.x + threadIdx.x); }

void show(const char* what, Log* log, cudaStream_t stream) {
  mark<<<1, 1, 0, stream>>>(log, '.');
  Log copy;
  cudaMemcpyAsync(&copy, log, sizeof copy, cudaMemcpyDeviceToHost, stream);
  cudaMemsetAsync(log, 0, sizeof copy, stream);
  const cudaError_t status = cudaStreamSynchronize(stream);
  printf("%s: %s %s\n", what, cudaGetErrorName(status), copy.marks);
}

int main() {
  Log* log;
  unsigned *counts, copy[2];
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&log, sizeof *log);
  cudaMemset(log, 0, sizeof *log);
  inStreams<<<1, 1, 0, stream>>>(log);
  show("streams", log, stream);
  inTurn<<<1, 96, 0, stream>>>(log);
  show("turns", log, stream);
  nested<<<1, 1>>>(log);
  show("nested", log, nullptr);

  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  descend<<<1, 1, 0, stream>>>(log, 'a', 1);
  mark<<<1, 1, 0, stream>>>(log, '-');
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&instance, graph);
  for (int i = 0; i < 2; ++i) cudaGraphLaunch(instance, stream);
  show("graph", log, stream);

  cudaMalloc(&counts, sizeof copy);
  cudaMemset(counts, 0, sizeof copy);
  countDown<<<1, 1>>>(counts, 200);
  fanOut<<<5, 70>>>(counts + 1);
  cudaMemcpy(copy, counts, sizeof copy, cudaMemcpyDeviceToHost);
  printf("steps: %u, sum: %u\n", copy[0], copy[1]);
}
