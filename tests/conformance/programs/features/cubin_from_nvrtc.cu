// Compiles for the device's own architecture at run time, and loads the cubin.
// nvcc: -lnvrtc -lcuda
#include <cuda.h>
#include <nvrtc.h>

#include <cstdio>
#include <string>
#include <vector>

int main() {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  std::string target = "--gpu-architecture=sm_" + std::to_string(10 * device.major + device.minor);
  const char* options[] = {target.c_str()};
  nvrtcProgram program;
  nvrtcCreateProgram(&program,
                     "extern \"C\" __global__ void square(int* p) { p[threadIdx.x] = threadIdx.x * threadIdx.x; }",
                     "square.cu", 0, nullptr, nullptr);
  size_t size = 0;
  nvrtcCompileProgram(program, 1, options);
  nvrtcGetCUBINSize(program, &size);
  std::vector<char> image(size);
  nvrtcGetCUBIN(program, image.data());

  int *squares, last = 0;
  cudaMalloc(&squares, 64 * sizeof(int));
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  void* arguments[] = {&squares};
  printf("load: %d\n", cuModuleLoadData(&module, image.data()));
  cuModuleGetFunction(&function, module, "square");
  printf("launch: %d\n", cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
  cudaMemcpy(&last, squares + 63, sizeof last, cudaMemcpyDeviceToHost);
  printf("%d\n", last);
}
