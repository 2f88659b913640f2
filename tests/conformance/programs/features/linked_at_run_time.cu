// nvJitLink joins two units, each as PTX, as a cubin or as LTO-IR, into a cubin for the device.
// nvcc: -lnvrtc -lnvJitLink -lcuda
#include <cuda.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <cstdio>
#include <string>
#include <vector>

struct Form {
  const char* name;
  nvJitLinkInputType type;
  nvrtcResult (*getSize)(nvrtcProgram, size_t*);
  nvrtcResult (*get)(nvrtcProgram, char*);
};

const Form kForms[] = {{"PTX", NVJITLINK_INPUT_PTX, nvrtcGetPTXSize, nvrtcGetPTX},
                       {"cubin", NVJITLINK_INPUT_CUBIN, nvrtcGetCUBINSize, nvrtcGetCUBIN},
                       {"LTO-IR", NVJITLINK_INPUT_LTOIR, nvrtcGetLTOIRSize, nvrtcGetLTOIR}};

const char kCaller[] = R"(
extern __device__ int offset;
extern __device__ int scaled(int);
extern "C" __global__ void k(int* p) { p[threadIdx.x] = scaled(threadIdx.x) + offset; })";
const char kCallee[] = "__device__ int offset = 1000; __device__ int scaled(int x) { return 3 * x; }";

std::string target;

void add(nvJitLinkHandle link, const char* source, const Form& form) {
  const char* options[] = {target.c_str(), "-rdc=true", "-dlto"};
  nvrtcProgram program;
  size_t size = 0;
  nvrtcCreateProgram(&program, source, "unit.cu", 0, nullptr, nullptr);
  nvrtcCompileProgram(program, form.type == NVJITLINK_INPUT_LTOIR ? 3 : 2, options);
  form.getSize(program, &size);
  std::vector<char> image(size);
  form.get(program, image.data());
  nvrtcDestroyProgram(&program);
  if (int result = nvJitLinkAddData(link, form.type, image.data(), size, "unit")) printf("add: %d\n", result);
}

std::vector<char> linked(const Form& caller, const Form& callee) {
  const char* options[] = {target.c_str(), "-lto"};
  nvJitLinkHandle link;
  size_t size = 0;
  nvJitLinkCreate(&link, caller.type == NVJITLINK_INPUT_LTOIR || callee.type == NVJITLINK_INPUT_LTOIR ? 2 : 1, options);
  add(link, kCaller, caller);
  add(link, kCallee, callee);
  if (int result = nvJitLinkComplete(link)) printf("complete: %d\n", result);
  nvJitLinkGetLinkedCubinSize(link, &size);
  std::vector<char> cubin(size);
  nvJitLinkGetLinkedCubin(link, cubin.data());
  nvJitLinkDestroy(&link);
  return cubin;
}

int main() {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  target = "-arch=sm_" + std::to_string(10 * device.major + device.minor);
  int* out;
  cudaMalloc(&out, 8 * sizeof(int));
  for (const Form& caller : kForms) {
    for (const Form& callee : kForms) {
      // A limit of Ferry's: see docs/libraries.md.
      if (callee.type == NVJITLINK_INPUT_LTOIR && caller.type != callee.type) continue;
      CUmodule module = nullptr;
      CUfunction function = nullptr;
      void* arguments[] = {&out};
      int last = 0;
      cudaMemset(out, 0, 8 * sizeof(int));
      const int loaded = cuModuleLoadData(&module, linked(caller, callee).data());
      cuModuleGetFunction(&function, module, "k");
      const int launched = cuLaunchKernel(function, 1, 1, 1, 8, 1, 1, 0, nullptr, arguments, nullptr);
      cudaMemcpy(&last, out + 7, sizeof last, cudaMemcpyDeviceToHost);
      printf("%s calls %s: %d %d %d\n", caller.name, callee.name, loaded, launched, last);
    }
  }
}
