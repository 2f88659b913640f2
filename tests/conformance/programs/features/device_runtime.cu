// The rest of the runtime that kernels can call: errors, queries, memory, and launches of every shape.
// nvcc: -rdc=true -lcudadevrt
#include <cstdio>

struct Large {
  char tag;
  double values[400];
};

__global__ void nothing() {}

__global__ void shape(char small, Large large, short last) {
  extern __shared__ int dynamic[];
  dynamic[threadIdx.x] = threadIdx.x;
  __syncthreads();
  if (blockIdx.z + threadIdx.x + threadIdx.y + blockIdx.x + blockIdx.y) return;
  printf("shape %u %u %u of %u %u: %c %c %g %d %d\n", gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, small,
         large.tag, large.values[399], last, dynamic[4]);
}

__global__ void print(const unsigned char* bytes, int count) {
  for (int i = 0; i < count; ++i) printf("%x", bytes[i]);
  printf("\n");
}

__global__ void release(void* memory, cudaError_t earlier) { printf("%d, free: %d\n", earlier, cudaFree(memory)); }

__global__ void errors(int* seen) {
  int* own = seen + 4 * threadIdx.x;
  own[0] = cudaPeekAtLastError();
  nothing<<<1, threadIdx.x == 1 ? 2000 : 1>>>();
  nothing<<<threadIdx.x != 2, 1>>>();
  own[1] = cudaPeekAtLastError();
  own[2] = cudaGetLastError();
  own[3] = cudaGetLastError();
}

__global__ void queries(int multiprocessors) {
  int device = -1, count = -1, warp = 0, processors = 0;
  size_t heap = 0, pending = 0;
  cudaStream_t stream;
  cudaEvent_t event;
  cudaGetDevice(&device);
  cudaGetDeviceCount(&count);
  cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, device);
  cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device);
  cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize);
  cudaDeviceGetLimit(&pending, cudaLimitDevRuntimePendingLaunchCount);
  printf("device %d of %d, warp %d, processors agree %d, heap %lu, pending %lu\n", device, count, warp,
         processors == multiprocessors, heap, pending);
  printf("attribute: %d\n", cudaDeviceGetAttribute(&warp, cudaDeviceAttr(9999), device));
  printf("blocking stream: %d\n", cudaStreamCreateWithFlags(&stream, cudaStreamDefault));
  printf("timed event: %d\n", cudaEventCreateWithFlags(&event, cudaEventDefault));
  void* memory;
  printf("too much: %d\n", cudaMalloc(&memory, size_t{1} << 40));
  const cudaError_t kinds[] = {cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation,
                               cudaErrorInvalidConfiguration, cudaErrorLaunchPendingCountExceeded};
  for (cudaError_t kind : kinds) printf("%s: %s\n", cudaGetErrorName(kind), cudaGetErrorString(kind));
}

__global__ void memory(unsigned char* bytes) {
  void *own = bytes + 64, *allocated = nullptr;
  cudaMalloc(&allocated, 32);
  for (int i = 0; i < 32; ++i) bytes[64 + i] = 1 + i % 15;
  cudaMemsetAsync(bytes + 93, 0, 2);
  cudaMemset2DAsync(own, 8, 0, 3, 2);
  cudaMemset3DAsync({static_cast<char*>(own) + 4, 4, 2, 4}, 0, {1, 2, 2});
  cudaMemcpyAsync(bytes, own, 32, cudaMemcpyDeviceToDevice);
  print<<<1, 1>>>(bytes, 32);
  cudaMemcpy2DAsync(bytes + 1, 6, own, 8, 5, 3, cudaMemcpyDeviceToDevice);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {own, 4, 4, 2};
  copy.srcPos = {0, 1, 0};
  copy.dstPtr = {bytes, 2, 2, 2};
  copy.dstPos = {1, 0, 5};
  copy.extent = {1, 1, 3};
  copy.kind = cudaMemcpyDeviceToDevice;
  cudaMemcpy3DAsync(&copy);
  print<<<1, 1>>>(bytes, 32);
  release<<<1, 1>>>(allocated, cudaGetLastError());
}

using Kernel = void (*)(char, Large, short);
__device__ Kernel chosen = shape;

__global__ void launches(const unsigned char* bytes) {
  Large large{'b'};
  large.values[399] = 2.5;
  shape<<<dim3(2, 3, 4), dim3(5, 2), 64>>>('a', large, -7);
  chosen<<<1, 8, 32>>>('c', large, 8);

  // The form that the programming guide documents for other compilers.
  auto* parameters = static_cast<char*>(cudaGetParameterBuffer(8, 12));
  *reinterpret_cast<const void**>(parameters) = bytes;
  *reinterpret_cast<int*>(parameters + 8) = 3;
  cudaLaunchDevice(reinterpret_cast<void*>(print), parameters, 1, 1, 0, nullptr);
  cudaLaunchDevice(reinterpret_cast<void*>(nothing), nullptr, 1, 1, 0, nullptr);
}

int main() {
  int *seen, copy[12], multiprocessors;
  cudaMalloc(&seen, 256);
  errors<<<1, 3>>>(seen);
  printf("%s:", cudaGetErrorName(cudaMemcpy(copy, seen, sizeof copy, cudaMemcpyDeviceToHost)));
  for (int error : copy) printf(" %d", error);
  printf("\n");
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  queries<<<1, 1>>>(multiprocessors);
  auto* bytes = reinterpret_cast<unsigned char*>(seen);
  memory<<<1, 1>>>(bytes);
  launches<<<1, 1>>>(bytes);
  const cudaError_t status = cudaDeviceSynchronize();
  printf("%s\n", cudaGetErrorName(status));
}
